// Talking to the server, and keeping what it sent for as long as it is true.

import { Clock } from "./clock.js";

const PAGE_FRAMES = 32;
const CAUSES = { 403: "restarted", 409: "stale", 410: "restarted" };

/** A failure with a message for the user. Its `reason` is `refused`, `stale`, `stopped` or `restarted`. */
export class Refusal extends Error {
  constructor(message, reason = "refused") {
    super(message);
    this.reason = reason;
  }
}

/** `launch` is that of the server which this tab was loaded from. */
export const connection = { launch: null, onLost: () => {} };

function lost(reason) {
  connection.onLost(reason);
  return new Refusal(`Handspan has ${reason === "stopped" ? "stopped" : "been started again"}.`, reason);
}

async function request(path, read, body) {
  const headers = connection.launch ? { "x-launch": connection.launch } : {};
  const stopped = () => Promise.reject(lost("stopped"));
  const options = body ? { headers, method: "POST", body: JSON.stringify(body) } : { headers };
  const response = await fetch(`/api/${path}`, options).catch(stopped);
  if (response.ok) return read(response).catch(stopped);
  if (CAUSES[response.status] === "restarted") throw lost("restarted");
  const { error } = await response.json().catch(() => ({ error: "Handspan did not understand the page. Reload it." }));
  throw new Refusal(error, CAUSES[response.status]);
}

export const get = (path) => request(path, (response) => response.json());
export const post = (path, body = {}) => request(path, (response) => response.json(), body);
const bytes = (path) => request(path, (response) => response.arrayBuffer());

/** For work that nobody waits for. Whoever needs its result will ask again, and hear of any refusal then. */
export const quietly = (promise) =>
  promise.catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));

/** Remembers the promises of a loader, forgetting failures and the least recently used. */
function remembering(capacity, load) {
  const kept = new Map();
  return (...parts) => {
    const key = parts.join();
    const promise = kept.get(key) ?? load(...parts);
    kept.delete(key);
    kept.set(key, promise);
    promise.catch(() => kept.delete(key));
    if (kept.size > capacity) kept.delete(kept.keys().next().value);
    return promise;
  };
}

const pictureFile = remembering(150, (run, frame, side) =>
  request(`runs/${run}/pictures/${frame}?side=${side}`, async (response) => {
    const [width, height] = response.headers.get("x-size").split("x").map(Number);
    return { blob: await response.blob(), width, height };
  }),
);

/** Width and height are the video's own, whatever `side` the image was shrunk to. */
export const picture = remembering(16, async (run, frame, side) => {
  const { blob, ...size } = await pictureFile(run, frame, side);
  return { image: await createImageBitmap(blob), ...size };
});

export const portrait = remembering(200, async (run, frame, x, y, side) =>
  createImageBitmap(
    await request(`runs/${run}/portraits/${frame}?x=${x}&y=${y}&side=${side}`, (reply) => reply.blob()),
  ),
);

const page = remembering(80, (run, what, start) =>
  get(`runs/${run}/${what}?start=${start}&stop=${start + PAGE_FRAMES}`),
);

/** The rows and the gaze of one frame. The revision keeps them apart from those remembered before a change. */
export async function overlay(run, frame, revision, hasGaze) {
  const pageOf = (what) => page(run, what, frame - (frame % PAGE_FRAMES), revision);
  const [rows, gaze] = await Promise.all([pageOf("rows"), hasGaze ? pageOf("gaze") : {}]);
  return { rows: rows.filter((row) => row.frame === frame), gaze: gaze[frame] };
}

export const clock = remembering(8, async (run) => new Clock(new Float64Array(await bytes(`runs/${run}/times`))));

export const sound = remembering(
  12,
  async (run, start, seconds) => new Float32Array(await bytes(`runs/${run}/sound?start=${start}&seconds=${seconds}`)),
);

export const waveform = remembering(
  1000,
  async (run, start) => new Float32Array(await bytes(`runs/${run}/waveform?start=${start}`)),
);
