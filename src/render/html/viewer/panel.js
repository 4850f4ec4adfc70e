/* global differences, formatTime */
/* exported Panel, element */
"use strict";

const element = (id) => document.getElementById(id);

/** The caption of the chosen step, and the table of processes. Labels only ever become text nodes. */
class Panel {
  /** With more processes, a vector clock lists only the entries that are not zero. */
  static MAX_DENSE_CLOCK = 16;

  constructor(history) {
    this.history = history;
    /** For each process in the table, its row and what the row was made from. */
    this.rows = new Map();
    // A click that ends a selection of text is not meant for the row.
    element("processes").addEventListener("click", ({ target }) => {
      if (getSelection().isCollapsed) target.closest("tr")?.toggleAttribute("data-open");
    });
  }

  show(now, processes) {
    if (!now) {
      element("position").textContent = "There are no steps to show.";
      return;
    }
    const { steps, texts, violations, verdict } = this.history;
    const step = now.number === null ? "Between steps" : `Step ${now.number} of ${steps}`;
    const isViolation = violations.includes(now);
    element("position").textContent = `${step}, at ${formatTime(now.time)}${isViolation ? `, ${verdict}` : ""}:`;
    element("sentence").textContent = texts[now.sentence];
    element("reason").textContent = texts[now.reason] ?? "";
    element("caption").classList.toggle("violation", isViolation);
    // The acting process keeps its row even if its lane has been scrolled away.
    this.showRows(now, now.process === null || processes.includes(now.process) ? processes : [now.process, ...processes]);
    if (now !== this.now && now.process !== null) this.scrollTo(this.rows.get(now.process).row);
    this.now = now;
  }

  showRows(now, processes) {
    const rows = new Map(processes.map((process) => [process, this.update(process, now)]));
    if (`${[...rows.keys()]}` !== `${[...this.rows.keys()]}`) {
      element("processes").replaceChildren(...[...rows.values()].map(({ row }) => row));
    }
    this.rows = rows;
  }

  /** A step changes few rows, and the others stay as they are. */
  update(process, now) {
    const { history } = this;
    const [latest, bar, acts] = [history.latest(process, now), history.bar(process, now), process === now.process];
    const known = this.rows.get(process);
    if (known?.latest === latest && known.bar === bar && known.acts === acts) return known;

    const { state, awaited } = history.stateAfter(process, latest?.tick ?? 0);
    const cells = [
      [[`P${process}`, history.lanes[process].role].filter(Boolean).join(" ")],
      [[bar.activity, bar.activity === "waiting" && awaited && ` for ${awaited}`, bar.isPaused && ", paused"].filter(Boolean).join("")],
      [latest?.lamport ?? 0],
      [Panel.formatVector(history.vectorClock(latest))],
      acts ? Panel.marked(history.stateAfter(process, latest.tick - 1).state, state) : [state],
    ];
    const row = known?.row ?? document.createElement("tr");
    row.replaceChildren();
    row.className = acts ? "acts" : "";
    for (const contents of cells) row.insertCell().appendChild(document.createElement("div")).append(...contents);
    return { row, latest, bar, acts };
  }

  /** It scrolls the table alone, and in a long state to the first change. */
  scrollTo(row) {
    const [box, change] = [element("table"), row.querySelector("mark")];
    const heading = box.querySelector("thead").offsetHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight), row.offsetTop - heading);
    if (change) change.parentElement.scrollTop = change.offsetTop - 16;
  }

  /** What was there before is shown by the style sheet, so that copied text is the state itself. */
  static marked(before, after) {
    return differences(before, after).map(({ text, was }) => {
      if (was === null) return text;
      const mark = document.createElement("mark");
      mark.textContent = text;
      mark.dataset.was = was;
      return mark;
    });
  }

  static formatVector(vector) {
    if (vector.length <= Panel.MAX_DENSE_CLOCK) return `[${vector.join(", ")}]`;
    const entries = vector.flatMap((count, process) => (count > 0 ? [`P${process}: ${count}`] : []));
    return `{${entries.join(", ")}}`;
  }
}
