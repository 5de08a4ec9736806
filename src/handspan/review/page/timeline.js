// A lane for each person and hand: state, doubt, gestures, questions and answers; and one for each other tier.
// Click to go there, drag a gesture's edge to move it; the wheel zooms.

import { blankContext, byId, clamp, clockTime } from "./dom.js";
import { colourOf } from "./drawing.js";
import { gesturesIn, moveGesture } from "./gestures.js";
import * as server from "./server.js";
import { session } from "./session.js";

const [LABELS, RULER, LANE, MARGIN] = [130, 24, 24, 14];
const [BAR, GRIP] = [6, 5]; // a gesture's height, and how near its edge can be taken hold of
const OPENING_FRAMES = 3000;
const canvas = byId("timeline");
const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

let shown = null; // {run, revision, start, stop, lanes, gestures, others, questions, times}
let wanted = null; // {run, start, stop}
let loading = false;
let dragged = null; // {gesture, edge, span}

const laneWidth = () => canvas.clientWidth - LABELS - MARGIN;
const xOf = (frame) => LABELS + ((frame - shown.start) / (shown.stop - shown.start)) * laneWidth();
const frameOf = (x) => Math.floor(shown.start + ((x - LABELS) / laneWidth()) * (shown.stop - shown.start));

function frameAt(seconds) {
  let [low, high] = [0, shown.times.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = shown.times[middle] < seconds - 1e-3 ? [middle + 1, high] : [low, middle];
  }
  return low;
}

const topOf = ({ name, part }) => RULER + LANE * laneOf({ person: name, part });

function edgeAt({ offsetX, offsetY }) {
  const edges = (shown?.gestures ?? [])
    .filter((gesture) => offsetY >= topOf(gesture) - 2 && offsetY <= topOf(gesture) + BAR + 2)
    .flatMap((gesture) => [0, 1].map((edge) => ({ gesture, edge, span: [...gesture.span] })));
  const away = ({ span, edge }) => Math.abs(xOf(frameAt(span[edge]) + 0.5) - offsetX);
  return edges.filter((found) => away(found) <= GRIP).sort((a, b) => away(a) - away(b))[0] ?? null;
}

function aim(start, length) {
  const run = session.current;
  length = Math.round(clamp(length, 20, run.stop - run.start));
  start = Math.round(clamp(start, run.start, run.stop - length));
  wanted = { run: session.run, start, stop: start + length };
}

async function update() {
  const length = wanted?.run === session.run ? wanted.stop - wanted.start : OPENING_FRAMES;
  if (wanted?.run !== session.run || session.frame < wanted.start || session.frame >= wanted.stop)
    aim(session.frame - length / 2, length);
  await load();
}

async function load() {
  const isCurrent = () =>
    shown?.revision === session.current.revision && ["run", "start", "stop"].every((key) => shown[key] === wanted[key]);
  while (!loading && !isCurrent()) {
    loading = true;
    const asked = { ...wanted, revision: session.current.revision };
    const path = `runs/${asked.run}/timeline?start=${asked.start}&stop=${asked.stop}&columns=${Math.round(laneWidth())}`;
    const [found, times] = await Promise.all([server.get(path), server.times(asked.run)]).finally(
      () => (loading = false),
    );
    const others = found.tiers.filter((tier) => tier.kind !== "gestures");
    shown = { ...asked, ...found, gestures: gesturesIn(found.tiers), others, times };
  }
  draw();
}

