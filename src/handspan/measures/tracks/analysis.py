"""The tracks as tables, and their states as tiers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from handspan.measures.analysis import Analysis, Annotation
from handspan.model.answers import Answer
from handspan.model.evidence import rows_behind
from handspan.model.geometry import Array, runs_of
from handspan.model.parameters import Records
from handspan.model.skeleton import BODY_NAMES, EARS, EYES, HAND_NAMES, NOSE, OTHER_SIDE, SHOULDERS, SIDES
from handspan.model.spans import Span
from handspan.model.tiers import Tier, hand_tier
from handspan.model.tracks import HANDS, NO_TRACKLET, Facing, Origin, Part, State, names
from handspan.tables.rows import Rows, Words

FROM_A_FACE = [NOSE, *EYES, *EARS, *SHOULDERS]  # all that the published methods know of a body
LANDMARK_NAMES = (*BODY_NAMES, *(f"{side}_hand_{name}" for side in SIDES for name in HAND_NAMES))


class FacingParameters(NamedTuple):
    """The tier of where a face points."""

    shortest_turn_s: Annotated[float, "A briefer turn is the network wavering at a limit, and is left out"] = 0.2


FACING = FacingParameters()


class TrackAnalysis(Analysis):
    parameters: ClassVar[Records] = {"facing": FACING}

    def tracks(self, frames: range) -> Rows:
        rows = self.run.tracks.kept_rows(frames)
        return {
            **self._whose_and_when(rows),
            "part": Words(rows["part"], names(Part)),
            "state": Words(rows["state"], names(State)),
            "confidence": rows["confidence"],
            **_point(rows["centre"]),
            "semi_major": rows["axes"][:, 0],
            "semi_minor": rows["axes"][:, 1],
            "angle_deg": rows["angle"],
            **_point(rows["wrist"], "wrist_"),
            **_point(rows["tip"], "tip_"),
            **_point(rows["elbow"], "elbow_"),
            "facing": Words(rows["facing"], names(Facing)),
        }

    def landmarks(self, frames: range) -> Rows:
        rows, which, landmark, points = self.landmark_points(frames)
        each = {name: rows[name][which] for name in ("frame", "person", "source")}
        return {**self._whose_and_when(each), "name": Words(landmark, LANDMARK_NAMES), **_point(points)}

    def landmark_points(self, frames: range) -> tuple[Array, Array, Array, Array]:
        """Rows of torsos and visible hands; and for each of their points its row, its name's place and its position."""
        rows, evidence, settings = self.run.tracks.kept_rows(frames), self.run.file.evidence(frames), self.run.settings
        is_wanted = np.where(rows["part"] >= Part.LEFT_HAND, rows["state"] == State.VISIBLE, rows["part"] == Part.TORSO)
        rows = rows[is_wanted & (rows["tracklet"] != NO_TRACKLET)]
        is_hand = rows["part"] >= Part.LEFT_HAND
        points = np.full((len(rows), len(BODY_NAMES), 2), np.nan, np.float32)
        body = rows_behind(rows[~is_hand], evidence.bodies)["points"]
        if settings.traits.is_published:
            body[:, [place for place in range(len(BODY_NAMES)) if place not in FROM_A_FACE]] = np.nan
        points[~is_hand] = body[:, OTHER_SIDE] if settings.mirrored else body
        points[is_hand, : len(HAND_NAMES)] = rows_behind(rows[is_hand], evidence.hands)["points"]
        first_name = np.where(is_hand, len(BODY_NAMES) + len(HAND_NAMES) * (rows["part"] == Part.RIGHT_HAND), 0)
        which, landmark = np.nonzero(~np.isnan(points[..., 0]))
        return rows, which, first_name[which] + landmark, points[which, landmark]

    def tiers(self) -> Iterator[Tier]:
        states = self._states()
        for person in sorted({person for person, _ in states}):
            name = self.run.tracks.roster.name_of(person)
            if states[person, Part.FACE]:
                yield Tier(f"{name} facing", "facing", states[person, Part.FACE], names(Facing), name)
            for hand in HANDS:
                yield hand_tier(name, hand, "visibility", states[person, hand], names(State))

    def from_annotation(self, annotation: Annotation) -> Answer:
        _, person, hand, start_s, end_s, _, now_called = annotation
        whose = now_called(str(person)), str(hand)
        return self.maker.about_hand("state", *whose, start_s, end_s, state=annotation.one_of(names(State)))

    def _whose_and_when(self, rows: Array | dict[str, Array]) -> dict[str, Any]:
        frames, sources = rows["frame"], Words(rows["source"], names(Origin))
        return {"frame": frames, "time_s": self.run.times[frames], "person": rows["person"], "source": sources}

    def _states(self) -> dict[tuple[int, int], list[Span]]:
        """By person and part: where the face points, and whether each hand can be seen."""
        found: dict[tuple[int, int], list[Span]] = defaultdict(list)
        edges = self.run.frame_edges
        for _, rows in self.run.tracks.kept_blocks():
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
                    is_brief = part == Part.FACE and end - start < FACING.shortest_turn_s
                    if tier and tier[-1].end == start and (tier[-1].label == label or is_brief):
                        tier[-1] = tier[-1]._replace(end=end)
                    else:
                        tier.append(Span(start, end, label))
        return found


def _point(points: Array, prefix: str = "") -> dict[str, Array]:
    return {f"{prefix}x": points[:, 0], f"{prefix}y": points[:, 1]}
