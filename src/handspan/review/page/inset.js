// A close view that loops around a question's frame. Under the pointer it holds the stage's frame and takes clicks.

import { element } from "./dom.js";
import { rowOf } from "./parts.js";
import { isPlaying } from "./playback.js";
import { quietly } from "./server.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";

const LOOP_FRAMES = 20; // each way
const LOOP_SIDE = 960;
const [STEP_MS, REST_MS] = [50, 400];

export class Inset {
  #caption = element("figcaption");
  #asked = null;
  #turn = 0; // changes to stop a loop
  #isHeld = false;

  /** `handler` is as for any stage. */
  constructor({ click, isStressed }) {
    const canvas = element("canvas", { id: "inset", ariaLabel: "A close view" });
    this.element = element("figure", { className: "inset" }, canvas, this.#caption);
    this.stage = new Stage(canvas);
    this.stage.handler = { click, isStressed: (row) => this.#isOfOther || isStressed(row) };
    canvas.onpointerenter = () => ((this.#isHeld = true), this.follow());
    canvas.onpointerleave = () => (this.#isHeld = false);
  }

  get #isOfOther() {
    return this.#asked?.question.reason === "same_person";
  }

  /** `regionAround` gives the part of a shot that shows a person. */
  start(asked, regionAround) {
    const { run, other_frame: frame, x, y } = asked.question;
    const turn = ++this.#turn;
    this.#asked = asked;
    this.element.classList.toggle("waiting", this.#isOfOther);
    if (this.#isOfOther) {
      return quietly(session.load(run, frame)).then((shot) => {
        if (!shot || turn !== this.#turn) return;
        this.#show(shot, `Frame ${frame}`);
        this.stage.lookAt(regionAround(asked.other, shot));
        this.element.classList.remove("waiting");
      });
    }
    const { shot } = session;
    const row = rowOf(asked);
    const about = ([x, y], radius) => ({ x, y, width: 9 * radius, height: 6 * radius });
    this.#show(shot);
    if (row?.centre && row.state !== "outside") this.stage.lookAt(about(row.centre, row.axes[0]));
    else this.stage.lookAt(x === null ? regionAround(asked.person, shot) : about([x, y], shot.picture.height / 14));
    if (!session.current.stills) quietly(this.#loop(turn));
  }

  stop() {
    this.#turn++;
  }

  /** Called when the stage shows another frame. */
  follow() {
    if (this.#asked && !this.#isOfOther && (this.#isHeld || session.current.stills)) this.#show(session.shot);
  }

  #show(shot, caption = this.#isHeld ? `Frame ${shot.frame}: a click answers` : `Frame ${shot.frame}`) {
    const { person, other, part } = this.#asked;
    const row = rowOf(this.#isOfOther ? { person: other, part: "face" } : { person, part }, shot);
    this.stage.mark = this.#isOfOther ? null : session.stage.mark;
    this.stage.overlays = session.stage.overlays;
    const tracked = person === null ? shot.rows.filter((row) => row.part === "face") : []; // who is not the one missed
    this.stage.show({ ...shot, rows: row ? [row] : tracked, gaze: null });
    this.#caption.textContent = caption;
  }

  async #loop(turn) {
    const { run, frame: middle } = this.#asked.question;
    const { start, stop } = session.state.runs[run];
    const [first, last] = [Math.max(start, middle - LOOP_FRAMES), Math.min(stop - 1, middle + LOOP_FRAMES)];
    const isFree = () => turn === this.#turn && !this.#isHeld && !isPlaying() && !document.hidden;
    for (let frame = middle; turn === this.#turn;) {
      await new Promise((resolve) => setTimeout(resolve, frame === middle ? REST_MS : STEP_MS));
      if (!isFree()) continue;
      frame = frame < last ? frame + 1 : first;
      const shot = await session.load(run, frame, LOOP_SIDE);
      if (shot.problem && session.state.runs[run].problem) return;
      if (isFree() && !shot.problem) this.#show(shot);
    }
  }
}
