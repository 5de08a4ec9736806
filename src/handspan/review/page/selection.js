// What is chosen in Browse. Choosing saves nothing.

import { session } from "./session.js";

const NOTHING = {
  person: null, // by number
  part: null,
  kind: null, // of the lane, such as `gestures` or `fixations`
  span: null, // {start, end, label, isReal} in seconds; one that is not real was only drawn out
  pointedOut: null, // a row to stress while nothing is chosen
  aim: null, // what the next click on the picture will save: `part`, `person`, `gaze` or `limb`
};

export const chosen = { ...NOTHING };

/** In place of all that was chosen. */
export function choose(choice = {}) {
  Object.assign(chosen, NOTHING, choice);
  session.emit("choice");
}

export const amend = (changes) => choose({ ...chosen, ...changes });
export const isHand = (part) => Boolean(part?.endsWith("_hand"));
export const isOfGaze = (kind) => kind === "gaze" || kind === "fixations";
export const isAimingGaze = () => chosen.aim === "gaze" || chosen.aim === "limb";
export const laneOf = ({ kind, person, part }) => [kind, person, part];
export const isSameLane = (one, other) => laneOf(one).join() === laneOf(other).join();
export const realSpan = ([start, end, label]) => ({ start, end, label, isReal: true });
export const drawnSpan = (start, end) => ({ start, end, label: "", isReal: false });
export const intervalOf = ({ start, end }) => [start, end];
export const framesOf = (span) => session.shot.clock.framesOf(intervalOf(span));

export function isAtPlayhead(span) {
  const [first, last] = framesOf(span);
  return session.frame >= first && session.frame <= last;
}

/** The chosen span for the server to check, if it is one that the run has. */
export const seenSpan = () =>
  chosen.span?.isReal ? { lane: laneOf(chosen), interval: intervalOf(chosen.span) } : null;
