// Audit mode: label random frames without seeing the tracks. The server sends none while auditing.

import { box, byId, element, paragraph, update } from "./dom.js";
import { isInPicture } from "./parts.js";
import { keep } from "./place.js";
import { inTurn, isSaving, mayEdit } from "./saving.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { isMeant } from "./slips.js";
import { hint, report } from "./status.js";
import { partName, plural } from "./words.js";

const PARTS = ["face", "left_hand", "right_hand"];
const FEWEST_FRAMES = 30; // stopping when the figure looks good would bias it, so it is kept back at first
const TARGETS = {
  face: ["face", "A face"],
  head: ["head", "A head, face unseen"],
  torso: ["torso", "A torso"],
  left: ["left_hand", "A left hand"],
  right: ["right_hand", "A right hand"],
  body: ["body", "An arm or a leg"],
  no: ["background", "None of these"],
};

let sample = null; // {frame, gaze, done, result}
let people = []; // the last may be incomplete
let askingGaze = false; // once the people are marked
let shownAt = Infinity;

const unmarked = () => people.length && PARTS.find((part) => !(part in people.at(-1)));
const nameOf = (marks, place) => (marks.wearer ? "wearer" : `${place + 1}`);
const isMarking = () => sample?.frame != null && shownAt < Infinity && !askingGaze;

function mark(point) {
  if (!unmarked()) people.push({ wearer: false });
  people.at(-1)[unmarked()] = point;
  draw();
}

function drawMarks() {
  const { shot } = session;
  const radius = Math.max(shot.picture.width, shot.picture.height) / 90;
  const rows = people.flatMap((marks, place) =>
    PARTS.filter((part) => marks[part]).map((part) => ({
      person: marks.wearer ? 0 : place + 1,
      name: nameOf(marks, place),
      part,
      state: "visible",
      centre: marks[part],
      axes: [radius, radius],
      angle: 0,
    })),
  );
  session.stage.show({ ...shot, rows, gaze: askingGaze && { point: sample.gaze } });
}

function markingPanel() {
  const part = unmarked();
  const said = (marks) =>
    PARTS.filter((part) => part in marks && !(marks.wearer && part === "face")).map(
      (part) => `${partName(part)} ${marks[part] ? "marked" : "not visible"}`,
    );
  return [
    element(
      "h2",
      {},
      part ? `Click their ${partName(part)}` : `Click ${people.length ? "the next" : "a"} person's face`,
    ),
    paragraph(
      part
        ? "Their own left and right. Mark the middle of the hand, if a third or more of it shows."
        : "Mark everyone you see, then finish the frame.",
    ),
    box(
      "choices",
      button("confirm", "Finish this frame", { className: "primary", disabled: Boolean(part) || !people.length }),
      button("hidden", "Not visible"),
      button("wearer", "Wearer", { disabled: Boolean(part) }),
      button("no", "Nobody here", { disabled: people.length > 0 }),
      button("cancel", "Start again"),
    ),
    people.map((marks, place) =>
      paragraph(`${marks.wearer ? "Wearer" : `Person ${place + 1}`}: ${said(marks).join(", ")}`),
    ),
  ];
}

const gazePanel = () => [
  element("h2", {}, "What is the gaze on?"),
  paragraph("Judge the ring as you would when coding."),
  box(
    "choices single",
    Object.entries(TARGETS).map(([action, [, text]]) => button(action, text)),
  ),
];

function draw() {
  const { frame, result, done } = sample;
  const isShown = result && (done >= FEWEST_FRAMES || frame === null);
  drawMarks();
  update(
    byId("panel"),
    frame === null ? element("h2", {}, "Every frame is labelled") : askingGaze ? gazePanel() : markingPanel(),
    element("h3", {}, `Blind audit: ${plural(done, "frame")} done`),
    isShown
      ? result.map((line) => element("p", { className: "figure" }, line))
      : paragraph(`The accuracy appears after ${FEWEST_FRAMES} frames. Decide beforehand how many you will label.`),
  );
}

