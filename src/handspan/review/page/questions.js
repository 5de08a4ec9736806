// Question mode: one key or click answers, and nothing but an answer changes the question.

import { byId, clamp } from "./dom.js";
import { Inset } from "./inset.js";
import { PART_ANSWERS, placing, rowOf } from "./parts.js";
import { keep } from "./place.js";
import { isPlaying, seek, stop } from "./playback.js";
import { emptyPanel, questionPanel } from "./question_panel.js";
import { mayEdit, save } from "./saving.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { isMeant } from "./slips.js";
import { hint } from "./status.js";

const SURROUNDINGS = 4.5; // half face widths: room for where a wrongly placed hand really is

let asked = null; // {question, person, other, part}, with people by number
let coming = null; // {question, region}, until its picture is on screen
let shownAt = Infinity;
let isAnswering = false;
const answered = new Map(); // questions by the run and number of the step that answered them

const isActive = () => session.mode === questions;
const isSame = (one, other) =>
  ["run", "frame", "person", "part", "reason", "x"].every((key) => one[key] === other[key]);
const stillOpen = (question) => session.state.queue.find((other) => question && isSame(question, other));
const isStressed = (row) => row.person === asked?.person && row.part === (asked.part ?? "face");
const inset = new Inset({ click, isStressed });

function regionAround(person, { rows, picture }) {
  const own = rows.filter((row) => row.person === person && row.centre && row.part !== "torso");
  if (own[0]?.part !== "face") return null;
  const margin = SURROUNDINGS * own[0].axes[1];
  const [[x, width], [y, height]] = [picture.width, picture.height].map((extent, axis) => {
    const places = own.map((row) => row.centre[axis]);
    const [low, high] = [Math.min(...places) - margin, Math.max(...places) + margin].map((edge) =>
      clamp(edge, 0, extent),
    );
    return [(low + high) / 2, Math.max(high - low, margin)];
  });
  return { x, y, width, height };
}

/** A head beyond the picture is marked at the edge, where the rest of the person is. */
function markOf({ x, y }) {
  const { width, height } = session.shot.picture;
  return [clamp(x, 0, width - 1), clamp(y, 0, height - 1)];
}

/** `frame` and `region` are for coming back to a question as it was left. */
async function ask(question = session.state.queue[0], { frame = question?.frame, region } = {}) {
  stop();
  inset.stop();
  [coming, shownAt] = [{ question, region }, Infinity];
  await session.show(question?.run ?? session.run, frame ?? session.frame);
}

function arrive() {
  const { question, region } = coming;
  const numberOf = (name) => session.numberOf(name, question.run);
  coming = null;
  asked = question
    ? { question, person: numberOf(question.person), other: numberOf(question.other_person), part: question.part }
    : null;
  session.stage.mark = question && question.x !== null ? { frame: question.frame, point: markOf(question) } : null;
  shownAt = performance.now();
  if (!asked) return session.stage.draw();
  session.stage.lookAt(region === undefined ? regionAround(asked.person, session.shot) : region);
  inset.start(asked, regionAround);
  server.quietly(prepare(question));
}

/** While the user thinks: the next picture, then the frames that a click would be followed over. */
async function prepare(question) {
  const [next, after] = session.state.queue.filter((other) => !isSame(question, other));
  const preload = (other) =>
    other && server.quietly(Promise.all([server.picture(other.run, other.frame, 0), server.clock(other.run)]));
  await preload(next);
  if (question !== asked?.question) return;
  if (question.reason !== "same_person" && !session.current.stills)
    await server.post(`runs/${question.run}/prepare`, { frame: question.frame });
  await preload(after);
}

function showPanel() {
  const upNext = session.state.queue.filter((other) => !asked || !isSame(asked.question, other));
  if (asked) questionPanel(asked, inset.element, upNext, ask);
  else emptyPanel(askSkipped);
}

session.on("shot", () => {
  if (!isActive()) return;
  if (coming) arrive();
  inset.follow();
  showPanel();
});

/** `make` gives the answer, or null. A question about people can only be answered on its own frame. */
async function answer(make, { needsPicture = true } = {}) {
  if (!asked && !coming) return hint("There is no question. To correct anything else, press B.");
  if (isAnswering || coming) return isMeant(Infinity);
  const { question, person, other, part } = asked;
  if (needsPicture && (isPlaying() || (!part && session.shot.frame !== question.frame))) {
    hint("Back on the question's frame. Nothing was saved.");
    return ask(question, { region: session.stage.region });
  }
  const said = (needsPicture ? mayEdit(shownAt) : isMeant(shownAt)) && make();
  if (!said) return;
  isAnswering = true;
  inset.stop();
  const people = [person, other].filter((number) => number !== null);
  const reply = await save(said, { people, rows: inset.stage.shot?.rows }).finally(() => (isAnswering = false));
  if (reply) answered.set(`${question.run} ${reply.step.number}`, question);
  if (!isActive()) return (asked = reply ? null : asked);
  if (asked.question !== question || coming) return; // the user has opened another meanwhile
  const isUnchanged = session.shot.revision === session.current.revision && !session.current.problem;
  await (reply ? ask() : isUnchanged ? inset.start(asked, regionAround) : ask(stillOpen(question)));
}

