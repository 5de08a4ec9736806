// Gestures, phases and fixations as spans: stepping through them, and editing the one that is marked and no other.

import { box, element, paragraph } from "./dom.js";
import { portraits } from "./people.js";
import { seek } from "./playback.js";
import { addressOf, mayEdit, save } from "./saving.js";
import {
  amend,
  chosen,
  drawnSpan,
  framesOf,
  intervalOf,
  isAtPlayhead,
  isHand,
  laneOf,
  realSpan,
  seenSpan,
} from "./selection.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { isMeant } from "./slips.js";
import { complain, hint } from "./status.js";
import { clockTime, gazeTarget, sentence, targetWords, typedTime } from "./words.js";

const PHASES = ["preparation", "stroke", "hold", "retraction"];
const NEW_GESTURE_S = 0.5;
const ANSWER_KINDS = { gestures: "gesture", phases: "phase" };

let stepping = Promise.resolve();
let markedAt = -Infinity; // when a step to another span was shown; a key before that cannot be about it

const now = () => session.shot.clock.timeOf(session.shot.frame);
const isTimed = () => session.shot.clock?.isTimed && !session.current.stills;

/** Whether the chosen span is one whose edges are saved when they are moved. */
export const isEditable = () => Boolean(chosen.span?.isReal) && chosen.kind in ANSWER_KINDS;

/** The mark moves at once, so that an edit which follows quickly builds on this one. */
async function saveSpan(kind, span, fields = {}) {
  const before = { ...chosen };
  const isOwn = chosen.span?.isReal && kind === chosen.kind;
  const answer = {
    kind: ANSWER_KINDS[kind],
    person: addressOf(chosen.person),
    hand: chosen.part,
    old: isOwn ? intervalOf(chosen.span) : null,
    new: span && intervalOf(span),
    ...(kind === "phases" && { label: span?.label }),
    ...fields,
  };
  const saving = save(answer, { people: [chosen.person], rows: portraits(), span: seenSpan() });
  const marked = span && { ...span, isReal: true };
  amend({ kind, span: marked });
  if (!(await saving) && chosen.span === marked && chosen.part === before.part && chosen.person === before.person)
    amend(before);
}

/** `edge` is `start` or `end`. Only a gesture or a phase is saved; anything else becomes a plain selection. */
export function setEdge(edge, time) {
  const span = { ...chosen.span, [edge]: time };
  if (span.start >= span.end) return complain(`${isEditable() ? "Not saved. " : ""}A span must start before it ends.`);
  if (!isEditable()) return amend({ span: drawnSpan(span.start, span.end) });
  return Math.abs(time - chosen.span[edge]) > 1e-3 && saveSpan(chosen.kind, span);
}

function edgeHere(edge) {
  if (!isTimed()) return hint("Unrelated pictures have no spans.");
  if (isEditable()) return mayEdit(markedAt) && setEdge(edge, now());
  const { clock, frame } = session.shot;
  const drawn = chosen.span?.isReal === false ? chosen.span : null;
  if (drawn && (edge === "start" ? now() < drawn.end : now() > drawn.start)) return setEdge(edge, now());
  const first = Math.max(frame - (edge === "end"), 0);
  const span = drawnSpan(clock.timeOf(first), clock.timeOf(first + 1));
  amend({ kind: chosen.kind ?? (isHand(chosen.part) ? "gestures" : null), span });
}

const forAHand = (act) => () => {
  if (!isTimed()) return hint("Unrelated pictures have no gestures.");
  return isHand(chosen.part) ? act() : hint("Choose a hand first, or one of its spans on the timeline.");
};

function addGesture() {
  if (chosen.span?.isReal) return hint("Drag over a hand's lane to select the time of a new gesture.");
  if (chosen.span)
    return isMeant(markedAt) && saveSpan("gestures", { ...chosen.span, label: "gesture" }, { replacing: true });
  const end = Math.min(now() + NEW_GESTURE_S, session.shot.clock.timeOf(session.current.stop));
  return mayEdit(markedAt) && saveSpan("gestures", { start: now(), end, label: "gesture" });
}

