// Every change goes through here: one at a time, in the order given, and each is reported as saved or as not.

import { isPlaying, pause } from "./playback.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { isMeant } from "./slips.js";
import { complain, hint, report, showSaving } from "./status.js";
import { framesInWords } from "./words.js";

let line = Promise.resolve();
let waiting = 0;

export const isSaving = () => waiting > 0;

/** How the server is told of a person. */
export const addressOf = (person) => person || "wearer";

/** Whether an edit may be made of the picture on screen. If not, the user is told why. */
export function mayEdit(shownAt) {
  if (isPlaying()) {
    pause();
    hint("Paused. Nothing is saved while the video plays.");
  } else if (!session.shot?.picture.image) hint("Nothing can be answered without the picture.");
  else return isMeant(shownAt);
  return false;
}

/** Runs `send` in its turn. Resolves to its result, or to null once the user has been told why it failed. */
export function inTurn(send, failure = "Not saved") {
  showSaving(++waiting > 0);
  const turn = line.then(send).catch(async (error) => {
    if (!(error instanceof server.Refusal)) throw error;
    if (error.reason === "stopped") complain("Handspan stopped before it had acknowledged the last change.");
    else complain(`${failure}. ${error.message}`);
    if (["stale", "refused"].includes(error.reason)) await server.quietly(session.catchUp());
    return null;
  });
  const done = turn.finally(() => showSaving(--waiting > 0));
  line = done.catch(() => {});
  return done;
}

function takeIn(reply, verb) {
  const { run, kind, words, reach } = reply.step;
  const where = reply.runs.length > 1 ? ` in ${reply.runs[run].name}` : "";
  const isUndone = verb === "Undone";
  const extent = ["part", "swap"].includes(kind) && reach ? ` It reached ${framesInWords(...reach)}.` : "";
  report(`${verb}${where}: ${isUndone ? `“${words}”` : words}.${extent}`);
  session.setState(reply);
  session.emit("step", { ...reply.step, isUndone });
  return reply;
}

/**
 * Saves an answer about `people`, with what the user saw of them, so that the server can tell whether it still fits.
 * That is their rows on screen, or else among `rows`; and the `span` that the answer is about, if any.
 */
export function save(answer, { people = [], rows = [], span, run = session.shot.run } = {}) {
  const sightOf = (person) =>
    [run === session.shot.run ? session.shot.rows : [], rows]
      .map((some) => some.filter((row) => row.person === person))
      .find((own) => own.length) ?? [];
  const seen = { people, rows: [...new Set(people)].flatMap(sightOf), span };
  return inTurn(async () => {
    const { revision } = session.state.runs[run];
    return takeIn(await server.post(`runs/${run}/answer`, { revision, answer, seen }), "Saved");
  });
}

/** `what` is `undo` or `redo`. Which step that is depends on the changes still ahead of it in the line. */
export function retrace(what) {
  const verb = what === "undo" ? "Undone" : "Redone";
  return inTurn(async () => {
    const step = session.state[what];
    if (step) return takeIn(await server.post(`runs/${step.run}/${what}`, { number: step.number }), verb);
    hint(`There is nothing to ${what}.`);
    return null;
  }, `Not ${verb.toLowerCase()}`);
}
