// Puts the page together: the header, the modes, and the actions that work in all of them.

import { audit } from "./audit.js";
import { browse } from "./browse.js";
import { byId, clockTime, element, percent, plural, toast } from "./dom.js";
import { isPlaying, pause, play } from "./playback.js";
import { queue } from "./queue.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { button, listen } from "./shortcuts.js";
import { startTimeline } from "./timeline.js";

const POLL_MS = 2000;
const { stage } = session;
let mode = null;
const undoneRuns = [];

addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message, true);
  if (event.reason.explained) event.preventDefault();
});

async function enter(next, ...details) {
  await pause();
  mode?.leave?.();
  mode = next;
  Object.assign(stage, {
    isChosen: mode.isChosen,
    onClick: (...click) => (isPlaying() ? pause() : mode.click(...click)),
  });
  stage.onDrop =
    mode.afterDrop &&
    ((row, [x, y]) =>
      session.answer({ kind: "part", frame: row.frame, person: row.name, part: row.part, x, y }, () =>
        mode.afterDrop(row),
      ));
  byId("modes").replaceChildren(
    button("questions", null, { ariaPressed: String(mode === queue) }),
    button("browse", null, { ariaPressed: String(mode === browse) }),
  );
  await mode.enter(...details);
}

async function seek(frame) {
  if (isPlaying()) await pause();
  const onward = Math.sign(frame - session.frame);
  if (await session.show(session.run, frame))
    session.load(session.run, Math.max(0, session.frame + onward)).catch(() => {});
}

/** Undo and redo go back to where the answer was given, in whichever run that was. */
function retrace(what, from, to) {
  const run = from.at(-1) ?? session.run;
  return session.change(
    what,
    {},
    async ({ frame }) => {
      to.push(from.pop() ?? run);
      toast(what === "undo" ? "Undone" : "Redone");
      await session.show(run, frame);
      if (mode === queue)
        await queue.enter(
          session.state.queue.find(
            (asked) => asked.run === run && asked.start_frame <= frame && frame <= asked.end_frame,
          ),
        );
    },
    run,
  );
}

const viewing = {
  zoomIn: () => stage.zoom(1.4),
  zoomOut: () => stage.zoom(1 / 1.4),
  fit: () => stage.show(stage.shot, null),
  help: () => byId("help").showModal(),
};
const reviewing = {
  questions: () => enter(queue),
  browse: () => enter(browse),
  undo: () => retrace("undo", session.answeredRuns, undoneRuns),
  redo: () => retrace("redo", undoneRuns, session.answeredRuns),
  back: () => seek(session.frame - 1),
  forward: () => seek(session.frame + 1),
  farBack: () => seek(session.frame - 10),
  farForward: () => seek(session.frame + 10),
  first: () => seek(0),
  last: () => seek(session.current.stop - 1),
  play: () => (isPlaying() ? pause() : play()),
  overlays: () => ((stage.overlays = !stage.overlays), stage.draw()),
};

function showHeader() {
  const { state, current } = session;
  byId("runs").value = session.run;
  document.body.classList.toggle("with-gaze", current.gaze);
  byId("open").textContent = state.open.toLocaleString("en");
  byId("error").textContent = state.auditing ? "" : percent(current.error);
  const notices = [
    current.stop < current.total &&
      `${state.waiting ? "Tracking waits for you at" : "Tracked to"} frame ${current.stop} of ${current.total}`,
    current.unfit && `${plural(current.unfit, "earlier answer")} no longer fit; see handspan info`,
  ];
  byId("notice").textContent = notices.filter(Boolean).join(" · ");
  const can = (runs, count) => ({ disabled: !state.runs[runs.at(-1) ?? session.run][count] });
  const history = [
    button("undo", null, can(session.answeredRuns, "steps"), false),
    button("redo", null, can(undoneRuns, "undone"), false),
  ];
  byId("tools").replaceChildren(...(state.auditing ? [] : history), button("help", "Help"));
}

async function showPlace() {
  const { run, frame } = stage.shot;
  if (document.activeElement !== byId("frame")) byId("frame").value = frame;
  byId("time").textContent = clockTime((await server.times(run))[frame]);
}

/** While a tracker is at work, an empty queue looks for new questions by itself. */
async function poll() {
  const { runs, open, skipped } = session.state;
  if (mode !== queue || open || session.busy || runs.every((run) => run.stop === run.total)) return;
  session.setState(await (skipped ? server.get("state") : server.post("refresh")));
  await queue.refresh();
}

session.on("state", showHeader);
session.setState(await server.get("state"));
const { runs, auditing } = session.state;
document.body.classList.toggle("auditing", auditing);
byId("runs").append(...runs.map((run, place) => element("option", { value: place }, run.name)));
byId("runs").onchange = ({ target }) => {
  [session.run, session.frame] = [Number(target.value), 0];
  target.blur();
  enter(auditing ? audit : browse);
};
byId("frame").onchange = ({ target }) => (target.blur(), seek(Math.round(Number(target.value))));
byId("steps").append(
  ...[
    ["back", "‹"],
    ["play", "Play / pause"],
    ["forward", "›"],
  ].map(([action, text]) => button(action, text, {}, false)),
);
let headerRun = 0;
session.on("shot", () => headerRun !== session.run && ((headerRun = session.run), showHeader()));
listen((action) => (mode.actions[action] ?? viewing[action] ?? (auditing ? null : reviewing[action]))?.());
if (!auditing) {
  session.on("shot", showPlace);
  startTimeline(seek, (asked) => enter(queue, asked));
  setInterval(poll, POLL_MS);
}
await enter(auditing ? audit : queue);
