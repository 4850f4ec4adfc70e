/* global Lanes, labelMessages, paintBackdrop, paintLane, paintLulls, paintMessages, paintNames, paintTimeAxis, paintWaits */
/* exported paint */
"use strict";

/** Draws a frame, layer by layer from the back. */
function paint(frame) {
  const { camera, lanes, pen, selected } = frame;
  const isOnLane = ({ process }) => process !== null && lanes.has(process);
  paintBackdrop(frame);
  lanes.shown.forEach((process) => paintLane(frame, process));
  if (frame.hasDetail) {
    const messages = paintMessages(frame);
    for (const moment of frame.matches.filter(isOnLane)) {
      pen.circle(camera.x(moment), lanes.y(moment.process), Math.max(5, lanes.scaled(9, 0.4)), "match", "match");
    }
    frame.moments.filter(isOnLane).forEach((moment) => paintDot(frame, moment));
    frame.moments.filter((moment) => moment.note && (moment.process === null || isOnLane(moment)))
      .forEach((moment) => paintNote(frame, moment));
    if (!camera.isRealTime) paintLulls(frame);
    labelMessages(frame, messages);
  } else {
    frame.heading("Zoom in to see the steps", camera.width / 2, "ink");
  }
  paintWaits(frame);
  if (selected && isOnLane(selected)) {
    pen.circle(camera.x(selected), lanes.y(selected.process), Math.max(7, lanes.scaled(10, 0.4)), null, "ink", 2.5);
  }
  paintTimeAxis(frame);
  paintNames(frame);
}

/** A moment in the causal past is solid, and any other is hollow. */
function paintDot(frame, moment) {
  const { camera, lanes, pen, labeller } = frame;
  const [x, y] = [camera.x(moment), lanes.y(moment.process)];
  labeller.reserve(x, y);
  if (moment.note === "crash") pen.cross(x, y, 8);
  else pen.circle(x, y, lanes.scaled(4.5, 0.45), frame.isPast(moment) ? "ink" : "paper", "ink");
}

function paintNote({ camera, lanes, labeller }, moment) {
  const offsets = [-19, 19].map((offset) => (lanes.height < Lanes.WIDE ? offset * 0.8 : offset));
  const rows = moment.process === null ? [Lanes.TOP / 2] : offsets.map((offset) => lanes.y(moment.process) + offset);
  const places = (moment.process === null ? [0, 30, -30, 60, -60, 100, -100] : [0, 24, -24])
    .flatMap((shift) => rows.map((y) => ({ x: camera.x(moment) + shift, y })));
  labeller.place(moment.note, places, "ink", "bold 11px");
}
