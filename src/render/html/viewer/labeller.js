/* global Camera */
/* exported Labeller */
"use strict";

/** Finds each label of a frame a place where it covers no step and no other label. */
class Labeller {
  /** A label is taken as a row of discs of this radius. */
  static RADIUS = 7;

  constructor(camera) {
    this.camera = camera;
    /** The centres of the discs that are taken. */
    this.taken = [];
    this.shafts = [];
  }

  /** Takes the first of the free `places` that cover the fewest arrows and lanes, if any is free. */
  choose(width, places, ownShaft) {
    const angle = ownShaft?.angle ?? 0;
    const others = this.shafts.filter((shaft) => shaft !== ownShaft);
    let best = null;
    for (const place of places) {
      const discs = Labeller.discs(place, width, angle);
      if (!discs.every((disc) => this.isFree(disc))) continue;
      const cost = others.filter((shaft) => discs.some((disc) => Labeller.covers(disc, shaft))).length
        + (discs.some((disc) => this.isOnLane(disc)) ? 1 : 0);
      if (best === null || cost < best.cost) best = { place, discs, cost };
      if (cost === 0) break;
    }
    this.taken.push(...(best?.discs ?? []));
    return best?.place;
  }

  isFree([x, y]) {
    const [{ width, bottom }, radius] = [this.camera, Labeller.RADIUS];
    const isApart = ([otherX, otherY]) => (x - otherX) ** 2 + (y - otherY) ** 2 >= (2 * radius + 1) ** 2;
    return x > Camera.GUTTER + radius && x < width - radius && y > radius && y < bottom - radius
      && this.taken.every(isApart);
  }

  isOnLane([, y]) {
    const { laneHeight } = this.camera;
    return Math.abs(((y - Camera.TOP) % laneHeight) - laneHeight / 2) < 2 * Labeller.RADIUS;
  }

  static discs([x, y], width, angle) {
    const reach = Math.max(0, width / 2 - Labeller.RADIUS);
    const gaps = Math.max(1, Math.ceil((2 * reach) / Labeller.RADIUS));
    return Array.from({ length: gaps + 1 }, (_, disc) => reach * ((2 * disc) / gaps - 1))
      .map((offset) => [x + offset * Math.cos(angle), y + offset * Math.sin(angle)]);
  }

  static covers([x, y], { origin, direction: [cos, sin], length }) {
    const [dx, dy] = [x - origin[0], y - origin[1]];
    const [along, across] = [dx * cos + dy * sin, dy * cos - dx * sin];
    return along > 0 && along < length && Math.abs(across) < Labeller.RADIUS + 2;
  }
}
