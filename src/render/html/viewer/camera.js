/* global partitionPoint */
/* exported Camera */
"use strict";

/** Which part of the trace is on the canvas, and where. Time runs to the right. */
class Camera {
  static GUTTER = 56;
  static TOP = 26;
  static BOTTOM = 26;
  /** Room before the first moment and after the last. */
  static MARGIN = 60;
  static STEP_WIDTH = 46;
  static MIN_LANE_HEIGHT = 40;

  constructor(history) {
    this.history = history;
    this.width = 0;
    this.height = 0;
    this.topLane = 0;
    /** The place at the left margin, and pixels for each unit of place. */
    this.origin = 0;
    this.scale = 1;
  }

  /** Gives each moment a place: its time, or its rank among those shown. Places never fall. */
  arrange({ isRealTime, hasUpkeep }) {
    Object.assign(this, { isRealTime, hasUpkeep });
    this.shown = [];
    this.places = this.history.moments.map((moment) => {
      if (hasUpkeep || !moment.isUpkeep) this.shown.push(moment);
      return isRealTime ? moment.time : this.shown.length;
    });
    this.firstPlace = this.places[this.shown[0]?.index] ?? 0;
    this.span = Math.max(1, (this.places[this.shown.at(-1)?.index] ?? 0) - this.firstPlace);
  }

  /** Fits a short trace, and gives the steps of a long one room for their labels. */
  zoomToRead() {
    this.fit();
    this.scale = Math.max(this.scale, (Camera.STEP_WIDTH * (this.shown.length - 1)) / this.span);
  }

  fit() {
    this.scale = this.room / this.span;
    this.origin = this.firstPlace;
  }

  /** Zooms by `factor`, and keeps still what is at `x`. */
  zoom(factor, x) {
    const place = this.placeAt(x);
    const closest = Math.max(this.isRealTime ? 1 : 400, this.room / this.span);
    this.scale = Math.min(Math.max(this.scale * factor, this.room / this.span), closest);
    this.pan(x - this.xOfPlace(place));
  }

  pan(pixels) {
    const last = this.firstPlace + this.span - this.room / this.scale;
    this.origin = Math.max(this.firstPlace, Math.min(this.origin - pixels / this.scale, last));
  }

  scrollLanes(count) {
    const last = this.history.lanes.length - this.laneCount;
    this.topLane = Math.max(0, Math.min(this.topLane + count, last));
  }

  /** Brings `moment` onto the canvas, unless it is there. */
  reveal(moment) {
    const x = this.x(moment) - Camera.GUTTER - Camera.MARGIN;
    if (x < -1 || x > this.room + 1) this.pan(this.room / 2 - x);
    if (moment.process !== null && !this.lanes.includes(moment.process)) {
      this.scrollLanes(moment.process - this.topLane - Math.floor(this.laneCount / 2));
    }
  }

  get room() {
    return Math.max(1, this.width - Camera.GUTTER - 2 * Camera.MARGIN);
  }

  get bottom() {
    return this.height - Camera.BOTTOM;
  }

  get laneCount() {
    const fitting = Math.floor((this.bottom - Camera.TOP) / Camera.MIN_LANE_HEIGHT);
    return Math.min(this.history.lanes.length, Math.max(1, fitting));
  }

  get laneHeight() {
    return (this.bottom - Camera.TOP) / this.laneCount;
  }

  /** The processes whose lanes are on the canvas. */
  get lanes() {
    return Array.from({ length: this.laneCount }, (_, lane) => this.topLane + lane);
  }

  /** The moments that are on the canvas. */
  get moments() {
    const before = (x) => partitionPoint(this.shown, (moment) => this.x(moment) < x);
    return this.shown.slice(before(Camera.GUTTER), before(this.width));
  }

  /** With no moment, the end of the trace. */
  x(moment) {
    if (moment) return this.xOfPlace(this.places[moment.index]);
    return this.xOfPlace(this.firstPlace + this.span) + Camera.MARGIN;
  }

  y(process) {
    return Camera.TOP + (process - this.topLane + 0.5) * this.laneHeight;
  }

  xOfPlace(place) {
    return Camera.GUTTER + Camera.MARGIN + (place - this.origin) * this.scale;
  }

  placeAt(x) {
    return this.origin + (x - Camera.GUTTER - Camera.MARGIN) / this.scale;
  }

  /** The moment nearest to a point, on the lane that the point is in. */
  momentAt(x, y) {
    const process = this.topLane + Math.floor((y - Camera.TOP) / this.laneHeight);
    const distance = (moment) => (moment ? Math.abs(this.x(moment) - x) : Infinity);
    return this.moments
      .filter((moment) => moment.process === process)
      .reduce((nearest, moment) => (distance(moment) < distance(nearest) ? moment : nearest), null);
  }
}
