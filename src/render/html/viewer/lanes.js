/* exported Lanes */
"use strict";

/** Which processes have their lanes on the canvas, and where. */
class Lanes {
  static TOP = 24;
  static BOTTOM = 24;
  /** The least height of a lane, if they are to be wide or narrow. */
  static WIDE = 40;
  static NARROW = 5;

  constructor({ order }) {
    this.order = order;
    this.ranks = [];
    order.forEach((process, rank) => { this.ranks[process] = rank; });
    /** The rank of the lane at the top. */
    this.first = 0;
  }

  arrange(canvasHeight, areWide) {
    this.bottom = canvasHeight - Lanes.BOTTOM;
    const room = Math.max(1, this.bottom - Lanes.TOP);
    const fitting = Math.floor(room / (areWide ? Lanes.WIDE : Lanes.NARROW));
    this.count = Math.min(this.order.length, Math.max(1, fitting));
    this.height = room / this.count;
    this.scroll(0);
  }

  scroll(count) {
    this.first = Math.max(0, Math.min(this.first + count, this.order.length - this.count));
  }

  /** Brings the first of `processes` into view, and as many of the others as fit with it. */
  reveal(processes) {
    for (const rank of processes.map((process) => this.ranks[process]).reverse()) {
      this.scroll(Math.min(0, rank - this.first) + Math.max(0, rank - (this.first + this.count - 1)));
    }
  }

  get shown() {
    return this.order.slice(this.first, this.first + this.count);
  }

  /** How many lanes are out of view above, and how many below. */
  get missing() {
    return [this.first, this.order.length - this.first - this.count];
  }

  has(process) {
    return this.ranks[process] >= this.first && this.ranks[process] < this.first + this.count;
  }

  y(process) {
    return Lanes.TOP + (this.ranks[process] - this.first + 0.5) * this.height;
  }

  /** Null above the lanes, and on the axis below them. */
  processAt(y) {
    return this.shown[Math.floor((y - Lanes.TOP) / this.height)] ?? null;
  }

  /** The size for a mark that is `size` where there is room, and takes at most `share` of a lane. */
  scaled(size, share) {
    return Math.min(size, share * this.height);
  }
}
