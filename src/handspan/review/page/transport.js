// The bar above the timeline, and the keys for moving through a run. None of it edits anything.

import { byId, clamp, element, update } from "./dom.js";
import { keep } from "./place.js";
import { isLooping, isPlaying, pause, play, playingSpeed, seek, setSpeed, SPEEDS } from "./playback.js";
import { session } from "./session.js";
import { button } from "./shortcuts.js";
import { complain, hint } from "./status.js";
import { clockTime, typedTime } from "./words.js";

const changeSpeed = (step) => setSpeed(SPEEDS[clamp(SPEEDS.indexOf(playingSpeed()) + step, 0, SPEEDS.length - 1)]);

function loop() {
  if (isLooping()) return pause();
  const frames = session.mode.selection();
  return frames ? play(frames) : hint("Choose a span to loop first, or drag over the timeline.");
}

export const transportActions = {
  back: () => seek(session.frame - 1),
  forward: () => seek(session.frame + 1),
  farBack: () => seek(session.frame - 10),
  farForward: () => seek(session.frame + 10),
  first: () => seek(session.current.start),
  last: () => seek(session.current.stop - 1),
  play: () => (isPlaying() ? pause() : play()),
  loop,
  slower: () => changeSpeed(-1),
  faster: () => changeSpeed(1),
};

function showButtons() {
  const plain = { showKey: false };
  update(
    byId("steps"),
    button("back", "‹", plain),
    button("play", isPlaying() ? "Pause" : "Play", { ...plain, id: "play" }),
    button("forward", "›", plain),
    button("loop", "Loop", { ...plain, ariaPressed: String(isLooping()) }),
  );
  byId("speed").value = playingSpeed();
}

function showPlace() {
  const { frame, clock } = session.shot;
  const values = { frame, time: clockTime(clock?.timeOf(frame)) };
  for (const [id, value] of Object.entries(values)) if (document.activeElement !== byId(id)) byId(id).value = value;
  byId("time").disabled = !clock?.isTimed;
}

function goToFrame(text) {
  const [frame, { start, stop }] = [/^\s*\d+\s*$/.test(text) ? Number(text) : NaN, session.current];
  if (Number.isNaN(frame)) return complain(`Type a frame from ${start} to ${stop - 1}.`);
  if (frame < start || frame >= stop) hint(`The frames go from ${start} to ${stop - 1}.`);
  return seek(frame);
}

function goToTime(text) {
  const [time, { clock }, { start, stop }] = [typedTime(text), session.shot, session.current];
  if (Number.isNaN(time)) return complain("Type a time such as 1:23.5, or seconds such as 83.5.");
  const [first, last] = [clock.timeOf(start), clock.timeOf(stop)];
  if (time < first - 1e-3 || time > last) hint(`The run goes from ${clockTime(first)} to ${clockTime(last)}.`);
  return seek(clock.frameAt(time));
}

export function startTransport(kept) {
  for (const [id, goTo] of Object.entries({ frame: goToFrame, time: goToTime })) {
    const field = byId(id);
    field.onfocus = () => field.select();
    field.onblur = () => session.shot && showPlace();
    field.onkeydown = ({ key }) => {
      const text = field.value;
      if (key === "Enter" || key === "Escape") field.blur();
      if (key === "Enter") goTo(text);
    };
  }
  byId("speed").append(...SPEEDS.map((speed) => element("option", { value: speed }, `${speed}×`)));
  byId("speed").onchange = ({ target }) => (target.blur(), setSpeed(Number(target.value)));
  session.on("shot", showPlace);
  session.on("playback", showButtons);
  keep("speed", playingSpeed);
  setSpeed(kept.speed ?? 1);
}
