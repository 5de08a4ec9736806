// Question mode: one key or click answers, and the next question is already loaded.

import { byId, clamp, element, partName, personName, plural } from "./dom.js";
import { drawShot, viewOf } from "./drawing.js";
import * as server from "./server.js";
import { partActions, session } from "./session.js";
import { button } from "./shortcuts.js";

const LOOP_FRAMES = 20; // each way
const LOOP_SIDE = 960;
const LOOP_STEP_MS = 50;

let question = null;
let loop = 0; // changes to stop the inset's loop

const isAsked = (row) => row.name === question?.person && row.part === (question.part ?? "face");
const whose = (asked) => `${personName(asked.person)}'s ${partName(asked.part)}`;
const TITLES = {
  where: (asked) => `Where is ${whose(asked)}?`,
  visible: (asked) => `Can you see ${whose(asked)}?`,
  swapped: (asked) => `Is this ${whose(asked)}?`,
  pose: (asked) => `Is ${whose(asked)} really in this unusual pose?`,
  same_person: () => "Is this the same person?",
  someone: (asked) => (asked.x === null ? "Has someone been missed here?" : "Is there someone at the mark?"),
};

/** The person's face and the part in question, with room for where a wrongly placed hand really is. */
function regionAround(person, { rows, picture }) {
  const own = rows.filter((row) => row.name === person && row.centre && row.part !== "torso");
  if (own[0]?.part !== "face") return null;
  const margin = 4.5 * own[0].axes[1];
  const [[x, width], [y, height]] = [picture.width, picture.height].map((extent, axis) => {
    const places = own.map((row) => row.centre[axis]);
    const [low, high] = [Math.min(...places) - margin, Math.max(...places) + margin].map((edge) =>
      clamp(edge, 0, extent),
    );
    return [(low + high) / 2, Math.max(high - low, margin)];
  });
  return { x, y, width, height };
}

async function playInset(canvas, asked) {
  const mine = ++loop;
  const { start, stop, stills } = session.state.runs[asked.run];
  const other = asked.reason === "same_person";
  const [middle, reach] = [other ? asked.other_frame : asked.frame, stills || other ? 0 : LOOP_FRAMES];
  const [first, last] = [Math.max(start, middle - reach), Math.min(stop - 1, middle + reach)];
  const shown = await session.load(asked.run, middle);
  const { width, height } = shown.picture;
  const row = !other && shown.rows.find((row) => isAsked(row) && row.centre && row.state !== "outside");
  const close = row && { x: row.centre[0], y: row.centre[1], width: 9 * row.axes[0], height: 6 * row.axes[0] };
  const region = close ||
    regionAround(other ? asked.other_person : asked.person, shown) || { x: width / 2, y: height / 2, width, height };
  const draw = (shot) =>
    drawShot(canvas, viewOf(canvas, region), { picture: shot.picture, rows: shot.rows.filter(isAsked) }, isAsked);
  draw(shown);
  await preloadNext();
  if (mine === loop && first < last) server.post(`runs/${asked.run}/prepare`, { frame: middle }).catch(() => {});
  for (let frame = first; mine === loop && first < last; frame = frame < last ? frame + 1 : first) {
    const pause = new Promise((resolve) => setTimeout(resolve, frame === middle ? 6 * LOOP_STEP_MS : LOOP_STEP_MS));
    const shot = await session.load(asked.run, frame, LOOP_SIDE).catch(() => null);
    if (shot && mine === loop) draw(shot);
    await pause;
  }
}

const preloadNext = () =>
  Promise.allSettled(session.state.queue.slice(0, 3).map(({ run, frame }) => server.picture(run, frame, 0)));

