// What has been learned from the answers, at the foot of the panel, with a way to each stretch that it changed.

import { box, byId, listEntry, paragraph, update } from "./dom.js";
import { drawnSpan } from "./selection.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { counted, partTitle } from "./words.js";

const MOST_LISTED = 8;

async function goTo({ run, person, part, start_frame: first, end_frame: last }) {
  const clock = await server.clock(run);
  const span = clock.isTimed ? drawnSpan(clock.timeOf(first), clock.timeOf(last + 1)) : null;
  const choice = { person: session.numberOf(person, run), part, kind: span && "gestures", span };
  await session.enter("browse", { run, frame: first, choice });
}

function entry(change) {
  const what = session.inRun(change.run, partTitle(change.person, change.part));
  return listEntry(what, `${change.start_frame} to ${change.end_frame}`, () => goTo(change));
}

export function showLearning() {
  const { learning } = session.state;
  byId("learning").hidden = !(learning?.working || learning?.message);
  if (!learning) return;
  const { working, message, changed } = learning;
  Object.assign(byId("learned"), {
    textContent: message || (working ? "Learning from your answers" : ""),
    className: working ? "working" : "",
  });
  const [summary, list] = byId("changes").children;
  const more = changed.length - MOST_LISTED;
  byId("changes").hidden = !changed.length;
  summary.textContent = `${counted(changed.length)} ${changed.length === 1 ? "stretch" : "stretches"} changed`;
  update(
    list,
    box("list", changed.slice(0, MOST_LISTED).map(entry)),
    more > 0 && paragraph(`The timeline marks these and ${counted(more)} more.`),
  );
}
