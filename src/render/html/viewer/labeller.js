/* exported Labeller */
"use strict";

/** Writes each label of a frame where it covers no step and no other label, and few lines. */
class Labeller {
  /** The canvas is kept track of in squares of this size. */
  static CELL = 6;
  static TAKEN = 255;
  static MAX_CHARS = 28;

  constructor(pen, left, bottom) {
    Object.assign(this, { pen, left, bottom });
    this.columns = Math.ceil(pen.width / Labeller.CELL);
    /** How many lines cross each square, unless it is taken. */
    this.cells = new Uint8Array(this.columns * Math.ceil(pen.height / Labeller.CELL));
  }

  /** Labels keep off this point if they can. */
  avoid({ x, y }) {
    const cell = this.cellAt(x, y);
    if (cell !== null && this.cells[cell] < Labeller.TAKEN - 1) this.cells[cell] += 1;
  }

  /** No label may cover a mark at this point. */
  reserve(x, y) {
    this.cover({ x, y }, 12).forEach((cell) => { this.cells[cell] = Labeller.TAKEN; });
  }

  /** Writes `text` at the first of the best `places`, and returns whether any was free. */
  place(whole, places, colour, font) {
    const text = whole.length > Labeller.MAX_CHARS ? `${whole.slice(0, Labeller.MAX_CHARS - 1)}…` : whole;
    const width = this.pen.measure(text, font) + 4;
    let best = null;
    for (const place of places) {
      const cells = this.cover(place, width);
      if (cells.some((cell) => cell === null || this.cells[cell] === Labeller.TAKEN)) continue;
      const cost = cells.reduce((sum, cell) => sum + this.cells[cell], 0);
      // A label's own arrow crosses some squares wherever it is, so a small gain is no reason to move.
      if (best === null || cost < best.cost - 3) best = { place, cells, cost };
    }
    if (best === null) return false;
    best.cells.forEach((cell) => { this.cells[cell] = Labeller.TAKEN; });
    this.pen.label(text, width, best.place, colour, font);
    return true;
  }

  /** The squares under a label, with null for any that is out of bounds. */
  cover({ x, y, angle = 0 }, width) {
    const [cos, sin, cells] = [Math.cos(angle), Math.sin(angle), []];
    const gaps = Math.ceil(width / Labeller.CELL);
    for (let point = 0; point <= gaps; point++) {
      const along = width * (point / gaps - 0.5);
      for (let across = -5; across <= 5; across += 5) {
        cells.push(this.cellAt(x + along * cos - across * sin, y + along * sin + across * cos));
      }
    }
    return cells;
  }

  cellAt(x, y) {
    if (x < this.left || x >= this.pen.width || y < 0 || y >= this.bottom) return null;
    return Math.floor(y / Labeller.CELL) * this.columns + Math.floor(x / Labeller.CELL);
  }
}
