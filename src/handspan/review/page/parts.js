// The answers about one part on the frame on screen. Each is null if it cannot be given, and the user is told why.

import { addressOf } from "./saving.js";
import { session } from "./session.js";
import { hint } from "./status.js";
import { personTitle } from "./words.js";

export const rowOf = ({ person, part }, shot = session.shot) =>
  shot.rows.find((row) => row.person === person && row.part === part);

const refuse = (text) => (hint(text), null);

export function isInPicture([x, y], { width, height } = session.shot.picture) {
  return x >= -0.5 && y >= -0.5 && x <= width && y <= height;
}

function about({ person, part }, fields) {
  return {
    kind: "part",
    frame: session.shot.frame,
    person: person === null ? null : addressOf(person),
    part,
    ...fields,
  };
}

function ifInView(target, make) {
  const row = rowOf(target);
  return row ? make(row) : refuse(`${personTitle(session.nameOf(target.person))} is not tracked on this frame.`);
}

/** With no person, the part goes to whoever it fits, or to someone new. */
export const placing = (target, [x, y]) =>
  isInPicture([x, y]) ? about(target, { x, y }) : refuse("That is beside the picture. For a part beyond it, press O.");

export const PART_ANSWERS = {
  confirm: (target) => ifInView(target, (row) => about(target, { state: row.state })),
  hidden: (target) => ifInView(target, () => about(target, { state: "hidden" })),
  outside: (target) => ifInView(target, () => about(target, { state: "outside" })),
  swap: (target) =>
    ifInView(target, () => ({ kind: "swap", frame: session.shot.frame, person: addressOf(target.person) })),
};
