/* exported Shaft */
"use strict";

/** The curve of an arrow, from its start at share 0 to its tip at share 1. */
class Shaft {
  /** How far a shaft may bow, in pixels for each lane that it passes. */
  static BOW = 26;

  /**
   * A shaft bows by the number of lanes that it `passes`, and stops `gap` pixels before its end.
   * A straight one would often run through a step on its way, and a broadcast would look like a relay.
   */
  constructor([x, y], [endX, endY], passes, gap) {
    Object.assign(this, { x, y, dx: endX - x, dy: endY - y });
    this.length = Math.hypot(this.dx, this.dy) || 1;
    this.bow = Math.min((0.36 * passes) / (passes + 1), (Shaft.BOW * passes) / this.length);
    this.reach = Math.max(0.5, 1 - gap / this.length);
  }

  at(share) {
    const t = share * this.reach;
    const [swerve, turn] = [2 * this.bow * t * (1 - t), 2 * this.bow * (1 - 2 * t)];
    return {
      x: this.x + this.dx * (t - swerve),
      y: this.y + this.dy * (t + swerve),
      angle: Math.atan2(this.dy * (1 + turn), this.dx * (1 - turn)),
    };
  }

  /** The shares between which it is on a canvas that wide. It may run far off on either side. */
  within(width) {
    const shareAt = (edge) => Math.max(0, Math.min((edge - this.x) / (this.reach * this.dx), 1));
    const slack = this.bow * this.dx;
    return this.dx > 0 ? [shareAt(-slack), shareAt(width + slack)] : [0, 1];
  }

  /** Adds the part between two shares to a canvas's path. */
  trace(path, [from, until]) {
    const [start, middle, end] = [from, (from + until) / 2, until].map((share) => this.at(share));
    path.moveTo(start.x, start.y);
    path.quadraticCurveTo(2 * middle.x - (start.x + end.x) / 2, 2 * middle.y - (start.y + end.y) / 2, end.x, end.y);
  }
}
