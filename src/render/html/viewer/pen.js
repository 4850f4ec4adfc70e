/* exported Pen */
"use strict";

/** Lines, boxes and text on the canvas, in the colours that the style sheet names. */
class Pen {
  static COLOURS = ["paper", "ink", "grey", "faint", "red", "blue", "sky", "amber", "purple", "teal", "past", "match"];

  constructor(canvas) {
    const style = getComputedStyle(canvas);
    this.colours = Object.fromEntries(Pen.COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  /** Begins a frame of that size. */
  clear(width, height) {
    Object.assign(this, { width, height, font: null });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.context, { textAlign: "center", textBaseline: "middle" });
  }

  /** `trace` gives the context its path. */
  stroke(colour, dashes, lineWidth, trace) {
    const { context } = this;
    context.strokeStyle = this.colours[colour];
    context.lineWidth = lineWidth;
    context.setLineDash(dashes);
    context.beginPath();
    trace(context);
    context.stroke();
  }

  line(x1, y1, x2, y2, colour, dashes = [], lineWidth = 1.2) {
    this.stroke(colour, dashes, lineWidth, (path) => {
      path.moveTo(x1, y1);
      path.lineTo(x2, y2);
    });
  }

  arrowhead(x, y, angle, colour, lineWidth) {
    this.stroke(colour, [], lineWidth, (path) => {
      path.moveTo(x - 9 * Math.cos(angle - 0.4), y - 9 * Math.sin(angle - 0.4));
      path.lineTo(x, y);
      path.lineTo(x - 9 * Math.cos(angle + 0.4), y - 9 * Math.sin(angle + 0.4));
    });
  }

  cross(x, y, reach) {
    for (const sign of [1, -1]) {
      this.line(x - reach, y - sign * reach, x + reach, y + sign * reach, "ink", [], reach / 2.5);
    }
  }

  /** With no `fill` it is a ring. */
  circle(x, y, radius, fill, outline, lineWidth = 1.2) {
    this.stroke(outline, [], lineWidth, (path) => {
      path.arc(x, y, radius, 0, 2 * Math.PI);
      if (!fill) return;
      path.fillStyle = this.colours[fill];
      path.fill();
    });
  }

  box(left, right, top, height, colour, opacity = 1) {
    const clamp = (x) => Math.max(0, Math.min(x, this.width));
    this.context.fillStyle = this.colours[colour];
    this.context.globalAlpha = opacity;
    this.context.fillRect(clamp(left), top, clamp(right) - clamp(left), height);
    this.context.globalAlpha = 1;
  }

  measure(text, font) {
    this.setFont(font);
    return this.context.measureText(text).width;
  }

  text(text, x, y, colour, font) {
    this.setFont(font);
    this.context.fillStyle = this.colours[colour];
    this.context.fillText(text, x, y);
  }

  /** Text on a patch of paper. */
  label(text, width, { x, y, angle = 0 }, colour, font) {
    const { context } = this;
    this.setFont(font);
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    context.fillStyle = this.colours.paper;
    context.fillRect(-width / 2, -6, width, 12);
    this.text(text, 0, 0.5, colour, font);
    context.restore();
  }

  /** The browser parses a font anew each time that it is set. */
  setFont(font) {
    if (font !== this.font) this.context.font = `${font} monospace`;
    this.font = font;
  }
}
