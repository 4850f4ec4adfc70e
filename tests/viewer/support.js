// One browser for all the tests of a file.

import { after, before } from "node:test";

import { dimex, launch, open } from "./browser.js";

let browser;
let traces = 0;
before(async () => { browser = await launch(); });
after(() => browser?.close());

export const SIX_STEPS = "check ricart-agrawala-no-tiebreak -n 2";

/** Runs a command, and returns the name of its trace. */
export function record(command) {
  const trace = `${traces++}.jsonl`;
  dimex(`${command} --trace ${trace}`);
  return trace;
}

export const visit = (file, use) => open(browser, file, use);

/** Opens the page of a command's trace, or of a trace that is there. */
export function view(source, use, format = "html") {
  const trace = source.endsWith(".jsonl") ? source : record(source);
  dimex(`show ${trace} -o ${trace}.${format}`);
  return visit(`${trace}.${format}`, (page) => use(page, trace));
}
