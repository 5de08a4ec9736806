// The header, and the notices about runs that cannot be shown as they are.

import { byId, element, paragraph, update } from "./dom.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { lookAgainButton } from "./watching.js";
import { counted, percent, plural } from "./words.js";

function notices() {
  const { state, current } = session;
  const absent = state.runs.filter((run) => run.problem);
  return [
    current.stop < current.total &&
      `${state.waiting ? "Tracking waits for you at" : "Tracked to"} frame ${current.stop} of ${current.total}`,
    current.unfit && `${plural(current.unfit, "earlier answer")} cannot be applied; see handspan info`,
    absent.length && `${absent.length > 1 ? plural(absent.length, "run") : absent[0].name} cannot be shown`,
  ].filter(Boolean);
}

function historyButtons() {
  const { auditing, undo, redo } = session.state;
  if (auditing) return button("undo", null, { showKey: false });
  return [
    button("undo", null, { showKey: false, disabled: !undo, ...(undo && { title: `Undo: ${undo.words} (Z)` }) }),
    button("redo", null, { showKey: false, disabled: !redo }),
  ];
}

function showHeader() {
  const { state, current, mode, modes } = session;
  const option = (run, place) =>
    element("option", { value: place }, run.name + (run.problem ? " (cannot be shown)" : ""));
  update(byId("runs"), state.runs.map(option));
  Object.assign(byId("runs"), { value: session.run, title: current.name });
  update(
    byId("modes"),
    ["questions", "browse"].map((name) =>
      button(name, name === "browse" ? "Browse" : "Questions", { ariaPressed: String(mode === modes[name]) }),
    ),
  );
  byId("notice").textContent = byId("notice").title = notices().join(" · ");
  byId("open").textContent = counted(state.open);
  byId("error").textContent = state.auditing ? "" : percent(current.error);
  update(byId("tools"), historyButtons(), button("help", "Help"));
  document.body.classList.toggle("with-gaze", current.gaze);
  document.body.classList.toggle("with-learning", Boolean(state.learning));
}

function showProblem() {
  const { problem } = session.shot;
  byId("blank").hidden = !problem;
  update(byId("blank"), problem && [paragraph(problem), lookAgainButton()]);
}

export function startHeader(openRun) {
  let headed = null;
  session.on("state", showHeader);
  session.on("mode", showHeader);
  session.on("shot", () => (headed !== (headed = session.run) && showHeader(), showProblem()));
  byId("runs").onchange = ({ target }) => (target.blur(), openRun(Number(target.value)));
}
