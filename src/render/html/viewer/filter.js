/* exported Filter */
"use strict";

/** The moments that are of one process and one kind, and have some text. Any of these may be "". */
class Filter {
  constructor(history, { process, kind, search }, hasControl) {
    // A word such as P3 names the process, and the other words are one phrase.
    const words = search.split(/\s+/).filter(Boolean);
    const name = words.find((word) => /^p\d+$/i.test(word));
    const phrase = words.filter((word) => word !== name).join(" ");
    const processes = [process, name?.slice(1)].filter(Boolean).map(Number);
    this.isActive = processes.length > 0 || kind !== "" || phrase !== "";
    this.matches = [];
    /** How many more there are among the control steps that are hidden. */
    this.hidden = 0;
    if (!this.isActive) return;

    const pattern = new RegExp(phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    const isOfKind = history.kindSets.map((set) => kind === "" || set.includes(Number(kind)));
    const kindHasPhrase = history.kindSets.map((set) => set.some((one) => pattern.test(history.kinds[one])));
    const answers = new Int8Array(history.texts.length);
    const hasPhrase = (text) => text !== null && (answers[text] ||= pattern.test(history.texts[text]) ? 1 : -1) > 0;
    const candidates = processes.length > 0 ? history.lanes[processes[0]]?.moments ?? [] : history.moments;
    for (const moment of new Set(processes).size > 1 ? [] : candidates) {
      if (!isOfKind[moment.kindSet]) continue;
      if (!(kindHasPhrase[moment.kindSet] || hasPhrase(moment.sentence) || hasPhrase(moment.reason))) continue;
      if (hasControl || !moment.isControl) this.matches.push(moment);
      else this.hidden += 1;
    }
  }
}