function setPhase(label) {
  if (!chosen.span || (chosen.span.isReal && chosen.kind !== "phases"))
    return hint("Choose a phase first, or drag over a part of a gesture.");
  return isMeant(markedAt) && saveSpan("phases", { ...chosen.span, label });
}

async function stepOnce(onward) {
  if (!isTimed()) return hint("Unrelated pictures have no spans.");
  const { person, part } = chosen;
  let lane = { kind: chosen.kind, person, part };
  if (!chosen.kind || ["gaze", "sound"].includes(chosen.kind))
    lane = isHand(part) ? { kind: "gestures", person, part } : { kind: "fixations", person: null, part: null };
  if (lane.kind === "fixations" && !session.current.gaze)
    return hint("Choose a hand first, or a lane of the timeline.");
  const isOnOne = chosen.span?.isReal && isAtPlayhead(chosen.span);
  const time_s = isOnOne ? chosen.span.start : session.shot.clock.timeOf(session.frame);
  const before = JSON.stringify(chosen);
  const found = await server.post(`runs/${session.run}/next-span`, {
    lane: laneOf(lane),
    time_s,
    onward,
    here: !isOnOne,
  });
  if (session.mode !== session.modes.browse || JSON.stringify(chosen) !== before) return;
  if (!found) return hint(`This lane has no ${onward ? "later" : "earlier"} span.`);
  amend({ ...lane, span: realSpan(found), aim: null });
  await seek(framesOf(chosen.span)[0]);
}

function step(onward) {
  markedAt = Infinity;
  const mine = stepping.then(() => stepOnce(onward));
  const done = (stepping = mine.catch(() => {}).then(() => done === stepping && (markedAt = performance.now())));
  return mine;
}

export const spanActions = {
  spanStart: () => edgeHere("start"),
  spanEnd: () => edgeHere("end"),
  previousSpan: () => step(false),
  nextSpan: () => step(true),
  gestureAdd: forAHand(addGesture),
  spanRemove: () =>
    isEditable()
      ? isMeant(markedAt) && saveSpan(chosen.kind, null)
      : hint("Choose a gesture or a phase on the timeline first."),
  ...Object.fromEntries(PHASES.map((phase) => [phase, forAHand(() => setPhase(phase))])),
};

function timeField(edge) {
  const field = element("input", {
    defaultValue: clockTime(chosen.span[edge]),
    ariaLabel: `${sentence(edge)} of the span`,
  });
  field.onblur = () => (field.value = field.defaultValue);
  field.onkeydown = ({ key }) => {
    const time = typedTime(field.value);
    if (key === "Enter" || key === "Escape") field.blur();
    if (key === "Enter") Number.isNaN(time) ? complain("Type a time such as 1:23.5.") : setEdge(edge, time);
  };
  return element("label", {}, sentence(edge), field);
}

function spanTitle({ kind, span }) {
  if (!span.isReal) return "Selection";
  if (kind === "fixations") return `Fixation: ${targetWords(gazeTarget(span.label))}`;
  return kind === "gestures" ? "Gesture" : `${kind === "phases" ? "Phase" : sentence(kind)}: ${span.label}`;
}

export function spanPanel() {
  const { span, kind, part } = chosen;
  if (!isTimed() || !(span || kind || isHand(part))) return [];
  const steps = [button("previousSpan", "Previous"), button("nextSpan", "Next")];
  if (!span) {
    const add = isHand(part) && button("gestureAdd", "Add a gesture");
    return [element("h3", {}, kind ?? "Gestures"), box("choices", steps, add)];
  }
  const [first, last] = framesOf(span);
  const takesPhase = isHand(part) && (!span.isReal || kind === "phases");
  return [
    element(part ? "h3" : "h2", { id: "span-title" }, spanTitle(chosen)),
    box("times", timeField("start"), timeField("end")),
    paragraph(`${(span.end - span.start).toFixed(3)} s, frames ${first} to ${last}.`),
    box(
      "choices",
      steps,
      (isEditable() || !span.isReal) && [button("spanStart", "Starts here"), button("spanEnd", "Ends here")],
      takesPhase && PHASES.map((phase) => button(phase, sentence(phase))),
      isEditable() && button("spanRemove", "Remove"),
      isHand(part) && !span.isReal && button("gestureAdd", "One gesture"),
    ),
  ];
}
