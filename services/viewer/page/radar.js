import { clock, counted, fixed, rows } from "./format.js";
import { cellAxis, INK, PENS } from "./plot.js";
import { HEAT, Raster, Scale } from "./raster.js";

const MOST_LABELS = 8;

export class RadarView {
  static title = "Range-Doppler";
  switches = { holds: "Max-hold", marks: "Detections" };
  holds = false;
  marks = true;
  scales = { latest: new Scale(), held: new Scale() };

  take(news) {
    this.news = news;
    this.detections = rows(news.marks, 4).map(([range, doppler, snr, age]) => ({ range, doppler, snr, age }));
    if (!news.latest) return;
    for (const key of ["latest", "held"]) {
      const raster = (this[key] = new Raster(news[key], news.range_m.count));
      const noise = raster.quantile(0.5);
      this.scales[key].follow(noise + 1, Math.min(noise + 45, Math.max(noise + 18, raster.quantile(0.9998))));
    }
  }

  draw(plot) {
    const { range_m, doppler_hz, health, time_s, latest } = this.news;
    const current = this.detections.filter(({ age }) => age === 0).sort((a, b) => b.snr - a.snr);
    if (latest) {
      const key = this.holds ? "held" : "latest";
      const { low, high } = this.scales[key];
      plot.frame(cellAxis("Bistatic range", "m", range_m), cellAxis("Doppler", "Hz", doppler_hz), plot.room(4.6), () => {
        this[key].paint(plot, low, high, HEAT);
        if (this.marks) this.drawMarks(plot, current);
      });
      plot.colourBar(this.holds ? "Highest over the noise (dB)" : "Over the noise (dB)", low, high, HEAT);
    }
    const alignment = health?.alignment?.status;
    return [
      counted(current.length, "detection"),
      health?.silent && "a channel is silent",
      { UNRELATED: "the channels are unrelated", SWAPPED: "the channels are swapped" }[alignment],
      health && `clutter down ${fixed(health.clutter_removed_db, 0)} dB`,
      clock(time_s),
    ];
  }

  drawMarks(plot, current) {
    const { em } = plot;
    for (const { range, doppler, age } of this.detections) {
      plot.pen.globalAlpha = 0.15 + 0.75 * (1 - age / (this.news.hold_s || 1));
      if (age > 0) plot.dot(plot.x(range), plot.y(doppler), 0.13 * em, PENS[1]);
    }
    plot.pen.globalAlpha = 1;
    for (const [i, { range, doppler, snr }] of current.entries()) {
      const [x, y] = [plot.x(range), plot.y(doppler)];
      plot.ring(x, y, 1.1 * em, INK, 0.1 * em);
      const words = `${fixed(range / plot.xAxis.scale, 1)} ${plot.xAxis.unit}   ${fixed(doppler, 1)} Hz   ${fixed(snr, 0)} dB`;
      if (i < MOST_LABELS && plot.box.width > 45 * em) plot.label(words, x, y, 1.6 * em, INK);
    }
  }
}
