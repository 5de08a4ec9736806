// Browsing mode. A click chooses and a drag pans; an edit takes a key or a button first, and holds for one click.

import { box, byId, element, paragraph, update } from "./dom.js";
import { aimingPanel, gazeActions, gazeClick, gazePanel, isGazeTarget } from "./gaze.js";
import { PART_ANSWERS, placing, rowOf } from "./parts.js";
import { peopleList, portraits, showPeople } from "./people.js";
import { keep } from "./place.js";
import { isPlaying, pause, seek } from "./playback.js";
import { mayEdit, save } from "./saving.js";
import { amend, choose, chosen, framesOf, isAimingGaze, isHand, isOfGaze } from "./selection.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { spanActions, spanPanel } from "./spans.js";
import { hint } from "./status.js";
import { laneActions } from "./timeline_input.js";
import { partTitle, percent, sentence, whose } from "./words.js";

const SOURCES = { detected: "detected", tracked: "followed", answer: "as answered", learned: "learned from answers" };
const selection = box("stack");

const isActive = () => session.mode === browse;
const isStressed = (row) =>
  [chosen, chosen.pointedOut].some((each) => row.person === each?.person && row.part === each.part);
const inView = () => [...new Set(session.shot.rows.map((row) => row.person))];

/** A stretch of time that was only drawn out stays, so that it can be given to another hand. */
function choosePart(person, part) {
  if (person === undefined) return hint("Nobody is tracked on this frame. Press A to add someone.");
  const keepsSpan = chosen.span && !chosen.span.isReal && isHand(part);
  choose({ person, part, ...(keepsSpan && { kind: "gestures", span: chosen.span }) });
}

function partPanel() {
  if (!chosen.part) {
    const advice = "Click a face, a hand, a torso or a span of the timeline to choose it. That changes nothing.";
    return !chosen.span && [element("h2", {}, "Nothing chosen"), paragraph(advice)];
  }
  const row = rowOf(chosen);
  const disabled = !row;
  return [
    element("h2", {}, partTitle(session.nameOf(chosen.person), chosen.part)),
    paragraph(
      row
        ? sentence(`${row.state}, ${SOURCES[row.source] ?? row.source}, confidence ${percent(row.confidence, 0)}.`)
        : "Not tracked on this frame.",
    ),
    box(
      "choices",
      button("move", "Move it"),
      button("confirm", "Confirm", { disabled }),
      button("hidden", "Hidden", { disabled }),
      button("outside", "Outside", { disabled }),
      isHand(chosen.part) && button("swap", "Swap sides", { disabled }),
    ),
  ];
}

function placingPanel() {
  const title =
    chosen.aim === "person"
      ? "Click the missed person's face"
      : `Click the middle of ${whose(session.nameOf(chosen.person), chosen.part)}`;
  return [element("h2", {}, title), paragraph("The next click on the picture is saved."), button("cancel", "Cancel")];
}

function showPanel() {
  if (!isActive() || !session.shot) return;
  byId("viewer").classList.toggle("aiming", Boolean(chosen.aim));
  if (chosen.aim) update(selection, isAimingGaze() ? aimingPanel() : placingPanel());
  else if (isOfGaze(chosen.kind)) update(selection, spanPanel(), gazePanel());
  else update(selection, partPanel(), spanPanel(), gazePanel());
}

session.on("shot", () => isActive() && (showPanel(), showPeople()));
session.on("choice", () => {
  showPanel();
  session.stage.draw();
  if (chosen.part || chosen.span || chosen.aim) byId("panel").scrollTop = 0;
});

const savePart = (answer, { person }) => answer && save(answer, { people: [person], rows: portraits() });

const ofChosen = (action) => () => {
  if (chosen.aim) return hint("Click the picture, or press Escape.");
  if (!chosen.part) return hint("Choose a part first: click it, or press L, R, F or T.");
  if (action === "swap" && !isHand(chosen.part)) return hint("Choose one of the hands to swap them.");
  return mayEdit() && savePart(PART_ANSWERS[action](chosen), chosen);
};

async function addPerson(answer) {
  const reply = await save(answer);
  if (reply && isActive() && !chosen.part && !chosen.span) choose({ person: reply.step.person, part: "face" });
}

function click(point, row, shot) {
  if (!chosen.aim) return row ? choosePart(row.person, row.part) : choose();
  if (!mayEdit()) return;
  if (shot.frame !== session.shot.frame) return hint("The picture moved under that click, so it saved nothing.");
  if (isAimingGaze()) return gazeClick(row);
  const isNew = chosen.aim === "person";
  const answer = placing(isNew ? { person: null, part: "face" } : chosen, point);
  if (!answer) return;
  amend({ aim: null });
  return isNew ? addPerson(answer) : savePart(answer, chosen);
}

function drop(row, point) {
  choosePart(row.person, row.part);
  return mayEdit() && savePart(placing(row, point), row);
}

const partKey = (part) => () => choosePart(chosen.person ?? inView().find(Boolean) ?? inView()[0], part);

keep("chosen", () => ({ ...chosen, aim: null }));

export const browse = {
  /** `choice` is what to choose there. */
  enter({ run = session.run, frame = session.frame, choice, region = null } = {}) {
    selection.replaceChildren();
    byId("panel").replaceChildren(
      selection,
      element("h3", {}, "People"),
      peopleList,
      button("add", "Add a missed person"),
    );
    choose(choice);
    if (run === session.shot?.run) session.stage.lookAt(region);
    return seek(frame, run).then(() => region && session.stage.lookAt(region));
  },
  resume: ({ run, frame, chosen: choice, region }) => [{ run, frame, choice, region }],
  leave() {
    choose();
    byId("viewer").classList.remove("aiming");
  },
  refresh: () => isPlaying() || session.reload(),
  /** Goes to where the step was, unless it was about a person as a whole. */
  retraced({ step: { run, frame, kind, person, part } }) {
    if (["name", "ignore", "keep", "merge", "apart", "unskip"].includes(kind) && run === session.run) return;
    choose(part ? { person, part } : {});
    return seek(frame, run);
  },
  selection: () => chosen.span && framesOf(chosen.span),
  focus: () => chosen,
  isStressed,
  canTake: (row, byLabel) => (isAimingGaze() ? isGazeTarget(row, byLabel) : !chosen.aim && session.stage.overlays),
  click,
  drop,
  actions: {
    ...Object.fromEntries(Object.keys(PART_ANSWERS).map((action) => [action, ofChosen(action)])),
    ...spanActions,
    ...gazeActions,
    ...laneActions,
    left: partKey("left_hand"),
    right: partKey("right_hand"),
    face: partKey("face"),
    torso: partKey("torso"),
    nextPerson: () =>
      choosePart(inView()[(inView().indexOf(chosen.person) + 1) % inView().length], chosen.part ?? "left_hand"),
    wearer: () => choosePart(0, isHand(chosen.part) ? chosen.part : "right_hand"),
    move: () => (chosen.part ? (amend({ aim: "part" }), pause()) : hint("Choose the part to move first.")),
    add: () => (choose({ aim: "person" }), pause()),
    cancel: () => (session.stage.cancel(), chosen.aim ? amend({ aim: null }) : choose()),
    browse: () => {},
  },
};
