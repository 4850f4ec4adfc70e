/* exported Filter, shorten */
"use strict";

/** Writes `process 3` as the list of steps does. */
const shorten = (text) => text.replace(/\bprocess (?=\d)/gi, "P");

/** What was typed into the search field: a phrase, or a whole row of the list or of the text diagram. */
class Search {
  constructor(history, typed) {
    const [, step, rest] = typed.trim().match(/^(?:(\d+)\.\s+(?:\[.*?\]\s+)?)?(.*)$/s);
    this.step = step === undefined ? null : Number(step);
    this.history = history;
    this.read(rest);
    // A name that is no part of a phrase, as in `P1 grant`, is of the process that acts.
    const [name, actor] = rest.match(/(?<!\b(?:from|to)\s+)(?<!\S)p(\d+)(?!\S)/i) ?? [];
    const isPhrase = () => rest !== name && history.texts.some((_, text) => this.parts[0](text));
    this.actor = name && !isPhrase() ? Number(actor) : null;
    if (this.actor !== null) this.read(rest.replace(name, ""));
  }

  /** A dash parts a step's sentence from its reason. */
  read(phrase) {
    const { texts, arrows } = this.history;
    this.patterns = shorten(phrase).split(/\s(?:—|--)\s/).map(Search.patternOf);
    this.parts = this.patterns.map((pattern) => {
      const answers = new Int8Array(texts.length);
      return (text) => text !== null && (answers[text] ||= pattern.test(shorten(texts[text])) ? 1 : -1) > 0;
    });
    this.isEmpty = phrase.trim() === "";
    // A long list of addressees is abridged, so only the arrows know who is on it.
    const addressee = shorten(phrase).match(/\bto\s+p(\d+)\s*$/i)?.[1];
    this.senders = addressee && new Set(arrows.filter(({ to }) => to === Number(addressee)).map(({ start }) => start));
  }

  static patternOf(phrase) {
    const source = phrase.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+")
      .replace(/(?<=^|\+)p(\d+)\b/gi, "(?:P$1|processes (?:\\d+, )*$1|(?<=to )processes [\\d, ]+ and \\d+ more)");
    // A number is never the beginning of a longer one.
    return new RegExp(/\d$/.test(phrase.trim()) ? `${source}(?!\\d)` : source, "i");
  }

  finds(moment) {
    const { kinds, kindSets, texts } = this.history;
    if (this.step !== null && moment.number !== this.step) return false;
    if (this.actor !== null && moment.process !== this.actor) return false;
    if (this.isEmpty) return true;
    const isFound = (has, part) => has(moment.sentence) || has(moment.reason)
      || kindSets[moment.kindSet].some((kind) => this.patterns[part].test(kinds[kind]));
    return this.parts.every(isFound)
      && (!this.senders || this.senders.has(moment) || !/ and \d+ more/.test(texts[moment.sentence]));
  }
}

/** The moments that are of one process and one kind, and have some text. Any of these may be "". */
class Filter {
  constructor(history, { process, kind, search }, hasControl) {
    this.isActive = process !== "" || kind !== "" || search.trim() !== "";
    this.matches = [];
    /** How many more there are among the control steps that are hidden. */
    this.hidden = 0;
    if (!this.isActive) return;

    const words = new Search(history, search);
    const isOfKind = history.kindSets.map((set) => kind === "" || set.includes(Number(kind)));
    for (const moment of process === "" ? history.moments : history.lanes[process].moments) {
      if (!isOfKind[moment.kindSet] || !words.finds(moment)) continue;
      if (hasControl || !moment.isControl) this.matches.push(moment);
      else this.hidden += 1;
    }
  }
}
