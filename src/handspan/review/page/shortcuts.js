// Every action once: its key, its words, and the group under which the help screen lists it.

import { byId, element } from "./dom.js";

export const ACTIONS = {
  confirm: ["Answering", "Enter", "Right as shown; yes"],
  hidden: ["Answering", "H", "Hidden"],
  outside: ["Answering", "O", "Outside the picture"],
  swap: ["Answering", "S", "Swap left and right"],
  no: ["Answering", "N", "No"],
  skip: ["Answering", "K", "Skip this question"],
  undo: ["Answering", "Z", "Undo"],
  redo: ["Answering", "Shift+Z", "Redo"],
  back: ["Moving", "←", "One frame back"],
  forward: ["Moving", "→", "One frame on"],
  farBack: ["Moving", "Shift+←", "Ten frames back"],
  farForward: ["Moving", "Shift+→", "Ten frames on"],
  play: ["Moving", "Space", "Play or pause"],
  first: ["Moving", "Home", "First frame"],
  last: ["Moving", "End", "Last frame"],
  left: ["Browsing", "L", "Choose the left hand"],
  right: ["Browsing", "R", "Choose the right hand"],
  face: ["Browsing", "F", "Choose the face"],
  torso: ["Browsing", "T", "Choose the torso"],
  nextPerson: ["Browsing", "P", "Choose the next person"],
  add: ["Browsing", "A", "Add a missed person"],
  wearer: ["Browsing", "W", "The wearer's hands"],
  cancel: ["Browsing", "Escape", "Choose nothing; in an audit, start the frame again"],
  gaze: ["Gaze and gestures", "G", "Correct this fixation's target"],
  ambiguous: ["Gaze and gestures", "X", "The fixation is ambiguous"],
  head: ["Gaze and gestures", "E", "In an audit, the gaze is on a head with no face to see"],
  body: ["Gaze and gestures", "Y", "The gaze is on an arm or a leg"],
  gestureStart: ["Gaze and gestures", "[", "The chosen hand's gesture starts here"],
  gestureEnd: ["Gaze and gestures", "]", "It ends here"],
  gestureAdd: ["Gaze and gestures", "U", "Add a gesture"],
  gestureRemove: ["Gaze and gestures", "D", "Remove the gesture"],
  questions: ["Viewing", "Q", "Questions"],
  browse: ["Viewing", "B", "Browse"],
  zoomIn: ["Viewing", "+", "Zoom in (or the wheel)"],
  zoomOut: ["Viewing", "-", "Zoom out"],
  fit: ["Viewing", "0", "Whole picture"],
  overlays: ["Viewing", "V", "Show or hide overlays"],
  help: ["Viewing", "?", "This screen"],
};
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", " ": "Space", "=": "+" };
const REPEATING = new Set(["back", "forward", "farBack", "farForward", "zoomIn", "zoomOut"]);

let perform = () => {};

/** Send keys and buttons to `handler`, and fill the help screen. */
export function listen(handler) {
  perform = handler;
  addEventListener("keydown", (event) => {
    const key = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
    const focused =
      event.target.closest?.("input, select, dialog") ||
      (event.target.matches?.("button") && ["Enter", "Space"].includes(key));
    // Many keyboards need AltGr or Option for brackets.
    if (focused || (!/[[\]]/.test(key) && (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "Z")))) return;
    const named = (wanted) => Object.keys(ACTIONS).find((action) => ACTIONS[action][1] === wanted);
    const action = (event.shiftKey && named(`Shift+${key}`)) || named(key);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.has(action)) perform(action); // a held key must not answer unseen questions
  });
  // After a click, keys belong to the picture again.
  addEventListener("pointerup", (event) => event.target.closest?.("button")?.blur());

  const groups = Object.groupBy(Object.values(ACTIONS), ([group]) => group);
  const line = ([, key, words]) => element("p", {}, words, element("kbd", {}, key));
  groups.Answering.unshift([0, "Click", "Place the chosen part"], [0, "Drag", "Move any part"]);
  byId("shortcuts").append(
    ...Object.entries(groups).map(([group, lines]) =>
      element("section", {}, element("h3", {}, group), ...lines.map(line)),
    ),
  );
}

export function button(action, text, properties = {}, showKey = true) {
  const [, key, words] = ACTIONS[action];
  const made = element(
    "button",
    { title: `${words} (${key})`, onclick: () => perform(action), ...properties },
    text ?? words,
  );
  if (showKey) made.append(element("kbd", {}, key));
  return made;
}