function choices() {
  const main = { className: "primary" };
  if (question.reason === "same_person") {
    return [
      "Compare the person in the picture with the one below.",
      button("confirm", "Same person", main),
      button("no", "Different"),
    ];
  }
  if (question.reason === "someone") {
    if (question.x === null) return ["If so, click their face.", button("no", "No one is missing", main)];
    return ["If so, click the mark.", button("no", "No one is there", main)];
  }
  const state = session.stage.shot.rows.find(isAsked)?.state;
  const confirm = button("confirm", state === "visible" ? "Right as shown" : `Right: it is ${state}`, main);
  return [
    "If it is elsewhere, click the middle of the hand.",
    confirm,
    button("hidden"),
    button("outside", "Outside"),
    button("swap", "Swap sides"),
  ];
}

function upNext() {
  const entry = (asked) => {
    const name = session.state.runs.length > 1 ? `${session.state.runs[asked.run].name} · ` : "";
    const what = asked.part ? `${personName(asked.person)}, ${partName(asked.part)}` : partName(asked.reason);
    return element(
      "button",
      { onclick: () => ask(asked) },
      element("span", {}, name + what),
      element("span", {}, asked.gain.toFixed(1)),
    );
  };
  const others = session.state.queue.filter((asked) => asked !== question).slice(0, 5);
  return others.length
    ? [
        element("h3", {}, session.current.gaze ? "Up next: first what affects gaze" : "Up next, by expected gain"),
        element("div", { className: "list" }, ...others.map(entry)),
      ]
    : [];
}

function showEmpty() {
  const { skipped, runs } = session.state;
  const tracking = runs.some((run) => run.stop < run.total);
  const again = async () => {
    session.setState(await server.post("refresh"));
    await ask();
  };
  byId("panel").replaceChildren(
    element("h2", {}, "No questions left"),
    element(
      "p",
      {},
      tracking
        ? "Tracking has not finished, so more may come."
        : "Your answers are in the run, and in every export from it.",
    ),
    ...(skipped || tracking
      ? [element("button", { onclick: again }, skipped ? `Ask the ${skipped} skipped again` : "Look for new questions")]
      : []),
    button("browse", "Browse the video"),
  );
}

export async function ask(asked = session.state.queue[0]) {
  loop++;
  session.stage.mark(null);
  question = null; // keys do nothing until the new question can be seen
  if (!asked) return session.show(session.run, session.frame).then(showEmpty);
  if (!(await session.show(asked.run, asked.frame, { regionOf: (shot) => regionAround(asked.person, shot) }))) return;
  question = asked;
  session.stage.mark(asked.x === null ? null : { frame: asked.frame, point: [asked.x, asked.y] });
  const [hint, ...buttons] = choices();
  const inset = element("canvas");
  const span = plural(asked.end_frame - asked.start_frame + 1, "frame");
  byId("panel").replaceChildren(
    element("h2", {}, TITLES[asked.reason](asked)),
    element("p", {}, hint),
    inset,
    element("div", { className: "choices" }, ...buttons, button("skip", "Skip")),
    element("p", {}, `Doubtful for ${span}, from ${asked.start_frame} to ${asked.end_frame}.`),
    ...upNext(),
  );
  playInset(inset, asked);
}

const next = () => ask();
const ofPart = partActions(() => (question?.part ? question : null), next);
const same = (same) => session.answer({ kind: "same_person", question, same }, next);

export const queue = {
  enter: (asked) => ask(asked),
  leave() {
    session.stage.mark(null);
    loop++;
    question = null;
  },
  refresh: next,
  isChosen: isAsked,
  click([x, y]) {
    if (question?.reason !== "someone") return ofPart.place([x, y]);
    return session.answer({ kind: "part", frame: session.stage.shot.frame, person: null, part: "face", x, y }, next);
  },
  afterDrop: (row) => (isAsked(row) ? next() : session.show(session.run, session.frame)),
  actions: {
    ...ofPart,
    confirm: () => (question?.reason === "same_person" ? same(true) : ofPart.confirm()),
    no() {
      if (question?.reason === "same_person") return same(false);
      if (question?.reason === "someone")
        return session.answer({ kind: "nobody", frame: question.start_frame, until: question.end_frame, x: question.x, y: question.y }, next);
    },
    skip: () => question && session.change("skip", { question }, next),
  },
};
