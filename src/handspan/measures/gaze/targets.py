"""Which part each sample falls on.

The part that fits best is the one whose edge the gaze is deepest inside, or nearest outside. Faces and hands go before
torsos, which are behind them, and what is covered at that point by something nearer does not count. Arms and legs
count only where no part does.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from handspan.measures.gaze.angles import degrees_between, rays
from handspan.measures.gaze.parameters import TARGETS
from handspan.model.gaze import LABEL, NO_PART, NOBODY, Lens, Target
from handspan.model.geometry import Array, length, offset_from_segment, same_frame
from handspan.model.shapes import face_widths
from handspan.model.tracks import WEARER, Part, State

# Exact angles are costly, so are worked out only within this many margins by the scale at the image's centre.
# A degree is more pixels toward the edge of some lenses, but never three times as many.
_SCALE_BOUND = 3
# Parts are ranked by layer, and then by distance, which is capped so that it never outweighs a layer.
_LAYER, _ABSENT = 1e4, 1e3


def unlabelled(count: int, target: Target) -> Array:
    return np.full(count, np.array((NOBODY, target, *(NOBODY, NO_PART) * 2, np.nan, np.nan, False, -1), LABEL))


def shown_as(rows: Array) -> tuple[Array, Array]:
    """The target that each row would be, and whether it can be looked at. Rows come in fours, one for each part."""
    is_head = (rows["part"] == Part.FACE) & (rows["state"] == State.HIDDEN)
    is_head &= np.roll(rows["state"], -1) != State.HIDDEN  # with the torso hidden too, they are behind someone
    return np.where(is_head, np.int8(Target.HEAD), rows["part"]), is_head | (rows["state"] == State.VISIBLE)


def label_outlines(
    by_margin: dict[float, Array], points: Array, frames: Array, outlines: Array, lens: Lens | None, unit: str
) -> None:
    """Lay `outlines` over the labels of samples that are in no part."""
    outside = np.flatnonzero(~np.all([labels["distance_faces"] == 0 for labels in by_margin.values()], axis=0))
    own, which = same_frame(frames[outside], outlines["frame"])
    own, outlines = outside[own], outlines[which]
    offsets = offset_from_segment(points[own], outlines["ends"][:, 0], outlines["ends"][:, 1])
    pixels = length(offsets) - outlines["radius"]
    scale = outlines["face_width"]
    if lens and unit == "deg":
        scale = np.full(len(own), _SCALE_BOUND * np.radians(lens.focal[0]))
    near = np.flatnonzero(pixels <= max(by_margin) * scale)
    near = near[np.argsort(-pixels[near], kind="stable")]  # the best is written last
    own, outlines, offsets, pixels = own[near], outlines[near], offsets[near], pixels[near].clip(0)
    distances = pixels / scale[near]
    if lens and unit == "deg":
        edges = points[own] - offsets * (pixels / np.maximum(length(offsets), 1e-6))[:, None]
        distances = degrees_between(rays(lens, points[own]), rays(lens, edges))
    for margin, labels in by_margin.items():
        # A look right at someone untracked is in doubt even beside someone else.
        is_at_someone = (pixels == 0) & (outlines["sighting"] >= 0) & ~(labels["distance_faces"][own] == 0)
        hit = np.where(labels["target"][own] == Target.BACKGROUND, distances <= margin, is_at_someone)
        labels["target"][own[hit]] = np.where(outlines["sighting"][hit] < 0, Target.BODY, Target.AMBIGUOUS)
        labels["person"][own[hit]], labels["sighting"][own[hit]] = outlines["person"][hit], outlines["sighting"][hit]


def label(
    points: Array, frames: Array, rows: Array, lens: Lens | None, margins: Sequence[float], unit: str
) -> Iterator[Array]:
    """Labels of valid samples for each of some margins, from the tracks of their frames."""
    widths = face_widths(rows)
    targets, usable = shown_as(rows)
    usable &= np.isfinite(rows["centre"][:, 0]) & (rows["axes"][:, 1] > 0)
    rows, targets, widths = rows[usable], targets[usable], np.nan_to_num(widths[usable], nan=1.0)
    if not len(rows) or not len(points):
        yield from (unlabelled(len(points), Target.BACKGROUND) for _ in margins)
        return
    # A column for each part that is visible on a sample's frame.
    first, stop = (np.ascontiguousarray(rows["frame"]).searchsorted(frames, side) for side in ("left", "right"))
    slots = first[:, None] + np.arange((stop - first).max(initial=2))
    present, slots = slots < stop[:, None], np.minimum(slots, len(rows) - 1)
    shapes, each = _Ellipses(rows), np.arange(len(points))
    people, parts, widths = rows["person"][slots], rows["part"][slots], widths[slots]
    pixels, across, down = shapes.to_edge(points[:, None], slots)
    pixels[~present] = np.inf
    faces, degrees = pixels / widths, np.full(pixels.shape, np.nan, np.float32)
    if lens is not None:
        degrees = pixels * np.float32(np.degrees(1 / lens.focal[0]))
        near = degrees <= np.maximum(_SCALE_BOUND * max(margins) * (unit == "deg"), degrees.min(axis=1, keepdims=True))
        which = np.nonzero((near | (unit != "deg")) & present)
        edges = points[which[0]] - pixels[which][:, None] * np.stack([across[which], down[which]], axis=1)
        degrees[which] = np.sign(pixels[which]) * degrees_between(rays(lens, points)[which[0]], rays(lens, edges))
    fits = np.minimum(degrees if unit == "deg" else faces, _ABSENT)

    is_hand, is_face, inside = parts >= Part.LEFT_HAND, parts == Part.FACE, pixels < 0
    nearness = np.where(people == WEARER, np.float32(1e6), widths)
    # A hand that was seen is not behind anyone's torso or face.
    front, front_hand = ((nearness * kind).max(axis=1, keepdims=True) for kind in (inside, inside & is_hand))
    covered = np.where(is_hand, front_hand, front) > TARGETS.nearer_factor * nearness
    hand, face = (np.where(kind, fits, np.inf).argmin(axis=1) for kind in (is_hand, is_face))
    on_hand, has_face = (is_hand & inside)[each, hand], (is_face & present)[each, face]
    hands, heads = slots[each, hand], slots[each, face]
    covered[each, face] |= has_face & on_hand & (shapes.to_edge(rows["centre"][heads], hands)[0] < 0)
    touching = has_face & (shapes.to_edge(rows["centre"][hands], heads)[0] < rows["axes"][hands, 0])

    for margin in margins:
        # Layer 0 is faces and hands, 1 is torsos, and 2 is whatever is too far or covered.
        layers = np.where((fits <= margin) & ~covered, parts == Part.TORSO, 2)
        ranks = layers * _LAYER + fits.astype(float)
        best = ranks.argmin(axis=1)
        ranks[each, best] = np.inf
        second = ranks.argmin(axis=1)
        hit = layers[each, best] < 2
        # A hand at the face is so near that no tracker can tell which is looked at.
        at_face = touching & ((best == hand) & (second == face) | (best == face) & (second == hand) & on_hand)
        tied = (fits[each, second] - fits[each, best] < TARGETS.tie_share * margin) | (at_face & is_hand[each, hand])
        tied &= hit & (layers[each, second] == layers[each, best])
        labels = unlabelled(len(points), Target.BACKGROUND)
        for name, slot in (("nearest", best), ("runner_up", second)):
            labels[name] = np.where(present[each, slot], targets[slots[each, slot]], NO_PART)
            labels[f"{name}_person"] = np.where(present[each, slot], people[each, slot], NOBODY)
        for name, distances in (("distance_faces", faces), ("distance_deg", degrees)):
            labels[name] = np.where(present[:, 0], np.maximum(distances[each, best], 0), np.nan)
        labels["target"] = np.select([tied, hit], [Target.AMBIGUOUS, labels["nearest"]], Target.BACKGROUND)
        one_person = hit & (~tied | (labels["nearest_person"] == labels["runner_up_person"]))
        labels["person"] = np.where(one_person, labels["nearest_person"], NOBODY)
        yield labels


class _Ellipses:
    """The outlines of some rows of tracks, in pixels."""

    def __init__(self, rows: Array) -> None:
        angles = np.radians(np.nan_to_num(rows["angle"]))
        self._values = np.stack([*rows["centre"].T, *rows["axes"].T, np.cos(angles), np.sin(angles)])

    def to_edge(self, points: Array, slots: Array) -> tuple[Array, Array, Array]:
        """The distance of points from the edges of some of the ellipses, negative inside, and the outward direction."""
        x, y, major, minor, cos, sin = (values[slots] for values in self._values)
        x, y = points[..., 0] - x, points[..., 1] - y
        along, across = (x * cos + y * sin) / major, (y * cos - x * sin) / minor + np.float32(1e-6)
        radius = np.sqrt(along * along + across * across)
        # The distance from the tangent where the line from the centre crosses the edge.
        along, across = along / major, across / minor
        slope = length(np.stack([along, across], axis=-1))
        along, across = along / slope, across / slope
        return radius * (radius - 1) / slope, along * cos - across * sin, along * sin + across * cos
