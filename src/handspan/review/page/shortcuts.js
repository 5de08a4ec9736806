// Every action once: its key, its words, and the group under which the help screen lists it.

import { byId, element } from "./dom.js";

const GROUPS = {
  Answering: {
    confirm: ["Enter", "Yes; in Browse, right as shown"],
    no: ["N", "No; for gaze, the background"],
    hidden: ["H", "Hidden"],
    outside: ["O", "Outside the picture"],
    swap: ["S", "Swap left and right"],
    skip: ["K", "Skip this question"],
    undo: ["Z", "Undo"],
    redo: ["Shift+Z", "Redo"],
  },
  "Choosing, in Browse": {
    left: ["L", "The left hand"],
    right: ["R", "The right hand"],
    face: ["F", "The face"],
    torso: ["T", "The torso"],
    nextPerson: ["P", "The next person"],
    wearer: ["W", "The wearer's hands"],
    cancel: ["Esc", "Cancel, or choose nothing"],
  },
  "Editing, in Browse": {
    move: ["M", "Move the chosen part to the next click"],
    add: ["A", "Add a missed person at the next click"],
    gaze: ["G", "Put the fixation on the next part clicked"],
    body: ["Y", "The gaze is on an arm or a leg"],
    ambiguous: ["X", "The gaze is ambiguous"],
    head: ["E", "In an audit: on a head with no face to see"],
  },
  "Gestures, phases and fixations": {
    laneUp: ["↑", "The lane above"],
    laneDown: ["↓", "The lane below"],
    previousSpan: [",", "The span before"],
    nextSpan: [".", "The span after"],
    spanStart: ["[", "The chosen span starts here"],
    spanEnd: ["]", "It ends here"],
    gestureAdd: ["U", "Make the selection a gesture"],
    spanRemove: ["D", "Remove the chosen gesture or phase"],
    preparation: ["1", "It is a preparation"],
    stroke: ["2", "It is a stroke"],
    hold: ["3", "It is a hold"],
    retraction: ["4", "It is a retraction"],
  },
  Moving: {
    back: ["←", "One frame back"],
    forward: ["→", "One frame on"],
    farBack: ["Shift+←", "Ten frames back"],
    farForward: ["Shift+→", "Ten frames on"],
    first: ["Home", "First frame"],
    last: ["End", "Last frame"],
    play: ["Space", "Play or pause"],
    loop: ["Shift+Space", "Loop the selection or the question"],
    slower: ["<", "Play more slowly"],
    faster: [">", "Play faster"],
  },
  Viewing: {
    questions: ["Q", "Questions; back to the question's frame"],
    browse: ["B", "Browse"],
    zoomIn: ["+", "Zoom in"],
    zoomOut: ["-", "Zoom out"],
    fit: ["0", "Whole picture"],
    overlays: ["V", "Show or hide overlays"],
    help: ["?", "This screen"],
  },
};
const MOUSE = [
  ["Click", "Questions: place the hand. Browse: choose"],
  ["Drag", "Pan the picture; select on the timeline"],
  ["Shift+Drag", "In Browse, move a part"],
  ["Wheel", "Zoom the picture or the timeline"],
];
const ACTIONS = Object.assign({}, ...Object.values(GROUPS));
const BY_KEY = new Map(Object.entries(ACTIONS).map(([action, [key]]) => [key, action]));
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  " ": "Space",
  "=": "+",
  Delete: "D",
  Escape: "Esc",
};
const REPEATING = new Set([
  ...["back", "forward", "farBack", "farForward", "zoomIn", "zoomOut"],
  ...["laneUp", "laneDown", "previousSpan", "nextSpan"],
]);

let perform = () => {};

function actionOf(event) {
  const key = KEY_NAMES[event.key] ?? (event.key?.length === 1 ? event.key.toUpperCase() : event.key);
  const isOwnKey = event.target.matches?.("button, summary") && ["Enter", "Space"].includes(key);
  if (isOwnKey || event.target.closest?.("input, select, textarea") || document.querySelector("dialog[open]"))
    return null;
  // Many keyboards need AltGr or Option for brackets.
  const isBrowsers = !/[[\]]/.test(key) && (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "Z"));
  return isBrowsers ? null : (event.shiftKey && BY_KEY.get(`Shift+${key}`)) || BY_KEY.get(key);
}

/** Send keys and buttons to `handler`, and fill the help screen. */
export function listen(handler) {
  perform = handler;
  addEventListener("keydown", (event) => {
    const action = actionOf(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.has(action)) perform(action);
  });
  // After a click, keys belong to the picture again.
  addEventListener(
    "pointerup",
    () => document.activeElement.matches("button, summary") && document.activeElement.blur(),
  );

  const line = ([key, words]) => element("p", {}, words, element("kbd", {}, key));
  const section = ([group, lines]) => element("section", {}, element("h3", {}, group), Object.values(lines).map(line));
  byId("shortcuts").prepend(...Object.entries({ Mouse: MOUSE, ...GROUPS }).map(section));
}

export function button(action, text, { showKey = true, ...properties } = {}) {
  const [key, words] = ACTIONS[action];
  return element(
    "button",
    { title: `${words} (${key})`, onclick: () => perform(action), ...properties },
    element("span", {}, text ?? words),
    showKey && element("kbd", {}, key),
  );
}
