// Puts the page together: its modes, and the actions that work in all of them.

import { audit } from "./audit.js";
import { browse } from "./browse.js";
import { byId } from "./dom.js";
import { startHeader } from "./header.js";
import { showLearning } from "./learning.js";
import { keep, keptPlace } from "./place.js";
import { questions } from "./questions.js";
import { retrace } from "./saving.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { listen } from "./shortcuts.js";
import { complain, hint } from "./status.js";
import { startTimeline } from "./timeline.js";
import { startTimelineHeight } from "./timeline_height.js";
import { startTimelineInput } from "./timeline_input.js";
import { startTransport, transportActions } from "./transport.js";
import { hasProblems, refresh, watch } from "./watching.js";

const { stage } = session;
const OUR_FAULT = "Something went wrong in this page. What was shown as saved is safe. Reload to go on.";

addEventListener("error", () => complain(OUR_FAULT));
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof server.Refusal)) return complain(OUR_FAULT);
  event.preventDefault();
  if (!byId("ending").open) complain(event.reason.message);
});

async function retraceAndShow(what) {
  const reply = await retrace(what);
  if (reply) await session.mode.retraced(reply, what);
}

/** Leaving a question for Browse keeps its hand chosen. */
function enterBrowse() {
  const { person, part } = session.mode.focus() ?? {};
  return session.enter("browse", { choice: part ? { person, part } : {} });
}

const viewing = {
  zoomIn: () => stage.zoom(1.4),
  zoomOut: () => stage.zoom(1 / 1.4),
  fit: () => stage.lookAt(null),
  help: () => byId("help").showModal(),
};
const reviewing = {
  ...transportActions,
  questions: () => session.enter("questions"),
  browse: enterBrowse,
  undo: () => retraceAndShow("undo"),
  redo: () => retraceAndShow("redo"),
  overlays() {
    stage.overlays = !stage.overlays;
    stage.draw();
    if (!stage.overlays) hint("The overlays are hidden. Press V to show them again.");
  },
};

function perform(action) {
  if (!session.shot) return;
  const { auditing } = session.state;
  const act = session.mode.actions[action] ?? viewing[action] ?? (!auditing && reviewing[action]);
  if (act) act();
  else if (!auditing && action !== "cancel" && browse.actions[action]) hint("That key works in Browse. Press B first.");
}

async function start() {
  session.modes = { questions, browse, audit };
  await session.catchUp();
  if (hasProblems()) await refresh();
  const [{ auditing, runs }, kept] = [session.state, keptPlace()];
  const firstShown = runs.findIndex((run) => !run.problem);
  session.run = kept.run ?? Math.max(firstShown, 0);
  session.frame = kept.frame ?? 0;
  keep("mode", () => document.body.dataset.mode);
  keep("region", () => stage.region);
  startHeader((run) => session.enter(auditing ? "audit" : "browse", { run, frame: auditing ? null : 0 }));
  listen(perform);
  if (!auditing) {
    startTransport(kept);
    startTimeline(kept);
    startTimelineHeight(kept);
    startTimelineInput();
  }
  session.on("state", () => (showLearning(), session.shot && session.mode.refresh()));
  showLearning();
  watch();
  const name = kept.mode ?? (auditing ? "audit" : "questions");
  await session.enter(name, ...(kept.mode ? session.modes[name].resume(kept) : []));
}

start();
