"""Which body tracks are the same person: first by motion across short breaks, then by appearance."""

import math
from dataclasses import dataclass, field

import numpy as np

from handspan.model.answers import Anchor
from handspan.model.geometry import Array, depth_in_box
from handspan.model.look import difference
from handspan.model.settings import Settings
from handspan.model.uncertain import Link, Sighting
from handspan.tracking.solve.calibration import probability

# Differences in look up to which two tracks are one person: anywhere, and where one goes on from the other.
ALIKE, ALIKE_IN_PLACE = 0.45, 0.56
CLOSE_CALL = 0.1  # a difference this near to the first is worth a question
MOST_DOUBTS = 100
A_HEAD, A_FACE, A_BODY = 0.3, 0.4, 0.55  # the detectors' scores, and a reading's quality
WORTH_ASKING = 0.05  # the least chance that something is a person
SHORT_BREAK_S = 2.0
ACROSS = 0.6  # of the image's width
WALKING_PACE = 4.0  # face widths a second
CONFIRMED_BODY, UNCONFIRMED_BODY = 0.48, 0.55  # the least mean quality of a track that is someone


@dataclass
class Figure:
    """One track, or several of the same person."""

    tracks: list[int]
    spans: Array  # (tracks, 2): first and last frames
    look: Array
    prominence: float  # face width, summed over frames
    chance: float  # that it is anyone at all
    entrance: tuple[int, float]  # the first frame, and the face's x on it
    anchor: Anchor  # where the most prominent track is clearest

    @property
    def real(self) -> bool:
        return self.chance > 0.5

    def overlaps(self, other: "Figure") -> bool:
        starts, ends = self.spans.T
        return bool(((starts <= other.spans[:, 1:]) & (ends >= other.spans[:, :1])).any())

    def absorb(self, other: "Figure") -> None:
        self.anchor = max(self, other, key=lambda figure: figure.prominence).anchor
        self.tracks += other.tracks
        self.spans = np.concatenate([self.spans, other.spans])
        self.look = self.look + other.look
        self.prominence += other.prominence
        self.chance = max(self.chance, other.chance)
        self.entrance = min(self.entrance, other.entrance)


@dataclass(frozen=True)
class Cast:
    """Everyone in a run."""

    # Those who do not matter have negative numbers, so that their hands go to nobody else. What is nobody is left out.
    person_of_track: dict[int, int]
    spans: Array  # (tracks, 5): person, first frame, last frame, and the face's x on those two
    unseen: int | None  # the person for hands whose body is never in view; None if there is no room for one
    links: list[Link]
    sightings: list[Sighting]
    sureness: dict[int, float] = field(default_factory=dict)  # that a track has the right person, if below 1

    def absent_nearest(self, frames: Array, in_stills: bool, hands_x: Array, widths: Array) -> Array:
        """For each frame, who a hand without a body belongs to, or -1.

        That is the absent person seen nearest in time, unless they were at the image's other side.
        """
        nobody = -1 if self.unseen is None else self.unseen
        if in_stills:
            taken = (self.spans[:, 1] == frames[:, None]).sum(axis=1)
            return np.where(taken == 0, 1, np.where(nobody < 0, nobody, taken + 1))
        owners, nearest = np.full(len(frames), nobody), np.full(len(frames), np.inf)
        for person in np.unique(self.spans[:, 0]):
            _, starts, ends, first_x, last_x = self.spans[self.spans[:, 0] == person].T
            gaps = np.maximum(starts - frames[:, None], frames[:, None] - ends)
            span, away = gaps.argmin(axis=1), gaps.min(axis=1)
            is_across = np.abs(np.where(frames < starts[span], first_x[span], last_x[span]) - hands_x) > ACROSS * widths
            better = (away > 0) & (away < nearest) & ~(is_across & (self.unseen is not None))
            owners[better], nearest[better] = person, away[better]
        return owners


