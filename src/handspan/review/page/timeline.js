// The timeline: which frames it shows, and the marks over its lanes for the playhead, the choice and an edit's reach.

import { byId, clamp, element } from "./dom.js";
import { lanesOf, stretch, stretchInTime } from "./lanes.js";
import { keep } from "./place.js";
import { ruler } from "./ruler.js";
import { isSaving } from "./saving.js";
import { amend, chosen, isSameLane } from "./selection.js";
import * as server from "./server.js";
import { session } from "./session.js";
import { isEditable } from "./spans.js";
import { drawWaveform, hasSound, waveformCanvas } from "./waveform.js";

const [OPENING_FRAMES, FEWEST_FRAMES] = [3000, 10];
const SAME_EDGE_S = 2e-3;

const grips = ["start", "end"].map((edge) => element("div", { className: `grip ${edge}`, edge }));
const marked = element("div", { id: "marked" }, grips);
const reach = element("div", { id: "reach" });

/** {run, revision, start, stop, isBrief, clock, hasSound, lanes, tiers, questions}, once it has loaded. */
export let shown = null;
let wanted = null; // {run, start, length}
let isLoading = false;
let lastStep = null;
let focused = null;
let previewed = null;

export const strips = () => [...byId("lanes").querySelectorAll(".strip")];
const stripOf = (lane) => strips().find((strip) => isSameLane(strip.lane, lane));

/** The frames that are wanted, as far as the run has them now. */
export function wantedWindow() {
  const { start: first, stop: end } = session.state.runs[wanted.run];
  const length = Math.round(clamp(end - first, 1, wanted.length));
  const start = Math.round(clamp(wanted.start, first, end - length));
  return { run: wanted.run, start, stop: start + length };
}

export function showFrames(start, length) {
  const most = Math.max(session.current.stop - session.current.start, OPENING_FRAMES);
  wanted = { run: session.run, start, length: clamp(length, FEWEST_FRAMES, most) };
  return load();
}

export function zoomTimeline(factor, pivot = session.frame) {
  const { start, stop } = wantedWindow();
  const length = Math.max((stop - start) * factor, FEWEST_FRAMES);
  return showFrames(pivot - ((pivot - start) * length) / (stop - start), length);
}

async function load() {
  const key = ({ run, start, stop, revision, problem, isBrief }) =>
    [run, start, stop, revision, problem, isBrief].join();
  while (!isLoading) {
    const { revision, problem } = session.state.runs[wanted.run];
    const asked = { ...wantedWindow(), revision, problem, isBrief: session.mode === session.modes.questions };
    if (shown && key(shown) === key(asked)) return;
    isLoading = true;
    const found = await server.quietly(fetchLanes(asked)).finally(() => (isLoading = false));
    if (!found) return shown?.run === wanted.run || clear();
    if (shown?.run !== found.run) byId("timeline").scrollTop = 0;
    shown = found;
    drawLanes();
  }
}

async function fetchLanes(asked) {
  const query = `start=${asked.start}&stop=${asked.stop}&columns=${byId("ruler").clientWidth}&brief=${asked.isBrief}`;
  const [found, clock] = await Promise.all([
    server.get(`runs/${asked.run}/timeline?${query}`),
    server.clock(asked.run),
  ]);
  return {
    ...asked,
    ...found,
    clock,
    hasSound: (shown?.run === asked.run && shown.hasSound) || (await hasSound({ ...asked, clock })),
  };
}

function clear() {
  shown = null;
  for (const id of ["lanes", "ruler"]) byId(id).replaceChildren();
}

function drawLanes() {
  byId("lanes").replaceChildren(...lanesOf(shown));
  Object.assign(byId("timeline").dataset, {
    start: shown.start,
    stop: shown.stop,
    revision: shown.revision,
    brief: shown.isBrief,
  });
  session.emit("lanes");
  drawToWidth();
  checkChosenSpan();
  drawMarks();
}

function drawToWidth() {
  if (!shown) return;
  byId("ruler").replaceChildren(...ruler(shown, byId("ruler").clientWidth));
  if (waveformCanvas.isConnected) drawWaveform(shown);
}

/** A chosen span that the run no longer has becomes a plain selection, so that no key acts on its neighbour. */
function checkChosenSpan() {
  const { span } = chosen;
  const { spans } = shown.tiers.find((tier) => isSameLane(tier, chosen)) ?? {};
  const isOutOfSight = span?.end <= shown.clock.timeOf(shown.start) || span?.start >= shown.clock.timeOf(shown.stop);
  if (!span?.isReal || !spans || isOutOfSight || isSaving() || shown.revision !== session.current.revision) return;
  const same = spans.find(
    ([start, end]) => Math.max(Math.abs(start - span.start), Math.abs(end - span.end)) < SAME_EDGE_S,
  );
  if (same?.[2] !== span.label) amend({ span: { ...span, label: same?.[2] ?? "", isReal: Boolean(same) } });
}

/** Marks what the chosen span would become if a drag ended now; with null, the chosen span again. */
export function preview(span) {
  previewed = span;
  drawMarks();
}

function drawMarks() {
  if (!shown || shown.run !== session.shot.run) return;
  const span = previewed ?? chosen.span;
  const { person = null, part = null, kind = null } = session.mode.focus() ?? {};
  const ofHand = (person, part) => part && stripOf({ kind: "states", person, part });
  const own = (kind && stripOf({ kind, person, part })) || ofHand(person, part);
  for (const strip of strips()) strip.classList.toggle("chosen", strip === own);
  if (focused !== (focused = [shown.run, shown.isBrief, person, part, kind].join()))
    own?.parentElement.scrollIntoView({ block: "nearest" });

  marked.className = isEditable() ? "editable" : "";
  if (span && own) own.append(stretchInTime(marked, shown, span));
  else marked.remove();
  const frames = !span && session.mode.selection();
  if (span) stretchInTime(byId("band"), shown, span);
  else if (frames) stretch(byId("band"), shown, frames[0], frames[1] + 1);
  else byId("band").hidden = true;

  if (lastStep?.reach && lastStep.run === shown.run) {
    const [first, last] = lastStep.reach;
    const track = (ofHand(lastStep.person, lastStep.part) || (lastStep.kind === "gaze" && stripOf({ kind: "gaze" })))
      ?.parentElement;
    Object.assign(reach, { className: lastStep.isUndone ? "undone" : "" });
    Object.assign(reach.dataset, { first, last });
    (track || byId("over")).append(stretch(reach, shown, first, last + 1));
  } else reach.remove();
  stretch(byId("playhead"), shown, session.shot.frame, session.shot.frame + 1);
}

function follow() {
  const { run, frame } = session.shot;
  if (wanted?.run !== run) wanted = { run, start: frame - OPENING_FRAMES / 2, length: OPENING_FRAMES };
  const { start, stop } = wantedWindow();
  if (frame < start || frame >= stop) wanted.start = frame - wanted.length / 2;
  drawMarks();
  return load();
}

export function startTimeline(kept) {
  if (kept.window) wanted = { ...kept.window, run: kept.run };
  keep("window", () => wanted);
  session.on("shot", follow);
  session.on("state", () => wanted && !isSaving() && load());
  session.on("choice", drawMarks);
  session.on("step", (step) => (lastStep = step));
  new ResizeObserver(drawToWidth).observe(byId("ruler"));
}
