/* global Camera, Lanes, formatTime */
/* exported paintBackdrop, paintLulls, paintWaits */
"use strict";

/** This many hidden moments in a row are a lull. */
const LULL = 20;

/** What lies behind the lanes: the causal past, partitions, cuts, a loop, violations and the chosen step. */
function paintBackdrop(frame) {
  const { history, camera, lanes, pen, selected } = frame;
  lanes.shown.forEach((process) => paintPast(frame, process));
  history.splits.forEach((split) => paintSplit(frame, split));
  history.cuts.forEach((cut) => paintCut(frame, cut));
  if (selected) frame.rule(selected, "grey", [2, 3]);
  const violations = frame.spaced(camera.inView(history.violations));
  // The chosen one gets its heading first, in case they crowd.
  for (const moment of violations.sort((one, other) => (other === selected) - (one === selected))) {
    frame.rule(moment, "red", [5, 3]);
    frame.heading(history.verdict, camera.x(moment), "red");
  }
  if (history.loopStart) {
    const left = camera.x(history.loopStart) - 12;
    pen.box(left, camera.x(null), Lanes.TOP, lanes.bottom - Lanes.TOP, "red", 0.07);
    pen.line(left, Lanes.TOP, left, lanes.bottom, "red");
    frame.heading("the loop begins", left, "red");
  }
}

/** Where many control steps are hidden, such as while a failure detector waits, it says for how long. */
function paintLulls(frame) {
  const { camera, lanes, pen } = frame;
  frame.moments.forEach((after, place) => {
    const before = frame.moments[place - 1];
    if (!(after.index - before?.index > LULL)) return;
    const x = (camera.x(before) + camera.x(after)) / 2;
    pen.box(x - 4, x + 4, Lanes.TOP, lanes.bottom - Lanes.TOP, "faint", 0.4);
    frame.heading(`${formatTime(Number((after.time - before.time).toPrecision(3)))} pass`, x, "grey");
  });
}

function paintPast({ history, camera, lanes, pen, past }, process) {
  const { moments } = history.lanes[process];
  const latest = moments[past[process] - 1];
  if (!latest) return;
  // The shade reaches past the dot, but only halfway to the process's next step.
  let next = past[process];
  while (moments[next] && !camera.shows(moments[next])) next++;
  const margin = Math.min(14, (camera.x(moments[next]) - camera.x(latest)) / 2);
  pen.box(0, camera.x(latest) + margin, lanes.y(process) - lanes.height / 2, lanes.height, "past");
}

/** Each side has a colour and a letter, and a line parts it from the next. */
function paintSplit(frame, { start, end, sides }) {
  const { camera, lanes, pen } = frame;
  const [left, right] = [Math.max(camera.x(start), camera.gutter), Math.min(camera.x(end), camera.width)];
  if (left > right) return;
  lanes.shown.forEach((process, lane, shown) => {
    const [side, top] = [sides[process], lanes.y(process) - lanes.height / 2];
    const colour = ["purple", "teal", "grey"][side % 3];
    pen.box(left, right, top, lanes.height, colour, 0.13);
    if (side === sides[shown[lane - 1]]) return;
    if (lane > 0) pen.line(left, top, right, top, "purple", [10, 4, 2, 4], 2);
    const places = [32, 70, 110].map((shift) => ({ x: left + shift, y: top + 9 }));
    if (right - left > 60) frame.labeller.place(`side ${side + 1}`, places, colour, "bold 11px");
  });
}

/** A strip along the lanes of both its ends. */
function paintCut(frame, { start, end, ends, name }) {
  const { camera, lanes, pen } = frame;
  const [left, right] = [Math.max(camera.x(start), camera.gutter), Math.min(camera.x(end), camera.width)];
  if (left > right) return;
  const reach = lanes.scaled(17, 0.48);
  for (const y of ends.filter((process) => lanes.has(process)).map((process) => lanes.y(process))) {
    pen.box(left, right, y - reach, 2 * reach, "purple", 0.13);
    for (const edge of [y - reach, y + reach]) pen.line(left, edge, right, edge, "purple", [4, 3]);
  }
  if (right - left > 260 || camera.x(start) < camera.gutter) {
    frame.heading(`link ${name} is cut`, Math.min(left + 160, (left + right) / 2), "purple");
  }
}

/** After the end of a trace that is stuck, an arrow from each waiter to whom it waits for. */
function paintWaits(frame) {
  const { history, camera, lanes, pen } = frame;
  const right = camera.x(null) - Camera.WAIT_WIDTH;
  const left = right - (history.waits.length - 1) * Camera.WAIT_WIDTH;
  history.waits.forEach(({ from, to, isInCycle }, column) => {
    const [x, colour] = [left + column * Camera.WAIT_WIDTH, isInCycle ? "red" : "amber"];
    const [start, end] = [lanes.y(from), lanes.y(to)];
    const neck = end - Math.sign(end - start) * lanes.scaled(11, 0.6);
    pen.line(x, start, x, neck, colour, [], 5);
    pen.stroke(colour, [], 2.4, (path) => {
      [[x - 6, neck], [x, end], [x + 6, neck]].forEach((corner) => path.lineTo(...corner));
      path.closePath();
    });
  });
  const share = history.waits.length < history.allWaits ? `: ${history.waits.length} of ${history.allWaits}` : "";
  if (history.waits.length > 0) frame.heading(`waits for${share}`, (left + right) / 2, "ink");
}
