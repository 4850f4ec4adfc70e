/* global Labeller, Lanes */
/* exported Frame */
"use strict";

/** All that one picture is drawn from. It has only what is in view, so that a long trace stays quick. */
class Frame {
  /** With more moments in view, they and their arrows would be a blur, and only bars are drawn. */
  static MAX_MOMENTS = 2000;

  constructor({ history, camera, lanes, pen, selected, filter }) {
    Object.assign(this, { history, camera, lanes, pen, selected });
    this.moments = camera.inView(camera.shown);
    this.hasDetail = this.moments.length <= Frame.MAX_MOMENTS;
    this.matches = camera.inView(filter.matches);
    this.past = history.vectorClock(selected);
    this.labeller = new Labeller(pen, camera.gutter, lanes.bottom);
  }

  isPast({ process, tick }) {
    return process !== null && tick <= this.past[process];
  }

  /** A line across all lanes. */
  rule(moment, colour, dashes) {
    const x = this.camera.x(moment);
    this.pen.line(x, Lanes.TOP, x, this.lanes.bottom, colour, dashes);
  }

  /** A label above the lanes, at `x` or beside it. */
  heading(text, x, colour) {
    const places = [0, -30, 30, -60, 60, -100, 100].map((shift) => ({ x: x + shift, y: Lanes.TOP / 2 }));
    if (x >= this.camera.gutter && x <= this.camera.width) this.labeller.place(text, places, colour, "bold 12px");
  }

  /** Those of `moments` that are on pixels of their own. */
  spaced(moments) {
    let taken = -Infinity;
    return moments.filter((moment) => this.camera.x(moment) >= taken + 1 && (taken = this.camera.x(moment), true));
  }
}
