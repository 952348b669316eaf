import { counted, fixed, rows } from "./format.js";
import { axis, FAINT, fitted, INK, PENS } from "./plot.js";

const pen = (track) => (track >= 0 ? PENS[track % PENS.length] : FAINT);

/** The place after an arc of this length. */
function along({ x_cm, y_cm, phi_rad, curvature_per_cm }, arc) {
  const half = (curvature_per_cm * arc) / 2;
  const chord = half ? (arc * Math.sin(half)) / half : arc;
  return [x_cm + chord * Math.cos(phi_rad + half), y_cm + chord * Math.sin(phi_rad + half)];
}

export class EventView {
  static title = "Straw tubes";

  take({ display, tubes, hits }) {
    this.event = display.event ?? { tracks: [] };
    this.radius = display.tube_radius_cm;
    this.tubes = rows(tubes, 3);
    this.hits = rows(hits, 4);
    this.reach = this.tubes.reduce((max, [x, y]) => Math.max(max, Math.abs(x), Math.abs(y)), 1) + 4 * this.radius;
  }

  draw(plot) {
    const { tracks, number, t0_ns } = this.event;
    const hasLegend = plot.width > plot.height + 24 * plot.em;
    const [x, y] = ["x", "y"].map((name) => axis(name, "cm", -this.reach, this.reach));
    plot.frame(x, y, fitted(plot.innerBox(hasLegend ? 22 : 0), 1), () => this.drawEvent(plot));
    if (hasLegend) this.drawLegend(plot);
    const name = number ? `event ${number}` : t0_ns && `at ${Number(t0_ns).toLocaleString("en")} ns`;
    return [counted(tracks.length, "track"), counted(this.hits.length, "hit"), name];
  }

  drawEvent(plot) {
    const scale = plot.box.width / (2 * this.reach);
    for (const [kind, colour] of ["#22304e", "#3a2c50"].entries()) {
      plot.stroke(colour, 1, (path) => {
        for (const [x, y] of this.tubes.filter((tube) => tube[2] === kind)) {
          path.moveTo(plot.x(x + this.radius), plot.y(y));
          path.arc(plot.x(x), plot.y(y), this.radius * scale, 0, 2 * Math.PI);
        }
      });
    }
    for (const [x, y, isochrone, track] of this.hits) {
      plot.dot(plot.x(x), plot.y(y), this.radius * scale, pen(track) + (track >= 0 ? "58" : "38"));
      plot.ring(plot.x(x), plot.y(y), Math.max(0.6, (isochrone || 0) * scale), pen(track), 1.2);
    }
    for (const [i, track] of this.event.tracks.entries()) {
      const places = Array.from({ length: 201 }, (_, step) => along(track, (track.length_cm * step) / 200));
      const points = places.flatMap(([x, y]) => [plot.x(x), plot.y(y)]);
      plot.line(points, `${pen(i)}24`, 0.5 * plot.em);
      plot.line(points, pen(i), 0.11 * plot.em);
    }
  }

  drawLegend(plot) {
    const { em, box } = plot;
    const left = box.left + box.width + 2.5 * em;
    for (const [i, track] of this.event.tracks.slice(0, box.height / (3.6 * em) - 1).entries()) {
      const top = box.top + (1 + 3.6 * i) * em;
      const kind = `${track.primary ? "primary" : "secondary"}${track.looper ? " looper" : ""}`;
      const momenta = ["pt", "pz"].filter((part) => `${part}_gev` in track).map((part) => `${part} ${fixed(track[`${part}_gev`], 3)}`);
      plot.line([left - em, top - 0.3 * em, left - em, top + 1.7 * em], pen(i), 0.25 * em);
      if (momenta.length) plot.text(`${track.charge > 0 ? "+" : track.charge < 0 ? "−" : "±"}  ${momenta.join("   ")} GeV/c`, left, top, "left", INK);
      plot.text(`${kind}, ${counted(track.tubes?.rows.length ?? 0, "tube")}`, left, top + 1.4 * em);
    }
    plot.text("Rings are isochrones. Grey hits are on", left - em, box.top + box.height - 2 * em);
    plot.text("no track of this event. Violet is skewed.", left - em, box.top + box.height - 0.6 * em);
  }
}
