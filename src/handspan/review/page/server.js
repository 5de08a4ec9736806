// Talking to the server, and keeping what it sent for as long as it is true.

const KEPT_PICTURES = 150;
const PAGE_FRAMES = 32;

const failure = (message, stale = false) => Object.assign(new Error(message), { explained: true, stale });

async function request(path, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw failure("The server has stopped. Every answer that was acknowledged is saved.");
  });
  if (response.ok) return response;
  const { error } = await response
    .json()
    .catch(() => ({ error: "The server refused. Open the address that it printed." }));
  throw failure(error, response.status === 409);
}

export const get = async (path) => (await request(path)).json();
export const post = async (path, body = {}) => (await request(path, body)).json();
export const bytes = async (path) => (await request(path)).arrayBuffer();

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

const pictureFile = remembering(KEPT_PICTURES, async (run, frame, side) => {
  const response = await request(`runs/${run}/pictures/${frame}?side=${side}`);
  const [width, height] = response.headers.get("x-size").split("x").map(Number);
  return { blob: await response.blob(), width, height };
});

/** Width and height are the video's own, whatever `side` the image was shrunk to. */
export const picture = remembering(16, async (run, frame, side) => {
  const { blob, ...size } = await pictureFile(run, frame, side);
  return { image: await createImageBitmap(blob), ...size };
});

const page = remembering(40, (run, start) => get(`runs/${run}/rows?start=${start}&stop=${start + PAGE_FRAMES}`));

export async function rows(run, frame, revision) {
  return (await page(run, frame - (frame % PAGE_FRAMES), revision)).filter((row) => row.frame === frame);
}

const gazePage = remembering(40, (run, start) => get(`runs/${run}/gaze?start=${start}&stop=${start + PAGE_FRAMES}`));

export const gaze = async (run, frame, revision) =>
  (await gazePage(run, frame - (frame % PAGE_FRAMES), revision))[frame];

export const times = remembering(8, async (run) => new Float64Array(await bytes(`runs/${run}/times`)));
