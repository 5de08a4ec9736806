// What has been learned from the answers, at the foot of the panel, with a way to each stretch that it changed.

import { box, byId, element, paragraph, update } from "./dom.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { counted, partName, personName } from "./words.js";

const MOST_LISTED = 8;

async function goTo({ run, person, part, start_frame: first, end_frame: last }) {
  const clock = await server.clock(run);
  const span = clock.isTimed
    ? { start: clock.timeOf(first), end: clock.timeOf(last + 1), label: "", isReal: false }
    : null;
  const choice = { person: session.numberOf(person, run), part, kind: span && "gestures", span };
  await session.enter("browse", { run, frame: first, choice });
}

function entry(change) {
  const { runs } = session.state;
  const what = `${runs.length > 1 ? `${runs[change.run].name}: ` : ""}${personName(change.person)}, ${partName(change.part)}`;
  const frames = `${change.start_frame} to ${change.end_frame}`;
  return element("button", { onclick: () => goTo(change) }, element("span", {}, what), element("span", {}, frames));
}

export function showLearning() {
  const { learning } = session.state;
  byId("learning").hidden = !learning;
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
