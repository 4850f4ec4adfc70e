/* global Lanes */
/* exported paintTimeAxis, paintNames, formatTime */
"use strict";

function formatTime(nanoseconds) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([size]) => nanoseconds >= size) ?? [1, "ns"];
  return `${nanoseconds / size} ${unit}`;
}

/** Numbers or times below the lanes, with a mark at each fault and each match. */
function paintTimeAxis(frame) {
  const { history, camera, lanes: { bottom }, pen } = frame;
  pen.box(0, camera.width, bottom, Lanes.BOTTOM, "paper");
  pen.line(0, bottom, camera.width, bottom, "grey");
  const faults = camera.inView(history.faults).filter((moment) => camera.shows(moment));
  for (const [moments, colour] of [[frame.matches, "match"], [faults, "purple"]]) {
    frame.spaced(moments).forEach((moment) => pen.box(camera.x(moment) - 2, camera.x(moment) + 2, bottom, 7, colour));
  }
  let taken = camera.gutter;
  for (const moment of frame.moments) {
    const x = camera.x(moment);
    if (x < taken || moment.number === null) continue;
    const text = camera.isRealTime ? formatTime(moment.time) : `${moment.number}`;
    const half = 4 * text.length + 6;
    if (x - half < taken || x + half > camera.width) continue;
    taken = x + half;
    pen.line(x, bottom, x, bottom + 5, "grey");
    pen.text(text, x, bottom + 15, "grey", "11px");
  }
}

/** Where lanes are too narrow for every name, those with a part in the chosen step come first. */
function paintNames({ history, camera, lanes, pen, selected }) {
  pen.box(0, camera.gutter, 0, pen.height, "paper");
  const involved = selected ? history.involved(selected).filter((process) => lanes.has(process)) : [];
  const taken = [];
  for (const process of new Set([...involved, ...lanes.shown])) {
    const [y, isInvolved] = [lanes.y(process), involved.includes(process)];
    const isFree = (at) => taken.every((other) => Math.abs(other - at) >= 12);
    // The name of an involved neighbour gives way by a line, but is not left out.
    const at = (isInvolved ? [y, y + 12, y - 12] : [y]).find(isFree);
    if (at === undefined) continue;
    taken.push(at);
    if (isInvolved) pen.line(camera.gutter - 12, at, camera.gutter, y, "ink");
    pen.text(`P${process}`, camera.gutter / 2, at, isInvolved ? "ink" : "grey", isInvolved ? "bold 14px" : "13px");
    const { role } = history.lanes[process];
    if (role && lanes.height >= 28) pen.text(role, camera.gutter / 2, y + 13, "grey", "11px");
  }
  const [above, below] = lanes.missing;
  if (above > 0) pen.text(`▲ ${above}`, camera.gutter / 2, Lanes.TOP / 2, "blue", "bold 13px");
  if (below > 0) pen.text(`▼ ${below}`, camera.gutter / 2, lanes.bottom + Lanes.BOTTOM / 2, "blue", "bold 13px");
}
