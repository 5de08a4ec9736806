"""Which body tracklets are the same person: first by motion across short breaks, then by appearance."""

import math
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.answers import Anchor
from handspan.model.geometry import Array
from handspan.model.look import difference
from handspan.model.settings import Settings
from handspan.model.uncertain import Link, Sighting
from handspan.tracking.solve.existence import chance_of_someone


class IdentityParameters(NamedTuple):
    """When two body tracklets are one person. Differences in look are between colour histograms, from 0 to 1."""

    alike: Annotated[float, "difference in look up to which two tracklets anywhere are one person"] = 0.45
    alike_in_place: Annotated[float, "the same, where one begins just where and when the other ends"] = 0.56
    short_break_s: Annotated[float, "longest break across which tracklets are joined by motion"] = 2.0
    walking_speed: Annotated[float, "face widths a second that someone may move during a break"] = 4.0
    motion_cost: Annotated[float, "cost of the furthest such move, on the scale of differences in look"] = 0.2
    close_call: Annotated[float, "a difference in look this near to `alike` is worth a question"] = 0.1
    doubt_scale: Annotated[float, "change of difference that changes the odds of being one person e-fold"] = 0.05
    worth_asking: Annotated[float, "least chance of being a person at which a tracklet is asked about"] = 0.05
    most_doubts: Annotated[int, "close calls kept for questions; with no detector, unclear tracklets too"] = 100
    far_side: Annotated[float, "share of the image's width from an absent person beyond which no hand is theirs"] = 0.6


IDENTITY = IdentityParameters()
NOBODY = -1


@dataclass
class TrackletGroup:
    """One body tracklet, or several that were found to be the same person."""

    tracklets: list[int]
    spans: Array  # (tracklets, 2): first and last frames
    look: Array  # (regions, colours): histograms, summed over frames
    prominence: float  # face width in pixels, summed over frames
    chance: float  # that it is a person at all
    entrance: tuple[int, float]  # the first frame, and the face's x on it
    anchor: Anchor  # where the most prominent tracklet is clearest

    @property
    def is_someone(self) -> bool:
        return self.chance > 0.5

    def overlaps(self, other: TrackletGroup) -> bool:
        starts, ends = self.spans.T
        return bool(((starts <= other.spans[:, 1:]) & (ends >= other.spans[:, :1])).any())

    def absorb(self, other: TrackletGroup) -> None:
        self.anchor = max(self, other, key=lambda group: group.prominence).anchor
        self.tracklets += other.tracklets
        self.spans = np.concatenate([self.spans, other.spans])
        self.look = self.look + other.look
        self.prominence += other.prominence
        self.chance = max(self.chance, other.chance)
        self.entrance = min(self.entrance, other.entrance)


@dataclass(frozen=True)
class Identities:
    """Who each body tracklet of a run is."""

    # People beyond the `people` setting have negative numbers: they get no rows, but their hands go to nobody else.
    # A tracklet that is no person is left out.
    person_of_tracklet: dict[int, int]
    spans: Array  # (tracklets, 5): person, first frame, last frame, and the face's x on those two
    never_seen: int | None  # the number for someone of whom only hands are seen; None if `people` leaves no room
    links: list[Link]  # close calls on who is who
    sightings: list[Sighting]  # what may be a person, but was not counted
    confidence: dict[int, float] = field(default_factory=dict)  # that a tracklet has the right person, if below 1

    def owners_of_bodiless(self, frames: Array, in_stills: bool, hands_x: Array, image_widths: Array) -> Array:
        """For each frame, the person to whom a hand at `hands_x` with no body in view belongs, or `NOBODY`.

        That is the absent person seen nearest in time, unless they were at the image's other side.
        """
        otherwise = NOBODY if self.never_seen is None else self.never_seen
        if in_stills:
            taken = (self.spans[:, 1] == frames[:, None]).sum(axis=1)
            return np.where(taken == 0, 1, np.where(otherwise == NOBODY, NOBODY, taken + 1))
        owners, nearest = np.full(len(frames), otherwise), np.full(len(frames), np.inf)
        for person in np.unique(self.spans[:, 0]):
            _, starts, ends, first_x, last_x = self.spans[self.spans[:, 0] == person].T
            gaps = np.maximum(starts - frames[:, None], frames[:, None] - ends)
            span, away = gaps.argmin(axis=1), gaps.min(axis=1)
            faces_x = np.where(frames < starts[span], first_x[span], last_x[span])
            is_across = np.abs(faces_x - hands_x) > IDENTITY.far_side * image_widths
            better = (away > 0) & (away < nearest) & ~(is_across & (self.never_seen is not None))
            owners[better], nearest[better] = person, away[better]
        return owners


