/* exported TraceHistory, partitionPoint */
"use strict";

/** How many items at the front pass `test`, given that all the others fail it. */
function partitionPoint(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The trace, as `data.rs` writes it, and what follows from it. */
class TraceHistory {
  constructor(data) {
    const text = (index) => (index === null ? null : data.texts[index]);
    const { steps, kinds, kindSets, texts, order, waits, allWaits } = data;
    Object.assign(this, { steps, kinds, kindSets, texts, order, waits, allWaits });
    this.moments = data.moments.map((row, index) => ({
      index, process: row[0], number: row[1], time: row[2], lamport: row[3], isControl: row[4],
      // These stay indices, so that a search looks at each distinct text once.
      kindSet: row[5], sentence: row[6], reason: row[7],
      note: text(row[8]), state: text(row[9]), awaited: text(row[10]),
      // The moment that sent what this one receives, and this one's own entry in its vector clock.
      cause: null, tick: 0,
    }));
    const moment = (index) => (index === null ? null : this.moments[index]);
    this.verdict = data.verdict;
    this.violations = data.violations.map(moment);
    this.faults = data.faults.map(moment);
    this.loopStart = moment(data.loopStart);
    this.splits = data.splits.map(([start, end, sides]) => ({ start: moment(start), end: moment(end), sides }));
    this.cuts = data.cuts.map(([start, end, ends, name]) => ({ start: moment(start), end: moment(end), ends, name }));
    this.arrows = data.arrows.map((row) => ({
      to: row[0], start: moment(row[1]), end: moment(row[2]), isLost: row[3], isControl: row[4], label: text(row[5]),
      fullLabel: text(row[6]),
    }));
    this.lanes = data.lanes.map(([role, initialState, bars]) => ({
      role,
      moments: [],
      initialState: text(initialState),
      bars: bars.map(([start, activity, isPaused], index) => (
        { start: moment(start), end: moment(bars[index + 1]?.[0] ?? null), activity, isPaused }
      )),
      latestClock: { moment: null, vector: null },
    }));
    for (const moment of this.moments) {
      if (moment.process !== null) moment.tick = this.lanes[moment.process].moments.push(moment);
    }
    for (const { start, end } of this.arrows) {
      if (end) end.cause = start;
    }
  }

  /** The moment of the step with that number, if there is one. */
  step(number) {
    // Moments without a number only push a step further back.
    for (let index = number - 1; index < this.moments.length && index >= 0; index++) {
      if (this.moments[index]?.number === number) return this.moments[index];
    }
    return null;
  }

  /** The vector clock of `moment`: how many moments of each process are in its causal past. */
  vectorClock(moment) {
    const origin = moment?.process === null ? moment.cause : moment;
    if (!origin) return new Array(this.lanes.length).fill(0);
    const { latestClock } = this.lanes[origin.process];
    if (latestClock.moment !== origin) Object.assign(latestClock, { moment: origin, vector: this.walkBack(origin) });
    return latestClock.vector;
  }

  /** A stored clock for each moment would be huge, and the walk ends once it has met every process. */
  walkBack(origin) {
    const vector = new Array(this.lanes.length).fill(0);
    vector[origin.process] = origin.tick;
    let unmet = vector.length;
    for (let index = origin.index; index >= 0 && unmet > 0; index--) {
      const { process, tick, cause } = this.moments[index];
      if (process === null || tick > vector[process]) continue;
      if (tick === vector[process]) unmet -= 1;
      if (cause) vector[cause.process] = Math.max(vector[cause.process], cause.tick);
    }
    return vector;
  }

  /** The last moment of a process up to `now`, if any. */
  latest(process, now) {
    const { moments } = this.lanes[process];
    return moments[partitionPoint(moments, ({ index }) => index <= now.index) - 1] ?? null;
  }

  /** The bar that a process has just after `now`. */
  bar(process, now) {
    const { bars } = this.lanes[process];
    return bars[partitionPoint(bars, ({ start }) => start.index <= now.index) - 1] ?? TraceHistory.IDLE;
  }

  /** The state of a process after so many of its moments, and whom it then waits for. */
  stateAfter(process, ticks) {
    const { moments, initialState } = this.lanes[process];
    let last = initialState === null ? -1 : ticks - 1;
    while (moments[last]?.state === null) last--;
    return moments[last] ?? { state: initialState ?? "", awaited: null };
  }

  /** Who has a part in `moment`: who acts, whoever else is inside in an overlap, and the sender. */
  involved(moment) {
    const overlaps = (process) => this.bar(process, moment).activity === "overlap";
    const holders = this.violations.includes(moment) ? this.order.filter(overlaps) : [];
    return [...new Set([moment.process, ...holders, moment.cause?.process ?? null])].filter((id) => id !== null);
  }

  static IDLE = { activity: "idle", isPaused: false };
}