/** The question as the server knows it, with people as they are called now. */
function asPut() {
  const { run, ...question } = asked.question;
  const nameOf = (person) => (person === null ? null : session.nameOf(person, run));
  return { ...question, person: nameOf(asked.person), other_person: nameOf(asked.other) };
}

const ofHand = (action) => () =>
  answer(() => (asked.part ? PART_ANSWERS[action](asked) : hint("This question is not about a hand.")));
const someoneAt = (point) => placing({ person: null, part: "face" }, point);

function yes() {
  const { reason, frame, x, y } = asked.question;
  if (reason === "same_person") return { kind: "same_person", question: asPut(), same: true };
  if (reason !== "someone") return PART_ANSWERS.confirm(asked);
  return x === null ? hint("Then click their face.") : { kind: "someone", frame, x, y };
}

function no() {
  const { reason, start_frame: frame, end_frame: until, x, y } = asked.question;
  if (reason === "same_person") return { kind: "same_person", question: asPut(), same: false };
  if (reason === "someone") return { kind: "nobody", frame, until, x, y };
  return hint("Then click the hand, or press H if it is hidden, O if it is outside, or S if the sides are swapped.");
}

function click(point, _, shot) {
  answer(() => {
    if (asked.question.reason === "same_person") return hint("Press Enter if they are the same person, or N if not.");
    if (shot.frame !== session.shot.frame) return hint("The picture moved under that click, so it saved nothing.");
    return asked.part ? placing(asked, point) : someoneAt(point);
  });
}

async function askSkipped() {
  if (!isMeant(shownAt)) return;
  const runs = [...session.state.runs.keys()].filter(
    (run) => session.state.runs[run].skipped && !session.state.runs[run].problem,
  );
  await Promise.all(runs.map((run) => save({ kind: "unskip" }, { run })));
}

/** Whether newer tracks show what is being asked about as the user sees it now. */
function keepsTheQuestion(fresh) {
  if (fresh.frame !== session.shot.frame) return true;
  return ["face", "left_hand", "right_hand"].every((part) => {
    const [before, after] = [session.shot, fresh].map((shot) => rowOf({ person: asked?.person, part }, shot));
    if (!before?.centre || !after?.centre) return before?.state === after?.state && !before?.centre === !after?.centre;
    const moved = Math.hypot(before.centre[0] - after.centre[0], before.centre[1] - after.centre[1]);
    return before.state === after.state && moved < before.axes[1] / 2;
  });
}

keep("question", () => asked?.question);

export const questions = {
  /** With no question named, the one that was left is taken up again if it is still open. */
  enter(question, details) {
    byId("panel").scrollTop = 0;
    return ask(question ?? stillOpen(asked?.question), details);
  },
  resume({ question, run, frame, region, isUnchanged }) {
    const kept = question && { ...question, run };
    if (kept && !session.state.runs[run].problem && (isUnchanged || stillOpen(kept))) return [kept, { frame, region }];
    return [];
  },
  leave() {
    inset.stop();
    [session.stage.mark, coming] = [null, null];
  },
  async refresh() {
    if (isAnswering || coming) return;
    const isStuck = asked ? session.state.runs[asked.question.run].problem : session.state.queue.length;
    if (isStuck) return ask();
    showPanel();
    if (!isPlaying()) await session.reload(keepsTheQuestion);
  },
  /** Undoing an answer puts its question again. Undoing anything else leaves the question alone. */
  retraced({ step, question }, what) {
    if (what === "redo") return ask();
    const again = answered.get(`${step.run} ${step.number}`) ?? question;
    return again ? ask(again) : ask(stillOpen(asked?.question));
  },
  selection: () => asked && [asked.question.start_frame, asked.question.end_frame],
  focus: () => asked,
  isStressed,
  click,
  actions: {
    confirm: () => answer(yes),
    no: () => answer(no),
    hidden: ofHand("hidden"),
    outside: ofHand("outside"),
    swap: ofHand("swap"),
    skip: () => answer(() => ({ kind: "skip", question: asPut() }), { needsPicture: false }),
    questions: () => (asked ? seek(asked.question.frame) : ask()),
  },
};
