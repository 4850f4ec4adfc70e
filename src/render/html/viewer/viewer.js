/* global Address, Camera, Filter, Frame, Lanes, Panel, Pen, StepList, TraceHistory */
/* global element, listenToControls, listenToPointer, paint, partitionPoint */
"use strict";

/** Knows which moment is chosen, and keeps every part of the page in step with it. */
class Viewer {
  constructor() {
    this.history = new TraceHistory(JSON.parse(element("trace").textContent));
    this.camera = new Camera(this.history);
    this.lanes = new Lanes(this.history);
    this.pen = new Pen(element("diagram"));
    this.panel = new Panel(this.history);
    this.list = new StepList(this.history, (moment) => this.update(() => this.select(moment)));
    this.address = new Address(["real-time", "control", "wide", "states", "search", "process", "kind"].map(element));
    this.selected = null;
    this.update(() => {
      this.measure();
      this.followAddress();
    });
    listenToControls(this);
    listenToPointer(this);
    addEventListener("hashchange", () => this.update(() => this.followAddress()));
    new ResizeObserver(() => this.isResized && this.update(() => this.measure())).observe(element("diagram"));
  }

  update(change) {
    /** A remark on what has just been asked for. */
    this.remark = "";
    change();
    this.pen.clear(this.camera.width, this.height);
    paint(new Frame(this));
    this.list.show(this.listed, this.selected);
    this.showStatus();
    this.panel.show(this.selected, this.lanes.shown);
    this.address.save(this.selected === this.camera.shown[0] ? null : this.selected?.number);
  }

  showStatus() {
    const { filter, lanes, listed } = this;
    const hidden = filter.hidden > 0 ? `, and ${filter.hidden} among the control steps (C)` : "";
    const count = filter.isActive ? `${listed.length} found${hidden}` : "";
    const [above, below] = lanes.missing;
    const missing = above + below > 0 ? `${lanes.count} of ${lanes.order.length} lanes; ↑ ↓ show the others.` : "";
    for (const [id, text] of [["count", count], ["remark", this.remark || missing]]) {
      if (element(id).textContent !== text) element(id).textContent = text;
    }
  }

  get isResized() {
    const { clientWidth, clientHeight } = element("diagram");
    return clientWidth !== this.camera.width || clientHeight !== this.height;
  }

  measure() {
    ({ clientWidth: this.camera.width, clientHeight: this.height } = element("diagram"));
    this.lanes.arrange(this.height, element("wide").checked);
    this.list.measure();
    this.select(this.selected);
  }

  followAddress() {
    const step = this.address.read();
    this.selected = null;
    this.measure();
    this.arrange();
    if (step !== null) this.goTo(step);
  }

  arrange() {
    this.camera.arrange({ isRealTime: element("real-time").checked, hasControl: element("control").checked });
    this.refilter();
    this.move(0);
  }

  refilter() {
    const [process, kind, search] = ["process", "kind", "search"].map((id) => element(id).value);
    this.filter = new Filter(this.history, { process, kind, search }, this.camera.hasControl);
  }

  clearFilter() {
    for (const id of ["process", "kind", "search"]) element(id).value = "";
    this.refilter();
  }

  toggleProcess(process) {
    element("process").value = element("process").value === `${process}` ? "" : process;
    this.refilter();
  }

  get listed() {
    return this.filter.isActive ? this.filter.matches : this.camera.shown;
  }

  /** To choose a control step is to ask for them to be shown. */
  select(moment) {
    if (!moment) return;
    this.selected = moment;
    if (!this.camera.shows(moment)) {
      element("control").checked = true;
      this.arrange();
    }
    this.camera.reveal(moment);
    this.lanes.reveal(this.history.involved(moment));
  }

  /** Moves among the moments that are shown. From a hidden one, it starts at the next that is not. */
  move(count) {
    const { shown } = this.camera;
    const rank = partitionPoint(shown, ({ index }) => index < (this.selected?.index ?? 0));
    this.selected = shown[Math.max(0, Math.min(rank + count, shown.length - 1))] ?? null;
    this.select(this.selected);
  }

  /** Chooses the next of `moments` in that direction, and goes round at the ends. */
  jump(moments, way, noun) {
    if (moments.length === 0) {
      this.remark = `There is no ${noun}.`;
      return;
    }
    const now = this.selected?.index ?? -1;
    const next = way > 0
      ? partitionPoint(moments, ({ index }) => index <= now)
      : partitionPoint(moments, ({ index }) => index < now) - 1;
    const rank = (next + moments.length) % moments.length;
    this.select(moments[rank]);
    this.remark = `${noun} ${rank + 1} of ${moments.length}`;
  }

  goTo(text) {
    const moment = this.history.step(Number(text));
    if (moment) this.select(moment);
    else this.remark = `There is no step ${text.slice(0, 20)}; they go from 1 to ${this.history.steps}.`;
  }

  zoom(factor) {
    const x = this.camera.x(this.selected);
    this.camera.zoom(factor, x > 0 && x < this.camera.width ? x : this.camera.width / 2);
  }
}

// eslint-disable-next-line no-unused-vars -- The name is for the browser's console and for tests.
const viewer = new Viewer();
