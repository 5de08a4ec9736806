// The sound's waveform, fetched in pieces and drawn as they come.

import { blankContext, element } from "./dom.js";
import * as server from "./server.js";

const PIECE_S = 30; // as the server cuts them
const PIECES_A_DRAWING = 8;
const LINGER_MS = 1200; // decoding sound would slow the answers of someone who goes quickly from question to question
const QUIETEST = 0.02; // softer sound is not magnified to fill the lane

export const waveformCanvas = element("canvas", { id: "waveform" });
let turn = 0;
let drawnFor = null;

const pieceAt = (run, time) => server.quietly(server.waveform(run, Math.floor(time / PIECE_S) * PIECE_S));

export const hasSound = async ({ run, start, clock }) =>
  clock.isTimed && Boolean((await pieceAt(run, clock.timeOf(start)))?.length);

export async function drawWaveform({ run, start, stop, clock, isBrief }) {
  const peaks = new Float32Array(waveformCanvas.clientWidth);
  if (drawnFor === (drawnFor = [run, start, stop, peaks.length].join())) return;
  const mine = ++turn;
  paint(peaks);
  if (isBrief) await new Promise((resolve) => setTimeout(resolve, LINGER_MS));
  if (mine !== turn) return;
  const timeAt = (column) => {
    const place = start + ((stop - start) * column) / peaks.length;
    const [before, after] = [0, 1].map((step) => clock.timeOf(Math.floor(place) + step));
    return before + (after - before) * (place % 1);
  };
  let [piece, pieceStart, fetched] = [null, -Infinity, 0];
  for (let column = 0; column < peaks.length; column++) {
    const from = timeAt(column);
    if (from >= pieceStart + PIECE_S) {
      if (++fetched % PIECES_A_DRAWING === 0) paint(peaks);
      [piece, pieceStart] = [await pieceAt(run, from), Math.floor(from / PIECE_S) * PIECE_S];
      if (mine !== turn) return;
      if (!piece) return (drawnFor = null);
    }
    const [first, last] = [from, timeAt(column + 1)].map((time) =>
      Math.floor(((time - pieceStart) * piece.length) / PIECE_S),
    );
    peaks[column] = piece.subarray(first, last + 1).reduce((most, peak) => Math.max(most, peak), 0);
  }
  paint(peaks);
}

function paint(peaks) {
  const [context, height] = [blankContext(waveformCanvas), waveformCanvas.clientHeight];
  const loudest = Math.max(QUIETEST, ...peaks);
  context.fillStyle = getComputedStyle(waveformCanvas).color;
  peaks.forEach((peak, column) => {
    const extent = Math.max((height * peak) / loudest, 1);
    context.fillRect(column, (height - extent) / 2, 1, extent);
  });
}
