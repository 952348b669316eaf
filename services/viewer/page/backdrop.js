// What lies behind a map's targets: roads or walls, and sensors. Points count from the map's origin.
import { bytes } from "./format.js";

const ROADS = "#5d6b8c";
const WALLS = "#aebbd8";
const SENSORS = "#ffffff";
const RADIAN = 180 / Math.PI;
export const EARTH_RADIUS_M = 6371e3;

/** A box is [west, east, south, north]. */
export const NO_BOX = [Infinity, -Infinity, Infinity, -Infinity];
export const covering = ([west, east, south, north], x, y) => [Math.min(west, x), Math.max(east, x), Math.min(south, y), Math.max(north, y)];

export class Outline {
  constructor(encoded, isWalls) {
    this.ends = new Float32Array(bytes(encoded).buffer);
    this.isWalls = isWalls;
    this.count = this.ends.length / 4;
    this.box = NO_BOX;
    for (let i = 0; i < this.ends.length; i += 2) this.box = covering(this.box, this.ends[i], this.ends[i + 1]);
  }

  /** A city has too many segments to stroke for every frame, so they are kept as a picture until the axes change. */
  draw(plot, at) {
    if (!this.count) return;
    const view = [plot.canvas.width, plot.canvas.height, ...at(0, 0), ...at(1, 1)].join();
    if (view !== this.view) this.picture = this.paint(plot, at);
    this.view = view;
    plot.pen.drawImage(this.picture, 0, 0, this.picture.width / devicePixelRatio, this.picture.height / devicePixelRatio);
  }

  paint(plot, at) {
    const picture = Object.assign(this.picture ?? document.createElement("canvas"), { width: plot.canvas.width, height: plot.canvas.height });
    const pen = picture.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const { ends } = this;
    let shown = 0;
    for (let i = 0; i < ends.length; i += 4) {
      const [[x0, y0], [x1, y1]] = [at(ends[i], ends[i + 1]), at(ends[i + 2], ends[i + 3])];
      if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > plot.width || Math.max(y0, y1) < 0 || Math.min(y0, y1) > plot.height) continue;
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      shown++;
    }
    const thin = this.isWalls ? 0.5 : 1;
    Object.assign(pen, { strokeStyle: this.isWalls ? WALLS : ROADS, lineWidth: shown > 5000 ? thin : 0.11 * plot.em, lineCap: "round" });
    pen.stroke();
    return picture;
  }
}

export class Sensor {
  constructor(site, { origin, on_globe }) {
    Object.assign(this, site, { origin, on_globe, rides: !site.point });
  }

  /** A sensor on a target moves with that target's first run. */
  follow(targets) {
    if (!this.rides) return;
    const carrier = targets.find(({ id, run }) => id === this.carrier && run === 0);
    this.point = carrier && [carrier.x, carrier.y];
  }

  /** The point at a distance over the ground and a bearing from the sensor. On the globe it is on a sphere. */
  toward(range, bearing) {
    const [[x, y], east, north] = [this.point, Math.sin(bearing / RADIAN), Math.cos(bearing / RADIAN)];
    if (!this.on_globe) return [x + range * east, y + range * north];
    const [latitude, arc] = [(this.origin[1] + y) / RADIAN, Math.min(range / EARTH_RADIUS_M, Math.PI / 2)];
    const sine = Math.sin(latitude) * Math.cos(arc) + Math.cos(latitude) * Math.sin(arc) * north;
    const turn = Math.atan2(east * Math.sin(arc) * Math.cos(latitude), Math.cos(arc) - Math.sin(latitude) * sine);
    return [x + turn * RADIAN, Math.asin(sine) * RADIAN - this.origin[1]];
  }

  /** The edges of its view, as lines. One with no far end has only its sides, which run out to `reach`. */
  edges(reach) {
    if (!this.point || this.kind !== "DETECTOR") return [];
    const { min_range_m: near, max_range_m: far, field_of_view_deg: width } = this;
    const steps = Array.from({ length: 91 }, (_, i) => i / 90);
    const first = this.look_deg - width / 2;
    const arcs = [near, far].filter(Boolean).map((range) => steps.map((step) => this.toward(range, first + step * width)));
    const side = (bearing) => steps.map((step) => this.toward(near + step * ((far || near + reach) - near), bearing));
    return width < 360 ? [...arcs, side(first), side(first + width)] : arcs;
  }

  drawView(plot, at, reach) {
    plot.pen.setLineDash([0.3 * plot.em, 0.3 * plot.em]);
    for (const edge of this.edges(reach)) plot.line(edge.flatMap((point) => at(...point)), `${SENSORS}70`, 0.08 * plot.em);
    plot.pen.setLineDash([]);
  }

  /** A detector is a ring with a dot, a receiver a ring, and a transmitter a triangle. */
  drawMark(plot, at) {
    if (!this.point) return;
    const [[x, y], size, width] = [at(...this.point), (this.rides ? 0.9 : 0.5) * plot.em, 0.14 * plot.em];
    const corners = [x, y - size, x + 0.87 * size, y + size / 2, x - 0.87 * size, y + size / 2, x, y - size];
    this.kind === "TRANSMITTER" ? plot.line(corners, SENSORS, width) : plot.ring(x, y, size, SENSORS, width);
    if (this.kind === "DETECTOR" && !this.rides) plot.dot(x, y, 0.3 * size, SENSORS);
  }

  /** Its name lies on the side away from its device's other site. */
  label(plot, at, sensors) {
    if (!this.point) return;
    const [x, y] = at(...this.point);
    const words = this.kind === "DETECTOR" ? this.name : `${this.name} ${this.kind.toLowerCase()}`;
    const isWestmost = sensors.some(({ name, point }) => name === this.name && point?.[0] > this.point[0]);
    // Its carrier's own label is level with it.
    plot.label(words, x, y + (this.rides ? 1.6 * plot.em : 0), plot.em, "#aebbd8", isWestmost);
  }
}
