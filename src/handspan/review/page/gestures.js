// Correcting gestures: moving an edge, adding one, removing one.

import { toast } from "./dom.js";
import * as server from "./server.js";
import { session } from "./session.js";

const NEW_FRAMES = 15;
const NEAR_FRAMES = 90;

/** Every unit in a timeline's tiers, with whose hand makes it. */
export const gesturesIn = (tiers) =>
  tiers
    .filter((tier) => tier.kind === "gestures")
    .flatMap(({ person, part, spans }) => spans.map((span) => ({ name: person, part, span: span.slice(0, 2) })));

export const moveGesture = (person, hand, old, span) =>
  session.answer({ kind: "moved_gesture", person, hand, old, new: span });

/** Actions on the gesture of the chosen hand that is nearest to the frame shown. */
export function gestureActions(chosen) {
  const withNearest = (act) => async () => {
    const { person, part } = chosen() ?? {};
    if (!part?.endsWith("hand")) return toast("Choose a hand first", true);
    const { run, frame } = session.stage.shot;
    const around = `start=${Math.max(frame - NEAR_FRAMES, 0)}&stop=${frame + NEAR_FRAMES}&columns=1`;
    const [{ tiers }, times] = await Promise.all([server.get(`runs/${run}/timeline?${around}`), server.times(run)]);
    const away = ({ span }) => Math.max(span[0] - times[frame], times[frame] - span[1]);
    const own = gesturesIn(tiers).filter((gesture) => gesture.name === person && gesture.part === part);
    const span = own.sort((a, b) => away(a) - away(b))[0]?.span;
    return act({ person, hand: part, span, now: times[frame], soon: times[frame + NEW_FRAMES] ?? times.at(-1) });
  };
  const existing = (act) =>
    withNearest((found) => (found.span ? act(found) : toast("This hand has no gesture near here", true)));
  const say = (person, hand, [start_s, end_s], made) =>
    session.answer({ kind: "gesture", person, hand, start_s, end_s, made });
  return {
    gestureStart: existing(({ person, hand, span, now }) => moveGesture(person, hand, span, [now, span[1]])),
    gestureEnd: existing(({ person, hand, span, now }) => moveGesture(person, hand, span, [span[0], now])),
    gestureRemove: existing(({ person, hand, span }) => say(person, hand, span, false)),
    gestureAdd: withNearest(({ person, hand, now, soon }) => say(person, hand, [now, soon], true)),
  };
}
