// Playing with sound. Pictures follow the sound's clock and are the same numbered frames as when stepping.

import * as server from "./server.js";
import { session } from "./session.js";
import { hint } from "./status.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2];
const SOUND_RATE = 48000;
const PIECE_S = 3;
const PLAYING_SIDE = 1280;
const LEAD_S = 0.15;

let playing = null; // {audio, loop}
let speed = 1;

export const isPlaying = () => playing !== null;
export const isLooping = () => Boolean(playing?.loop);
export const playingSpeed = () => speed;

export function setSpeed(next) {
  speed = next;
  if (playing) play(playing.loop);
  session.emit("playback");
}

/** From the frame on screen to the end; or, given a first and last frame, over those again and again. */
export async function play(loop = null) {
  const { run, clock, problem } = session.shot;
  if (run !== session.run) return;
  if (problem) return hint("There is nothing to play without the picture.");
  if (!clock.isTimed) return hint("Unrelated pictures cannot be played.");
  stop();
  const mine = (playing = { audio: new AudioContext({ sampleRate: SOUND_RATE }), loop });
  session.emit("playback");
  const [first, last] = loop ?? [session.current.start, session.current.stop - 1];
  const from = session.frame >= first && session.frame < last ? session.frame : first;
  try {
    await playThrough(mine, run, clock, from, last);
    while (mine === playing && loop) await playThrough(mine, run, clock, first, last);
  } finally {
    if (mine === playing) await pause();
  }
}

async function playThrough(mine, run, clock, first, last) {
  const { audio } = mine;
  const [start, end] = [clock.timeOf(first), clock.timeOf(last + 1)];
  const [audioZero, pageZero] = [audio.currentTime + LEAD_S, performance.now() / 1000 + LEAD_S];
  // Without a sound device the audio clock stands still.
  const elapsed = () =>
    audio.state === "running" && audio.currentTime
      ? audio.currentTime - audioZero
      : performance.now() / 1000 - pageZero;
  const now = () => start + Math.max(elapsed(), 0) * speed;
  let [soundTo, shown] = [start, null];
  while (mine === playing && now() < end) {
    if (soundTo < end && now() > soundTo - PIECE_S / 2) {
      const at = audioZero + (soundTo - start) / speed;
      server.quietly(queueSound(mine, run, soundTo, Math.min(PIECE_S, end - soundTo), at));
      soundTo += PIECE_S;
    }
    const due = Math.min(clock.frameAt(now()), last);
    if (due + 2 <= last) server.quietly(session.load(run, due + 2, PLAYING_SIDE));
    if (due === shown) await new Promise(requestAnimationFrame);
    else await session.show(run, (shown = due), { side: PLAYING_SIDE, accept: () => mine === playing });
  }
  if (mine === playing && shown !== last) await session.show(run, last, { accept: () => mine === playing });
}

async function queueSound(mine, run, start, seconds, at) {
  const samples = await server.sound(run, start, seconds);
  if (!samples.length || mine !== playing) return;
  const buffer = mine.audio.createBuffer(1, samples.length, SOUND_RATE);
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(mine.audio, { buffer, playbackRate: speed });
  source.connect(mine.audio.destination);
  source.start(at, Math.max(0, mine.audio.currentTime - at) * speed);
}

/** For a caller that shows another frame next. */
export function stop() {
  if (!playing) return;
  playing.audio.close();
  playing = null;
  session.emit("playback");
}

/** Stops on the frame that is on screen, in full detail. */
export async function pause() {
  if (!playing) return;
  stop();
  await session.show(session.shot.run, session.shot.frame);
}

export async function seek(frame, run = session.run) {
  stop();
  const onward = Math.sign(frame - session.frame);
  if (!(await session.show(run, frame))) return;
  const next = session.frame + onward;
  if (next >= session.current.start && next < session.current.stop) server.quietly(session.load(run, next));
}
