// Saying what a fixation, or any stretch of gaze, was on.

import { box, element, paragraph } from "./dom.js";
import { pause } from "./playback.js";
import { addressOf, save } from "./saving.js";
import { amend, choose, chosen, isAimingGaze, isAtPlayhead, isOfGaze, realSpan, seenSpan } from "./selection.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { isMeant } from "./slips.js";
import { hint } from "./status.js";
import { clockTime, gazeTarget, targetWords } from "./words.js";

const fromTo = ({ start, end }) => `${clockTime(start)} to ${clockTime(end)}`;

/** What `G` would correct: the chosen stretch while the picture is of it, or else the fixation on screen. */
function toCorrect() {
  if (isOfGaze(chosen.kind) && chosen.span && isAtPlayhead(chosen.span))
    return { kind: chosen.kind, span: chosen.span };
  const fixation = session.shot.gaze?.fixation;
  return fixation ? { kind: "fixations", span: realSpan(fixation) } : null;
}

export function gazePanel() {
  if (!session.current.gaze) return [];
  const { gaze } = session.shot;
  const fixation = gaze?.fixation && realSpan(gaze.fixation);
  const isStretch = toCorrect()?.span.isReal === false;
  return [
    element("h3", {}, "Gaze"),
    paragraph(`On this frame: ${gaze ? targetWords(gaze) : "missing"}.`),
    paragraph(
      fixation
        ? `Its fixation, ${fromTo(fixation)}: ${targetWords(gazeTarget(fixation.label))}.`
        : "It is in no fixation.",
    ),
    button("gaze", isStretch ? "Correct the selected gaze" : "Correct the fixation", { disabled: !toCorrect() }),
  ];
}

export const aimingPanel = () => [
  element("h2", {}, `What is this ${chosen.span.isReal ? "fixation" : "gaze"} on?`),
  paragraph(`From ${fromTo(chosen.span)}.`),
  paragraph(
    chosen.aim === "limb"
      ? "Whose arm or leg? Click any ring of theirs."
      : "Click a face, a hand or a torso, or its label.",
  ),
  box(
    "choices",
    button("body", "Arm or leg"),
    button("no", "Background"),
    button("ambiguous", "Ambiguous"),
    button("cancel", "Cancel"),
  ),
];

/** The guess at a hidden hand is often drawn over the torso, which is what can be seen there. */
export const isGazeTarget = (row, byLabel) =>
  byLabel || row.state === "visible" || row.part === "face" || chosen.aim === "limb";

function say(target, person = null) {
  const [{ start, end }, span] = [chosen.span, seenSpan()];
  amend({ aim: null });
  const answer = {
    kind: "gaze",
    start_s: start,
    end_s: end,
    person: person === null ? null : addressOf(person),
    target,
  };
  return save(answer, { people: person === null ? [] : [person], span });
}

export function gazeClick(row) {
  if (!row) return hint("No part is there, so nothing was saved. For the background, press N.");
  const isHead = row.part === "face" && row.state === "hidden";
  return say(chosen.aim === "limb" ? "body" : isHead ? "head" : row.part, row.person);
}

const whileAiming = (act) => () =>
  isAimingGaze() ? act() : session.current.gaze && hint("To correct the gaze, press G first.");

export const gazeActions = {
  gaze() {
    if (!session.current.gaze) return hint("This run has no gaze.");
    if (!toCorrect()) return hint("This frame is in no fixation. Choose one on the timeline, or drag over the gaze.");
    choose({ ...toCorrect(), aim: "gaze" });
    return pause();
  },
  no: whileAiming(() => isMeant() && say("background")),
  ambiguous: whileAiming(() => isMeant() && say("ambiguous")),
  body: whileAiming(() => amend({ aim: "limb" })),
};
