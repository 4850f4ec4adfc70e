// Times the viewers of two builds side by side, on one trace of 150,000 events:
//
//     BROWSER=$(command -v chromium) DIMEX=THIS_BUILD node tests/viewer/speed.js OTHER_BUILD
//
// Both paths are absolute. Each figure is the median of rounds in which the two take turns.

import { SEEDED, dimex, launch, urlOf } from "./browser.js";

const ROUNDS = 5;
const STEPS = 40;
const SEARCHES = ["grant", "enters", "request(2000", "nowhere", "e", "P3 leaves"];

const median = (values) => values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];

/** Milliseconds to load, to step from the middle of the trace, and for the slowest search. */
async function measure(browser, file) {
  const page = await browser.newPage();
  await page.goto(urlOf(file));
  const times = await page.evaluate(async (steps, searches) => {
    const frame = () => new Promise((resolve) => { requestAnimationFrame(() => setTimeout(resolve)); });
    // Reading a size and a pixel makes the browser lay out and draw at once.
    const timed = async (act) => {
      await frame();
      const start = performance.now();
      act();
      document.querySelector("canvas").getContext("2d").getImageData(document.body.offsetLeft, 0, 1, 1);
      return performance.now() - start;
    };
    const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await frame();
    const times = { load: performance.now(), step: 0, search: 0 };

    const [goTo, search] = ["go-to", "search"].map((id) => document.getElementById(id));
    goTo.value = 40_000;
    goTo.dispatchEvent(new Event("change"));
    goTo.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    if (!document.getElementById("caption").textContent.startsWith("Step 40000 ")) throw new Error("it did not go there");
    for (let step = 0; step < steps; step++) times.step += await timed(() => press("ArrowRight")) / steps;
    for (const text of search ? searches : []) {
      search.value = text;
      times.search = Math.max(times.search, await timed(() => search.dispatchEvent(new Event("input"))));
    }
    return times;
  }, STEPS, SEARCHES);
  await page.close();
  return times;
}

const builds = { other: process.argv[2], this: process.env.DIMEX };
dimex(`run ricart-agrawala -n 5 --entries 1580 ${SEEDED} --trace long.jsonl`, builds.other);
for (const [name, program] of Object.entries(builds)) dimex(`show long.jsonl -o ${name}.html`, program);

const browser = await launch();
const rounds = { other: [], this: [] };
for (let round = 0; round < ROUNDS; round++) {
  for (const name of Object.keys(builds)) rounds[name].push(await measure(browser, `${name}.html`));
}
await browser.close();

const figure = (name, what) => median(rounds[name].map((times) => times[what]));
for (const what of ["load", "step"]) {
  const [ours, theirs] = [figure("this", what), figure("other", what)];
  console.log(`${what}: ${ours.toFixed(1)} ms against ${theirs.toFixed(1)} ms, ${(ours / theirs).toFixed(2)}x`);
}
const search = figure("this", "search");
console.log(`slowest search: ${search.toFixed(1)} ms, as much as ${(search / figure("this", "step")).toFixed(1)} steps`);
