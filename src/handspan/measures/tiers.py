"""A run as tiers of annotations."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from handspan.measures.gestures.phases import PHASES
from handspan.measures.gestures.units import GESTURE
from handspan.model.errors import HandspanError
from handspan.model.gaze import NOBODY, ON_A_PERSON, Target
from handspan.model.geometry import Array, Columns, runs_of
from handspan.model.spans import Span, paint, union
from handspan.model.tiers import Tier
from handspan.model.tracks import HANDS, Doubt, Facing, Part, State, names

if TYPE_CHECKING:
    from handspan.runs.open_run import Run

SHORTEST_FACING_S = 0.2  # a briefer turn is the network wavering at a limit


def frame_edges(run: "Run") -> Array:
    """Frame n is shown from the first of its row to the second. A gap between two files belongs to neither."""
    times = run.times
    if np.isnan(times[0]):
        raise HandspanError(f"{run.path.name} is of stills, which have no times to annotate. Track them with --fps.")
    usual_s = float(np.median(np.diff(times))) if len(times) > 1 else 0.04
    ends = np.append(times[1:], times[-1] + usual_s)
    for _, first, *_ in run.facts.get("reels", [])[1:]:
        ends[first - 1] = min(ends[first - 1], times[first - 1] + usual_s)
    return np.stack([times, ends], axis=1)


def tiers_of(run: "Run") -> list[Tier]:
    edges, corrected = frame_edges(run), run.corrected
    states, name_of = _states(run, edges), corrected.tracks.roster.name_of
    doubts = defaultdict(list)
    for asked in sorted(corrected.asker.questions(), key=lambda asked: asked.start_frame):
        doubts[asked.person, asked.part].append(
            Span(edges[asked.start_frame, 0], edges[asked.end_frame, 1], asked.reason)
        )
    hands = {} if run.settings.stills else corrected.gesturing.hands()
    people, tiers = sorted({person for person, _ in states}), list(_gaze_tiers(run, sorted({p for p, _ in states})))
    for person in people:
        name = name_of(person)
        if states[person, Part.FACE]:
            tiers.append(Tier(f"{name} facing", "facing", states[person, Part.FACE], names(Facing), name))
        for side, part in enumerate(HANDS):
            whose, stem = (name, names(Part)[part]), f"{name} {names(Part)[part].removesuffix('_hand')}"
            tiers.append(Tier(f"{stem} visibility", "visibility", states[person, part], names(State), *whose))
            if person in hands:
                hand = hands[person][side]
                tiers.append(Tier(f"{stem} gestures", "gestures", hand.units, [GESTURE], *whose))
                tiers.append(Tier(f"{stem} phases", "phases", hand.phases, PHASES, *whose, f"{stem} gestures"))
            tiers.append(Tier(f"{stem} doubtful", "doubtful", doubts[whose], names(Doubt), *whose))
    return [*tiers, Tier("answers", "answers", _answers(run, edges))]


def joined_gestures(tiers: list[Tier]) -> Iterator[Tier]:
    """For comparing with coders who do not tell hands apart: each person's gestures, and everyone's."""
    of_gestures = [tier for tier in tiers if tier.kind == "gestures"]
    for person in [*dict.fromkeys(tier.person for tier in of_gestures), None]:
        units = (unit for tier in of_gestures if person in (tier.person, None) for unit in tier.spans)
        yield Tier(f"{person or ''} gestures".strip(), "gestures", union(units, GESTURE))


def _states(run: "Run", edges: Array) -> dict[tuple[int, int], list[Span]]:
    """By person and part: where the face points, and whether each hand can be seen."""
    found: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for _, rows in run.blocks():
        rows = rows[rows["part"] != Part.TORSO]
        rows = rows[["frame", "person", "part", "state", "facing"]][np.lexsort((rows["part"], rows["person"]))]
        is_face = rows["part"] == Part.FACE
        values = np.where(is_face, np.where(rows["state"] == State.VISIBLE, rows["facing"], -1), rows["state"])
        changes = np.diff(
            np.stack([rows["person"], rows["part"], values, rows["frame"] - np.arange(len(rows))]), prepend=-9
        )
        starts, stops = runs_of(np.cumsum(changes.any(axis=0)))
        columns = rows["person"][starts], rows["part"][starts], values[starts], edges[rows["frame"][starts], 0]
        for person, part, value, start, end in zip(
            *(c.tolist() for c in (*columns, edges[rows["frame"][stops - 1], 1])), strict=True
        ):
            tier = found[person, part]
            if value >= 0:
                label = (Facing if part == Part.FACE else State)(value).name.lower()
                is_brief = part == Part.FACE and end - start < SHORTEST_FACING_S
                if tier and tier[-1].end == start and (tier[-1].label == label or is_brief):
                    tier[-1] = tier[-1]._replace(end=end)
                else:
                    tier.append(Span(start, end, label))
    return found


def _gaze_tiers(run: "Run", people: list[int]) -> Iterator[Tier]:
    if (looking := run.corrected.looking) is None:
        return
    looks, samples, name_of = looking.looks(), looking.samples, run.corrected.tracks.roster.name_of

    def label(person: int, target: int) -> str:
        return (
            names(Target)[target]
            if person == NOBODY or target not in ON_A_PERSON
            else f"{name_of(person)} {names(Target)[target]}"
        )

    def spans(table: Columns) -> list[Span]:
        labels = map(label, table["person"].tolist(), table["target"].tolist())
        return list(map(Span, table["start_s"].tolist(), table["end_s"].tolist(), labels))

    # Missing is whatever lies between the stretches of valid gaze.
    valid = looks.labels["target"] != Target.MISSING
    starts, stops = runs_of(2 * np.cumsum(np.roll(samples.hole_after, 1)) + valid)
    began, ended = map(samples.on_video, samples.edges(starts[valid[starts]], stops[valid[starts]]))
    first_s, last_s = run.times[[run.frames[0], run.frames[-1]]].tolist()
    targets: list[Span] = []
    gaps = map(Span, [first_s, *ended.tolist()], [*began.tolist(), last_s])
    for span in sorted(
        [*(gap._replace(label="missing") for gap in gaps if gap.end - gap.start > 0.05), *spans(looks.dwells)]
    ):
        if not targets or span.end > targets[-1].end:  # a blink within a dwell is part of it
            paint(targets, span)
    vocabulary = [label(person, part) for person in people for part in ON_A_PERSON] + names(Target)[len(ON_A_PERSON) :]
    yield Tier("gaze", "gaze", targets, vocabulary)
    yield Tier("gaze fixations", "fixations", spans(looks.fixations), vocabulary)


def _answers(run: "Run", edges: Array) -> list[Span]:
    said, roster = defaultdict(list), run.corrected.tracks.roster
    for step, answer, edit in run.corrected.outcomes():
        if not edit.unfit and edit.person not in roster.ignored and (answer.kind in ("part", "swap") or answer.span):
            place = None if answer.x is None else f"at {answer.x:.1f}, {answer.y:.1f}"
            words = (
                answer.kind,
                None if edit.person is None else roster.name_of(edit.person),
                answer.part,
                answer.state,
                answer.text,
                place,
            )
            said[answer.frame].append(
                f"{' '.join(filter(None, words[answer.kind == 'part' :]))} ({step.author}, {step.given_at})"
            )
    return [Span(edges[frame, 0], edges[frame, 1], "; ".join(said[frame])) for frame in sorted(said)]
