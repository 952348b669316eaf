// A canvas with axes. Sizes are in CSS pixels, and scale with the page's font.
import { fixed, prefixed } from "./format.js";

export const INK = "#dfe7f7";
export const FAINT = "#8794b3";
export const PENS = ["#5ec8ff", "#ffb454", "#5ee6a8", "#f583d0", "#f7ec6e", "#ff7a70", "#ad9bff", "#62efe0"];

function ticks(low, high, max) {
  const rough = (high - low) / Math.max(2, max);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const digits = Math.min(12, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  const count = Math.min(100, Math.floor(high / step) - first + 1);
  return Array.from({ length: count }, (_, i) => [(first + i) * step, fixed((first + i) * step, digits)]);
}

/** An axis from `low` to `high`, which are in the unit without a prefix. */
export function axis(name, unit, low, high) {
  const plain = !["m", "Hz"].includes(unit);
  const shown = plain ? { scale: 1, unit } : prefixed((high - low) / 5, unit, 0, unit === "m" ? 1 : 3);
  return { name, low, high, ...shown, label: `${name} (${shown.unit})` };
}

export function cellAxis(name, unit, { first, step, count }) {
  return axis(name, unit, first - step / 2, first + step * (count - 0.5));
}

export class Plot {
  constructor(canvas, redraw) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    canvas.role = "img";
    canvas.onpointermove = (event) => ((this.pointer = [event.offsetX, event.offsetY]), redraw());
    canvas.onpointerleave = () => ((this.pointer = null), redraw());
    new ResizeObserver(redraw).observe(canvas);
  }

  /** Returns whether there is room to draw. */
  clear() {
    const { canvas, pen } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.em = 0.92 * parseFloat(style.fontSize);
    pen.font = `${this.em}px ${style.fontFamily}`;
    pen.lineCap = pen.lineJoin = "round";
    return this.width > 12 * this.em && this.height > 5 * this.em;
  }

  /** The room inside the labels, with `right` ems more left free, and `left` for the labels of y. */
  innerBox(right = 0, left = 5) {
    const { em } = this;
    return { left: left * em, top: 0.7 * em, width: this.width - (left + Math.max(1.9, right + 1.2)) * em, height: this.height - 4.1 * em };
  }

  /** Draws the axes of a box, and then calls `paint` clipped to it. */
  frame(x, y, box, paint) {
    const { pen, em } = this;
    Object.assign(this, { box, xAxis: x, yAxis: y, labels: [] });
    this.canvas.ariaLabel = `${y.label} against ${x.label}`;
    const bottom = box.top + box.height;
    pen.fillStyle = "#05070e";
    pen.fillRect(box.left, box.top, box.width, box.height);
    for (const [value, text] of ticks(x.low / x.scale, x.high / x.scale, box.width / (5.5 * em))) {
      const at = this.x(value * x.scale);
      this.line([at, box.top, at, bottom + 0.3 * em], "#ffffff12");
      this.text(text, at, bottom + em, "center");
    }
    let widest = 2.2 * em;
    for (const [value, text] of ticks(y.low / y.scale, y.high / y.scale, box.height / (2.4 * em))) {
      const at = this.y(value * y.scale);
      this.line([box.left - 0.3 * em, at, box.left + box.width, at], "#ffffff12");
      this.text(text, box.left - 0.5 * em, at, "right");
      widest = Math.max(widest, pen.measureText(text).width);
    }
    this.text(x.label, box.left + box.width / 2, bottom + 2.4 * em, "center");
    this.upright(y.label, Math.max(0.7 * em, box.left - widest - 1.5 * em), box.top + box.height / 2);
    pen.save();
    pen.beginPath();
    pen.rect(box.left, box.top, box.width, box.height);
    pen.clip();
    paint();
    this.readOut();
    pen.restore();
  }

  x(value) {
    return this.box.left + ((value - this.xAxis.low) / (this.xAxis.high - this.xAxis.low)) * this.box.width;
  }

  y(value) {
    return this.box.top + ((this.yAxis.high - value) / (this.yAxis.high - this.yAxis.low)) * this.box.height;
  }

  readOut() {
    const { box, em } = this;
    const [x, y] = this.pointer ?? [];
    const fractions = [(x - box.left) / box.width, 1 - (y - box.top) / box.height];
    if (!fractions.every((fraction) => fraction >= 0 && fraction <= 1)) return;
    const words = [this.xAxis, this.yAxis].map(({ low, high, scale, unit }, i) => {
      const digits = Math.min(12, Math.max(0, 3 - Math.floor(Math.log10((high - low) / scale))));
      return `${fixed((low + fractions[i] * (high - low)) / scale, digits)} ${unit}`;
    });
    this.line([x, box.top, x, box.top + box.height], "#ffffff50");
    this.line([box.left, y, box.left + box.width, y], "#ffffff50");
    this.labels = [];
    this.label(words.join(", "), x, y + (fractions[1] > 0.5 ? em : -em), 0.6 * em, INK);
  }

  /** Through points that are given as x, y, x, y, ... */
  line(points, colour, width = 1) {
    this.stroke(colour, width, (pen) => {
      for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
    });
  }

  ring(x, y, radius, colour, width = 1) {
    this.stroke(colour, width, (pen) => pen.arc(x, y, Math.abs(radius), 0, 2 * Math.PI));
  }

  /** The mark of ADS-B. */
  diamond(x, y, radius, colour) {
    this.line([x, y - radius, x + radius, y, x, y + radius, x - radius, y, x, y - radius], colour, 0.09 * this.em);
  }

  stroke(colour, width, trace) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.beginPath();
    trace(this.pen);
    this.pen.stroke();
  }

  dot(x, y, radius, colour) {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  text(words, x, y, textAlign = "left", fillStyle = FAINT) {
    Object.assign(this.pen, { textAlign, fillStyle, textBaseline: "middle" });
    this.pen.fillText(words, x, y);
  }

  /** Beside a point, on the side that has room, and on a ground of its own. One that would cover another is left out. */
  label(words, x, y, distance, colour, prefersLeft = false) {
    const { pen, em, box } = this;
    const width = pen.measureText(words).width + 0.8 * em;
    const isLeft = (prefersLeft && x - distance - width > box.left) || x + distance + width >= box.left + box.width;
    const left = isLeft ? x - distance - width : x + distance;
    if (this.labels.some(([from, to, at]) => left < to && left + width > from && Math.abs(y - at) < 1.5 * em)) return;
    this.labels.push([left, left + width, y]);
    pen.fillStyle = "#05070ec0";
    pen.beginPath();
    pen.roundRect(left, y - 0.75 * em, width, 1.5 * em, 0.3 * em);
    pen.fill();
    this.text(words, left + 0.4 * em, y, "left", colour);
  }

  upright(words, x, y) {
    this.pen.save();
    this.pen.translate(x, y);
    this.pen.rotate(-Math.PI / 2);
    this.text(words, 0, 0, "center");
    this.pen.restore();
  }

  /** To the right of the last frame. It needs 5 ems. */
  colourBar(label, low, high, stops) {
    const { pen, em, box } = this;
    const left = box.left + box.width + 0.8 * em;
    pen.fillStyle = pen.createLinearGradient(0, box.top + box.height, 0, box.top);
    stops.forEach((rgb, i) => pen.fillStyle.addColorStop(i / (stops.length - 1), `rgb(${rgb})`));
    pen.fillRect(left, box.top, 0.7 * em, box.height);
    for (const [value, text] of ticks(low, high, box.height / (4 * em)))
      this.text(text, left + 1.1 * em, box.top + ((high - value) / (high - low)) * box.height);
    this.upright(label, left + 4.1 * em, box.top + box.height / 2);
    this.canvas.ariaLabel += `; ${label} from ${fixed(low, 0)} to ${fixed(high, 0)}`;
  }
}

/** The middle part of a box that has this ratio of width to height. */
export function fitted(box, ratio) {
  const width = Math.min(box.width, box.height * ratio);
  const height = width / ratio;
  return { left: box.left + (box.width - width) / 2, top: box.top + (box.height - height) / 2, width, height };
}
