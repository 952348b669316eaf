import { covering, EARTH_RADIUS_M, NO_BOX, Outline, Sensor } from "./backdrop.js";
import { clock, counted, quantity, rows } from "./format.js";
import { axis, INK, PENS } from "./plot.js";
import { colourAt } from "./raster.js";

const MAX_TRAILS = 400;
const TRAIL_POINTS = 600;
const SPEEDS = [[255, 96, 96], [255, 190, 90], [150, 230, 170], [94, 200, 255]];
// Roads and a sensor's view are shown whole, unless they are so many times as wide as the targets' area.
const MAX_SURROUNDINGS = 5;
// A lone car is shown with a few blocks around it.
const MIN_STREET_VIEW_M = 400;

const sideOf = ([west, east, south, north]) => Math.max(east - west, north - south);

export class MapView {
  static title = "Map";
  trails = new Map();
  bounds = NO_BOX;
  view = NO_BOX;
  outline = new Outline();
  topSpeed = 0;

  take(news) {
    this.news = news;
    if (news.backdrop) {
      const { roads, walls } = news.backdrop;
      this.outline = new Outline(roads ?? walls, !!walls);
    }
    this.sensors = Object.values(news.sensors ?? {}).flat().map((site) => new Sensor(site, news));
    const ids = rows(news.ids, 2, Uint32Array);
    this.targets = rows(news.targets, 4).map(([x, y, east, north], i) => {
      return { x, y, east, north, speed: Math.hypot(east, north), id: ids[i][0], run: ids[i][1] };
    });
    for (const { x, y } of this.targets) this.bounds = covering(this.bounds, x, y);
    for (const sensor of this.sensors) {
      sensor.follow(this.targets);
      if (sensor.point) this.bounds = covering(this.bounds, ...sensor.point);
    }
    const side = sideOf(this.bounds);
    const include = (box, isNeeded) => {
      if (box !== NO_BOX && (isNeeded || sideOf(box) < MAX_SURROUNDINGS * side))
        this.view = covering(covering(this.view, box[0], box[2]), box[1], box[3]);
    };
    include(this.bounds, true);
    include(this.outline.box, this.outline.isWalls);
    for (const sensor of this.sensors) include(sensor.edges(0).flat().reduce((box, point) => covering(box, ...point), NO_BOX));
    const speeds = Float32Array.from(this.targets, ({ speed }) => speed).sort();
    this.topSpeed = Math.max(this.topSpeed, speeds[Math.floor(0.98 * speeds.length)] || 0);
    // A crowd does not turn into single targets as its last members leave.
    this.isCrowd ||= this.targets.length > MAX_TRAILS;
    if (!this.isCrowd) this.extendTrails();
  }

  extendTrails() {
    const trails = new Map();
    for (const target of this.targets) {
      const key = `${target.id} ${target.run}`;
      target.trail = [...(this.trails.get(key) ?? []).slice(-TRAIL_POINTS), [target.x, target.y]];
      trails.set(key, target.trail);
    }
    this.trails = trails;
  }

  /** The metres in one unit of the northward axis. */
  get unitM() {
    return this.news.on_globe ? (EARTH_RADIUS_M * Math.PI) / 180 : 1;
  }

  /** Axes that show all that has been seen, with a metre as long on one as on the other. */
  axes(box) {
    const { origin, on_globe } = this.news;
    const [west, east, south, north] = this.view[0] <= this.view[1] ? this.view : [0, 0, 0, 0];
    const middle = [origin[0] + (west + east) / 2, origin[1] + (south + north) / 2];
    const stretch = on_globe ? 1 / Math.max(0.1, Math.cos((middle[1] * Math.PI) / 180)) : 1;
    const needed = Math.max((east - west) / stretch / box.width, (north - south) / box.height);
    const minSide = (this.outline.count && !this.outline.isWalls ? MIN_STREET_VIEW_M : 10) / this.unitM;
    const pixel = Math.max(needed * (this.outline.count ? 1.04 : 1.3), minSide / box.height);
    const halves = [(pixel * stretch * box.width) / 2, (pixel * box.height) / 2];
    const names = on_globe ? ["Longitude", "Latitude"] : ["East", "North"];
    return names.map((name, i) => axis(name, on_globe ? "°" : "m", middle[i] - halves[i], middle[i] + halves[i]));
  }

  draw(plot) {
    const { origin, report, every, time_s } = this.news;
    const box = plot.innerBox(this.isCrowd ? 4.6 : 0, this.news.on_globe ? 6.5 : 5);
    const at = (x, y) => [plot.x(origin[0] + x), plot.y(origin[1] + y)];
    plot.frame(...this.axes(box), box, () => {
      const reach = (plot.yAxis.high - plot.yAxis.low) * this.unitM * Math.hypot(1, box.width / box.height);
      if (!this.outline.isWalls) this.outline.draw(plot, at);
      for (const sensor of this.sensors) sensor.drawView(plot, at, reach);
      this.isCrowd ? this.drawCrowd(plot, at) : this.drawTargets(plot, at);
      if (this.outline.isWalls) this.outline.draw(plot, at);
      for (const sensor of this.sensors) sensor.label(plot, at, this.sensors);
      for (const sensor of this.sensors) sensor.drawMark(plot, at);
    });
    if (this.isCrowd) plot.colourBar("Speed (m/s)", 0, this.topSpeed || 1, SPEEDS);
    return [
      report ? `${report.arrived.toLocaleString("en")} of ${counted(report.agents, "agent")} arrived` : counted(this.targets.length, "target"),
      this.sensors.length > 0 && counted(new Set(this.sensors.map(({ name }) => name)).size, "sensor"),
      every > 1 && `1 in ${every} is shown`,
      clock(time_s),
    ];
  }

  drawCrowd(plot, at) {
    const shades = Array.from({ length: 17 }, () => []);
    for (const target of this.targets) shades[Math.min(16, Math.round((16 * target.speed) / this.topSpeed) || 0)].push(target);
    const side = Math.max(1.5, plot.box.height / 330);
    for (const [shade, members] of shades.entries()) {
      plot.pen.fillStyle = `rgb(${colourAt(SPEEDS, shade / 16)})`;
      for (const [x, y] of members.map((member) => at(member.x, member.y))) plot.pen.fillRect(x - side / 2, y - side / 2, side, side);
    }
  }

  drawTargets(plot, at) {
    const size = (this.news.names.length ? 0.6 : 0.35) * plot.em;
    for (const [i, { x, y, east, north, speed, id, trail }] of this.targets.entries()) {
      const colour = PENS[id % PENS.length];
      const [px, py] = at(x, y);
      plot.line(trail.flatMap((place) => at(...place)), `${colour}80`, 0.11 * plot.em);
      const [u, v] = speed ? [(east / speed) * size, (-north / speed) * size] : [0, -size];
      const corners = [[1, 0], [-0.7, 0.65], [-0.3, 0], [-0.7, -0.65], [1, 0]];
      plot.line(corners.flatMap(([ahead, aside]) => [px + ahead * u - aside * v, py + ahead * v + aside * u]), colour);
      plot.pen.fillStyle = colour;
      plot.pen.fill();
      if (this.news.names.length) plot.label(`${this.news.names[i]}  ·  ${quantity(speed, "m/s")}`, px, py, 1.6 * size, INK);
    }
  }
}
