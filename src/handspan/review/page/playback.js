// Playing with sound. Pictures follow the sound's clock and are the same numbered frames as when stepping.

import * as server from "./server.js";
import { session } from "./session.js";

const SOUND_RATE = 48000;
const PIECE_S = 3;
const PLAYING_SIDE = 1280;
const LEAD_S = 0.15;

let playing = null; // its AudioContext

export const isPlaying = () => playing !== null;

/** The last frame whose time has come. */
function frameAt(times, seconds, from, stop) {
  let frame = from;
  while (frame + 1 < stop && times[frame + 1] <= seconds) frame++;
  return frame;
}

async function queueSound(audio, run, start, zero) {
  const samples = new Float32Array(await server.bytes(`runs/${run}/sound?start=${start}&seconds=${PIECE_S}`));
  if (!samples.length || audio !== playing) return;
  const buffer = audio.createBuffer(1, samples.length, SOUND_RATE);
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(audio, { buffer });
  source.connect(audio.destination);
  source.start(zero + start, Math.max(0, audio.currentTime - zero - start));
}

export async function play() {
  const {
    run,
    current: { start, stop },
  } = session;
  const times = await server.times(run);
  if (Number.isNaN(times[0]) || playing) return;
  const audio = (playing = new AudioContext({ sampleRate: SOUND_RATE }));
  let frame = session.frame < stop - 1 ? session.frame : start;
  let soundTo = times[frame];
  const [zero, began] = [audio.currentTime + LEAD_S - soundTo, performance.now() / 1000 + LEAD_S - soundTo];
  // Without a sound device the audio clock stands still.
  const now = () =>
    audio.state === "running" && audio.currentTime ? audio.currentTime - zero : performance.now() / 1000 - began;
  while (audio === playing && frame < stop - 1 && run === session.run) {
    if (now() > soundTo - PIECE_S / 2) queueSound(audio, run, (soundTo += PIECE_S) - PIECE_S, zero);
    const due = frameAt(times, now(), frame, stop);
    if (due + 2 < stop) session.load(run, due + 2, PLAYING_SIDE).catch(() => {});
    if (due > frame) await session.show(run, (frame = due), { side: PLAYING_SIDE }).catch(() => {});
    else await new Promise(requestAnimationFrame);
  }
  if (audio === playing) await pause();
}

/** Stops on the frame that is on screen, in full detail. */
export async function pause() {
  if (!playing) return;
  playing.close();
  playing = null;
  await session.show(session.run, session.stage.shot.frame);
}
