// The page says why.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SEEDED, caption, enter, paintedTexts, press, stepOf, table, textOf } from "./browser.js";
import { view } from "./support.js";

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
    assert.match((await paintedTexts(page)).join("|"), /ms pass.*suspects P0.*PROPOSE/);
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
