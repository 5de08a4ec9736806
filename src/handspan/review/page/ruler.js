// The timeline's ruler: round times, each at the place where it really falls.

import { element } from "./dom.js";
import { clockTime } from "./words.js";

const TICK_PIXELS = 90;
const STEPS_S = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
const STEPS_OF_FRAMES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000, 20000];

function* multiples(steps, low, high, most) {
  const step = steps.find((each) => (high - low) / each <= most) ?? steps.at(-1);
  for (let count = Math.ceil(low / step - 1e-9); count * step < high; count++) yield [count * step, step];
}

/** Pairs of a place and its label. Pictures with no times are counted instead. */
function* ticksOf({ start, stop, clock }, most) {
  if (!clock.isTimed) {
    for (const [frame] of multiples(STEPS_OF_FRAMES, start, stop, most)) yield [frame, String(frame)];
    return;
  }
  for (const [time, step] of multiples(STEPS_S, clock.timeOf(start), clock.timeOf(stop), most))
    yield [clock.placeOf(time), clockTime(time, step >= 1 ? 0 : step >= 0.1 ? 1 : 2)];
}

export function ruler(window, width) {
  const ticks = [];
  let lastX = -Infinity;
  for (const [place, label] of ticksOf(window, width / TICK_PIXELS)) {
    const share = (place - window.start) / (window.stop - window.start);
    if (share * width - lastX < TICK_PIXELS / 2) continue; // where frames are missing, times crowd together
    lastX = share * width;
    ticks.push(element("span", {}, label));
    ticks.at(-1).style.left = `${100 * share}%`;
  }
  return ticks;
}
