/* global Camera, Frame, Labeller, Shaft, partitionPoint */
/* exported paintMessages, labelMessages */
"use strict";

/** With more arrows in view, those that only pass through are left out, and few get a label. */
const CROWD = 48;
/** Where on its arrow a label may go, from the middle outward. */
const LABEL_SHARES = Array.from({ length: 13 }, (_, n) => 0.5 + ((-1) ** n * Math.ceil(n / 2)) / 16);
/** The chosen step's arrows, those of its causal past, and all others. */
const LOOKS = [
  { colour: "ink", width: 2.2, text: "ink", font: "bold 11px" },
  { colour: "ink", width: 1.1, text: "ink", font: "11px" },
  { colour: "faint", width: 1.1, text: "grey", font: "11px" },
];

/** Draws the arrows, and returns those to be labelled, the most wanted first. */
function paintMessages(frame) {
  const { selected } = frame;
  const rankOf = ({ start, end }) => (start === selected || end === selected ? 0 : end && frame.isPast(end) ? 1 : 2);
  const drawn = arrowsInView(frame)
    .map((arrow) => ({ arrow, rank: rankOf(arrow), shaft: shaftOf(frame, arrow) }))
    // A short arrow has the least choice of places for its label.
    .sort((one, other) => one.rank - other.rank || one.shaft.length - other.shaft.length);
  drawn.toReversed().forEach((message) => paintArrow(frame, message));
  return drawn.filter(({ rank }) => rank === 0 || drawn.length <= CROWD).slice(0, CROWD);
}

function labelMessages({ camera, labeller, pen }, messages) {
  const placesOn = (shaft, shares) => {
    const [from, until] = shaft.within(camera.width);
    return shares.map((share) => shaft.at(from + share * (until - from)));
  };
  for (const { shaft } of messages) {
    const points = Math.ceil(Math.min(shaft.length, camera.width) / Labeller.CELL);
    placesOn(shaft, Array.from({ length: points }, (_, point) => point / points)).forEach((at) => labeller.avoid(at));
  }
  for (const { arrow, rank, shaft } of messages) {
    const place = (label) => labeller.place(label, placesOn(shaft, LABEL_SHARES), LOOKS[rank].text, LOOKS[rank].font);
    const hasRoom = arrow.fullLabel !== null && pen.measure(arrow.fullLabel, LOOKS[rank].font) + 16 < shaft.length;
    if (!(hasRoom && place(arrow.fullLabel))) place(arrow.label);
  }
}

function arrowsInView({ history, camera, lanes, selected }) {
  const before = (x) => partitionPoint(history.moments, (moment) => camera.x(moment) < x);
  const [first, last] = [before(camera.gutter), before(camera.width)];
  let arrows = [];
  for (const arrow of history.arrows) {
    if (arrow.start.index >= last) break;
    if (arrow.end !== null && arrow.end.index < first) continue;
    if (!camera.shows(arrow)) continue;
    if (lanes.has(arrow.start.process) || lanes.has(arrow.to)) arrows.push(arrow);
  }
  const isInView = (moment, process) => moment?.index >= first && moment?.index < last && lanes.has(process);
  if (arrows.length > CROWD) {
    arrows = arrows.filter(({ start, end, to }) => isInView(start, start.process) || isInView(end, to));
  }
  if (arrows.length > Frame.MAX_MOMENTS) {
    arrows = arrows.filter(({ start, end }) => start === selected || end === selected);
  }
  return arrows;
}

function shaftOf({ camera, lanes }, { start, end, to, isLost }) {
  const [from, until] = [lanes.y(start.process), lanes.y(to)];
  const passes = Math.max(0, Math.round(Math.abs(until - from) / lanes.height) - 1);
  const arrives = end !== null && !isLost;
  const shortfall = arrives ? 0 : Math.sign(until - from) * lanes.scaled(20, 0.33);
  return new Shaft([camera.x(start), from], [end ? camera.x(end) : camera.last + Camera.MARGIN * 0.7, until - shortfall], passes, arrives ? 6 : 0);
}

function paintArrow({ camera, labeller, pen }, { arrow: { end, isLost }, rank, shaft }) {
  const { colour, width } = LOOKS[rank];
  const dashes = isLost ? [7, 4] : end ? [] : [2, 4];
  pen.stroke(colour, dashes, width, (path) => shaft.trace(path, shaft.within(camera.width)));
  const { x, y, angle } = shaft.at(1);
  if (isLost || !end) labeller.reserve(x, y);
  if (isLost) pen.cross(x, y, 4);
  else if (end) pen.arrowhead(x, y, angle, colour, width);
  else pen.circle(x, y, 4, "paper", colour, width);
}