def identify(sightings: Array, heads: Array, times: Array, settings: Settings) -> Cast:
    order = np.lexsort((sightings["frames"][:, 0], sightings["tracklet"]))
    ordered = sightings[order]
    groups = np.split(ordered, np.flatnonzero(np.diff(ordered["tracklet"])) + 1) if len(ordered) else []
    heads = heads[heads["tracklet"].argsort(kind="stable")]
    tracks = np.ascontiguousarray(heads["tracklet"])
    figures = [
        _figure(group, heads[slice(*tracks.searchsorted(group["tracklet"][0] + np.arange(2)))]) for group in groups
    ]
    sureness: dict[int, float] = {}
    links: list[Link] = []
    if settings.stills:
        numbered = _number_in_each_image([figure for figure in figures if figure.real], settings.people)
    else:
        figures = _join_breaks(figures, groups, times)
        people, links = _match_looks(
            [each for each in figures if each.real or not len(heads)], settings.people, sureness
        )
        numbered = list(enumerate(sorted(people, key=lambda person: person.entrance), 1))
    ends = {int(group["tracklet"][0]): (group["faces"][0, 0, 0], group["faces"][-1, 1, 0]) for group in groups}
    spans = [
        (number, *span, *ends[track])
        for number, figure in numbered
        for track, span in zip(figure.tracks, figure.spans, strict=True)
    ]
    count = max((number for number, _ in numbered), default=0)
    return Cast(
        {track: -track - 1 for figure in figures if figure.real for track in figure.tracks}
        | {track: number for number, figure in numbered for track in figure.tracks},
        np.array(spans, int).reshape(-1, 5),
        None if settings.people is not None and count >= settings.people else count + 1,
        sorted(links, key=lambda link: -link.frame_count)[:MOST_DOUBTS],
        _unclear(figures, {track for _, figure in numbered for track in figure.tracks}, len(heads) > 0),
        sureness,
    )


def chance_of_someone(sightings: Array, heads: Array) -> float:
    """That one track is a person, from its rows of both tables."""
    surveyed = heads[heads["surveyed"]]
    if not len(heads):
        quality = np.average(sightings["quality"], weights=np.diff(sightings["frames"])[:, 0] + 1)
        least = CONFIRMED_BODY if sightings["confirmed"].any() else UNCONFIRMED_BODY
        return 1.0 if quality > least else float(np.clip(2 * (quality - 0.35), 0.05, 0.5))
    if not len(surveyed):
        return 0.0
    if signs := signs_of_someone(surveyed):
        chance = float(probability("track_is_someone", surveyed[:1], signs)[0])
        # A ball passes for a head and a bent back for a person, so it takes two networks to make someone.
        is_boxed = (surveyed["box_score"] > 0) & (surveyed["score"] > A_HEAD)
        is_borne_out = is_boxed | (surveyed["face"] > A_FACE) | (surveyed["body"] > A_BODY)
        return chance if is_borne_out.any() else chance / 2
    # Not fitted: nobody whose head is out of the image is labelled. Boxes of what is nobody seldom score so high.
    borne_out = surveyed["body"].any() or (surveyed["box_score"] > 0).sum() > 1
    return float(surveyed["box_score"].max()) ** 8 * (1 if borne_out else 0.6)


def signs_of_someone(surveyed: Array) -> dict[str, Array]:
    """From one track's surveys. There are none if its head is out of the image."""
    boxes, scores = surveyed["box"], surveyed["score"].astype(float)
    if ((scores == 0) & _is_cut_off(surveyed)).mean() >= 0.5:
        return {}

    def usual(values: Array) -> Array:
        """Near the best, so that nobody is doubted for the time they were half hidden."""
        return np.quantile(np.nan_to_num(values.astype(float)), [0.75])

    below_top = (surveyed["centre"][:, 1] - boxes[:, 1]) / surveyed["width"]
    return {
        "head": usual(scores),
        "box": usual(surveyed["box_score"]) ** 4,
        "face": usual(surveyed["face"]),
        "body": usual(surveyed["body"]),
        "seen": np.log([min((scores > 0.1).sum() + 0.5, 8)]),
        "unboxed": np.log([min(len(surveyed), 8) + 1]) * (not surveyed["box_score"].any()),
        "low_in_box": np.median(below_top - 0.7, keepdims=True).clip(0, 1),
    }


def _is_cut_off(heads: Array) -> Array:
    """Whether heads that the detector did not see are beyond the image's edge, or under a black bar along it."""
    top, widths = heads["box"][:, 1], heads["width"]
    is_squeezed = (top < 1.5 * widths) & (heads["centre"][:, 1] - top < 0.45 * widths)
    return (top < widths / 4) | is_squeezed | (depth_in_box(heads["centre"], heads["box"]) < 0)


