// The timeline's lanes as elements. A lane has one or more strips; a strip knows its `lane`, and a span its `span`.

import { box, clamp, element } from "./dom.js";
import { colourOf } from "./drawing.js";
import { realSpan } from "./selection.js";
import { session } from "./session.js";
import { waveformCanvas } from "./waveform.js";
import { clockTime, gazeTarget, partName, targetWords } from "./words.js";

const STATES = ["visible", "hidden", "outside"];
const STATE_PIXELS = 20;
const SOURCE_TITLES = { answer: "Answered", learned: "Learned from answers" };

/** Stretches an element between two places, in a window of frames. */
export function stretch(made, { start, stop }, from, to) {
  const [left, right] = [from, to].map((place) => clamp((place - start) / (stop - start), 0, 1));
  Object.assign(made.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
  made.hidden = to < start || from > stop;
  return made;
}

export const stretchInTime = (made, shown, { start, end }) =>
  stretch(made, shown, shown.clock.placeOf(start), shown.clock.placeOf(end));

function strip(className, { kind, person = null, part = null }, ...children) {
  const made = box(`strip ${className}`, children);
  Object.assign(made.dataset, { kind, person: person ?? "", part: part ?? "" });
  return Object.assign(made, { lane: { kind, person, part } });
}

function lane(name, person, ...strips) {
  const label = box("name", name);
  if (person !== null) label.style.setProperty("--colour", colourOf(person));
  return [label, box("track", strips)];
}

function gazeSpan(made, label) {
  const { person, target } = gazeTarget(label);
  made.classList.add(`on-${target.split("_").at(-1)}`);
  if (person) made.style.setProperty("--colour", colourOf(session.numberOf(person)));
  made.textContent = person ? `${person} ${partName(target)}` : target;
  return targetWords({ person, target });
}

function tierStrip(tier, shown) {
  const spanElement = (values) => {
    // The gaze lane is cut at the timeline's columns, so its edges are not the run's own.
    const span = { ...realSpan(values), isReal: tier.kind !== "gaze" };
    const made = stretchInTime(Object.assign(box("span", span.label), { span }), shown, span);
    const words = ["gaze", "fixations"].includes(tier.kind) ? gazeSpan(made, span.label) : span.label;
    if (tier.kind === "phases") made.classList.add(span.label);
    made.title = `${words}, ${clockTime(span.start)} to ${clockTime(span.end)}`;
    return made;
  };
  return strip(
    `of-${tier.kind}`,
    tier,
    tier.spans?.map(spanElement) ?? element("em", {}, `Zoom in to see the ${tier.kind}`),
  );
}

function stateCanvas({ states, doubts }) {
  const canvas = element("canvas", { width: states.length, height: STATE_PIXELS });
  const [context, style] = [canvas.getContext("2d"), getComputedStyle(document.body)];
  const [doubt, ...colours] = ["doubt", ...STATES].map((name) => style.getPropertyValue(`--${name}`));
  states.forEach((state, column) => {
    if (state < 0) return;
    Object.assign(context, { fillStyle: colours[state] }).fillRect(column, 0, 1, STATE_PIXELS);
    Object.assign(context, { fillStyle: doubt }).fillRect(column, STATE_PIXELS, 1, -STATE_PIXELS * doubts[column]);
  });
  return canvas;
}

/** One mark for each run of neighbouring columns. */
function sourceMarks({ sources, states }) {
  return Object.entries(sources).map(([source, columns]) => {
    const firsts = columns.filter((column, place) => columns[place - 1] !== column - 1);
    const lasts = columns.filter((column, place) => columns[place + 1] !== column + 1);
    const mark = () => element("div", { className: `source ${source}`, title: SOURCE_TITLES[source] });
    return firsts.map((first, place) => stretch(mark(), { start: 0, stop: states.length }, first, lasts[place] + 1));
  });
}

function questionMark(question, shown) {
  const title = `A question, frames ${question.start_frame} to ${question.end_frame}. Double-click to open it`;
  return stretch(
    element("div", { className: "question", title, question }),
    shown,
    question.start_frame,
    question.end_frame + 1,
  );
}

function handLane(hand, shown) {
  const { person, name, part } = hand;
  const own = shown.tiers.filter((tier) => tier.person === person && tier.part === part);
  const tiers = own.filter((tier) => person || tier.spans?.length); // the wearer has no torso, and so no gestures
  const questions = shown.questions.filter((question) => question.person === name && question.part === part);
  const marks = [questions.map((question) => questionMark(question, shown)), sourceMarks(hand)];
  const states = strip("states", { kind: "states", person, part }, stateCanvas(hand), marks);
  return lane(
    `${name} ${part.replace("_hand", "")}`,
    person,
    states,
    tiers.map((tier) => tierStrip(tier, shown)),
  );
}

/** Names and tracks in turn, for a grid of two columns. */
export function lanesOf(shown) {
  const ofPeople = shown.questions
    .filter((question) => !question.part)
    .map((question) => questionMark(question, shown));
  return [
    shown.hasSound && lane("sound", null, strip("sound", { kind: "sound" }, waveformCanvas)),
    shown.tiers.filter((tier) => !tier.part).map((tier) => lane(tier.name, tier.person, tierStrip(tier, shown))),
    shown.lanes.map((hand) => handLane(hand, shown)),
    ofPeople.length && lane("who is there", null, strip("people", { kind: "states" }, ofPeople)),
  ]
    .flat(2)
    .filter(Boolean);
}
