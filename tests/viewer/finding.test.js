// Search, filters, the list of steps, and jumps to what went wrong.
/* global viewer */

import assert from "node:assert/strict";
import { test } from "node:test";

import { SEEDED, caption, dimex, enter, linesOf, press, stepOf, textOf, textsOf, until } from "./browser.js";
import { view } from "./support.js";

const THIRTEEN = `run maekawa -n 13 --entries 2 ${SEEDED}`;

/** The numbers of the steps whose lines in the text diagram match. */
const stepsLike = (trace, pattern) => [...dimex(`show ${trace}`).matchAll(/(\d+)\. (.*)/g)]
  .filter(([, , sentence]) => pattern.test(sentence))
  .map(([, number]) => Number(number));
const listed = async (page) => (await textsOf(page, "#steps li")).map((row) => parseInt(row));

test("a search lists each step with the text, and N goes through them and round", () => view(THIRTEEN, async (page, trace) => {
  const expected = stepsLike(trace, /Inquire/);
  assert.equal(expected.length, 6);
  await enter(page, "/", "INQUIRE");
  assert.deepEqual(await listed(page), expected);
  for (const step of [...expected, expected[0]]) {
    assert.equal(await stepOf(page), step);
    await press(page, "n");
  }
  await press(page, "Shift+N", "Shift+N");
  assert.equal(await stepOf(page), expected.at(-1));

  await enter(page, "/", "(1.[");
  assert.deepEqual([await textOf(page, "#count"), await textOf(page, "#remark")], ["0 found", "There is no match."]);
  await press(page, "Escape", "Home");
  assert.deepEqual((await listed(page)).slice(0, 3), [1, 2, 3]);
}));

test("process, kind and text narrow the list together, by keyboard alone", () => view(THIRTEEN, async (page, trace) => {
  const assertFound = async (pattern) => {
    const expected = stepsLike(trace, pattern);
    assert.equal(await textOf(page, "#count"), `${expected.length} found`);
    assert.deepEqual((await listed(page)).slice(0, 15), expected.slice(0, 15));
  };
  await press(page, "/", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
  await assertFound(/^process 3 /);
  await press(page, "Tab", "ArrowDown", "ArrowDown");
  await assertFound(/^process 3 .*Grant/);
  await press(page, "/");
  await page.keyboard.type("enters");
  await assertFound(/^process 3 .*Grant.*enters/);

  await press(page, "Escape", "Escape", "/");
  await page.keyboard.type("p12 asks for");
  await assertFound(/^process 12 asks for/);
}));

test("the list follows the step, scrolls to its end, and takes a click", () => view(THIRTEEN, async (page) => {
  await enter(page, "g", 150);
  assert.match(await textOf(page, "#steps [aria-current]"), /^150\. /);
  await page.$eval("#list", (list) => { list.scrollTop = list.scrollHeight; });
  await until(page, () => document.querySelector("#steps li:last-child").textContent.startsWith("354."));
  await page.click("#steps li:last-child");
  assert.equal(await stepOf(page), 354);
}));

test("X goes from fault to fault, past what merely follows from them", () => {
  const faults = "--crash 2@3ms+20ms --pause 1@5ms+2ms";
  return view(`run central --recover --entries 3 --hold 1ms ${faults} ${SEEDED}`, async (page) => {
    for (const fault of ["2 crashes", "1 is paused", "1 resumes", "2 restarts", "2 crashes"]) {
      await press(page, "x");
      assert.match(await caption(page), new RegExp(`process ${fault}`));
    }
    await press(page, "Shift+X");
    assert.match(await caption(page), /restarts/);

    await press(page, "/");
    await page.keyboard.type("heartbeat");
    assert.match(await textOf(page, "#count"), /found, and \d+ among the control steps/);
  });
});

test("X finds the losses of control messages too", () => (
  view(`run central -n 3 --entries 2 --recover --loss 0.2 ${SEEDED}`, async (page, trace) => {
    const losses = linesOf(trace).filter(({ event }) => event === "lose").length;
    assert.ok(losses > 0);
    for (let loss = 1; loss <= losses; loss++) {
      await press(page, "x");
      assert.match(await caption(page), /is lost/);
      assert.match(await textOf(page, "#remark"), new RegExp(`^fault \\d+ of ${losses}$`));
    }
  })
));

test("a search finds what its words say", async () => {
  const found = (page, search) => page.evaluate((search) => {
    document.getElementById("search").value = search;
    viewer.update(() => viewer.refilter());
    return viewer.filter.matches.map(({ number }) => number);
  }, search);
  for (const command of [THIRTEEN, "run maekawa -n 13 --entries 1 --simulate --seed 2", `run lamport -n 13 --entries 1 ${SEEDED}`]) {
    await view(command, async (page, trace) => {
      let step = 0;
      const events = linesOf(trace).slice(1, -1).map((line) => (
        { ...line, step: ["send", "enter"].includes(line.event) ? step : ++step }
      ));
      const stepsWith = (test) => [...new Set(events.filter(test).map(({ step }) => step))];
      for (const id of [1, 3, 11]) {
        assert.deepEqual(await found(page, `from P${id}`), stepsWith(({ from }) => from === id));
        assert.deepEqual(await found(page, `to P${id}`), stepsWith(({ to }) => to === id));
        assert.deepEqual(await found(page, `P${id}`), stepsWith(({ process }) => process === id));
        assert.deepEqual(await found(page, `process ${id}`), stepsWith((it) => [it.process, it.from, it.to].includes(id)));
      }
      await found(page, "");
      await enter(page, "g", 100);
      for (const row of await textsOf(page, "#steps li")) {
        assert.deepEqual(await found(page, row), [parseInt(row)]);
        assert.ok((await found(page, row.replace(/^\d+\. /, ""))).includes(parseInt(row)), row);
      }
    });
  }
});
