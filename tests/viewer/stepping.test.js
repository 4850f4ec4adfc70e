// Keys, clicks and the address.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  SEEDED, caption, colourAt, dimex, enter, folder, linesOf, paintedTexts, pointOf, press, stepOf, table, textOf, textsOf, until,
} from "./browser.js";
import { SIX_STEPS, record, view } from "./support.js";

const THIRTEEN = `run maekawa -n 13 --entries 2 ${SEEDED}`;
const LOSSY = `run central -n 3 --entries 2 --recover --loss 0.2 --duplicate 0.2 ${SEEDED}`;

const isShaded = async (page, { x, y }) => (await colourAt(page, { x, y })).join() === "223,243,228,255";
const addressBecomes = (page, hash) => until(page, (hash) => location.hash === hash, hash);

test("the keys step through a counterexample, with each process's clocks and state", () => view(SIX_STEPS, async (page) => {
  assert.match(await caption(page), /^Step 1 of 6.*process 0 asks for the lock/);
  assert.match((await table(page))[1][4], /request: None/);
  await press(page, "ArrowLeft", "ArrowRight", "ArrowRight");
  const rows = await table(page);
  assert.deepEqual(rows.map((row) => row.slice(2, 4)), [["1", "[1, 0]"], ["2", "[1, 2]"]]);
  assert.match(rows[1][4], /request: Some\(1\.1\)/);
  await press(page, "v");
  assert.match(await caption(page), /^Step 6 of 6.*OVERLAP/);
  assert.deepEqual((await table(page)).map((row) => row[1]), ["overlap", "overlap"]);
  await page.click("#first");
  assert.equal(await stepOf(page), 1);
}));

test("what a step changed is marked, with what was there before", () => view(SIX_STEPS, async (page) => {
  const marks = await page.$$eval(".acts mark", (marks) => marks.map((mark) => [mark.dataset.was, mark.textContent]));
  assert.deepEqual(marks, [["0", "1"], ["None", "Some(1.0)"], ["", "1"]]);
  await press(page, "End");
  assert.ok(await page.$('.acts mark[data-was="1"]'), "process 1 has left the set of those awaited");
}));

test("a click chooses a step and shades its causal past", () => view(SIX_STEPS, async (page) => {
  const { x, y } = await pointOf(page, 4);
  await page.mouse.click(x, y);
  assert.equal(await stepOf(page), 4);
  // Step 3 is earlier than step 4, but no message leads from it to there.
  const shaded = [];
  for (const [step, away] of [[1, -25], [2, 25], [3, 25], [4, -25], [5, 25]]) {
    const { x, y } = await pointOf(page, step);
    shaded.push(await isShaded(page, { x: x + 6, y: y + away }));
  }
  assert.deepEqual(shaded, [true, true, false, true, false]);
}));

test("when all is fitted, the shaded past ends before the process's next step", () => view(THIRTEEN, async (page) => {
  await enter(page, "/", "P0 leaves");
  const step = await stepOf(page);
  await press(page, "Escape", "f");
  const [now, next] = [await pointOf(page, step), await pointOf(page, step + 1)];
  assert.ok(next.y === now.y && next.x - now.x < 5, "the next step is close by");
  assert.ok(await isShaded(page, { x: now.x - 12, y: now.y - 15 }));
  assert.ok(!await isShaded(page, { x: next.x + 2, y: now.y - 15 }));
}));

test("a click that slips is a click, a drag is none, and the axis picks by time alone", () => view(THIRTEEN, async (page) => {
  const slide = async ({ x, y }, pixels) => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x - pixels, y + 3, { steps: 3 });
    await page.mouse.up();
  };
  await slide(await pointOf(page, 9), 3);
  assert.equal(await stepOf(page), 9);
  const before = await pointOf(page, 12);
  await slide(before, 90);
  assert.deepEqual([await stepOf(page), (await pointOf(page, 12)).x], [9, before.x - 90]);

  await press(page, "w");
  const bottom = await page.$eval("canvas", (canvas) => Math.floor(canvas.getBoundingClientRect().bottom));
  await page.mouse.click((await pointOf(page, 5)).x, bottom - 8);
  assert.equal(await stepOf(page), 5);
}));

test("zooming changes the picture, and fitting brings it back", () => view(SIX_STEPS, async (page) => {
  const fitted = await pointOf(page, 2);
  await press(page, "+");
  assert.ok((await pointOf(page, 2)).x > fitted.x);
  await press(page, "f");
  assert.deepEqual(await pointOf(page, 2), fitted);
}));

