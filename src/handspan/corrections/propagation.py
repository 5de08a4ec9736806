"""How an answer about one frame repairs the frames around it.

Errors come in spans that share a cause. So an answer is explained from stored evidence if it can be, and applied for
as long as that explanation lasts. Only a click that nothing explains goes back to the images.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from handspan.corrections.anchors import face_width_of
from handspan.corrections.neighbourhood import UNKNOWN, Strips
from handspan.model.geometry import Array, length
from handspan.model.shapes import A_THIRD, FACE_HEIGHT, rows_of_hands, set_arm_end, set_ellipse, share_inside
from handspan.model.skeleton import WRIST, hand_centre
from handspan.model.tracks import HANDS, NO_TRACKLET, Doubt, Facing, Origin, Part, State

# From a click, a size in pixels, and the person's face rows from the click's frame onward in either direction:
# the point on each frame after the first, and how far to trust it.
Follower = Callable[[Array, float, Array], Iterator[tuple[Array, float]]]

# In face widths.
SAME_HAND, NEAR, STRAYED, JUMP = 0.3, 0.33, 1.2, 0.8
REJOINED = 0.15
SLIPPED = 0.5  # hand lengths by which a followed hand was corrected, and may have become another
CORRECTION_S = 0.5  # how long a small correction of position lasts
# How long an answer vouches for a hand: one that the network follows, and one that it does not.
FOLLOWED_S, UNFOLLOWED_S = 20.0, 3.0
SPREAD = 0.98  # the most confidence that a row gets from an answer on another frame
SURE = 0.9
POINTS = ("centre", "wrist", "tip")


class Propagator:
    """Applies one answer about `person` to the strips around it."""

    def __init__(self, strips: Strips, person: int) -> None:
        self._strips, self._person, self._at = strips, person, strips.at
        here = strips.rows[strips.rows["frame"] == strips.frames[strips.at]]
        self._here = here
        self.confirmed = False  # the part was where it was thought to be
        own, size = here[here["person"] == person], tuple(strips.sizes[strips.at])
        nearest = strips.rows[(strips.rows["person"] == person) & (strips.rows["part"] == Part.FACE)]
        nearest = nearest[np.argsort(np.abs(nearest["frame"] - strips.frames[strips.at]), kind="stable")[:1]]
        self._width = face_width_of(own if len(own) else nearest if len(nearest) else here[:1], size)

    def place(self, part: Part, click: Array, point: str, follow: Follower) -> None:
        strip = self._strips.of(self._person, part)
        distance = self._distance(strip, click, point)
        if distance < NEAR:
            self._confirm(strip, click, point)
        elif part not in HANDS or not (
            self._take_other_side(part, click, point) or self._take_followed(strip, click, point)
        ):
            self._follow(strip, click, point, follow)
        self._shift(strip, slice(self._at, self._at + 1), click - strip[point][self._at])
        self._settle(strip, State.VISIBLE)
        if part == Part.FACE:
            self._hang_torso(strip)

    def hide(self, part: Part, state: State) -> None:
        strip = self._strips.of(self._person, part)
        row, was_visible = strip[self._at], strip["state"][self._at] == State.VISIBLE
        alike = ((strip["state"] == State.VISIBLE) == was_visible) & self._strips.in_view(self._person)
        if was_visible:
            alike &= (strip["tracklet"] == row["tracklet"]) & (strip["confidence"] < row["confidence"] + 0.3)
            alike &= ~(self._on_body(strip) > STRAYED)
        span = self._strips.span([strip], alike)
        if was_visible and part in HANDS:
            strip["tip"][span], strip["tracklet"][span], strip["source"][span] = np.nan, NO_TRACKLET, Origin.TRACKED
        strip["state"][span] = state
        self._vouch(strip, span, UNFOLLOWED_S)
        self._settle(strip, state)

    def swap(self) -> None:
        hands = [self._strips.of(self._person, part) for part in HANDS]
        self._exchange(*hands)
        for strip in hands:
            self._settle(strip, State(strip["state"][self._at]))

    def _distance(self, strip: Array, click: Array, point: str) -> float:
        return float(np.nan_to_num(length(strip[point][self._at] - click) / self._width, nan=np.inf))

    def _on_body(self, strip: Array) -> Array:
        """How far a part is from where it was at the answer, the person's own movement left out."""
        relative = strip["centre"] - np.nan_to_num(self._strips.of(self._person, Part.FACE)["centre"]) * (
            strip["part"][0] in HANDS
        )
        return length(relative - relative[self._at]) / self._width

    def _confirm(self, strip: Array, click: Array, point: str) -> None:
        """The part is about where it was thought to be, whether or not it was thought visible."""
        row, self.confirmed = strip[self._at], True
        alike = (strip["tracklet"] == row["tracklet"]) & (strip["state"] == row["state"])
        if row["state"] != State.VISIBLE:
            alike &= self._on_body(strip) < STRAYED
        span = self._strips.span([strip], alike, length(np.diff(strip["centre"], axis=0)) < JUMP * self._width)
        self._shift(strip, span, click - row[point])
        strip["state"][span] = State.VISIBLE
        self._vouch(strip, span, UNFOLLOWED_S if row["tracklet"] == NO_TRACKLET else FOLLOWED_S)

    def _take_other_side(self, part: Part, click: Array, point: str) -> bool:
        strip, other = (self._strips.of(self._person, side) for side in (part, Part(sum(HANDS) - part)))
        row = other[self._at]
        if self._distance(strip, click, point) < 2 * SAME_HAND:  # clasped, rather than swapped
            return False
        if (
            self._distance(other, click, point) > SAME_HAND
            or row["state"] != State.VISIBLE
            or row["source"] == Origin.ANSWER
        ):
            return False
        self._shift(strip, self._exchange(strip, other), click - strip[point][self._at])
        return True

    def _exchange(self, first: Array, second: Array) -> slice:
        """Swap two hands for as long as they stay apart and the tracks do not swap them back themselves."""
        paths = np.stack([first["centre"], second["centre"]])
        straight, crossed = (
            np.nan_to_num(length(paths[:, 1:] - order[:, :-1]), nan=self._width).sum(axis=0)
            for order in (paths, paths[::-1])
        )
        span = self._strips.span(
            [first, second], self._strips.in_view(self._person), straight + SAME_HAND * self._width < crossed
        )
        was_first, was_second = first[span].copy(), second[span].copy()
        for strip, own, taken in ((first, was_first, was_second), (second, was_second, was_first)):
            strip[span] = taken
            strip["part"][span], strip["elbow"][span] = own["part"], own["elbow"]
            self._vouch(
                strip, span, FOLLOWED_S if taken["tracklet"][self._at - span.start] != NO_TRACKLET else CORRECTION_S
            )
        return span

    def _take_followed(self, strip: Array, click: Array, point: str) -> bool:
        """Seat a hand that the network followed, which was given to someone else or to no one."""
        strips = self._strips
        here = strips.hands[strips.hands["frame"] == strips.frames[self._at]]
        gaps = length((here["points"][:, WRIST] if point == "wrist" else hand_centre(here["points"])) - click)
        if gaps.min(initial=np.inf) > 1.5 * SAME_HAND * self._width:
            return False
        track = here["tracklet"][gaps.argmin()]
        holders = self._here[(self._here["tracklet"] == track) & (self._here["part"] >= Part.LEFT_HAND)]
        if ((holders["source"] == Origin.ANSWER) | (holders["person"] == self._person)).any():
            return False
        hands = strips.hands[strips.hands["tracklet"] == track]
        rows = np.zeros(len(strip), hands.dtype)
        rows["tracklet"] = NO_TRACKLET
        rows[hands["frame"] - strips.frames.start] = hands
        holds = (rows["tracklet"] == track) & (rows["slip"] < SLIPPED)
        held = [strips.of(int(holder["person"]), Part(holder["part"])) for holder in holders]
        seated = strips.rows["frame"][(strips.rows["tracklet"] == track) & (strips.rows["part"] >= Part.LEFT_HAND)]
        holds &= held[0]["tracklet"] == track if held else ~np.isin(strip["frame"], seated)
        span = strips.span([strip, *held], holds)
        strip[span] = rows_of_hands(strip[span], rows[span], strips.sizes[span])
        strip["confidence"][span] = UNKNOWN
        self._vouch(strip, span, FOLLOWED_S)
        for robbed in held:
            for name in (*POINTS, "axes", "angle"):
                robbed[name][span] = np.nan
            robbed["state"][span], robbed["tracklet"][span] = State.HIDDEN, NO_TRACKLET
            robbed["confidence"][span], robbed["doubt"][span] = UNKNOWN, Doubt.WHERE
        return True

    def _follow(self, strip: Array, click: Array, point: str, follow: Follower) -> None:
        """Carry the click on the images, until the tracks are right again or the images lose it."""
        strips, at = self._strips, self._at
        limits, wrong_track = strips.span([strip]), strip["tracklet"][at]
        found = {at: (click, 1.0)}
        for places in (range(at + 1, limits.stop), range(at - 1, limits.start - 1, -1)):
            faces = strips.of(self._person, Part.FACE)[[at, *places]]
            for place, (position, trust) in zip(places, follow(click, self._width, faces), strict=False):
                row = strip[place]
                rejoined = length(row[point] - position) < REJOINED * self._width and row["state"] == State.VISIBLE
                sure_of_another = row["confidence"] > SURE and row["tracklet"] not in (wrong_track, NO_TRACKLET)
                if sure_of_another or (rejoined and row["confidence"] > trust):
                    break
                found[place] = position, trust
        span = slice(min(found), max(found) + 1)
        rows = strip[span]
        self._set_shape(rows, np.array([found[place][0] for place in sorted(found)]), point)
        rows["state"] = np.where(share_inside(rows, strips.sizes[span]) >= A_THIRD, State.VISIBLE, State.OUTSIDE)
        rows["source"], rows["doubt"] = Origin.TRACKED, Doubt.WHERE
        rows["confidence"] = [SPREAD * found[place][1] for place in sorted(found)]

    def _set_shape(self, rows: Array, positions: Array, point: str) -> None:
        widths, down = np.full(len(rows), self._width), np.tile([0.0, 1.0], (len(rows), 1))
        if rows["part"][0] in HANDS:
            forearms = positions - rows["elbow"]
            reach = 0.45 * self._width * np.nan_to_num(forearms / np.maximum(length(forearms), 1)[:, None])
            centres = positions + reach * (point == "wrist")
            set_arm_end(rows, centres, centres - reach, widths)
            rows["tip"], rows["tracklet"] = np.nan, NO_TRACKLET
        elif rows["part"][0] == Part.FACE:
            set_ellipse(rows, positions, down, widths * FACE_HEIGHT / 2, widths / 2)
            rows["facing"] = np.maximum(rows["facing"], Facing.FRONT)
        else:
            set_ellipse(rows, positions, down, 1.75 * widths, 1.1 * widths)

    def _hang_torso(self, face: Array) -> None:
        """Someone known only by their face gets a torso of the usual size under it."""
        torso = self._strips.of(self._person, Part.TORSO)
        lacking = ~np.isnan(face["centre"][:, 0]) & np.isnan(torso["centre"][:, 0])
        if lacking.any():
            rows = torso[lacking]
            self._set_shape(rows, face["centre"][lacking] + (0, 2.7 * self._width), "centre")
            rows["state"] = np.where(
                share_inside(rows, self._strips.sizes[lacking]) >= A_THIRD, State.VISIBLE, State.OUTSIDE
            )
            torso[lacking] = rows

    def _shift(self, strip: Array, span: slice, offset: Array) -> None:
        fading = np.exp(-self._strips.seconds[span] / CORRECTION_S)[:, None]
        for name in POINTS:
            strip[name][span] += fading * offset

    def _vouch(self, strip: Array, span: slice, lasting_s: float) -> None:
        confidence = strip["confidence"][span]
        confidence += np.maximum(SPREAD - confidence, 0) * np.exp(-self._strips.seconds[span] / lasting_s)

    def _settle(self, strip: Array, state: State) -> None:
        row: Any = strip[self._at]
        row["state"], row["source"], row["confidence"] = state, Origin.ANSWER, 1.0
