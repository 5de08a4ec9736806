// The timeline's height. It fits its lanes until it is dragged. It does not shrink within a run, or the picture would
// jump at every zoom.

import { byId, clamp } from "./dom.js";
import { keep } from "./place.js";
import { session } from "./session.js";
import { shown } from "./timeline.js";

const LEAST_HEIGHT = 24;
const SHARES = { brief: 0.22, full: 0.34, dragged: 0.7 }; // the most that it takes of the window's height

export function startTimelineHeight(kept) {
  const timeline = byId("timeline");
  let [dragged, fitted, fittedFor] = [kept.height ?? null, 0, null];
  const resize = () => {
    const height = dragged ?? Math.min(fitted, (shown?.isBrief ? SHARES.brief : SHARES.full) * innerHeight);
    timeline.style.height = `${clamp(height, LEAST_HEIGHT, SHARES.dragged * innerHeight)}px`;
  };
  const fit = () => {
    const now = `${shown.run} ${shown.isBrief}`;
    fitted = Math.max(fittedFor === now ? fitted : 0, byId("grid").offsetHeight);
    fittedFor = now;
    resize();
  };
  session.on("lanes", fit);
  addEventListener("resize", resize);
  const divider = byId("divider");
  divider.onpointerdown = ({ pointerId, clientY }) => {
    const bottom = clientY + timeline.offsetHeight;
    divider.setPointerCapture(pointerId);
    divider.onpointermove = (event) => ((dragged = bottom - event.clientY), resize());
  };
  divider.onlostpointercapture = () => (divider.onpointermove = null);
  divider.ondblclick = () => ((dragged = null), resize());
  keep("height", () => dragged);
}
