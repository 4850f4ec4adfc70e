/* global element */
/* exported listenToControls */
"use strict";

const ZOOM = 1.6;
const PAGE = 50;

/** Each command has keys, in lower case, and perhaps a button. With Shift, `way` is -1. */
function commandsOf(viewer) {
  const toggle = (id) => element(id).click();
  return [
    { button: "first", keys: ["home"], run: () => viewer.move(-Infinity) },
    { button: "previous", keys: ["arrowleft"], run: () => viewer.move(-1) },
    { button: "next", keys: ["arrowright"], run: () => viewer.move(1) },
    { button: "last", keys: ["end"], run: () => viewer.move(Infinity) },
    { button: "fault", keys: ["x"], run: (way) => viewer.jump(viewer.history.faults, way, "fault") },
    { button: "violation", keys: ["v"], run: (way) => viewer.jump(viewer.history.violations, way, "violation") },
    { button: "match", keys: ["n", "enter"], run: (way) => viewer.jump(viewer.listed, way, "match") },
    { button: "zoom-in", keys: ["+", "="], run: () => viewer.zoom(ZOOM) },
    { button: "zoom-out", keys: ["-"], run: () => viewer.zoom(1 / ZOOM) },
    { button: "fit", keys: ["f"], run: () => viewer.camera.fit() },
    { keys: ["pageup"], run: () => viewer.move(-PAGE) },
    { keys: ["pagedown"], run: () => viewer.move(PAGE) },
    { keys: ["arrowup"], run: () => viewer.lanes.scroll(-1) },
    { keys: ["arrowdown"], run: () => viewer.lanes.scroll(1) },
    { keys: ["t"], run: () => toggle("real-time") },
    { keys: ["c", "u"], run: () => toggle("control") },
    { keys: ["w"], run: () => toggle("wide") },
    { keys: ["s"], run: () => toggle("states") },
    { keys: ["g"], run: () => element("go-to").focus() },
    { keys: ["/"], run: () => { element("search").focus(); element("search").select(); } },
    { keys: ["escape"], run: () => viewer.clearFilter() },
  ];
}

/** Whether the key means something to the browser, or to the element that has the focus. */
function isSpokenFor({ key, target, ctrlKey, metaKey, altKey }) {
  const scrolls = ["ArrowUp", "ArrowDown"].includes(key);
  return ctrlKey || metaKey || altKey
    || (target.matches("button") && key === "Enter")
    || (target.matches("select, #list, #table, #table *, #findings") && scrolls);
}

function listenToControls(viewer) {
  const on = (id, type, change) => element(id).addEventListener(type, (event) => viewer.update(() => change(event)));
  const commands = commandsOf(viewer);
  const wayOf = ({ shiftKey }) => (shiftKey ? -1 : 1);
  for (const { button, run } of commands.filter(({ button }) => button)) on(button, "click", (event) => run(wayOf(event)));
  for (const id of ["real-time", "control"]) on(id, "change", () => viewer.arrange());
  for (const id of ["search", "process", "kind"]) on(id, "input", () => viewer.refilter());
  for (const id of ["wide", "states"]) on(id, "change", () => viewer.measure());

  // Enter and Escape leave a text field, so that the keys work again at once.
  const finish = {
    "search": (event) => event.key === "Enter" && viewer.jump(viewer.listed, wayOf(event), "match"),
    "go-to": ({ key, target }) => {
      if (key === "Enter" && target.value.trim() !== "") viewer.goTo(target.value);
      target.value = "";
    },
  };
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (target.id in finish) {
      if (key !== "Enter" && key !== "Escape") return;
      event.preventDefault();
      target.blur();
      viewer.update(() => finish[target.id](event));
      return;
    }
    const command = commands.find(({ keys }) => keys.includes(key.toLowerCase()));
    if (!command || isSpokenFor(event)) return;
    event.preventDefault();
    viewer.update(() => command.run(wayOf(event)));
  });
}
