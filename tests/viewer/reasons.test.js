// The page says why.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SEEDED, caption, enter, paintedTexts, press, stepOf, table, textOf } from "./browser.js";
import { SIX_STEPS, view } from "./support.js";

test("a deadlock has its cycle, and each process whom it waits for", () => view("check maekawa-no-inquire", async (page) => {
  assert.match(await textOf(page, "#findings"), /a cycle: P0 -> P1 -> P2 -> P0/);
  await press(page, "v");
  assert.deepEqual((await table(page)).map((row) => row[1]), ["waiting for P1", "waiting for P2", "waiting for P0"]);
  assert.ok((await paintedTexts(page)).includes("waits for"));
}));

test("a blocked commit names its coordinator", () => view("check two-phase-commit -n 3 --crashes 1", async (page) => {
  await press(page, "v");
  assert.deepEqual((await table(page)).map((row) => row.slice(0, 2)), [
    ["P0 coordinator", "down"], ["P1", "waiting for P0"], ["P2", "waiting for P0"],
  ]);
  assert.ok((await paintedTexts(page)).includes("coordinator"));
}));

test("V goes to each overlap, with the holders named and in view", () => (
  view("run ricart-agrawala-no-tiebreak -n 13 --entries 1 --hold 1ms --simulate --seed 3", async (page) => {
    await press(page, "w", "v");
    assert.match(await caption(page), /OVERLAP: process 10 .*enters.*process 1 is inside too/);
    const names = await paintedTexts(page);
    assert.ok(names.includes("P1") && names.includes("P10"));
    const steps = new Set();
    for (let overlap = 0; overlap < 13; overlap++) {
      steps.add(await stepOf(page));
      await press(page, "v");
    }
    assert.equal(steps.size, 12);
    assert.match(await caption(page), /processes 1, 10 are inside too/);
  })
));

test("a loop is marked where it begins", () => view("check two-stores -n 4", async (page) => {
  const [, first] = (await textOf(page, "#findings")).match(/Livelock: steps (\d+) to/);
  await enter(page, "/", "the loop begins");
  assert.equal(await stepOf(page), Number(first));
  assert.ok((await paintedTexts(page)).includes("the loop begins"));
}));

test("a recovery has the silence, the suspicion and the proposal", () => (
  view(`run central --recover --crash 0@holding --entries 2 ${SEEDED}`, async (page) => {
    await enter(page, "/", "suspects");
    assert.match(await caption(page), /a proposal of view 6.*suspects process 0, silent for 1\d\d/);
    assert.match((await paintedTexts(page)).join("|"), /suspects P0.*ms pass.*PROPOSE/);
    assert.doesNotMatch(await textOf(page, "#steps"), /InEpoch|Heartbeat/);
  })
));

test("a resend and a duplicate are shown for what they are", async () => {
  const cases = [["--loss", "a resend", "REQUEST again"], ["--duplicate", "a duplicate of", "REQUEST copy"]];
  for (const [flag, reason, label] of cases) {
    await view(`run central -n 3 --recover ${flag} 0.3 --entries 2 --simulate --seed 3`, async (page) => {
      await enter(page, "/", reason);
      assert.match(await caption(page), new RegExp(`receives Request #1.*${reason}.* step \\d+$`));
      assert.ok((await paintedTexts(page)).includes(label));
    });
  }
});

test("a participant in doubt waits, though it has settled a later transaction", () => (
  view("commit --transactions 6 --loss 0.2 --vote-no 0.2 --simulate --seed 2", async (page) => {
    await enter(page, "g", 47);
    assert.match(await caption(page), /process 1 votes no/);
    assert.equal((await table(page))[1][1], "waiting for P0");
  })
));

test("waits that find no room are counted", () => view(`run maekawa-no-inquire -n 13 --entries 2 ${SEEDED}`, async (page) => {
  await press(page, "End");
  assert.match((await paintedTexts(page)).join("|"), /waits for: 16 of \d+/);
  assert.match(await textOf(page, "#legend"), /waits for.*cycle of waits/);
}));

test("a cut shows while it lasts, and a relay is told from a sender", () => (
  view(`run central -n 3 --cut 0-1@10ms --think 5ms --recover ${SEEDED}`, async (page) => {
    await enter(page, "/", "is cut");
    assert.ok((await paintedTexts(page)).includes("cut 0-1"));
    await enter(page, "/", "P1 receives Grant");
    await press(page, "End", "Shift+N", "Shift+N");
    const texts = await paintedTexts(page);
    assert.ok(["link 0-1 is cut", "GRANT for P1", "relay"].every((text) => texts.includes(text)), texts.join("|"));
  })
));

test("arrows carry their times", () => view(SIX_STEPS, async (page) => {
  assert.match(await textOf(page, "#findings"), /tie at time 1/);
  assert.match((await paintedTexts(page)).sort().join("|"), /REQUEST 1\.0.*REQUEST 1\.1/);
}));

test("a state opens by a click, and all of them by a key, in a table that grows", () => (
  view(`run maekawa -n 7 --entries 1 ${SEEDED}`, async (page) => {
    const cutOff = () => page.$$eval("#processes td:last-child div", (states) => (
      states.filter((one) => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight).length
    ));
    const height = () => page.$eval("#table", (box) => box.clientHeight);
    await enter(page, "g", 40);
    const [closed, low] = [await cutOff(), await height()];
    await page.click("#processes tr:not(.acts) td");
    assert.equal(await cutOff(), closed - 1);
    await press(page, "s");
    assert.deepEqual([await cutOff(), await height() > 2 * low], [0, true]);
  })
));