async function present(next, run, marks = []) {
  if (run !== session.run) return;
  shownAt = Infinity;
  if (!(await session.show(run, next.frame ?? session.frame))) return;
  [sample, people, askingGaze, shownAt] = [next, marks, false, performance.now()];
  session.stage.lookAt(null);
  draw();
}

/** If it is refused, another tab has probably gone on, so the sample is fetched anew. */
async function change(path, body, describe, failure) {
  const { run } = session;
  shownAt = Infinity;
  const next = await inTurn(() => server.post(`runs/${run}/${path}`, body), failure);
  if (!next) return start({ run, frame: sample.frame, marks: people });
  report(describe(next));
  await present(
    next,
    run,
    next.people?.map(({ torso, ...marks }) => marks),
  );
}

function finish(gaze) {
  if (sample.gaze && !gaze) return (([askingGaze, shownAt] = [true, performance.now()]), draw());
  const { frame } = sample;
  const who = people.length ? `${people.length} ${people.length === 1 ? "person" : "people"}` : "nobody";
  const words = `Saved: frame ${frame} shows ${who}${gaze ? `, and the gaze is on: ${partName(gaze)}` : ""}.`;
  return change("audit", { frame, people, gaze }, () => words);
}

/** One mark at a time, and then the frame that was saved last. */
function undo() {
  if (isSaving() || shownAt === Infinity) return hint("Wait for the next picture.");
  if (askingGaze) askingGaze = false;
  else if (people.length) {
    const marks = people.at(-1);
    const isFirst = (part) => part === undefined || (marks.wearer && part === "face");
    delete marks[PARTS.findLast((part) => part in marks)];
    if (isFirst(PARTS.findLast((part) => part in marks))) people.pop();
  } else if (!sample.done) return hint("There is nothing to undo.");
  else {
    const words = (next) =>
      `Undone: the labels of frame ${next.frame} are withdrawn. Change them, and finish it again.`;
    return isMeant() && change("audit/undo", { done: sample.done }, words, "Not undone");
  }
  draw();
}

async function start({ run = session.run, frame, marks } = {}) {
  [session.run, shownAt] = [run, Infinity];
  const next = await server.get(`runs/${run}/audit`);
  await present(next, run, next.frame === frame ? marks : []);
}

const ifMeant = (act) => () => mayEdit(shownAt) && sample.frame !== null && act();
const ofGaze = (target) => ifMeant(() => askingGaze && finish(target));

function confirm() {
  if (askingGaze) return hint("Say what the gaze is on.");
  if (unmarked()) return hint(`Click their ${partName(unmarked())} first, or press H if it is not visible.`);
  return people.length ? finish() : hint("Nobody is marked. If there is nobody, press N.");
}

// Both hands are often unseen, so this key may be pressed twice. It saves nothing by itself.
const notVisible = () => isMarking() && mark(null);

keep("marks", () => people);

export const audit = {
  enter: start,
  resume: (kept) => [kept],
  refresh: () => {},
  click(point) {
    if (!mayEdit(shownAt) || !isMarking()) return;
    return isInPicture(point)
      ? mark(point)
      : hint("That is beside the picture. For a part that is not in it, press H.");
  },
  actions: {
    ...Object.fromEntries(Object.entries(TARGETS).map(([action, [target]]) => [action, ofGaze(target)])),
    confirm: ifMeant(confirm),
    no: ifMeant(() =>
      askingGaze ? finish("background") : people.length ? hint("Someone is marked. Press Enter to finish.") : finish(),
    ),
    hidden: notVisible,
    outside: notVisible,
    wearer: () =>
      isMarking() &&
      !unmarked() &&
      !people.some((marks) => marks.wearer) &&
      (people.push({ wearer: true, face: null }), draw()),
    cancel: () => shownAt < Infinity && (([people, askingGaze] = [[], false]), draw()),
    undo,
  },
};
