/* global Labeller, partitionPoint */
/* exported paintLane */
"use strict";

/** A process's line, and on it what the process is doing. */
function paintLane(frame, process) {
  const { history, camera, lanes, pen, labeller } = frame;
  const { bars } = history.lanes[process];
  const y = lanes.y(process);
  pen.line(0, y, camera.width, y, "grey", [], lanes.scaled(1.2, 0.08));
  for (let x = 0; x < camera.width; x += Labeller.CELL) labeller.avoid({ x, y });
  const first = partitionPoint(bars, ({ end }) => camera.x(end) < 0);
  const last = partitionPoint(bars, ({ start }) => camera.x(start) <= camera.width);
  // Of the bars that look alike and share a pixel, one is enough.
  const paintedUpTo = new Map();
  for (const bar of bars.slice(first, last)) {
    const look = bar.isPaused ? `${bar.activity}, paused` : bar.activity;
    const left = Math.max(camera.x(bar.start), 0);
    const right = Math.min(Math.max(camera.x(bar.end), left + 1), camera.width);
    if (right < (paintedUpTo.get(look) ?? 0) + 1) continue;
    paintedUpTo.set(look, right);
    paintBar(frame, bar, left, right, y);
  }
}

function paintBar({ lanes, pen }, { activity, isPaused }, left, right, y) {
  const [height, thin] = [lanes.scaled(22, 0.8), lanes.scaled(8, 0.22)];
  const top = y - height / 2;
  const stripes = (slant, colour) => pen.stroke(colour, [], 1.2, (path) => {
    for (let x = left + 3; x + slant < right; x += 8) {
      path.moveTo(x, top + height);
      path.lineTo(x + slant, top);
    }
  });
  if (activity === "waiting") pen.box(left, right, y - thin / 2, thin, "amber");
  if (activity === "holding" || activity === "fenced") pen.box(left, right, top, height, "blue");
  if (activity === "fenced" && right - left > 2) pen.box(left + 1, right - 1, top + 1, height - 2, "paper");
  if (activity === "reading") pen.box(left, right, y - height / 3, height / 1.5, "sky");
  if (activity === "overlap") {
    pen.box(left, right, top, height, "red");
    stripes(height / 2, "paper");
  }
  if (activity === "down") {
    pen.box(left, right, y - 2, 4, "paper");
    pen.line(left, y, right, y, "grey", [2, 7]);
  }
  if (isPaused) stripes(0, "ink");
}
