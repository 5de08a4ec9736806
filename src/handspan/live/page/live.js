// Shows what the WebSocket sends: a record, then its pictures. Each is acknowledged, so none ever waits in a queue.

import { drawAvatar } from "./avatar.js";
import { byId } from "./dom.js";
import { drawShot, viewOf, wholeOf } from "./drawing.js";

const rowsOf = ({ people }) =>
  people.flatMap(({ id, parts }) =>
    Object.entries(parts).map(([part, { state, x, y, semi_major, semi_minor, angle_deg }]) => ({
      person: Number(id) || 0,
      name: id,
      part,
      state,
      centre: x === null ? null : [x, y],
      axes: [semi_major, semi_minor],
      angle: angle_deg,
    })),
  );

async function show(record, blobs) {
  const images = await Promise.all(blobs.map((blob) => createImageBitmap(blob)));
  record.pictures.forEach((name, place) => {
    const [canvas, picture] = [byId(name), { image: images[place], width: record.width, height: record.height }];
    canvas.parentElement.hidden = false;
    drawShot(canvas, viewOf(canvas, wholeOf(picture)), { picture, rows: rowsOf(record) });
    picture.image.close();
  });
  drawAvatar(byId("avatar"), record.avatar, byId("mirror").checked);
  if (socket.readyState === WebSocket.OPEN) byId("notice").textContent = "";
  byId("people").textContent = record.people.length;
  byId("rate").textContent = record.rate.toFixed(0);
  byId("latency").textContent = `${record.latency_ms.toFixed(0)} / ${record.latency_95_ms.toFixed(0)} ms`;
  byId("camera").dataset.frame = record.frame;
}

const socket = new WebSocket(`ws://${location.host}/ws?pictures`);
let [record, blobs] = [null, []];
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") [record, blobs] = [JSON.parse(data), []];
  else blobs.push(data);
  if (blobs.length < record.pictures.length) return;
  await show(record, blobs);
  requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send("next"));
};
socket.onclose = () => (byId("notice").textContent = "Tracking has stopped");
