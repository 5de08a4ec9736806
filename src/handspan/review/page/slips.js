// Telling an edit that was meant from half of a double press, a click to focus, or one aimed at what was shown before.

import { hint } from "./status.js";

const DOUBLE_MS = 650;
const GLANCE_MS = 200; // nobody reacts to a new picture faster than this
const SAME_PLACE = 12; // screen pixels

let input = { at: 0, first: -Infinity }; // the latest key or press; `first` is when its burst began

function note(next) {
  const isSame = next.key ? next.key === input.key : Math.hypot(next.x - input.x, next.y - input.y) < SAME_PLACE;
  const isDouble = isSame && next.at - input.first < DOUBLE_MS;
  input = { ...next, isDouble, first: isDouble ? input.first : next.at };
}

let focusedAt = -Infinity;
addEventListener("focus", ({ timeStamp }) => (focusedAt = timeStamp));

// Each is dated by the browser as it happens, however late a busy page hears of it.
addEventListener("keydown", ({ timeStamp, key }) => note({ at: timeStamp, key: key?.toLowerCase() }), true);
addEventListener("pointerdown", ({ timeStamp, x, y }) => note({ at: timeStamp, x, y }), true);

/** Whether the input being handled may edit what has been on screen since `shownAt`. If not, the user is told. */
export function isMeant(shownAt = -Infinity) {
  if (input.isDouble) hint(`That was the second of a double ${input.key ? "press" : "click"}, so it saved nothing.`);
  else if (input.at < shownAt + GLANCE_MS) hint("That came before the new picture could be seen, so it saved nothing.");
  else if (!input.key && Math.abs(input.at - focusedAt) < GLANCE_MS)
    hint("That click brought the window forward, so it saved nothing.");
  else return true;
  return false;
}
