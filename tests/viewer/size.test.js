// Wide and long traces.
/* global viewer */

import assert from "node:assert/strict";
import { test } from "node:test";

import { SEEDED, caption, enter, linesOf, paintedTexts, pointOf, press, table, textOf } from "./browser.js";
import { view } from "./support.js";

/** Presses a key so many times, and returns the captions of the steps at which something is out of view. */
const stepsOutOfView = (page, key, times) => page.evaluate((key, times) => {
  const inside = (part, whole) => part.top >= whole.top - 1 && part.bottom <= whole.bottom + 1;
  const boxOf = (selector) => document.querySelector(selector)?.getBoundingClientRect();
  const failures = [];
  for (let press = 0; press < times; press++) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const screen = { top: boxOf("th").bottom, bottom: innerHeight };
    const parts = [".acts", ".acts mark"].map(boxOf).filter(Boolean);
    const isInView = boxOf(".acts") && parts.every((part) => inside(part, screen))
      && viewer.lanes.has(viewer.selected.process) && inside(boxOf("#steps [aria-current]"), boxOf("#list"));
    if (!isInView) failures.push(document.getElementById("caption").textContent);
  }
  return failures;
}, key, times);

const fitsTheScreen = (page) => page.evaluate(() => {
  const { scrollWidth, scrollHeight } = document.documentElement;
  return scrollWidth <= innerWidth && scrollHeight <= innerHeight;
});

test("13 processes all have lanes, and the one that acts has its state in view at every step", () => (
  view(`run maekawa -n 13 --entries 2 ${SEEDED}`, async (page) => {
    assert.ok(await fitsTheScreen(page));
    assert.equal((await paintedTexts(page)).filter((text) => /^P\d+$/.test(text)).length, 13);
    assert.deepEqual(await stepsOutOfView(page, "ArrowRight", 353), []);
    assert.match(await caption(page), /^Step 354 /);
  })
));

test("64 processes all have lanes, and wide lanes say how many are out of view", () => (
  view(`run maekawa -n 64 --entries 2 ${SEEDED}`, async (page) => {
    assert.ok(await fitsTheScreen(page));
    assert.equal((await table(page)).length, 64);
    assert.deepEqual(await stepsOutOfView(page, "PageDown", 40), []);
    await press(page, "w");
    assert.deepEqual(await stepsOutOfView(page, "PageDown", 40), []);
    await enter(page, "g", 31);
    const [shown] = (await textOf(page, "#remark")).match(/^\d+(?= of 64 lanes)/);
    const cues = (await paintedTexts(page)).filter((text) => /^[▲▼]/.test(text));
    assert.deepEqual([cues.length, cues.reduce((sum, cue) => sum + Number(cue.slice(2)), Number(shown))], [2, 64]);
  })
));

test("the arrows of a broadcast fan out, and pass through no step on their way", () => (
  view(`run ricart-agrawala -n 5 --active 0 --entries 1 --delay 1ms ${SEEDED}`, async (page) => {
    // Steps 1 to 5 lie on one line, so straight arrows would hand the request from each to the next.
    const [sender, first, last] = [await pointOf(page, 1), await pointOf(page, 2), await pointOf(page, 5)];
    assert.ok(Math.abs((last.x - sender.x) / (last.y - sender.y) - (first.x - sender.x) / (first.y - sender.y)) < 0.05);
    const clearance = await page.evaluate(() => {
      const { camera, history, lanes, pen } = viewer;
      const distances = [];
      pen.context.quadraticCurveTo = (controlX, controlY, endX, endY) => {
        const [startX, startY] = [camera.x(history.step(1)), lanes.y(0)];
        if (endX > camera.x(history.step(5)) || endY < lanes.y(1)) return;
        for (let t = 0; t <= 1; t += 0.01) {
          const at = (start, control, end) => (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t ** 2 * end;
          for (const passed of [2, 3, 4].map((step) => history.step(step)).filter(({ process }) => lanes.y(process) < endY - 20)) {
            distances.push(Math.hypot(at(startX, controlX, endX) - camera.x(passed), at(startY, controlY, endY) - lanes.y(passed.process)));
          }
        }
      };
      viewer.update(() => {});
      return distances.length > 0 ? Math.min(...distances) : 0;
    });
    assert.ok(clearance > 10, `an arrow passes ${clearance} px from a step`);
  })
));

test("a partition has two sides, each with its lanes together", () => (
  view(`run ricart-agrawala -n 4 --entries 2 --recover --partition 0,2/1,3@1ms+20ms --hold 1ms ${SEEDED}`, async (page) => {
    await press(page, "x", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight");
    const texts = await paintedTexts(page);
    assert.deepEqual(texts.filter((text) => text.startsWith("side")), ["side 1", "side 2"]);
    assert.deepEqual((await table(page)).map(([name]) => name), ["P0", "P2", "P1", "P3"]);
  })
));

test("with 100,000 events a frame draws, and the page holds, only what is in view", () => (
  view(`run ricart-agrawala -n 5 --entries 1100 ${SEEDED}`, async (page, trace) => {
    assert.ok(linesOf(trace).length > 100_000);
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
    await enter(page, "/", "grant");
    for (const key of ["PageDown", "End", "-", "f", "t", "ArrowLeft", "ArrowRight"]) {
      await page.evaluate(() => { window.marks = 0; });
      await press(page, key);
      const [marks, elements] = await page.evaluate(() => [window.marks, document.querySelectorAll("*").length]);
      assert.ok(marks > 0 && marks < 15_000 && elements < 500, `${key}: ${marks} marks, ${elements} elements`);
    }
    assert.match(await caption(page), /^Step (\d+) of \1,/);
  })
));
