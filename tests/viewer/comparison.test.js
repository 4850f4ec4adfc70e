// The page of `dimex compare`, as a browser lays it out.

import assert from "node:assert/strict";
import { test } from "node:test";

import { dimex } from "./browser.js";
import { visit } from "./support.js";

test("no value or name in a plot covers another, or is cut off", async () => {
  for (const rivals of ["ricart-agrawala maekawa suzuki-kasami -n 3,5,9", "-n 3,7", "-n 2", "central maekawa lamport -n 2,3,4,5,6,64"]) {
    dimex(`compare ${rivals} --samples 20 --simulate -o page.html`);
    await visit("page.html", async (page) => {
      const faults = await page.$$eval("svg", (plots) => plots.flatMap((plot) => {
        const frame = plot.getBoundingClientRect();
        const texts = [...plot.querySelectorAll("text")].map((text) => [text.textContent.trim(), text.getBoundingClientRect()]);
        // A text's box has some air above and below its letters.
        const meet = (one, other) => one.left < other.right && other.left < one.right && Math.abs(one.top - other.top) < 12;
        return texts
          .filter(([, box], index) => box.right > frame.right || box.top < frame.top || texts.slice(0, index).some(([, other]) => meet(box, other)))
          .map(([text]) => text);
      }));
      assert.deepEqual(faults, []);
    });
  }
});
