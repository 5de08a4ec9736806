"""How an answer about one frame repairs the frames around it.

Errors come in spans that share a cause. So an answer is explained from stored evidence if it can be, and applied for
as long as that explanation lasts. Only a click that nothing explains goes back to the images.
"""

from typing import Any

import numpy as np

from handspan.corrections.click_paths import FollowClick
from handspan.corrections.neighbourhood import Neighbourhood
from handspan.corrections.parameters import CLICK_PATHS, CLICKED_SHAPES, PROPAGATION
from handspan.model.answers import Handover
from handspan.model.geometry import Array, length
from handspan.model.shapes import A_THIRD, FACE_HEIGHT, rows_of_hands, set_arm_end, set_ellipse, share_inside
from handspan.model.skeleton import WRIST, hand_centre
from handspan.model.tracks import HANDS, NO_TRACKLET, Doubt, Facing, Origin, Part, State, names

POINTS = ("centre", "wrist", "tip")


class Propagator:
    """Applies one answer about `person` to the neighbourhood of its frame, in place."""

    def __init__(self, around: Neighbourhood, person: int) -> None:
        self._around, self._person, self._at = around, person, around.at
        self._here, self._width = around.here, around.face_width(person)
        self.confirmed = False  # the part was where it was thought to be
        self.handovers: list[Handover] = []

    def place(self, part: Part, click: Array, point: str, follow: FollowClick) -> None:
        """Put a part's `point` (its centre or wrist) at a click, by the first explanation of the error that fits."""
        series = self._around.series(self._person, part)
        if self._distance(series, click, point) < PROPAGATION.confirming:
            self._confirm(series, click, point)
        elif part not in HANDS or not (
            self._swap_sides(part, click, point)
            or self._reassign_tracklet(series, click, point)
            or self._adjust(series, click, point)
        ):
            self._follow(series, click, point, follow)
        self._shift(series, slice(self._at, self._at + 1), click - series[point][self._at])
        self._mark_answered(series, State.VISIBLE)
        if part == Part.FACE:
            self._add_torso(series)

    def hide(self, part: Part, state: State) -> None:
        """Make a part hidden or outside, for as long as the tracks go on much as on the answer's frame."""
        series = self._around.series(self._person, part)
        row, was_visible = series[self._at], series["state"][self._at] == State.VISIBLE
        alike = ((series["state"] == State.VISIBLE) == was_visible) & self._around.in_view(self._person)
        if was_visible:
            alike &= series["tracklet"] == row["tracklet"]
            alike &= series["confidence"] < row["confidence"] + PROPAGATION.hiding_margin
            alike &= ~(self._drift(series) > PROPAGATION.largest_drift)
        if part in HANDS and self._is_behind_other_hand(series, part):
            alike &= self._around.seconds < PROPAGATION.covered_s
        span = self._around.span([series], alike)
        if was_visible and part in HANDS:
            series["tip"][span], series["tracklet"][span], series["source"][span] = np.nan, NO_TRACKLET, Origin.TRACKED
        series["state"][span] = state
        self._raise_confidence(series, span, PROPAGATION.guess_decay_s)
        self._mark_answered(series, state)

    def swap(self) -> None:
        hands = [self._around.series(self._person, part) for part in HANDS]
        self._exchange(*hands)
        for series in hands:
            self._mark_answered(series, State(series["state"][self._at]))

    def _distance(self, series: Array, click: Array, point: str) -> float:
        """From the tracked point to the click, in face widths; infinite if the part has no position."""
        return float(np.nan_to_num(length(series[point][self._at] - click) / self._width, nan=np.inf))

    def _drift(self, series: Array) -> Array:
        """How far a part is from its place at the answer, in face widths. A hand is measured relative to the face."""
        relative = series["centre"] - np.nan_to_num(self._around.series(self._person, Part.FACE)["centre"]) * (
            series["part"][0] in HANDS
        )
        return length(relative - relative[self._at]) / self._width

    def _confirm(self, series: Array, click: Array, point: str) -> None:
        """The part is about where it was thought to be, whether or not it was thought visible."""
        row, self.confirmed = series[self._at], True
        alike = (series["tracklet"] == row["tracklet"]) & (series["state"] == row["state"])
        if row["state"] != State.VISIBLE:
            alike &= self._drift(series) < PROPAGATION.largest_drift
        is_smooth = length(np.diff(series["centre"], axis=0)) < PROPAGATION.largest_jump * self._width
        span = self._around.span([series], alike, is_smooth)
        self._shift(series, span, click - row[point])
        series["state"][span] = State.VISIBLE
        decay_s = PROPAGATION.guess_decay_s if row["tracklet"] == NO_TRACKLET else PROPAGATION.tracklet_decay_s
        self._raise_confidence(series, span, decay_s)

    def _adjust(self, series: Array, click: Array, point: str) -> bool:
        """A click on the rim of a visible hand is still that hand. Gives whether it was one."""
        is_visible = bool(series["state"][self._at] == State.VISIBLE)
        if is_on_it := is_visible and self._distance(series, click, point) < PROPAGATION.clasped:
            self._confirm(series, click, point)
        return is_on_it

    def _is_sure(self, series: Array) -> bool:
        row = series[self._at]
        is_followed = row["state"] == State.VISIBLE and row["tracklet"] != NO_TRACKLET
        return bool(is_followed and row["confidence"] > CLICK_PATHS.sure_confidence)

    def _is_behind_other_hand(self, series: Array, part: Part) -> bool:
        other = self._around.series(self._person, Part(sum(HANDS) - part))
        is_near = self._distance(other, series["centre"][self._at], "centre") < PROPAGATION.clasped
        return is_near and self._is_sure(series) and self._is_sure(other)

    def _swap_sides(self, part: Part, click: Array, point: str) -> bool:
        """Swap left and right if the click is on the person's other hand. Gives whether it was."""
        series, other = (self._around.series(self._person, side) for side in (part, Part(sum(HANDS) - part)))
        row = other[self._at]
        if self._distance(series, click, point) < PROPAGATION.clasped:
            return False
        if (
            self._distance(other, click, point) > PROPAGATION.same_hand
            or row["state"] != State.VISIBLE
            or (row["source"] == Origin.ANSWER and not self._around.only_stated[self._at])
        ):
            return False
        self._shift(series, self._exchange(series, other), click - series[point][self._at])
        return True

    def _exchange(self, first: Array, second: Array) -> slice:
        """Swap two hands for as long as they stay apart and the tracks do not swap them back themselves."""
        paths = np.stack([first["centre"], second["centre"]])
        straight, crossed = (
            np.nan_to_num(length(paths[:, 1:] - order[:, :-1]), nan=self._width).sum(axis=0)
            for order in (paths, paths[::-1])
        )
        stay_apart = straight + PROPAGATION.same_hand * self._width < crossed
        span = self._around.span([first, second], self._around.in_view(self._person), stay_apart, swapping=True)
        was_first, was_second = first[span].copy(), second[span].copy()
        self._hand_over(span, first, second)
        self._hand_over(span, second, first)
        for series, own, taken in ((first, was_first, was_second), (second, was_second, was_first)):
            series[span] = taken
            series["part"][span], series["elbow"][span] = own["part"], own["elbow"]
            has_tracklet = taken["tracklet"][self._at - span.start] != NO_TRACKLET
            self._raise_confidence(
                series, span, PROPAGATION.tracklet_decay_s if has_tracklet else PROPAGATION.shift_decay_s
            )
        return span

    def _reassign_tracklet(self, series: Array, click: Array, point: str) -> bool:
        """Assign a hand tracklet at the click that was someone else's or no one's. Gives whether there was one."""
        around = self._around
        here = around.hands[around.hands["frame"] == around.frames[self._at]]
        gaps = length((here["points"][:, WRIST] if point == "wrist" else hand_centre(here["points"])) - click)
        if gaps.min(initial=np.inf) > PROPAGATION.reassigning_factor * PROPAGATION.same_hand * self._width:
            return False
        tracklet = here["tracklet"][gaps.argmin()]
        owners = self._here[(self._here["tracklet"] == tracklet) & (self._here["part"] >= Part.LEFT_HAND)]
        if ((owners["source"] == Origin.ANSWER) | (owners["person"] == self._person)).any():
            return False
        hands = around.hands[around.hands["tracklet"] == tracklet]
        rows = np.zeros(len(series), hands.dtype)
        rows["tracklet"] = NO_TRACKLET
        rows[hands["frame"] - around.frames.start] = hands
        holds = (rows["tracklet"] == tracklet) & (rows["slip"] < PROPAGATION.largest_slip)
        of_owners = [around.series(int(owner["person"]), Part(owner["part"])) for owner in owners]
        assigned = around.rows["frame"][(around.rows["tracklet"] == tracklet) & (around.rows["part"] >= Part.LEFT_HAND)]
        holds &= of_owners[0]["tracklet"] == tracklet if of_owners else ~np.isin(series["frame"], assigned)
        span = around.span([series, *of_owners], holds)
        series[span] = rows_of_hands(series[span], rows[span], around.sizes[span])
        series["confidence"][span] = PROPAGATION.unknown_confidence
        self._raise_confidence(series, span, PROPAGATION.tracklet_decay_s)
        for former in of_owners:
            self._hand_over(span, former, series)
            for name in (*POINTS, "axes", "angle"):
                former[name][span] = np.nan
            former["state"][span], former["tracklet"][span] = State.HIDDEN, NO_TRACKLET
            former["confidence"][span], former["doubt"][span] = PROPAGATION.unknown_confidence, Doubt.WHERE
        return True

    def _hand_over(self, span: slice, former: Array, new: Array) -> None:
        giver, taker = ((int(series["person"][0]), names(Part)[series["part"][0]]) for series in (former, new))
        self.handovers.append(Handover(self._around.frames[span], *giver, *taker))

    def _follow(self, series: Array, click: Array, point: str, follow: FollowClick) -> None:
        """Follow the click through the images, until it rejoins the tracks or is lost."""
        around, at = self._around, self._at
        limits, wrong_tracklet = around.span([series]), series["tracklet"][at]
        found = {at: (click, 1.0)}
        for places in (range(at + 1, limits.stop), range(at - 1, limits.start - 1, -1)):
            faces = around.series(self._person, Part.FACE)[[at, *places]]
            for place, (position, trust) in zip(places, follow(click, self._width, faces), strict=False):
                row = series[place]
                is_near = length(row[point] - position) < CLICK_PATHS.rejoining * self._width
                rejoined = is_near and row["state"] == State.VISIBLE and row["confidence"] > trust
                is_sure = row["confidence"] > CLICK_PATHS.sure_confidence
                if rejoined or (is_sure and row["tracklet"] not in (wrong_tracklet, NO_TRACKLET)):
                    break
                found[place] = position, trust
        span = slice(min(found), max(found) + 1)
        rows = series[span]
        self._set_shape(rows, np.array([found[place][0] for place in sorted(found)]), point)
        rows["state"] = np.where(share_inside(rows, around.sizes[span]) >= A_THIRD, State.VISIBLE, State.OUTSIDE)
        rows["source"], rows["doubt"] = Origin.TRACKED, Doubt.WHERE
        rows["confidence"] = [PROPAGATION.most_confidence * found[place][1] for place in sorted(found)]
        if series["part"][0] in HANDS:  # a path that has slipped onto the background goes on matching well
            rows["confidence"] *= 1 + CLICK_PATHS.slipping * np.expm1(-around.seconds[span] / CLICK_PATHS.slipping_s)

    def _set_shape(self, rows: Array, positions: Array, point: str) -> None:
        """Give one part's rows the usual outline, with their `point` at `positions` (n, 2)."""
        widths, down = np.full(len(rows), self._width), np.tile([0.0, 1.0], (len(rows), 1))
        if rows["part"][0] in HANDS:
            forearms = positions - rows["elbow"]
            directions = np.nan_to_num(forearms / np.maximum(length(forearms), 1)[:, None])
            reach = CLICKED_SHAPES.wrist_to_centre * self._width * directions
            centres = positions + reach * (point == "wrist")
            set_arm_end(rows, centres, centres - reach, widths)
            rows["tip"], rows["tracklet"] = np.nan, NO_TRACKLET
        elif rows["part"][0] == Part.FACE:
            set_ellipse(rows, positions, down, widths * FACE_HEIGHT / 2, widths / 2)
            rows["facing"] = np.maximum(rows["facing"], Facing.FRONT)
        else:
            major, minor = CLICKED_SHAPES.torso_semi_major * widths, CLICKED_SHAPES.torso_semi_minor * widths
            set_ellipse(rows, positions, down, major, minor)

    def _add_torso(self, face: Array) -> None:
        """Someone known only by their face gets a torso of the usual size under it."""
        torso = self._around.series(self._person, Part.TORSO)
        lacking = ~np.isnan(face["centre"][:, 0]) & np.isnan(torso["centre"][:, 0])
        if lacking.any():
            rows = torso[lacking]
            self._set_shape(rows, face["centre"][lacking] + (0, CLICKED_SHAPES.face_to_torso * self._width), "centre")
            rows["state"] = np.where(
                share_inside(rows, self._around.sizes[lacking]) >= A_THIRD, State.VISIBLE, State.OUTSIDE
            )
            torso[lacking] = rows

    def _shift(self, series: Array, span: slice, offset: Array) -> None:
        """Move a part by `offset` pixels at the answer, and by less further from it."""
        fading = np.exp(-self._around.seconds[span] / PROPAGATION.shift_decay_s)[:, None]
        for name in POINTS:
            series[name][span] += fading * offset

    def _raise_confidence(self, series: Array, span: slice, decay_s: float) -> None:
        confidence, fading = series["confidence"][span], np.exp(-self._around.seconds[span] / decay_s)
        confidence += np.maximum(PROPAGATION.most_confidence - confidence, 0) * fading

    def _mark_answered(self, series: Array, state: State) -> None:
        row: Any = series[self._at]
        row["state"], row["source"], row["confidence"] = state, Origin.ANSWER, 1.0
