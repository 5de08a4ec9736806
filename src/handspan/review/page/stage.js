// The large picture: zooming, panning, clicking and dragging. Events name the shot on screen, not one on its way.

import { clamp } from "./dom.js";
import { drawShot, toPicture, viewOf, wholeOf } from "./drawing.js";

const DRAG_PIXELS = 4;

export class Stage {
  shot = null; // {run, frame, revision, picture, rows, gaze}
  overlays = true;
  isChosen = () => false;
  onClick = () => {};
  onDrop = null; // parts can be dragged only where this is set
  #region = null; // of the picture; null is all of it
  #marked = null;
  #press = null;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.#down(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#up(event));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (this.shot) this.zoom(Math.exp(-event.deltaY / 400), this.#point(event));
    });
  }

  show(shot, region = this.#region) {
    [this.shot, this.#region, this.#press] = [shot, region, null];
    this.draw();
  }

  /** Point out a place on one frame, where no track is. */
  mark(place) {
    this.#marked = place;
    this.draw();
  }

  draw() {
    if (!this.shot) return;
    const { row: dragged, to } = this.#press ?? {};
    const rows = this.shot.rows.map((row) => (row === dragged && to ? { ...row, centre: to } : row));
    const view = this.#view;
    const mark = this.#marked?.frame === this.shot.frame && this.#marked.point;
    drawShot(
      this.canvas,
      view,
      this.overlays ? { ...this.shot, rows, mark } : { picture: this.shot.picture, rows: [] },
      this.isChosen,
    );
    Object.assign(this.canvas.dataset, {
      frame: this.shot.frame,
      mark: mark || "",
      shown: `${this.shot.run} ${this.shot.frame} ${this.shot.revision}`,
      view: JSON.stringify(view),
    });
  }

  zoom(factor, [x, y] = [this.#view.x, this.#view.y]) {
    const [old, whole] = [this.#region ?? wholeOf(this.shot.picture), wholeOf(this.shot.picture)];
    const shrink = clamp(1 / factor, 24 / old.width, (2 * whole.width) / old.width);
    const region = {
      x: x + (old.x - x) * shrink,
      y: y + (old.y - y) * shrink,
      width: old.width * shrink,
      height: old.height * shrink,
    };
    this.show(this.shot, region.width >= whole.width && region.height >= whole.height ? null : region);
  }

  get #view() {
    return viewOf(this.canvas, this.#region ?? wholeOf(this.shot.picture));
  }

  #point(event) {
    return toPicture(this.canvas, this.#view, event);
  }

  #rowAt([x, y]) {
    const reach = (row) => Math.hypot(x - row.centre[0], y - row.centre[1]) / row.axes[row.part === "torso" ? 1 : 0];
    const under = this.shot.rows.filter(
      (row) => this.overlays && row.centre && row.state !== "outside" && reach(row) < 1,
    );
    const rank = (row) => reach(row) + (row.part === "torso" ? 2 : 0) - (this.isChosen(row) ? 0.5 : 0);
    return under.sort((a, b) => rank(a) - rank(b))[0];
  }

  #down(event) {
    if (!this.shot || event.button) return;
    this.canvas.setPointerCapture(event.pointerId);
    const from = this.#point(event);
    this.#press = { from, row: this.onDrop && this.#rowAt(from), moved: false };
  }

  #move(event) {
    if (!this.#press) return;
    const { from, row } = this.#press;
    const [dx, dy] = this.#point(event).map((value, axis) => value - from[axis]);
    this.#press.moved ||= Math.hypot(dx, dy) * this.#view.scale > DRAG_PIXELS;
    if (!this.#press.moved) return;
    if (row) this.#press.to = [row.centre[0] + dx, row.centre[1] + dy];
    else if (this.#region) this.#region = { ...this.#region, x: this.#region.x - dx, y: this.#region.y - dy };
    this.draw();
  }

  #up(event) {
    const press = this.#press;
    this.#press = null;
    if (press?.to) this.onDrop(press.row, press.to);
    else if (press && !press.moved) this.onClick(this.#point(event), press.row);
  }
}
