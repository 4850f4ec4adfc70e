// Uses the pages of `dimex show` as a person would. Start it through `run`.
/* global Camera */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const HOSTILE = "</script><img src=x onerror='window.isHacked=1'><!--<script>";
const folder = mkdtempSync(join(tmpdir(), "dimex-viewer-"));
let browser;

before(async () => {
  const args = ["--disable-gpu", "--disable-quic"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  dimex("check ricart-agrawala-no-tiebreak -n 2 --trace six", 1);
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

function dimex(line, expectedStatus = 0) {
  const options = { cwd: folder, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.env.DIMEX, line.split(" "), options);
  assert.equal(status, expectedStatus, stderr);
  return stdout;
}

const linesOf = (trace) => readFileSync(join(folder, trace), "utf8").trim().split("\n").map(JSON.parse);

/** Opens a trace's page for `use`, and fails on any error in it or request from it. */
async function view(trace, use, format = "html") {
  const file = `${trace}.${format}`;
  dimex(`show ${trace} -o ${file}`);
  const url = pathToFileURL(join(folder, file)).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(problems, []);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

const caption = (page) => page.textContent("#caption");
const picture = (page) => page.$eval("canvas", (canvas) => canvas.toDataURL());
const table = (page) => page.$$eval("#processes tr", (rows) => (
  rows.map((row) => [...row.cells].map((cell) => cell.textContent))
));

/** The point in the margin beside a process's lane, `share` of the way from first to last step. */
async function pointOn(page, process, processes, share) {
  return page.$eval("canvas", ({ clientWidth, clientHeight }, [lane, share]) => ({
    x: Math.round(Camera.GUTTER + Camera.MARGIN + share * (clientWidth - Camera.GUTTER - 2 * Camera.MARGIN)),
    y: Math.round(Camera.TOP + lane * (clientHeight - Camera.TOP - Camera.BOTTOM)),
  }), [(process + (process === 0 ? 0.2 : 0.8)) / processes, share]);
}

test("the keys step through a counterexample, with each process's clocks and state", () => (
  view("six", async (page) => {
    assert.match(await caption(page), /^Step 1 of 6.*process 0 asks for the lock/);
    assert.match((await table(page))[1][4], /request: None/);
    await press(page, "ArrowLeft", "ArrowRight", "ArrowRight");
    assert.match(await caption(page), /^Step 3 of 6/);
    const rows = await table(page);
    assert.deepEqual(rows.map((row) => row.slice(0, 4)), [
      ["P0", "waiting", "1", "[1, 0]"],
      ["P1", "waiting", "2", "[1, 2]"],
    ]);
    assert.match(rows[1][4], /request: Some\(1\.1\)/);
    await press(page, "v");
    assert.match(await caption(page), /^Step 6 of 6.*OVERLAP/);
    assert.deepEqual((await table(page)).map((row) => row[1]), ["overlap", "overlap"]);
    await page.click("#first");
    assert.match(await caption(page), /^Step 1 of 6/);
  })
));

test("a click chooses a step and shades its causal past", () => (
  view("six", async (page) => {
    const at = (process, step) => pointOn(page, process, 2, (step - 1) / 5);
    const isShaded = async (process, step) => page.$eval("canvas", (canvas, { x, y }) => (
      canvas.getContext("2d").getImageData(x + 6, y, 1, 1).data[3] > 0
    ), await at(process, step));
    await page.click("canvas", { position: await at(0, 4) });
    assert.match(await caption(page), /^Step 4 of 6/);
    // Step 3 is earlier than step 4, but no message leads from it to there.
    const steps = [[0, 1], [1, 2], [1, 3], [0, 4], [1, 5]];
    const shaded = await Promise.all(steps.map((step) => isShaded(...step)));
    assert.deepEqual(shaded, [true, true, false, true, false]);
  })
));

test("zooming changes the picture, and fitting brings it back", () => (
  view("six", async (page) => {
    const fitted = await picture(page);
    await press(page, "+");
    assert.notEqual(await picture(page), fitted);
    await press(page, "f");
    assert.equal(await picture(page), fitted);
  })
));

test("under loss and duplication the vector clocks are those of the ShiViz export", () => {
  dimex("run central -n 3 --entries 2 --recover --loss 0.2 --duplicate 0.2 --simulate --seed 1 --trace lossy");
  const events = [...dimex("show lossy --format shiviz").matchAll(/^(\d+)\. .*\nP(\d) (.*)$/gm)];
  return view("lossy", async (page) => {
    await press(page, "u", "t");
    for (const [, step, process, clock] of events.slice(-15)) {
      await page.fill("#go-to", step);
      await press(page, "Enter");
      const vector = [0, 1, 2].map((id) => JSON.parse(clock)[`P${id}`] ?? 0);
      assert.deepEqual(JSON.parse((await table(page))[process][3]), vector);
    }
  });
});

test("a hostile label from an unknown algorithm stays text", async () => {
  const relabel = (key, value) => (["algorithm", "kind", "message"].includes(key) ? HOSTILE : value);
  writeFileSync(join(folder, "hostile"), linesOf("six").map((line) => JSON.stringify(line, relabel)).join("\n"));
  const assertInert = async (page) => {
    assert.equal(await page.evaluate(() => window.isHacked ?? document.querySelector("img")), null);
  };
  await view("hostile", assertInert, "svg");
  await view("hostile", async (page) => {
    await press(page, "End");
    assert.ok((await caption(page)).includes(HOSTILE));
    assert.ok((await page.textContent("h1")).includes(HOSTILE));
    assert.deepEqual((await table(page))[0], ["P0", "overlap", "3", "[3, 2]", ""]);
    await assertInert(page);
  });
});

test("the lanes follow the step when there are more processes than fit", () => {
  dimex("run central -n 40 --entries 1 --active 39 --simulate --trace wide");
  return view("wide", async (page) => {
    assert.equal((await table(page)).at(-1)[0], "P39");
    await press(page, "ArrowRight");
    assert.deepEqual((await table(page))[0].slice(0, 4), ["P0", "idle", "2", "{P0: 1, P39: 1}"]);
  });
});

test("with 100,000 events a frame draws only what is in view", () => {
  dimex("run ricart-agrawala -n 5 --entries 1100 --simulate --seed 1 --trace long");
  assert.ok(linesOf("long").length > 100_000);
  return view("long", async (page) => {
    await page.evaluate(() => {
      const { prototype } = CanvasRenderingContext2D;
      for (const name of ["stroke", "fillRect"]) {
        const draw = prototype[name];
        prototype[name] = function (...args) {
          window.marks += 1;
          draw.apply(this, args);
        };
      }
    });
    for (const key of ["PageDown", "End", "-", "f", "t", "ArrowLeft", "ArrowRight"]) {
      await page.evaluate(() => { window.marks = 0; });
      await press(page, key);
      const marks = await page.evaluate(() => window.marks);
      assert.ok(marks > 0 && marks < 15_000, `${key} drew ${marks} marks`);
    }
    assert.match(await caption(page), /^Step (\d+) of \1,/);
  });
});