function draw() {
  if (!shown) return;
  canvas.style.height = `${RULER + LANE * Math.max(shown.lanes.length + shown.others.length, 1) + 4}px`;
  const context = blankContext(canvas);
  const box = (style, ...place) => (Object.assign(context, { fillStyle: style }), context.fillRect(...place));
  const write = (style, ...text) => (Object.assign(context, { fillStyle: style }), context.fillText(...text));
  const [states, doubt, quiet] = [["visible", "hidden", "outside"].map(colour), colour("doubt"), colour("quiet")];
  context.font = "11px Inter, system-ui, sans-serif";

  const rough = ((shown.stop - shown.start) * 110) / laneWidth();
  const step =
    [1, 2, 5, 10, 30, 60, 150, 300, 900, 1800, 9000, 18000, 54000].find((frames) => frames >= rough) ?? 108000;
  for (let frame = Math.ceil(shown.start / step) * step; frame < shown.stop; frame += step) {
    box(quiet, xOf(frame), 4, 1, 12);
    write(quiet, clockTime(shown.times[frame], step < 30 ? 2 : 0) || frame, xOf(frame) + 5, 14);
  }
  shown.lanes.forEach((lane, place) => {
    const [top, height, width] = [RULER + place * LANE, LANE - 6, laneWidth() / lane.states.length];
    box(colourOf(lane.person), 14, top + 5, 8, 8);
    write(colour("text"), `${lane.name.slice(0, 11)}  ${lane.part.replace("_hand", "")}`, 28, top + 13);
    box(colour("page"), LABELS, top, laneWidth(), height);
    lane.states.forEach((state, column) => {
      if (state < 0) return;
      const [x, rise] = [Math.floor(LABELS + column * width), height * lane.doubts[column]];
      box(states[state], x, top, Math.ceil(width) + 1, height);
      box(doubt, x, top + height - rise, Math.ceil(width) + 1, rise);
    });
    for (const column of lane.answers)
      box(colour("answer"), LABELS + (column + 0.5) * width - 1.5, top - 1, 3, height + 2);
  });
  for (const gesture of shown.gestures) {
    const span = dragged?.gesture === gesture ? dragged.span : gesture.span;
    const [left, right] = span.map((time) => clamp(xOf(frameAt(time) + 0.5), LABELS, LABELS + laneWidth()));
    box(colour("gesture"), left, topOf(gesture), right - left, BAR);
  }
  shown.others.forEach((tier, place) => {
    const top = RULER + (shown.lanes.length + place) * LANE;
    const labels = [...new Set(tier.spans.map((span) => span[2]))];
    const shades = new Map(labels.map((label) => [label, colour(`on-${label.split("_").at(-1)}`) || colour("gesture")]));
    write(colour("text"), tier.name.slice(0, 16), 28, top + 13);
    for (const [start, end, label] of tier.spans) {
      const frames = [frameAt(start), end > shown.times.at(-1) ? shown.times.length : frameAt(end)];
      const [left, right] = frames.map((frame) => Math.floor(clamp(xOf(frame), LABELS, LABELS + laneWidth())));
      box(shades.get(label), left, top, Math.max(right - left, 1), LANE - 6);
    }
  });
  for (const asked of shown.questions) {
    const [left, right] = [
      Math.max(xOf(asked.start_frame), LABELS),
      Math.min(xOf(asked.end_frame + 1), LABELS + laneWidth()),
    ];
    box(
      colour("question"),
      left,
      RULER + Math.max(laneOf(asked), 0) * LANE - (asked.part ? 3 : 7),
      Math.max(right - left, 2),
      2,
    );
  }
  if (session.frame >= shown.start && session.frame < shown.stop)
    box(colour("accent"), xOf(session.frame + 0.5) - 1, 0, 2, canvas.clientHeight);
}

const laneOf = (asked) => shown.lanes.findIndex((lane) => lane.name === asked.person && lane.part === asked.part);

/** `seek` takes a frame; `open` takes a question, when one is double-clicked. */
export function startTimeline(seek, open) {
  session.on("shot", update);
  new ResizeObserver(draw).observe(canvas.parentElement);
  canvas.onpointerdown = (event) => {
    dragged = event.button ? null : edgeAt(event);
    if (dragged) canvas.setPointerCapture(event.pointerId);
    else canvas.onpointermove(event);
  };
  canvas.onpointermove = (event) => {
    canvas.style.cursor = dragged || edgeAt(event) ? "ew-resize" : "";
    if (!shown || event.buttons !== 1 || event.offsetX < LABELS) return;
    const frame = clamp(frameOf(event.offsetX), shown.start, shown.stop - 1);
    if (dragged) dragged.span[dragged.edge] = shown.times[frame];
    seek(frame);
  };
  canvas.onpointerup = () => {
    const { gesture, edge, span } = dragged ?? {};
    dragged = null;
    if (gesture && span[edge] !== gesture.span[edge]) moveGesture(gesture.name, gesture.part, gesture.span, span);
  };
  canvas.ondblclick = ({ offsetX, offsetY }) => {
    const [frame, lane] = [frameOf(offsetX), Math.floor((offsetY - RULER) / LANE)];
    const asked = shown.questions.find(
      (asked) => laneOf(asked) === lane && asked.start_frame <= frame && frame <= asked.end_frame,
    );
    if (asked) open(asked);
  };
  canvas.onwheel = (event) => {
    if (!shown || event.offsetX < LABELS) return; // over the names, the wheel scrolls the lanes
    event.preventDefault();
    const [pivot, length, factor] = [frameOf(event.offsetX), wanted.stop - wanted.start, Math.exp(event.deltaY / 300)];
    aim(pivot - (pivot - wanted.start) * factor + (event.deltaX * length) / laneWidth(), length * factor);
    load();
  };
}
