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
    const text = (index) => data.texts[index] ?? null;
    this.steps = data.steps;
    this.verdict = data.verdict;
    this.moments = data.moments.map(
      ([process, number, time, lamport, isUpkeep, sentence, note, state], index) => ({
        index, process, number, time, lamport, isUpkeep,
        sentence: text(sentence), note: text(note), state: text(state),
        // The moment that sent what this one receives, and this one's own entry in its vector clock.
        cause: null, tick: 0,
      }),
    );
    const moment = (index) => this.moments[index] ?? null;
    this.violation = moment(data.violation);
    this.splits = data.splits.map(([start, end]) => ({ start: moment(start), end: moment(end) }));
    this.arrows = data.arrows.map(([to, start, end, isLost, isUpkeep, label]) => (
      { to, start: moment(start), end: moment(end), isLost, isUpkeep, label: text(label) }
    ));
    this.lanes = data.lanes.map((bars, process) => ({
      moments: [],
      initialState: text(data.initialStates?.[process]),
      bars: bars.map(([start, activity, isPaused], index) => (
        { start: moment(start), end: moment(bars[index + 1]?.[0]), activity, isPaused }
      )),
    }));
    for (const moment of this.moments) {
      if (moment.process !== null) moment.tick = this.lanes[moment.process].moments.push(moment);
    }
    for (const { start, end } of this.arrows) {
      if (end) end.cause = start;
    }
  }

  /**
   * The vector clock of `moment`: how many moments of each process are in its causal past.
   * One walk back through the trace is quick, and a stored clock for each moment would be huge.
   */
  vectorClock(moment) {
    const vector = new Array(this.lanes.length).fill(0);
    const origin = moment?.process === null ? moment.cause : moment;
    if (!origin) return vector;
    vector[origin.process] = origin.tick;
    for (let index = origin.index; index >= 0; index--) {
      const { process, tick, cause } = this.moments[index];
      if (cause && process !== null && tick <= vector[process]) {
        vector[cause.process] = Math.max(vector[cause.process], cause.tick);
      }
    }
    return vector;
  }

  /** What a process is and knows just after `now`. */
  snapshot(process, now) {
    const { moments, bars, initialState } = this.lanes[process];
    const count = partitionPoint(moments, ({ index }) => index <= now.index);
    const bar = bars[partitionPoint(bars, ({ start }) => start.index <= now.index) - 1];
    let lastChange = count - 1;
    while (initialState !== null && moments[lastChange]?.state === null) lastChange--;
    return {
      activity: bar?.activity ?? "idle",
      isPaused: bar?.isPaused ?? false,
      lamport: moments[count - 1]?.lamport ?? 0,
      vector: this.vectorClock(moments[count - 1]),
      state: moments[lastChange]?.state ?? initialState,
    };
  }
}