def cost_of_break(end: np.void, start: np.void, wait_s: float) -> float | None:
    """How badly one sighting goes on from another, some time later. None if it cannot."""
    apart = math.dist(end["faces"][1], start["faces"][0]) / end["face_width"]
    moved = apart / (1 + WALKING_PACE * wait_s) + abs(math.log(start["face_width"] / end["face_width"]))
    unlike = float(difference(end["look"], start["look"]))
    # A cut or a crossing can put someone else in the same place, so the longer the break, the more looks count.
    allowed = ALIKE_IN_PLACE - (ALIKE_IN_PLACE - ALIKE) * max(moved, wait_s / SHORT_BREAK_S)
    return unlike + 0.2 * moved if wait_s < SHORT_BREAK_S and moved < 1 and unlike < allowed else None


def _figure(sightings: Array, heads: Array) -> Figure:
    frames = sightings["frames"]
    durations = frames[:, 1] - frames[:, 0] + 1
    clearest = sightings[np.lexsort((durations, sightings["quality"]))[-1]]
    x, y = clearest["faces"][1].tolist()
    return Figure(
        [int(sightings["tracklet"][0])],
        np.array([[frames[0, 0], frames[-1, 1]]]),
        np.tensordot(durations, sightings["look"].astype(float), 1),
        float(durations @ sightings["face_width"]),
        chance_of_someone(sightings, heads),
        (int(frames[0, 0]), float(sightings["faces"][0, 0, 0])),
        Anchor("face", int(clearest["frames"][1]), x, y, float(clearest["face_width"])),
    )


def _number_in_each_image(figures: list[Figure], limit: int | None) -> list[tuple[int, Figure]]:
    numbered: list[tuple[int, Figure]] = []
    for figure in sorted(figures, key=lambda figure: (figure.spans[0, 0], -figure.prominence)):
        same_image = numbered and numbered[-1][1].spans[0, 0] == figure.spans[0, 0]
        numbered.append((numbered[-1][0] + 1 if same_image else 1, figure))
    return [(number, figure) for number, figure in numbered if limit is None or number <= limit]


def _join_breaks(figures: list[Figure], groups: list[Array], times: Array) -> list[Figure]:
    starts = times[[group["frames"][0, 0] for group in groups]]
    links = []
    for earlier, group in enumerate(groups):
        end = group[-1]
        waits = starts - times[end["frames"][1]]
        for later in np.flatnonzero((waits > 0) & (waits < SHORT_BREAK_S)).tolist():
            if (cost := cost_of_break(end, groups[later][0], waits[later])) is not None:
                links.append((cost, earlier, later))
    joined = list(figures)
    for _, earlier, later in sorted(links):
        first, second = joined[earlier], joined[later]
        if first is not second and not first.overlaps(second):
            first.absorb(second)
            joined = [first if figure is second else figure for figure in joined]
    return list({id(figure): figure for figure in joined}.values())


def _match_looks(
    figures: list[Figure], limit: int | None, sureness: dict[int, float]
) -> tuple[list[Figure], list[Link]]:
    """The most prominent figures found people; each of the rest joins the likest person that it never meets."""
    people: list[Figure] = []
    links = []
    for figure in sorted(figures, key=lambda figure: (not figure.real, -figure.prominence)):
        is_full = limit is not None and len(people) >= limit
        unlike = difference(figure.look, np.array([person.look for person in people])) if people else np.zeros(0)
        likest = next((place for place in unlike.argsort() if not people[place].overlaps(figure)), None)
        joined = likest is not None and bool(unlike[likest] < (ALIKE_IN_PLACE if is_full else ALIKE))
        if (
            likest is not None
            and abs(unlike[likest] - ALIKE) < CLOSE_CALL
            and (joined or (figure.real and not is_full))
        ):
            same = 1 / (1 + math.exp((unlike[likest] - ALIKE) / (CLOSE_CALL / 2)))
            sureness |= dict.fromkeys(figure.tracks, same if joined else 1 - same)
            first, last, count = int(figure.spans.min()), int(figure.spans.max()), int(np.diff(figure.spans).sum()) + 1
            links.append(Link(figure.anchor, people[likest].anchor, first, last, count, same, joined))
        if likest is not None and joined:
            people[likest].absorb(figure)
        elif figure.real and not is_full:
            people.append(figure)
    return people, links


def _unclear(figures: list[Figure], counted: set[int], has_heads: bool) -> list[Sighting]:
    unclear = [
        each for each in figures if not each.real and each.chance >= WORTH_ASKING and each.tracks[0] not in counted
    ]
    unclear.sort(key=lambda figure: -figure.prominence * figure.chance)
    return [
        Sighting(
            figure.anchor, int(figure.spans.min()), int(figure.spans.max()), figure.chance, figure.tracks * has_heads
        )
        for figure in (unclear if has_heads else unclear[:MOST_DOUBTS])
    ]