test("one can go to the same step twice, and the keys work at once", () => view(THIRTEEN, async (page) => {
  for (let round = 0; round < 2; round++) {
    await enter(page, "g", 150);
    await press(page, "ArrowRight");
    assert.equal(await stepOf(page), 151);
  }
  await enter(page, "g", 9999);
  assert.equal(await textOf(page, "#remark"), "There is no step 9999; they go from 1 to 354.");
  assert.equal(await stepOf(page), 151);
}));

test("the address has the step and the settings, and leads back to them", () => view(THIRTEEN, async (page) => {
  const start = page.url();
  await enter(page, "/", "inquire");
  await enter(page, "g", 150);
  await press(page, "t");
  await addressBecomes(page, "#step=150&real-time=1&search=inquire");
  const assertRestored = async () => {
    assert.equal(await stepOf(page), 150);
    assert.ok(await page.$eval("#real-time", (box) => box.checked));
    assert.ok((await paintedTexts(page)).some((text) => /^[\d.]+ [mµ]s$/.test(text)), "the axis has times");
    assert.equal((await textsOf(page, "#steps li")).length, 6);
  };
  // Firefox reports no load for a page that it has kept in memory, so this waits for the page itself.
  const navigate = async (script, selector) => {
    await page.evaluate(`document.body.className = "left"; setTimeout(() => { ${script}; })`);
    await page.waitForSelector(selector);
  };
  await navigate("location.reload()", "body:not(.left) #steps li");
  await assertRestored();
  writeFileSync(join(folder, "elsewhere.html"), "<p id=elsewhere>");
  await navigate('location.href = "elsewhere.html"', "#elsewhere");
  await navigate("history.back()", "#steps li");
  await assertRestored();

  await page.evaluate((url) => { location.href = url; }, `${start}#step=7&kind=nonsense&process=99`);
  await addressBecomes(page, "#step=7");
  assert.equal(await stepOf(page), 7);
  assert.ok(!await page.$eval("#real-time", (box) => box.checked));
}));

test("any step can be reached, and its vector clock is that of the ShiViz export", () => view(LOSSY, async (page, trace) => {
  const events = [...dimex(`show ${trace} --format shiviz`).matchAll(/^(\d+)\. .*\nP(\d) (.*)$/gm)];
  for (const [, step, process, clock] of events.filter((_, index) => index % 6 === 5)) {
    await enter(page, "g", step);
    assert.equal(await stepOf(page), Number(step));
    assert.deepEqual(JSON.parse((await table(page))[process][3]), [0, 1, 2].map((id) => JSON.parse(clock)[`P${id}`] ?? 0));
  }
  assert.ok(await page.$eval("#control", (box) => box.checked), "some were control steps");
}));

test("a hostile label from an unknown algorithm stays text", async () => {
  const hostile = "</script><img src=x onerror='window.isHacked=1'><!--<script>";
  const relabel = (key, value) => (["algorithm", "kind", "message"].includes(key) ? hostile : value);
  const lines = linesOf(record(SIX_STEPS)).map((line) => JSON.stringify(line, relabel));
  writeFileSync(join(folder, "hostile.jsonl"), lines.join("\n"));
  const assertInert = async (page) => {
    assert.ok(await page.evaluate(() => !window.isHacked && !document.querySelector("img")));
  };
  await view("hostile.jsonl", assertInert, "svg");
  await view("hostile.jsonl", async (page) => {
    await enter(page, "/", "<img src=x");
    await press(page, "End");
    for (const part of ["#caption", "h1", "#steps li"]) assert.ok((await textOf(page, part)).includes(hostile), part);
    assert.deepEqual((await table(page))[0], ["P0", "overlap", "3", "[3, 2]", ""]);
    await assertInert(page);
  });
});

test("a trace with no steps takes every key", () => {
  const lines = linesOf(record(SIX_STEPS));
  writeFileSync(join(folder, "empty.jsonl"), [lines[0], lines.at(-1)].map((line) => JSON.stringify(line)).join("\n"));
  return view("empty.jsonl", async (page) => {
    await press(page, "End", "ArrowLeft", "v", "x", "n", "+", "f", "t", "c", "w");
    await enter(page, "g", 1);
    assert.match(await caption(page), /^There are no steps/);
  });
});