def identify(sightings: Array, heads: Array, times: Array, settings: Settings) -> Identities:
    """From a whole run's tables of those names. People are numbered as they enter, and then from left to right."""
    ordered = sightings[np.lexsort((sightings["frames"][:, 0], sightings["tracklet"]))]
    by_tracklet = np.split(ordered, np.flatnonzero(np.diff(ordered["tracklet"])) + 1) if len(ordered) else []
    heads = heads[heads["tracklet"].argsort(kind="stable")]
    of_heads = np.ascontiguousarray(heads["tracklet"])
    groups = [
        _group_of_one(own, heads[slice(*of_heads.searchsorted(own["tracklet"][0] + np.arange(2)))])
        for own in by_tracklet
    ]
    confidence: dict[int, float] = {}
    links: list[Link] = []
    if settings.stills:
        numbered = _number_in_each_image([group for group in groups if group.is_someone], settings.people)
    else:
        groups = _join_breaks(groups, by_tracklet, times)
        candidates = [group for group in groups if group.is_someone or not len(heads)]
        people, links, confidence = _match_looks(candidates, settings.people)
        numbered = list(enumerate(sorted(people, key=lambda person: person.entrance), 1))
    ends = {int(own["tracklet"][0]): (own["faces"][0, 0, 0], own["faces"][-1, 1, 0]) for own in by_tracklet}
    spans = [
        (number, *span, *ends[tracklet])
        for number, group in numbered
        for tracklet, span in zip(group.tracklets, group.spans, strict=True)
    ]
    count = max((number for number, _ in numbered), default=0)
    counted = {tracklet: number for number, group in numbered for tracklet in group.tracklets}
    return Identities(
        {tracklet: uncounted(tracklet) for group in groups if group.is_someone for tracklet in group.tracklets}
        | counted,
        np.array(spans, int).reshape(-1, 5),
        None if settings.people is not None and count >= settings.people else count + 1,
        sorted(links, key=lambda link: -link.frame_count)[: IDENTITY.most_doubts],
        _unclear([group for group in groups if group.tracklets[0] not in counted], len(heads) > 0),
        confidence,
    )


def uncounted(tracklet: int) -> int:
    """A number of its own for a person beyond the `people` setting."""
    return -tracklet - 1


def cost_of_break(end: np.void, start: np.void, wait_s: float) -> float | None:
    """How badly one sighting continues another, `wait_s` later. None if it cannot."""
    apart = math.dist(end["faces"][1], start["faces"][0]) / end["face_width"]
    moved = apart / (1 + IDENTITY.walking_speed * wait_s) + abs(math.log(start["face_width"] / end["face_width"]))
    unlike = float(difference(end["look"], start["look"]))
    # A cut or a crossing can put someone else in the same place, so the longer the break, the more looks count.
    leeway = IDENTITY.alike_in_place - IDENTITY.alike
    allowed = IDENTITY.alike_in_place - leeway * max(moved, wait_s / IDENTITY.short_break_s)
    is_possible = wait_s < IDENTITY.short_break_s and moved < 1 and unlike < allowed
    return unlike + IDENTITY.motion_cost * moved if is_possible else None


