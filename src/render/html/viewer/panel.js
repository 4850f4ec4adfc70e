/* global formatTime */
/* exported showPanel */
"use strict";

/** With more processes, a vector clock lists only the entries that are not zero. */
const MAX_DENSE_CLOCK = 16;

function formatVector(vector) {
  if (vector.length <= MAX_DENSE_CLOCK) return `[${vector.join(", ")}]`;
  const entries = vector.flatMap((count, process) => (count > 0 ? [`P${process}: ${count}`] : []));
  return `{${entries.join(", ")}}`;
}

/** Describes `now`, and the processes in view. Labels only ever become `textContent`. */
function showPanel(history, now, processes) {
  const show = (id, text) => { document.getElementById(id).textContent = text; };
  if (!now) return show("position", "There are no steps to show.");
  const step = now.number === null ? "Between steps" : `Step ${now.number} of ${history.steps}`;
  const verdict = now === history.violation ? `, ${history.verdict.toUpperCase()}` : "";
  show("position", `${step}, at ${formatTime(now.time)}${verdict}:`);
  show("sentence", now.sentence);

  const rows = processes.map((process) => {
    const { activity, isPaused, lamport, vector, state } = history.snapshot(process, now);
    const row = document.createElement("tr");
    row.classList.toggle("acts", process === now.process);
    const doing = isPaused ? `${activity}, paused` : activity;
    for (const text of [`P${process}`, doing, lamport, formatVector(vector), state ?? ""]) {
      row.insertCell().appendChild(document.createElement("div")).textContent = text;
    }
    return row;
  });
  document.getElementById("processes").replaceChildren(...rows);
}
