/* global Camera, Labeller, partitionPoint */
/* exported Painter, formatTime */
"use strict";

function formatTime(nanoseconds) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([size]) => nanoseconds >= size) ?? [1, "ns"];
  return `${nanoseconds / size} ${unit}`;
}

/** Draws one frame. It draws only what the camera sees, so that a long trace stays quick. */
class Painter {
  /** With more moments in view, they and their arrows would be a blur, and only bars are drawn. */
  static MAX_MOMENTS = 2000;
  static MAX_LABELLED_ARROWS = 120;
  static MAX_LABEL_CHARS = 24;
  static BAR_HEIGHT = 22;
  /** Where on its arrow a label may go, from the middle outward. */
  static LABEL_SHARES = Array.from({ length: 21 }, (_, n) => 0.5 + ((-1) ** n * Math.ceil(n / 2)) / 25);

  constructor(canvas, camera, selected) {
    const style = getComputedStyle(canvas);
    const names = ["paper", "ink", "grey", "faint", "red", "blue", "amber", "purple", "past"];
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    canvas.width = camera.width * devicePixelRatio;
    canvas.height = camera.height * devicePixelRatio;
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.context, { textAlign: "center", textBaseline: "middle" });
    Object.assign(this, { camera, selected, history: camera.history });
    this.past = this.history.vectorClock(selected);
    this.labeller = new Labeller(camera);
  }

  paint() {
    const { camera } = this;
    const moments = camera.moments;
    this.paintBackdrop();
    camera.lanes.forEach((process) => this.paintLane(process));
    if (moments.length <= Painter.MAX_MOMENTS) {
      this.paintDetail(moments);
    } else {
      this.label("Zoom in to see steps and messages", [[camera.width / 2, Camera.TOP / 2]]);
    }
    if (this.selected) this.paintDot(this.selected, true);
    this.paintAxis(moments);
    this.box(0, Camera.GUTTER, 0, camera.height, "paper");
    for (const process of camera.lanes) {
      this.text(`P${process}`, Camera.GUTTER / 2, camera.y(process), "ink", "bold 14px");
    }
  }

  paintBackdrop() {
    const { camera, history } = this;
    for (const process of camera.lanes) {
      const latest = history.lanes[process].moments[this.past[process] - 1];
      const top = camera.y(process) - camera.laneHeight / 2;
      if (latest) this.box(0, camera.x(latest) + 14, top, camera.laneHeight, "past");
    }
    for (const { start, end } of history.splits) {
      this.context.globalAlpha = 0.1;
      this.box(camera.x(start), camera.x(end), Camera.TOP, camera.bottom - Camera.TOP, "purple");
      this.context.globalAlpha = 1;
      [start, end].filter(Boolean).forEach((moment) => this.rule(moment, "purple", [10, 4, 2, 4]));
    }
    if (this.selected) this.rule(this.selected, "grey", [2, 3]);
    if (history.violation) {
      this.rule(history.violation, "red", [5, 3]);
      const place = [camera.x(history.violation), Camera.TOP / 2];
      this.label(history.verdict.toUpperCase(), [place], { colour: "red", font: "bold 12px" });
    }
  }

  paintLane(process) {
    const { camera } = this;
    const { bars } = this.history.lanes[process];
    const y = camera.y(process);
    this.line(0, y, camera.width, y, "grey");
    const first = partitionPoint(bars, ({ end }) => camera.x(end) < 0);
    const last = partitionPoint(bars, ({ start }) => camera.x(start) <= camera.width);
    // Of the bars that look alike and share a pixel, one is enough.
    const paintedUpTo = new Map();
    for (const bar of bars.slice(first, last)) {
      const look = `${bar.activity} ${bar.isPaused}`;
      const left = Math.max(camera.x(bar.start), 0);
      const right = Math.min(Math.max(camera.x(bar.end), left + 1), camera.width);
      if (right < (paintedUpTo.get(look) ?? 0) + 1) continue;
      paintedUpTo.set(look, right);
      this.paintBar(bar, left, right, y);
    }
  }

  paintBar({ activity, isPaused }, left, right, y) {
    const [height, top] = [Painter.BAR_HEIGHT, y - Painter.BAR_HEIGHT / 2];
    const stripes = (slant, colour) => {
      for (let x = left + 3; x + slant < right; x += 8) this.line(x, top + height, x + slant, top, colour);
    };
    if (activity === "waiting") this.box(left, right, y - 4, 8, "amber");
    if (activity === "holding" || activity === "fenced") this.box(left, right, top, height, "blue");
    if (activity === "fenced" && right - left > 2) this.box(left + 1, right - 1, top + 1, height - 2, "paper");
    if (activity === "overlap") {
      this.box(left, right, top, height, "red");
      stripes(12, "paper");
    }
    if (activity === "down") {
      this.box(left, right, y - 2, 4, "paper");
      this.line(left, y, right, y, "grey", [2, 7]);
    }
    if (isPaused) stripes(0, "ink");
  }

  paintDetail(moments) {
    const { camera } = this;
    const lanes = new Set(camera.lanes);
    const shafts = this.arrowsInView(lanes)
      .sort((one, other) => this.leadsHere(one) - this.leadsHere(other))
      .map((arrow) => this.paintArrow(arrow));
    const inView = moments.filter(({ process }) => process === null || lanes.has(process));
    inView.forEach((moment) => this.paintDot(moment, false));
    if (shafts.length <= Painter.MAX_LABELLED_ARROWS) this.paintLabels(inView, shafts);
  }

  /** In a crowd, it leaves out those that only pass through, and then all but the chosen step's. */
  arrowsInView(lanes) {
    const { camera, selected } = this;
    const isInView = (moment) => camera.x(moment) >= Camera.GUTTER && camera.x(moment) <= camera.width;
    let arrows = this.history.arrows.filter(({ start, end, to, isUpkeep }) => (
      (camera.hasUpkeep || !isUpkeep) && (lanes.has(start.process) || lanes.has(to))
        && camera.x(start) <= camera.width && camera.x(end) >= Camera.GUTTER
    ));
    if (arrows.length > Painter.MAX_LABELLED_ARROWS) {
      arrows = arrows.filter(({ start, end, to }) => (
        (lanes.has(start.process) && isInView(start)) || (lanes.has(to) && isInView(end))
      ));
    }
    if (arrows.length > Painter.MAX_MOMENTS) {
      arrows = arrows.filter(({ start, end }) => start === selected || end === selected);
    }
    return arrows;
  }

  paintLabels(moments, shafts) {
    const { camera, labeller } = this;
    labeller.shafts = shafts;
    for (const moment of moments.filter(({ process }) => process !== null)) {
      labeller.taken.push([camera.x(moment), camera.y(moment.process)]);
    }
    for (const moment of moments.filter(({ note }) => note)) {
      const rows = moment.process === null
        ? [Camera.TOP / 2]
        : [-21, 21].map((offset) => camera.y(moment.process) + offset);
      const places = [0, 24, -24].flatMap((shift) => rows.map((y) => [camera.x(moment) + shift, y]));
      this.label(moment.note, places, { font: "bold 11px" });
    }
    // A short arrow has the least choice, so it chooses first.
    for (const shaft of shafts.sort((one, other) => one.length - other.length)) {
      const [{ label, colour, at }, limit] = [shaft, Painter.MAX_LABEL_CHARS];
      const text = label.length > limit ? `${label.slice(0, limit - 1)}…` : label;
      this.label(text, Painter.LABEL_SHARES.map(at), { colour, shaft });
    }
  }

  /** Arrows outside the causal past are faint. Returns what a label needs to follow the shaft. */
  paintArrow({ start, end, to, isLost, label }) {
    const { camera } = this;
    const colour = this.leadsHere({ end }) ? "ink" : "faint";
    const [x, y] = [camera.x(start), camera.y(start.process)];
    const [dx, dy] = [camera.x(end) - x, camera.y(to) - y];
    const [length, angle] = [Math.hypot(dx, dy) || 1, Math.atan2(dy, dx)];
    const reach = end && !isLost ? 1 - 6 / length : 1 - 20 / Math.max(Math.abs(dy), 40);
    const at = (share) => [x + share * reach * dx, y + share * reach * dy];
    // A shaft may run far off the canvas, and dashes along all of it would be slow to draw.
    const shareAt = (edge) => Math.max(0, Math.min((edge - x) / (reach * dx), 1));
    const [from, until] = dx > 0 ? [shareAt(0), shareAt(camera.width)] : [0, 1];
    this.line(...at(from), ...at(until), colour, isLost ? [7, 4] : end ? [] : [2, 4]);
    const [tipX, tipY] = at(1);
    if (isLost) this.cross(tipX, tipY, 4);
    for (const barb of isLost ? [] : [angle - 0.4, angle + 0.4]) {
      this.line(tipX, tipY, tipX - 9 * Math.cos(barb), tipY - 9 * Math.sin(barb), colour);
    }
    return {
      label, length, angle, origin: [x, y], direction: [dx / length, dy / length],
      at: (share) => at(from + share * (until - from)),
      colour: colour === "ink" ? "ink" : "grey",
    };
  }

  /** A moment in the causal past is solid, and any other is hollow. */
  paintDot(moment, isRinged) {
    if (moment.process === null) return;
    const { context, colours } = this;
    const [x, y] = [this.camera.x(moment), this.camera.y(moment.process)];
    if (moment.note === "crash" && !isRinged) return this.cross(x, y, 8);
    context.setLineDash([]);
    context.beginPath();
    context.arc(x, y, isRinged ? 10 : 4.5, 0, 2 * Math.PI);
    context.fillStyle = this.isPast(moment) ? colours.ink : colours.paper;
    Object.assign(context, { strokeStyle: colours.ink, lineWidth: isRinged ? 2.5 : 1.2 });
    if (!isRinged) context.fill();
    context.stroke();
  }

  paintAxis(moments) {
    const { camera } = this;
    this.box(0, camera.width, camera.bottom, Camera.BOTTOM, "paper");
    this.line(0, camera.bottom, camera.width, camera.bottom, "grey");
    let taken = Camera.GUTTER;
    for (const moment of moments.filter(({ number }) => number !== null)) {
      const x = camera.x(moment);
      if (x < taken) continue;
      const text = camera.isRealTime ? formatTime(moment.time) : `${moment.number}`;
      const half = 4 * text.length + 6;
      if (x - half < taken || x + half > camera.width) continue;
      taken = x + half;
      this.line(x, camera.bottom, x, camera.bottom + 5, "grey");
      this.text(text, x, camera.bottom + 15, "grey", "11px");
    }
  }

  leadsHere({ end }) {
    return end !== null && (end === this.selected || this.isPast(end));
  }

  isPast({ process, tick }) {
    return process !== null && tick <= this.past[process];
  }

  /** Writes `text` at the best of `places`, along `shaft` if it has one, or nowhere. */
  label(text, places, { colour = "ink", font = "11px", shaft } = {}) {
    const { context } = this;
    context.font = `${font} monospace`;
    const width = context.measureText(text).width + 4;
    const place = this.labeller.choose(width, places, shaft);
    if (!place) return;
    context.save();
    context.translate(...place);
    context.rotate(shaft?.angle ?? 0);
    context.fillStyle = this.colours.paper;
    context.fillRect(-width / 2, -6, width, 12);
    this.text(text, 0, 0.5, colour, font);
    context.restore();
  }

  rule(moment, colour, dashes) {
    const x = this.camera.x(moment);
    this.line(x, Camera.TOP, x, this.camera.bottom, colour, dashes);
  }

  cross(x, y, reach) {
    for (const sign of [1, -1]) {
      this.line(x - reach, y - sign * reach, x + reach, y + sign * reach, "ink", [], reach / 2.5);
    }
  }

  line(x1, y1, x2, y2, colour, dashes = [], lineWidth = 1.2) {
    const { context } = this;
    Object.assign(context, { strokeStyle: this.colours[colour], lineWidth });
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
  }

  box(left, right, top, height, colour) {
    const clamp = (x) => Math.max(0, Math.min(x, this.camera.width));
    this.context.fillStyle = this.colours[colour];
    this.context.fillRect(clamp(left), top, clamp(right) - clamp(left), height);
  }

  text(text, x, y, colour, font) {
    Object.assign(this.context, { fillStyle: this.colours[colour], font: `${font} monospace` });
    this.context.fillText(text, x, y);
  }
}
