// A run's frames and their real times. A place is a frame number with a fraction: 12.5 is halfway through frame 12.

import { clamp } from "./dom.js";

const ROUNDING_S = 6e-4; // a time shown to the millisecond must still name its frame

export class Clock {
  #times;

  constructor(times) {
    const last = times.at(-1);
    this.#times = new Float64Array(times.length + 1);
    this.#times.set(times);
    this.#times[times.length] = last + (last - times.at(-2) || 0.04);
    this.isTimed = !Number.isNaN(last);
  }

  /** When a frame begins. One past the last frame gives the end of the video. */
  timeOf(frame) {
    return this.#times[clamp(frame, 0, this.#times.length - 1)];
  }

  /** The frame that is showing at a time. */
  frameAt(seconds) {
    let [low, high] = [0, this.#times.length - 2];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      [low, high] = this.#times[middle] <= seconds + ROUNDING_S ? [middle, high] : [low, middle - 1];
    }
    return low;
  }

  placeOf(seconds) {
    const frame = this.frameAt(seconds);
    const [start, end] = [this.#times[frame], this.#times[frame + 1]];
    return frame + clamp((seconds - start) / (end - start) || 0, 0, 1);
  }

  /** The first and last frame that begin within a span, or else the one that it falls in. */
  framesOf([start, end]) {
    const last = this.frameAt(end - 2 * ROUNDING_S);
    return [Math.min(this.frameAt(start - 2 * ROUNDING_S) + (start > this.#times[0]), last), last];
  }
}
