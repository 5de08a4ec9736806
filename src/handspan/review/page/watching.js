// Noticing what happens without the user: tracking, learning, other tabs, and the end of the server.

import { byId, element, paragraph, update } from "./dom.js";
import { stop } from "./playback.js";
import { isSaving } from "./saving.js";
import * as server from "./server.js";
import { session } from "./session.js";

const POLL_MS = 1500;
const SAVED = "Every answer that was shown as saved is in the run.";
const ENDINGS = {
  tracked: ["Tracking has ended", `${SAVED} To go on reviewing, use handspan review.`],
  stopped: ["Handspan has stopped", `${SAVED} To go on, start it again and open the address that it prints.`],
  restarted: [
    "This tab is from an earlier review",
    `Handspan has been started again, perhaps on other runs. ${SAVED} Use the address that it printed.`,
  ],
};

let ending = null;

/** Also has the server look for missing videos, and solve what a tracker has added. */
export const refresh = async () => session.setState(await server.post("refresh"));
export const hasProblems = () => session.state.runs.some((run) => run.problem);

async function lookAgain() {
  await refresh();
  await session.show(session.run, session.frame);
}

export const lookAgainButton = () => element("button", { onclick: lookAgain }, "Look again");

function showEnding(reason) {
  const next = reason === "stopped" && session.state?.asking ? "tracked" : reason;
  if (next === ending) return;
  ending = next;
  stop();
  const [title, text] = ENDINGS[ending];
  const reload = ending === "restarted" && element("button", { onclick: () => location.reload() }, "Reload");
  update(byId("ending"), element("h2", {}, title), paragraph(text), reload);
  if (!byId("ending").open) byId("ending").showModal();
}

async function poll() {
  const { learning, asking, runs, open } = session.state;
  if (ending === "stopped") return server.get("state").then(() => location.reload()); // a tunnel may come back
  if (ending || isSaving()) return;
  const isTracking = runs.some((run) => run.stop < run.total);
  // Solving can renumber people, so it waits until the user has nothing else to do.
  if (isTracking && !asking && !open && session.mode === session.modes.questions) await refresh();
  else if (learning || asking || isTracking) await session.catchUp();
}

server.connection.onLost = showEnding;
byId("ending").oncancel = (event) => event.preventDefault();

export async function watch() {
  // The user may be back from putting a file in its place.
  addEventListener("focus", () => ending || server.quietly(hasProblems() ? refresh() : session.catchUp()));
  // A picture that fails may be the first sign that its video has gone, and one that comes, that it is back.
  let hadProblem = false;
  session.on(
    "shot",
    () => hadProblem !== (hadProblem = Boolean(session.shot.problem)) && server.quietly(session.catchUp()),
  );
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    await server.quietly(poll());
  }
}