def _group_of_one(sightings: Array, heads: Array) -> TrackletGroup:
    frames = sightings["frames"]
    durations = frames[:, 1] - frames[:, 0] + 1
    clearest = sightings[np.lexsort((durations, sightings["quality"]))[-1]]
    x, y = clearest["faces"][1].tolist()
    return TrackletGroup(
        [int(sightings["tracklet"][0])],
        np.array([[frames[0, 0], frames[-1, 1]]]),
        np.tensordot(durations, sightings["look"].astype(float), 1),
        float(durations @ sightings["face_width"]),
        chance_of_someone(sightings, heads),
        (int(frames[0, 0]), float(sightings["faces"][0, 0, 0])),
        Anchor("face", int(clearest["frames"][1]), x, y, float(clearest["face_width"])),
    )


def _number_in_each_image(groups: list[TrackletGroup], limit: int | None) -> list[tuple[int, TrackletGroup]]:
    """Stills are unrelated, so each numbers its own people, from the most prominent."""
    numbered: list[tuple[int, TrackletGroup]] = []
    for group in sorted(groups, key=lambda group: (group.spans[0, 0], -group.prominence)):
        same_image = numbered and numbered[-1][1].spans[0, 0] == group.spans[0, 0]
        numbered.append((numbered[-1][0] + 1 if same_image else 1, group))
    return [(number, group) for number, group in numbered if limit is None or number <= limit]


def _join_breaks(groups: list[TrackletGroup], sightings: list[Array], times: Array) -> list[TrackletGroup]:
    """Join tracklets that continue one another, the best fit first. Both lists have an item for each tracklet."""
    starts = times[[own["frames"][0, 0] for own in sightings]]
    breaks = []
    for earlier, own in enumerate(sightings):
        end = own[-1]
        waits = starts - times[end["frames"][1]]
        for later in np.flatnonzero((waits > 0) & (waits < IDENTITY.short_break_s)).tolist():
            if (cost := cost_of_break(end, sightings[later][0], waits[later])) is not None:
                breaks.append((cost, earlier, later))
    joined = list(groups)
    for _, earlier, later in sorted(breaks):
        first, second = joined[earlier], joined[later]
        if first is not second and not first.overlaps(second):
            first.absorb(second)
            joined = [first if group is second else group for group in joined]
    return list({id(group): group for group in joined}.values())


def _match_looks(
    groups: list[TrackletGroup], limit: int | None
) -> tuple[list[TrackletGroup], list[Link], dict[int, float]]:
    """The people, the close calls, and the confidence of the tracklets in those.

    From the most prominent on, each group joins the most similar person who is never in view with it, if similar
    enough, and otherwise is a new person.
    """
    people: list[TrackletGroup] = []
    links, confidence = [], dict[int, float]()
    for group in sorted(groups, key=lambda group: (not group.is_someone, -group.prominence)):
        is_full = limit is not None and len(people) >= limit
        may_be_new = group.is_someone and not is_full
        unlike = difference(group.look, np.array([person.look for person in people])) if people else np.zeros(0)
        best = next((index for index in unlike.argsort() if not people[index].overlaps(group)), None)
        joined = best is not None and bool(unlike[best] < (IDENTITY.alike_in_place if is_full else IDENTITY.alike))
        if best is not None and abs(unlike[best] - IDENTITY.alike) < IDENTITY.close_call and (joined or may_be_new):
            same = 1 / (1 + math.exp((unlike[best] - IDENTITY.alike) / IDENTITY.doubt_scale))
            confidence |= dict.fromkeys(group.tracklets, same if joined else 1 - same)
            first, last, count = int(group.spans.min()), int(group.spans.max()), int(np.diff(group.spans).sum()) + 1
            links.append(Link(group.anchor, people[best].anchor, first, last, count, same, joined))
        if best is not None and joined:
            people[best].absorb(group)
        elif may_be_new:
            people.append(group)
    return people, links, confidence


def _unclear(groups: list[TrackletGroup], has_heads: bool) -> list[Sighting]:
    """Of groups that were not counted, those worth a question, the likeliest and most prominent first."""
    unclear = [group for group in groups if not group.is_someone and group.chance >= IDENTITY.worth_asking]
    unclear.sort(key=lambda group: -group.prominence * group.chance)
    return [
        Sighting(
            group.anchor, int(group.spans.min()), int(group.spans.max()), group.chance, group.tracklets * has_heads
        )
        for group in (unclear if has_heads else unclear[: IDENTITY.most_doubts])
    ]
