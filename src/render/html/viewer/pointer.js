/* global element */
/* exported listenToPointer */
"use strict";

/** A pointer that strays further than this from where it was pressed drags, and does not click. */
const CLICK_SLACK = 6;

function listenToPointer(viewer) {
  const { camera, lanes } = viewer;
  const canvas = element("diagram");
  let press = null;

  const click = ({ x, y }) => {
    const process = lanes.processAt(y);
    if (x >= camera.gutter) viewer.select(camera.momentAt(x, process));
    else if (process !== null) viewer.toggleProcess(process);
    else lanes.scroll(y < lanes.bottom ? -lanes.count : lanes.count);
  };
  const drag = (x, y) => {
    const count = Math.trunc((y - press.y) / lanes.height);
    camera.pan(x - press.x);
    lanes.scroll(-count);
    press = { x, y: press.y + count * lanes.height, isDrag: true };
  };

  canvas.addEventListener("pointerdown", ({ button, pointerId, offsetX, offsetY }) => {
    if (button !== 0) return;
    canvas.setPointerCapture(pointerId);
    press = { x: offsetX, y: offsetY, isDrag: false };
  });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    if (press && (press.isDrag || Math.hypot(offsetX - press.x, offsetY - press.y) > CLICK_SLACK)) {
      viewer.update(() => drag(offsetX, offsetY));
    }
  });
  canvas.addEventListener("pointerup", () => {
    if (press && !press.isDrag) viewer.update(() => click(press));
    press = null;
  });
  canvas.addEventListener("pointercancel", () => { press = null; });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    viewer.update(() => {
      camera.pan(-event.deltaX);
      camera.zoom(2 ** (-event.deltaY / 300), event.offsetX);
    });
  }, { passive: false });
}
