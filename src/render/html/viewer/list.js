/* global element, partitionPoint, shorten */
/* exported StepList */
"use strict";

/** The list of steps. Only the rows in view exist, so that a million cost no more than a few. */
class StepList {
  static ROW_HEIGHT = 20;
  /** Browsers cut off an element that is much taller. */
  static MAX_HEIGHT = 8_000_000;

  constructor(history, choose) {
    Object.assign(this, { history, box: element("list"), rows: element("steps"), moments: [], first: 0 });
    this.marks = new Map([
      ...history.faults.map((moment) => [moment, "fault"]),
      ...history.violations.map((moment) => [moment, "violation"]),
    ]);
    this.box.addEventListener("scroll", () => this.followScrollbar());
    this.rows.addEventListener("click", ({ target }) => {
      const row = [...this.rows.children].indexOf(target.closest("li"));
      if (row >= 0) choose(this.moments[this.first + row]);
    });
  }

  measure() {
    this.height = this.box.clientHeight;
    this.capacity = Math.max(1, Math.floor(this.height / StepList.ROW_HEIGHT));
    this.moments = [];
  }

  /** Lists `moments`, scrolled to `selected` or to where it would be. */
  show(moments, selected) {
    if (moments === this.moments && selected === this.selected) return;
    const isNew = moments !== this.moments;
    Object.assign(this, { moments, selected });
    if (isNew) element("extent").style.height = `${this.height + this.travel}px`;
    const rank = partitionPoint(moments, ({ index }) => index < selected.index);
    const isInView = !isNew && rank >= this.first && rank < this.first + this.capacity;
    if (!isInView) {
      this.first = Math.max(0, Math.min(rank - Math.floor(this.capacity / 4), this.lastFirst));
      this.box.scrollTop = (this.travel * this.first) / Math.max(1, this.lastFirst);
    }
    this.fill();
  }

  get lastFirst() {
    return Math.max(0, this.moments.length - this.capacity);
  }

  /** How far the list can be scrolled. */
  get travel() {
    return Math.min(this.lastFirst * StepList.ROW_HEIGHT, StepList.MAX_HEIGHT);
  }

  followScrollbar() {
    this.first = Math.min(Math.round((this.box.scrollTop / Math.max(1, this.travel)) * this.lastFirst), this.lastFirst);
    this.fill();
  }

  fill() {
    const moments = this.moments.slice(this.first, this.first + this.capacity);
    while (this.rows.children.length > moments.length) this.rows.lastChild.remove();
    moments.forEach((moment, place) => {
      const row = this.rows.children[place] ?? this.rows.appendChild(document.createElement("li"));
      if (row.moment !== moment) this.describe(row, moment);
      if ((row.ariaCurrent === "step") !== (moment === this.selected)) {
        row.ariaCurrent = moment === this.selected ? "step" : null;
      }
    });
  }

  describe(row, moment) {
    const { texts } = this.history;
    const whole = [texts[moment.sentence], texts[moment.reason]].filter(Boolean).join(" — ");
    Object.assign(row, { moment, title: whole, className: this.marks.get(moment) ?? "" });
    // A row is short, so a reason's gist goes first.
    const [number, gist] = [moment.number && `${moment.number}.`, moment.reason !== null && moment.note && `[${moment.note}]`];
    row.textContent = [number, gist, shorten(whole)].filter(Boolean).join(" ");
  }
}
