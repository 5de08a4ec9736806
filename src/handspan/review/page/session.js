// What all parts of the page share: the server's state, the stage, and the way to show a frame or save an answer.

import { byId, clamp, plural, toast } from "./dom.js";
import * as server from "./server.js";
import { Stage } from "./stage.js";

class Session extends EventTarget {
  stage = new Stage(byId("stage"));
  state = null;
  run = 0;
  frame = 0; // asked for; the stage may still show another
  busy = false;
  #ticket = 0;

  get current() {
    return this.state.runs[this.run];
  }

  on(name, listener) {
    this.addEventListener(name, listener);
  }

  setState(state) {
    this.state = state;
    this.dispatchEvent(new Event("state"));
  }

  /** A picture with the rows that belong to it. */
  async load(run, frame, side = 0) {
    const { revision, gaze: hasGaze } = this.state.runs[run];
    const blind = this.state.auditing;
    const [picture, rows, gaze] = await Promise.all([
      server.picture(run, frame, side),
      blind ? [] : server.rows(run, frame, revision),
      hasGaze && !blind ? server.gaze(run, frame, revision) : null,
    ]);
    return { run, frame, revision, picture, rows, gaze };
  }

  /** Resolves to whether the frame was shown; a later call overtakes an earlier one. */
  async show(run, frame, { regionOf, side } = {}) {
    const ticket = ++this.#ticket;
    const { start, stop } = this.state.runs[run];
    const otherRun = run !== this.stage.shot?.run;
    [this.run, this.frame] = [run, clamp(frame, start, stop - 1)];
    const shot = await this.load(run, this.frame, side);
    if (ticket !== this.#ticket) return false;
    this.stage.show(shot, regionOf ? regionOf(shot) : otherRun ? null : undefined);
    this.dispatchEvent(new Event("shot"));
    return true;
  }

  /** One change at a time. It carries the revision that was on screen, so the server can refuse a stale one. */
  async change(what, body, then, run = this.stage.shot.run) {
    if (this.busy) return;
    this.busy = true;
    const { revision } = run === this.stage.shot.run ? this.stage.shot : this.state.runs[run];
    try {
      const reply = await server.post(`runs/${run}/${what}`, { revision, ...body });
      this.setState(reply);
      await then(reply);
    } catch (error) {
      if (error.stale) this.setState(await server.get("state"));
      await this.show(this.run, this.frame).catch(() => {});
      throw error;
    } finally {
      this.busy = false;
    }
  }

  answer(answer, then = () => this.show(this.run, this.frame)) {
    const { run } = this.stage.shot;
    return this.change("answer", { answer }, (reply) => {
      this.answeredRuns.push(run);
      toast(["part", "swap"].includes(answer.kind) ? `Saved, for ${plural(reply.changed, "frame")}` : "Saved");
      return then(reply);
    });
  }

  answeredRuns = []; // so that undo follows the queue from run to run
}

export const session = new Session();

/** The answers that one part of one person can be given, on the frame shown. */
export function partActions(target, then) {
  const say = (fields) => {
    const { person, part } = target() ?? {};
    if (part) return session.answer({ kind: "part", frame: session.stage.shot.frame, person, part, ...fields }, then);
  };
  return {
    place: ([x, y]) => say({ x, y }),
    hidden: () => say({ state: "hidden" }),
    outside: () => say({ state: "outside" }),
    confirm() {
      const { person, part } = target() ?? {};
      return say({ state: session.stage.shot.rows.find((row) => row.name === person && row.part === part)?.state });
    },
    swap: () =>
      target()?.person &&
      session.answer({ kind: "swap", frame: session.stage.shot.frame, person: target().person }, then),
  };
}
