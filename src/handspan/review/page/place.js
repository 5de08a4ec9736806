// Keeping the user's place over a reload. It belongs to this tab, and to the recording that was on screen.

import { session } from "./session.js";

const KEY = "handspan-place";
const getters = {};
const identityOf = ({ name, video }) => `${video} ${name}`;

/** Has `get` say what to keep under a name. */
export const keep = (name, get) => (getters[name] = get);

/** What was kept, with `run` as that recording's place now. Empty if it is not among those served. */
export function keptPlace() {
  let kept = null;
  try {
    kept = JSON.parse(sessionStorage.getItem(KEY));
  } catch {} // storage can be switched off
  const run = session.state.runs.findIndex((each) => identityOf(each) === kept?.identity);
  if (run < 0 || kept.auditing !== session.state.auditing) return {};
  return { ...kept, run, isUnchanged: kept.revision === session.state.runs[run].revision };
}

addEventListener("pagehide", () => {
  if (!session.shot) return;
  const { run, frame, revision } = session.shot;
  const place = { identity: identityOf(session.state.runs[run]), auditing: session.state.auditing, frame, revision };
  for (const [name, get] of Object.entries(getters)) place[name] = get();
  try {
    sessionStorage.setItem(KEY, JSON.stringify(place));
  } catch {}
});
