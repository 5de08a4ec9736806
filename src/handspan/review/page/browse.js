// Browsing mode: correct any part on any frame, and name, merge, split or ignore people.

import { byId, element, partName, percent, personName } from "./dom.js";
import { colourOf, targetName } from "./drawing.js";
import { gestureActions } from "./gestures.js";
import * as server from "./server.js";
import { partActions, session } from "./session.js";
import { button } from "./shortcuts.js";

let chosen = null; // {person, part}; a null person is someone new
let aiming = false; // the next click says what the fixation on screen is on; if "body", whose arm or leg
let peopleShown = null; // the run and revision that the list of people is of
const selection = element("div", { className: "stack" });
const people = element("div", { className: "stack" });

const isChosen = (row) => row.name === chosen?.person && row.part === chosen.part;
const inView = () => [...new Set(session.stage.shot.rows.map((row) => row.name))];

function choose(choice) {
  [chosen, aiming] = [choice, false];
  session.stage.draw();
  showSelection();
}

function answerFixation(target, person = null) {
  const fixation = session.stage.shot.gaze?.fixation;
  if (aiming && fixation)
    return session.answer({ kind: "fixation", fixation, person, target }).then(() => choose(null));
}

function gazeControls() {
  if (!session.current.gaze) return [];
  const gaze = session.stage.shot?.gaze;
  const text = gaze
    ? `${gaze.fixation ? `Fixation ${gaze.fixation}` : "Between fixations"}: ${targetName(gaze)}`
    : "Missing";
  return [element("h3", {}, "Gaze"), element("p", {}, text), button("gaze", "Correct", { disabled: !gaze?.fixation })];
}

function gestureControls() {
  if (!chosen?.part.endsWith("hand") || session.current.stills) return [];
  const texts = { gestureStart: "Starts here", gestureEnd: "Ends here", gestureAdd: "Add", gestureRemove: "Remove" };
  const buttons = Object.entries(texts).map(([action, text]) => button(action, text));
  return [element("h3", {}, "Its gesture"), element("div", { className: "choices" }, ...buttons)];
}

function showSelection() {
  if (!session.stage.shot.gaze?.fixation) aiming = false;
  if (aiming)
    return selection.replaceChildren(
      element("h2", {}, "What is this fixation on?"),
      element("p", {}, aiming === "body" ? "Whose arm or leg? Click that person." : "Click a face, hand or torso."),
      element(
        "div",
        { className: "choices" },
        button("body", "An arm or a leg"),
        button("no", "Background"),
        button("ambiguous", "Ambiguous"),
        button("cancel", "Cancel"),
      ),
    );
  const row = session.stage.shot?.rows.find(isChosen);
  let [title, hint] = ["Nothing chosen", "Click a part to choose it, or drag it to where it belongs."];
  if (chosen?.person) {
    title = `${personName(chosen.person)}, ${partName(chosen.part)}`;
    hint = `${row ? `${row.state}, ${row.source}, confidence ${percent(row.confidence)}` : "not in view"}. Click to place it.`;
  } else if (chosen) [title, hint] = ["Add a missed person", "Click their face."];
  const sentence = (text) => text[0].toUpperCase() + text.slice(1);
  const disabled = !chosen?.person;
  const buttons = [["confirm", "Confirm"], ["hidden"], ["outside", "Outside"], ["swap", "Swap sides"]];
  selection.replaceChildren(
    element("h2", {}, sentence(title)),
    element("p", {}, sentence(hint)),
    element("div", { className: "choices" }, ...buttons.map(([action, text]) => button(action, text, { disabled }))),
    ...gestureControls(),
    ...gazeControls(),
  );
}

function card(person, everyone) {
  const say = (answer) => session.answer({ person: person.name, ...answer }).then(() => choose(null));
  const { start, stop } = session.current;
  const name = element("input", { value: person.name, ariaLabel: `Name of ${personName(person.name)}`, maxLength: 80 });
  name.onchange = () => (name.blur(), say({ kind: "name", text: name.value }));
  const others = everyone
    .filter((other) => other !== person)
    .map((other) => element("option", { value: other.name }, other.name));
  const merge = element(
    "select",
    { ariaLabel: "Merge into", title: "This is really…", disabled: !others.length },
    element("option", { value: "" }, "Merge"),
    ...others,
  );
  merge.onchange = () => (merge.blur(), say({ kind: "merge", person: merge.value, other: person.name }));
  const split = {
    title: "Someone else from this frame on",
    onclick: () => say({ kind: "split", frame: session.stage.shot.frame }),
  };
  const made = element(
    "div",
    { className: person.ignored ? "person ignored" : "person" },
    name,
    element("p", {}, `${Math.round((100 * person.frames) / (stop - start))}% in view`),
    merge,
    element("button", split, "Split here"),
    element(
      "button",
      { onclick: () => say({ kind: person.ignored ? "keep" : "ignore" }) },
      person.ignored ? "Keep" : "Ignore",
    ),
  );
  made.style.setProperty("--colour", colourOf(person.id));
  return made;
}

async function showPeople() {
  const wanted = `${session.run} ${session.current.revision}`;
  if (wanted === peopleShown) return;
  peopleShown = wanted;
  const everyone = await server.get(`runs/${session.run}/people`);
  if (wanted === peopleShown) people.replaceChildren(...everyone.map((person) => card(person, everyone)));
}

session.on("shot", () => selection.isConnected && (showSelection(), showPeople()));

const choosePart = (part) => () => choose({ person: chosen?.person ?? inView()[0], part });
const ofPart = partActions(
  () => chosen,
  async (reply) => {
    await session.show(session.run, session.frame);
    if (!chosen.person)
      choose({ person: session.stage.shot.rows.find((row) => row.person === reply.person).name, part: "left_hand" });
  },
);

export const browse = {
  enter() {
    byId("panel").replaceChildren(selection, element("h3", {}, "People"), people, button("add"));
    return session.show(session.run, session.frame, { regionOf: () => null });
  },
  leave: () => ([chosen, aiming] = [null, false]),
  refresh: () => session.show(session.run, session.frame),
  isChosen,
  // A click on the torso places the chosen hand, since that is where hands mostly are.
  click(point, row) {
    if (aiming === "body") return row && answerFixation("body", row.name);
    const isHead = row?.part === "face" && row.state === "hidden";
    if (aiming) return answerFixation(isHead ? "head" : (row?.part ?? "background"), row?.name);
    return row && !(chosen && (row.part === "torso" || !chosen.person || isChosen(row)))
      ? choose({ person: row.name, part: row.part })
      : ofPart.place(point);
  },
  afterDrop: (row) => session.show(session.run, session.frame).then(() => choose({ person: row.name, part: row.part })),
  actions: {
    ...ofPart,
    ...gestureActions(() => chosen),
    gaze: () => (choose(null), (aiming = true), showSelection()),
    no: () => answerFixation("background"),
    body: () => aiming && ((aiming = "body"), showSelection()),
    ambiguous: () => answerFixation("ambiguous"),
    left: choosePart("left_hand"),
    right: choosePart("right_hand"),
    face: choosePart("face"),
    torso: choosePart("torso"),
    nextPerson: () =>
      choose({
        person: inView()[(inView().indexOf(chosen?.person) + 1) % inView().length],
        part: chosen?.part ?? "left_hand",
      }),
    wearer: () => choose({ person: "wearer", part: chosen?.part.endsWith("hand") ? chosen.part : "right_hand" }),
    add: () => choose({ person: null, part: "face" }),
    cancel: () => choose(null),
  },
};
