"""Examples for the models about people: who is anyone at all, who faces away, and whose head is rightly tracked."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

import handspan
from handspan.model.geometry import cheapest_pairs, length
from handspan.model.skeleton import face_centre
from handspan.model.tracks import Part, State
from handspan.run import internals
from handspan.tracking.solve.existence import features_of_someone

REACH = 0.75  # head widths, as in the reference scorer
Example = dict[str, object]


def of_tracklets(run: handspan.Run, labels: pd.DataFrame) -> Iterator[Example]:
    """A tracklet is someone if it is on a labelled head on most of the labelled frames that it covers."""
    on_head, covered = Counter[int](), Counter[int]()
    for frame, here in labels.groupby("frame"):
        bodies = internals(run).file.evidence(range(frame, frame + 1)).bodies
        covered.update(bodies["tracklet"].tolist())
        on_head.update(int(bodies["tracklet"][place]) for _, place in _pairs(here, face_centre(bodies["points"])))
    heads = internals(run).corrected.heads
    for tracklet in np.unique(heads["tracklet"]).tolist():
        own = heads[(heads["tracklet"] == tracklet) & heads["surveyed"]]
        # Smaller heads are not labelled, and in a clip without any, every tracklet is wrong.
        is_judged = (covered[tracklet] and np.median(own["width"]) > 24) if len(own) else False
        if (is_judged or labels.x.isna().all()) and len(own) and (features := features_of_someone(own)):
            target = 2 * on_head[tracklet] > covered[tracklet]
            yield {"model": "tracklet_is_someone", "target": target} | {
                name: float(np.nan_to_num(value[0])) for name, value in features.items()
            }


def of_labelled_people(run: handspan.Run, truth: pd.DataFrame) -> Iterator[Example]:
    """Where only some faces are labelled, only the tracklets on those say anything."""
    faces = truth[(truth.part == "face") & truth.x.notna()].assign(width=lambda rows: 2 * rows.tolerance, ignore=np.nan)
    return (example for example in (of_tracklets(run, faces) if len(faces) else ()) if example["target"])


def of_faces(rows: np.ndarray, seen: dict, labels: pd.DataFrame) -> Iterator[Example]:
    """`seen` has each model's features by frame, person and part."""
    faces, found = rows[(rows["part"] == Part.FACE) & (rows["state"] != State.OUTSIDE)], []
    for frame, here in labels.groupby("frame"):
        own = faces[faces["frame"] == frame]
        heads = {place: here.iloc[label] for label, place in _pairs(here, own["centre"])}
        found += [(row, heads.get(place)) for place, row in enumerate(own)]
    names: dict[float, int] = {}
    together = Counter((head.person, int(row["person"])) for row, head in found if head is not None)
    for (label, person), _ in together.most_common():
        if person not in names.values():
            names.setdefault(label, person)
    for row, head in found:
        features = seen[row[["frame", "person", "part"]].item()]
        if (head is None and 2 * row["axes"][1] > 20) or (head is not None and pd.isna(head.ignore)):
            is_right = head is not None and names.get(head.person) == row["person"]
            yield {"model": "head_is_right", "target": bool(is_right)} | features["head_is_right"]
        if head is not None and pd.isna(head.ignore):
            known = {"model": "head_is_away", "target": head.facing == "back", "outcome": head.facing}
            yield known | features["head_is_away"]


def _pairs(labels: pd.DataFrame, faces: np.ndarray) -> list[tuple[int, int]]:
    gaps = length(labels[["x", "y"]].to_numpy()[:, None] - faces) / labels.width.to_numpy()[:, None]
    return cheapest_pairs(np.nan_to_num(gaps / np.where(labels.ignore.isna(), 1, 2)[:, None], nan=np.inf), REACH)
