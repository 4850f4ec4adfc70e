// Opens pages of `dimex` as a person would, on a projector's screen. Start the tests through `run`.
/* global viewer */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

const SCREEN = { width: 1366, height: 768 };
/** The bound on every wait, with room for a busy machine. */
const PATIENCE_MS = 120_000;
export const SEEDED = "--simulate --seed 1";
export const folder = mkdtempSync(join(tmpdir(), "dimex-viewer-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** Starts the browser whose program `BROWSER` names. */
export function launch() {
  const options = { executablePath: process.env.BROWSER, defaultViewport: SCREEN, timeout: PATIENCE_MS };
  if (/firefox/i.test(options.executablePath)) return puppeteer.launch({ ...options, browser: "firefox" });
  // Chromium does not start as root with its sandbox.
  const args = ["--disable-gpu", "--disable-quic", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  return puppeteer.launch({ ...options, args });
}

/** Returns what it prints. A verdict other than `ok` is no error. */
export function dimex(line, program = process.env.DIMEX) {
  const { status, stdout, stderr } = spawnSync(program, line.split(" "), { cwd: folder, encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

export const urlOf = (file) => pathToFileURL(join(folder, file)).href;
export const linesOf = (trace) => readFileSync(join(folder, trace), "utf8").trim().split("\n").map(JSON.parse);

/** Opens a file for `use`, and fails on any error in it or request from it. */
export async function open(browser, file, use) {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
  try {
    await page.goto(urlOf(file));
    await use(page);
  } finally {
    await page.close();
  }
  assert.deepEqual(problems, []);
}

export async function press(page, ...keys) {
  for (const key of keys) {
    const isShifted = key.startsWith("Shift+");
    if (isShifted) await page.keyboard.down("Shift");
    await page.keyboard.press(key.replace("Shift+", ""));
    if (isShifted) await page.keyboard.up("Shift");
  }
}

/** Goes to a field by its key, types, and presses Enter. */
export async function enter(page, key, text) {
  await press(page, key);
  await page.keyboard.type(`${text}`);
  await press(page, "Enter");
}

export const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);
export const textsOf = (page, selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent));
export const caption = (page) => textOf(page, "#caption");
export const stepOf = async (page) => Number((await caption(page)).match(/^Step (\d+)/)[1]);
export const table = (page) => page.$$eval("#processes tr", (rows) => (
  rows.map((row) => [...row.cells].map((cell) => cell.textContent))
));

/** Where on the screen a step's dot is. */
export const pointOf = (page, step) => page.evaluate((step) => {
  const [moment, { left, top }] = [viewer.history.step(step), document.querySelector("canvas").getBoundingClientRect()];
  return { x: Math.round(left + viewer.camera.x(moment)), y: Math.round(top + viewer.lanes.y(moment.process)) };
}, step);

/** The canvas's red, green, blue and opacity at a point of the screen. */
export const colourAt = (page, point) => page.$eval("canvas", (canvas, { x, y }) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
}, point);

/** The texts of a frame that are on the canvas. */
export const paintedTexts = (page) => page.evaluate(() => {
  const [{ context }, texts] = [viewer.pen, []];
  context.fillText = (text, x, y) => {
    const { y: top } = context.getTransform().transformPoint({ x, y });
    if (top > 0 && top < context.canvas.height) texts.push(text);
  };
  viewer.update(() => {});
  delete context.fillText;
  return texts;
});

/** Waits until `condition` holds in the page. Puppeteer's own wait needs `eval`, which the page's policy forbids. */
export async function until(page, condition, ...values) {
  const deadline = Date.now() + 30_000;
  while (!await page.evaluate(condition, ...values)) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
  }
}
