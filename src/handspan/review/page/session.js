// What all parts of the page share: the server's state, the stage, and the way to show a frame.
// Its events are `state`, `mode`, `shot` (another picture is on screen), `choice`, `step` (one was saved), `lanes`
// (they were drawn) and `playback`.

import { byId, clamp } from "./dom.js";
import * as server from "./server.js";
import { Stage } from "./stage.js";

const NO_OVERLAY = { rows: [], gaze: null };

class Session extends EventTarget {
  stage = new Stage(byId("stage"));
  state = null;
  mode = null;
  modes = {};
  run = 0;
  frame = 0; // asked for; the stage may still show another
  #ticket = 0;
  #loading = false;

  get current() {
    return this.state.runs[this.run];
  }

  /** What is on screen, which is what every edit is about. */
  get shot() {
    return this.stage.shot;
  }

  on(name, listener) {
    this.addEventListener(name, ({ detail }) => listener(detail));
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  setState(state) {
    if (state.serial < this.state?.serial) return;
    server.connection.launch ??= state.launch;
    this.state = state;
    this.emit("state");
  }

  async catchUp() {
    this.setState(await server.get("state"));
  }

  enter(name, ...details) {
    this.mode?.leave?.();
    this.mode = this.modes[name];
    this.stage.handler = this.mode;
    document.body.dataset.mode = name;
    this.emit("mode");
    return this.mode.enter(...details);
  }

  /** With the run's name before it, if there are several. */
  inRun(run, text) {
    return this.state.runs.length > 1 ? `${this.state.runs[run].name}: ${text}` : text;
  }

  // The page knows people by number, which a change of name leaves alone. The wearer is 0.
  nameOf(person, run = this.run) {
    return this.state.runs[run].names[person] ?? (person ? String(person) : "wearer");
  }

  numberOf(name, run = this.run) {
    const [number] = Object.entries(this.state.runs[run].names).find(([, given]) => given === name) ?? [name];
    return number === null ? null : number === "wearer" ? 0 : Number(number);
  }

  /** A picture with what belongs on it. One that cannot be had has no image, and a `problem` instead. */
  async load(run, frame, side = 0) {
    const { revision, gaze: hasGaze, size } = this.state.runs[run];
    let problem = null;
    const otherwise = (fallback) => (error) => {
      if (error.reason !== "refused") throw error;
      problem ??= error.message;
      return fallback;
    };
    const sent = this.state.overlays?.find((overlay) => overlay.run === run && overlay.frame === frame);
    const [picture, { rows, gaze }, clock] = await Promise.all([
      server.picture(run, frame, side).catch(otherwise({ image: null, width: size[0], height: size[1] })),
      this.state.auditing
        ? NO_OVERLAY
        : (sent ?? server.overlay(run, frame, revision, hasGaze).catch(otherwise(NO_OVERLAY))),
      server.clock(run).catch(otherwise(null)),
    ]);
    return { run, frame, revision, picture, rows, gaze, clock, problem };
  }

  /** Resolves to whether the frame was shown: a later call overtakes an earlier one, and `accept` may turn it down. */
  async show(run, frame, { side, accept = () => true } = {}) {
    const ticket = ++this.#ticket;
    const { start, stop } = this.state.runs[run];
    [this.run, this.frame, this.#loading] = [run, clamp(frame, start, stop - 1), true];
    const shot = await this.load(run, this.frame, side).finally(() => (this.#loading &&= ticket !== this.#ticket));
    if (ticket !== this.#ticket || !accept(shot)) return false;
    this.stage.show(shot);
    this.emit("shot");
    return true;
  }

  /** Bring the tracks on screen up to date. */
  async reload(accept) {
    const isOld = this.#loading || this.shot?.revision !== this.current.revision;
    if (isOld) await this.show(this.run, this.frame, { accept });
  }
}

export const session = new Session();
