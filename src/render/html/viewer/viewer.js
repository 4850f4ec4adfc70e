/* global Camera, Painter, TraceHistory, partitionPoint, showPanel */
"use strict";

/** Ties the keys, the buttons and the pointer to the camera and the chosen moment. */
class Viewer {
  static ZOOM = 1.6;
  static PAGE = 50;
  /** A pointer that moves further than this between press and release drags, and does not click. */
  static CLICK_SLACK = 4;

  constructor() {
    this.history = new TraceHistory(JSON.parse(document.getElementById("trace").textContent));
    this.canvas = document.getElementById("diagram");
    this.camera = new Camera(this.history);
    this.selected = this.history.moments[0] ?? null;
    this.measure();
    this.arrange();
    this.listenToControls();
    this.listenToPointer();
    new ResizeObserver(() => this.update(() => this.measure())).observe(this.canvas);
    this.update(() => {});
  }

  update(change) {
    change();
    new Painter(this.canvas, this.camera, this.selected).paint();
    showPanel(this.history, this.selected, this.camera.lanes);
  }

  measure() {
    const { camera, canvas } = this;
    Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
    camera.scrollLanes(0);
  }

  arrange() {
    const isChecked = (id) => document.getElementById(id).checked;
    this.camera.arrange({ isRealTime: isChecked("real-time"), hasUpkeep: isChecked("upkeep") });
    this.camera.zoomToRead();
    this.move(0);
  }

  select(moment) {
    if (!moment) return;
    this.selected = moment;
    this.camera.reveal(moment);
  }

  /** Moves among the moments that are shown. From a hidden one, it starts at the next that is not. */
  move(count) {
    const { shown } = this.camera;
    const rank = partitionPoint(shown, ({ index }) => index < this.selected.index);
    this.select(shown[Math.max(0, Math.min(rank + count, shown.length - 1))]);
  }

  goTo(step) {
    this.select(this.history.moments.find(({ number }) => number === step));
    this.move(0);
  }

  zoom(factor) {
    const x = this.camera.x(this.selected);
    this.camera.zoom(factor, x > 0 && x < this.camera.width ? x : this.camera.width / 2);
  }

  listenToControls() {
    const on = (id, type, change) => {
      document.getElementById(id).addEventListener(type, (event) => this.update(() => change(event)));
    };
    const toggle = (id) => document.getElementById(id).click();
    const commands = [
      { button: "first", keys: ["Home"], run: () => this.move(-Infinity) },
      { button: "previous", keys: ["ArrowLeft"], run: () => this.move(-1) },
      { button: "next", keys: ["ArrowRight"], run: () => this.move(1) },
      { button: "last", keys: ["End"], run: () => this.move(Infinity) },
      { button: "violation", keys: ["v", "V"], run: () => this.select(this.history.violation) },
      { button: "zoom-in", keys: ["+", "="], run: () => this.zoom(Viewer.ZOOM) },
      { button: "zoom-out", keys: ["-"], run: () => this.zoom(1 / Viewer.ZOOM) },
      { button: "fit", keys: ["f", "F"], run: () => this.camera.fit() },
      { keys: ["PageUp"], run: () => this.move(-Viewer.PAGE) },
      { keys: ["PageDown"], run: () => this.move(Viewer.PAGE) },
      { keys: ["ArrowUp"], run: () => this.camera.scrollLanes(-1) },
      { keys: ["ArrowDown"], run: () => this.camera.scrollLanes(1) },
      { keys: ["t", "T"], run: () => toggle("real-time") },
      { keys: ["u", "U"], run: () => toggle("upkeep") },
    ];
    commands.filter(({ button }) => button).forEach(({ button, run }) => on(button, "click", run));
    on("real-time", "change", () => this.arrange());
    on("upkeep", "change", () => this.arrange());
    on("go-to", "change", ({ target }) => {
      this.goTo(target.valueAsNumber);
      target.blur();
    });
    document.addEventListener("keydown", (event) => {
      const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || event.target.id === "go-to";
      const command = commands.find(({ keys }) => keys.includes(event.key));
      if (!command || isForBrowser) return;
      event.preventDefault();
      this.update(command.run);
    });
  }

  listenToPointer() {
    const { canvas, camera } = this;
    let drag = null;
    canvas.addEventListener("pointerdown", ({ pointerId, offsetX, offsetY }) => {
      canvas.setPointerCapture(pointerId);
      drag = { x: offsetX, y: offsetY, distance: 0 };
    });
    canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      if (!drag) return;
      const [dx, dy] = [offsetX - drag.x, offsetY - drag.y];
      const lanes = Math.trunc(dy / camera.laneHeight);
      const distance = drag.distance + Math.hypot(dx, dy);
      drag = { x: offsetX, y: drag.y + lanes * camera.laneHeight, distance };
      this.update(() => {
        camera.pan(dx);
        camera.scrollLanes(-lanes);
      });
    });
    canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
      if (drag?.distance <= Viewer.CLICK_SLACK) {
        this.update(() => this.select(camera.momentAt(offsetX, offsetY)));
      }
    });
    canvas.addEventListener("lostpointercapture", () => { drag = null; });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.update(() => {
        camera.pan(-event.deltaX);
        camera.zoom(Viewer.ZOOM ** (-event.deltaY / 200), event.offsetX);
      });
    }, { passive: false });
  }
}

new Viewer();
