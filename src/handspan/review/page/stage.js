// A picture that can be zoomed, panned and clicked. A plain drag only ever pans. What a click means is its handler's
// business: `click(point, row)`, and optionally `isStressed(row)`, `canTake(row)` and `drop(row, point)`.

import { clamp } from "./dom.js";
import { drawShot, toPicture, viewOf, wholeOf } from "./drawing.js";
import { isInBox } from "./labels.js";

const SLIP = 10; // screen pixels that a click may travel
const RIM = 4; // screen pixels outside a ring that still count as it

/** Under 1 within the ring as it is drawn. */
function reachOf({ x, y, major, minor, angle }, [px, py]) {
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  const [along, across] = [(px - x) * cos + (py - y) * sin, (py - y) * cos - (px - x) * sin];
  return Math.hypot(along / (major + RIM), across / (minor + RIM));
}

export class Stage {
  shot = null; // {run, frame, revision, picture, rows, gaze, clock, problem}
  region = null; // of the picture; null is all of it
  mark = null; // {frame, point}: a place to point out, where no track is
  overlays = true;
  handler = {};
  drawn = { rings: [], labels: [] };
  #press = null;
  #pointer = null;
  #hovered = null;
  #isDue = false;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw()).observe(canvas);
    const listen = (type, act) =>
      canvas.addEventListener(type, (event) => this.shot && act(event, [event.offsetX, event.offsetY]));
    listen("pointerdown", (event, at) => this.#down(event, at));
    listen("pointermove", (_, at) => this.#move(at));
    listen("pointerup", () => this.#up());
    listen("pointercancel", () => this.cancel());
    listen("pointerleave", () => this.#move(null));
    listen("wheel", (event, at) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), toPicture(canvas, this.#view, at));
    });
  }

  show(shot) {
    if (shot.run !== this.shot?.run) this.region = null;
    // A press that began on one picture says nothing about another.
    if (this.#press && (shot.run !== this.shot.run || shot.frame !== this.shot.frame)) this.#press.dragged = null;
    this.shot = shot;
    this.draw();
  }

  lookAt(region) {
    this.region = region;
    this.draw();
  }

  zoom(factor, [x, y] = [this.#view.x, this.#view.y]) {
    const [old, whole] = [this.region ?? wholeOf(this.shot.picture), wholeOf(this.shot.picture)];
    const shrink = clamp(1 / factor, 24 / old.width, (2 * whole.width) / old.width);
    const [width, height] = [old.width * shrink, old.height * shrink];
    const region = { x: x + (this.#view.x - x) * shrink, y: y + (this.#view.y - y) * shrink, width, height };
    this.lookAt(width >= whole.width && height >= whole.height ? null : region);
  }

  /** Gives up a drag. */
  cancel() {
    this.#press = null;
    this.draw();
  }

  /** Once for all the changes that one event makes. */
  draw() {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      if (this.shot && this.canvas.clientWidth) this.#paint();
    });
  }

  #paint() {
    const { shot, overlays } = this;
    const { dragged, to } = this.#press ?? {};
    const rows = shot.rows.map((row) => (row === dragged && to ? { ...row, centre: to, state: "visible" } : row));
    const mark = this.mark?.frame === shot.frame && this.mark.point;
    const isStressed = (row) => this.handler.isStressed?.(row) ?? false;
    this.drawn = drawShot(
      this.canvas,
      this.#view,
      { ...shot, rows, mark },
      { isStressed, hovered: this.#hovered, overlays },
    );
    Object.assign(this.canvas.dataset, {
      frame: shot.frame,
      mark: mark || "",
      shown: `${shot.run} ${shot.frame} ${shot.revision}`,
      view: JSON.stringify(this.#view),
    });
  }

  /** The region, moved so as to waste none of the canvas. */
  get #view() {
    const { canvas, shot } = this;
    const { x, y, scale } = viewOf(canvas, this.region ?? wholeOf(shot.picture));
    const filling = (middle, extent, room) => {
      const half = Math.min(room / scale, extent) / 2;
      return clamp(middle, half, extent - half);
    };
    const { width, height } = shot.picture;
    return { x: filling(x, width, canvas.clientWidth), y: filling(y, height, canvas.clientHeight), scale };
  }

  /** A label goes before a ring, and a face or a hand before the torso behind it. */
  #rowAt(at) {
    const canTake = (row, byLabel) => row && this.handler.canTake?.(row, byLabel);
    const label = this.drawn.labels.find((label) => isInBox(label, at) && canTake(label.ring.row, true));
    const rank = (ring) => reachOf(ring, at) + (ring.row.part === "torso" ? 2 : ring.row.state === "visible" ? 0 : 1);
    const under = this.drawn.rings.filter((ring) => reachOf(ring, at) < 1 && canTake(ring.row, false));
    return (label?.ring ?? under.sort((one, other) => rank(one) - rank(other))[0])?.row ?? null;
  }

  #down(event, at) {
    if (event.button || event.ctrlKey) return;
    this.canvas.setPointerCapture(event.pointerId);
    const [row, point] = [this.#rowAt(at), toPicture(this.canvas, this.#view, at)];
    const dragged = event.shiftKey && this.handler.drop ? row : null;
    this.#press = { at, point, row, dragged, shot: this.shot, isDrag: false };
  }

  #move(at) {
    const [press, last] = [this.#press, this.#pointer];
    this.#pointer = at;
    if (!press || !at) return this.#hover(at && this.#rowAt(at));
    const from = press.isDrag && !press.dragged ? (last ?? at) : press.at;
    const [dx, dy] = [at[0] - from[0], at[1] - from[1]];
    press.isDrag ||= Math.hypot(dx, dy) > SLIP;
    if (!press.isDrag) return;
    const [across, down] = [dx / this.#view.scale, dy / this.#view.scale];
    if (press.dragged) press.to = [press.dragged.centre[0] + across, press.dragged.centre[1] + down];
    else if (this.region) this.region = { ...this.region, x: this.#view.x - across, y: this.#view.y - down };
    this.draw();
  }

  #hover(row) {
    if (row === this.#hovered) return;
    this.#hovered = row;
    this.canvas.classList.toggle("over-part", Boolean(row));
    this.draw();
  }

  #up() {
    const press = this.#press;
    this.cancel();
    if (press?.dragged && press.to) this.handler.drop(press.dragged, press.to);
    else if (press && !press.isDrag) this.handler.click?.(press.point, press.row, press.shot);
  }
}
