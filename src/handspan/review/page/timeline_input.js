// The pointer on the timeline. In Browse a click chooses and a drag selects, and only the grips of the span that is
// already chosen edit anything. On the ruler, and during a question, it only moves the playhead.

import { byId, clamp } from "./dom.js";
import { seek } from "./playback.js";
import { choose, chosen, drawnSpan, framesOf, isAtPlayhead, isSameLane } from "./selection.js";
import { session } from "./session.js";
import { isMeant } from "./slips.js";
import { setEdge } from "./spans.js";
import { preview, showFrames, shown, strips, wantedWindow, zoomTimeline } from "./timeline.js";

const SLIP = 6; // screen pixels that a click may travel

const timeline = byId("timeline");
let press = null; // {x, place, lane, span, edge, isDrag}
let clicked = null; // the press that a double click ended with

function placeAt({ clientX }) {
  const { left, width } = byId("ruler").getBoundingClientRect();
  return shown.start + clamp((clientX - left) / width, 0, 1) * (shown.stop - shown.start);
}

const frameAt = (event) => Math.min(Math.floor(placeAt(event)), shown.stop - 1);
const edgeAt = (place) => shown.clock.timeOf(Math.round(place));
const isBrowsing = () => session.mode === session.modes.browse;

/** The picture stays on what was just chosen, since a correction of gaze is for the span that is on screen. */
const seekWithin = (span, frame) => seek(span ? clamp(frame, ...framesOf(span)) : frame);

/** The strip of a hand's states stands for the hand, and a selection on it for a gesture. */
function chooseOn(lane, span = null) {
  choose({ ...lane, kind: lane.kind !== "states" ? lane.kind : span && lane.part && "gestures", span });
}

function down(event) {
  if (event.button || shown?.run !== session.run || !event.target.closest(".track, #ruler")) return;
  const lane = isBrowsing() && event.target.closest(".strip")?.lane;
  timeline.setPointerCapture(event.pointerId);
  const { span, edge, question } = event.target;
  press = { x: event.clientX, place: placeAt(event), lane, span, edge, question, isDrag: false };
  if (!lane) seek(frameAt(event));
}

function move(event) {
  if (!press || !(press.isDrag ||= !press.lane || Math.abs(event.clientX - press.x) > SLIP)) return;
  const [from, to] = [edgeAt(press.place), edgeAt(placeAt(event))];
  const selects = press.lane && !press.edge && from !== to && shown.clock.isTimed;
  if (press.edge) preview({ ...chosen.span, [press.edge]: (press.time = to) });
  if (selects) chooseOn(press.lane, drawnSpan(Math.min(from, to), Math.max(from, to)));
  seekWithin(selects && chosen.span, frameAt(event));
}

function up(event) {
  if (!press) return;
  const { lane, span, edge, time, isDrag } = (clicked = press);
  cancel();
  if (isDrag) return edge && chosen.span && isMeant() && setEdge(edge, time);
  if (!lane) return;
  if (!edge) chooseOn(lane, span);
  seekWithin(span, frameAt(event));
}

function cancel() {
  press = null;
  preview(null);
}

function open() {
  if (clicked?.question) return session.enter("questions", clicked.question);
  if (!clicked?.span) return;
  const [first, last] = framesOf(clicked.span);
  const length = last - first + 1;
  return showFrames(first - length, 3 * length);
}

function wheel(event) {
  if (!shown || !event.target.closest(".track, #ruler")) return; // over the names, the wheel scrolls the lanes
  event.preventDefault();
  const sideways = event.shiftKey
    ? event.deltaX || event.deltaY
    : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
  const { start, stop } = wantedWindow();
  if (sideways) showFrames(start + (sideways * (stop - start)) / byId("ruler").clientWidth, stop - start);
  else zoomTimeline(Math.exp(event.deltaY / 300), placeAt(event));
}

/** To the next lane that has spans, taking the one at the playhead. */
function changeLane(step) {
  const all = strips().filter((strip) => !["states", "sound", "gaze"].includes(strip.lane.kind));
  const place = all.findIndex((strip) => isSameLane(strip.lane, { ...chosen, kind: chosen.kind ?? "gestures" }));
  const next = all[clamp(place + (chosen.kind ? step : 0), 0, all.length - 1)];
  if (next) chooseOn(next.lane, [...next.children].find(({ span }) => span && isAtPlayhead(span))?.span);
}

export const laneActions = { laneUp: () => changeLane(-1), laneDown: () => changeLane(1) };

export function startTimelineInput() {
  Object.assign(timeline, {
    onpointerdown: down,
    onpointermove: move,
    onpointerup: up,
    onpointercancel: cancel,
    ondblclick: open,
  });
  timeline.addEventListener("wheel", wheel, { passive: false });
  addEventListener("keydown", ({ key }) => key === "Escape" && press && cancel());
  byId("timeline-in").onclick = () => shown && zoomTimeline(1 / 2);
  byId("timeline-out").onclick = () => shown && zoomTimeline(2);
}
