// Decibels as colours, on a scale that follows the data.
import { bytes } from "./format.js";

// Both rise in lightness from end to end.
export const HEAT = [[5, 7, 18], [18, 28, 84], [28, 82, 158], [30, 152, 178], [120, 212, 150], [250, 222, 110], [255, 255, 240]];
export const BRONZE = [[4, 5, 10], [58, 34, 30], [146, 84, 40], [228, 166, 82], [255, 250, 228]];

export function colourAt(stops, share) {
  const place = Math.max(0, Math.min(1, share)) * (stops.length - 1);
  const below = Math.min(stops.length - 2, Math.floor(place));
  return stops[below].map((part, i) => Math.round(part + (stops[below + 1][i] - part) * (place - below)));
}

export class Raster {
  /** Its rows rise. */
  constructor({ low_db, step_db, bytes: text }, columns) {
    Object.assign(this, { low_db, step_db, columns, levels: bytes(text), counts: new Uint32Array(256) });
    for (const level of this.levels) this.counts[level]++;
  }

  decibels(level) {
    return this.low_db + (level - 1) * this.step_db;
  }

  /** The value that this share of the cells with a value do not pass. */
  quantile(share) {
    let left = share * (this.levels.length - this.counts[0]);
    let level = 1;
    while (level < 255 && (left -= this.counts[level]) > 0) level++;
    return this.decibels(level);
  }

  paint(plot, low, high, stops) {
    const rows = this.levels.length / this.columns;
    const colours = Array.from({ length: 256 }, (_, level) =>
      level ? [...colourAt(stops, (this.decibels(level) - low) / (high - low)), 255] : [0, 0, 0, 0],
    );
    const palette = new Uint32Array(new Uint8Array(colours.flat()).buffer);
    const picture = new ImageData(this.columns, rows);
    const pixels = new Uint32Array(picture.data.buffer);
    for (let row = 0, from = 0; row < rows; row++)
      for (let to = (rows - 1 - row) * this.columns, end = to + this.columns; to < end; ) pixels[to++] = palette[this.levels[from++]];
    const sheet = new OffscreenCanvas(this.columns, rows);
    sheet.getContext("2d").putImageData(picture, 0, 0);
    plot.pen.imageSmoothingQuality = "medium";
    plot.pen.drawImage(sheet, plot.box.left, plot.box.top, plot.box.width, plot.box.height);
  }
}

/** Glides towards the ends that it is given, so that the picture does not flicker, and jumps if they are far away. */
export class Scale {
  follow(low, high) {
    const glide = (from, to) => (Math.abs(to - from) < 10 ? from + 0.2 * (to - from) : to);
    [this.low, this.high] = [glide(this.low, low), glide(this.high, high)];
  }
}
