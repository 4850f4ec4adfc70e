/* global partitionPoint */
/* exported Camera */
"use strict";

/** Which stretch of the trace is on the canvas, and where. Time runs to the right. */
class Camera {
  /** Room before the first moment and after the last. */
  static MARGIN = 50;
  static STEP_WIDTH = 46;
  /** After the end, each arrow from a waiter to whom it waits for has a column this wide. */
  static WAIT_WIDTH = 18;

  constructor(history) {
    this.history = history;
    /** Room for the names of the lanes. */
    this.gutter = history.lanes.some(({ role }) => role) ? 96 : 64;
    this.endMargin = Camera.MARGIN + history.waits.length * Camera.WAIT_WIDTH;
    this.width = 0;
    /** The place at the left margin, and pixels for each unit of place. */
    this.origin = 0;
    this.scale = 1;
  }

  /** Gives each moment a place: its time, or its rank among those shown. Places never fall. */
  arrange({ isRealTime, hasControl }) {
    Object.assign(this, { isRealTime, hasControl });
    this.shown = [];
    this.places = this.history.moments.map((moment) => {
      if (this.shows(moment)) this.shown.push(moment);
      return isRealTime ? moment.time : this.shown.length;
    });
    this.firstPlace = this.places[this.shown[0]?.index] ?? 0;
    this.span = Math.max(1, (this.places[this.shown.at(-1)?.index] ?? 0) - this.firstPlace);
    this.fit();
    // A short trace fits, and the steps of a long one get room for their labels.
    this.scale = Math.max(this.scale, (Camera.STEP_WIDTH * (this.shown.length - 1)) / this.span);
  }

  /** Whether a moment or an arrow is drawn at all. */
  shows({ isControl }) {
    return this.hasControl || !isControl;
  }

  fit() {
    this.scale = this.room / this.span;
    this.origin = this.firstPlace;
  }

  /** Zooms by `factor`, and keeps still what is at `x`. */
  zoom(factor, x) {
    const place = this.origin + (x - this.left) / this.scale;
    const closest = Math.max(this.isRealTime ? 1 : 400, this.room / this.span);
    this.scale = Math.min(Math.max(this.scale * factor, this.room / this.span), closest);
    this.pan(x - this.xOfPlace(place));
  }

  pan(pixels) {
    const last = this.firstPlace + this.span - this.room / this.scale;
    this.origin = Math.max(this.firstPlace, Math.min(this.origin - pixels / this.scale, last));
  }

  /** Brings `moment` onto the canvas, unless it is there. */
  reveal(moment) {
    const x = this.x(moment) - this.left;
    if (x < -1 || x > this.room + 1) this.pan(this.room / 2 - x);
  }

  get left() {
    return this.gutter + Camera.MARGIN;
  }

  get room() {
    return Math.max(1, this.width - this.left - this.endMargin);
  }

  /** The part of `moments`, which are in order, that is on the canvas. */
  inView(moments) {
    const before = (x) => partitionPoint(moments, (moment) => this.x(moment) < x);
    return moments.slice(before(this.gutter), before(this.width));
  }

  /** With no moment, the end of the trace. */
  x(moment) {
    if (moment) return this.xOfPlace(this.places[moment.index]);
    return this.last + this.endMargin;
  }

  /** Where the last moment is. */
  get last() {
    return this.xOfPlace(this.firstPlace + this.span);
  }

  xOfPlace(place) {
    return this.left + (place - this.origin) * this.scale;
  }

  /** The moment nearest to `x`: of that process, or of any if it is null. */
  momentAt(x, process) {
    const distance = (moment) => (moment ? Math.abs(this.x(moment) - x) : Infinity);
    return this.inView(this.shown)
      .filter((moment) => process === null || moment.process === process)
      .reduce((nearest, moment) => (distance(moment) < distance(nearest) ? moment : nearest), null);
  }
}
