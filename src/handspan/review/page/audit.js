// Audit mode: label random frames without seeing the tracks. The server sends none while auditing.

import { byId, element, partName, percent, plural } from "./dom.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";

const PARTS = ["face", "left_hand", "right_hand"];
const FEWEST_FRAMES = 30; // stopping when the figure looks good would bias it, so it is kept back at first

let sample = null; // {frame, done, result}
let people = []; // the last may be incomplete
let saving = false;
let askingGaze = false; // once the people are marked

const unmarked = () => people.length && PARTS.find((part) => !(part in people.at(-1)));

function mark(point) {
  if (askingGaze) return;
  if (!unmarked()) people.push({ wearer: false });
  people.at(-1)[unmarked()] = point;
  draw();
}

function draw() {
  const { shot } = session.stage;
  const radius = Math.max(shot.picture.width, shot.picture.height) / 90;
  const rows = people.flatMap((marks, place) =>
    PARTS.filter((part) => marks[part]).map((part) => ({
      person: marks.wearer ? 0 : place + 1,
      name: marks.wearer ? "wearer" : `${place + 1}`,
      part,
      state: "visible",
      centre: marks[part],
      axes: [radius, radius],
      angle: 0,
    })),
  );
  session.stage.show({ ...shot, rows, gaze: askingGaze && { point: sample.gaze } });
  const part = unmarked();
  const { result, done } = sample;
  const steps = [
    element(
      "h2",
      {},
      part ? `Click their ${partName(part)}` : `Click ${people.length ? "the next" : "a"} person's face`,
    ),
    element(
      "p",
      {},
      part
        ? "Their own left and right. Mark the middle of the hand, if a third or more of it shows."
        : "Mark everyone who matters, then finish the frame.",
    ),
    element(
      "div",
      { className: "choices" },
      button("confirm", "Finish this frame", { className: "primary", disabled: Boolean(part) }),
      button("hidden", "Not visible"),
      button("wearer", "Wearer", { disabled: Boolean(part) }),
      button("cancel", "Start again"),
    ),
  ];
  const targets = {
    face: "A face",
    head: "A head, face unseen",
    torso: "A torso",
    left: "A left hand",
    right: "A right hand",
    body: "An arm or a leg",
    no: "None of these",
  };
  const ofGaze = [
    element("h2", {}, "What is the gaze on?"),
    element("p", {}, "Judge the ring as you would when coding."),
    element("div", { className: "choices" }, ...Object.entries(targets).map(([action, text]) => button(action, text))),
  ];
  const figure =
    result && (done >= FEWEST_FRAMES || sample.frame === null)
      ? [
          element("div", { className: "figure" }, percent(result.accuracy)),
          element(
            "p",
            {},
            `of ${plural(result.hands, "hand")} right; 95% interval ${percent(result.low)} to ${percent(result.high)}.`,
          ),
        ]
      : [
          element(
            "p",
            {},
            `The accuracy appears after ${FEWEST_FRAMES} frames. Decide beforehand how many you will label.`,
          ),
        ];
  byId("panel").replaceChildren(
    ...(sample.frame === null ? [element("h2", {}, "Every frame is labelled")] : askingGaze ? ofGaze : steps),
    element("h3", {}, `Blind audit: ${plural(done, "frame")} done`),
    ...figure,
  );
}

async function present(next) {
  await session.show(session.run, next.frame ?? session.frame, { regionOf: () => null });
  [sample, people, askingGaze] = [next, [], false];
  draw();
}

async function finish(gaze) {
  if (unmarked() || saving || sample.frame === null || (gaze && !askingGaze)) return;
  if (sample.gaze && !gaze) return ((askingGaze = true), draw());
  saving = true;
  await server
    .post(`runs/${session.run}/audit`, { frame: session.stage.shot.frame, people, gaze })
    .then(present)
    .finally(() => (saving = false));
}

const start = () => server.get(`runs/${session.run}/audit`).then(present);

export const audit = {
  enter: start,
  refresh: start,
  isChosen: () => false,
  click: mark,
  actions: {
    confirm: () => finish(),
    face: () => finish("face"),
    head: () => finish("head"),
    body: () => finish("body"),
    torso: () => finish("torso"),
    left: () => finish("left_hand"),
    right: () => finish("right_hand"),
    no: () => finish("background"),
    hidden: () => mark(null),
    outside: () => mark(null),
    wearer: () =>
      !unmarked() && !people.some((marks) => marks.wearer) && (people.push({ wearer: true, face: null }), draw()),
    cancel: () => (([people, askingGaze] = [[], false]), draw()),
  },
};
