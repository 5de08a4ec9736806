"""The last stage of the pipeline for the published methods: a tracker for each face."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.evidence import BLOB, SIGHTING, Evidence
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.skeleton import face_centre, face_width
from handspan.tracking.observe.bodies import Bodies
from handspan.tracking.observe.published.psm import SupportTracker
from handspan.tracking.observe.published.skin import SkinTracker
from handspan.tracking.observe.published.tracker import Tracker
from handspan.tracking.observe.published.view import View, layout_for
from handspan.video.image import Image
from handspan.video.source import Source

TRACKERS: dict[str, type[Tracker]] = {"skin": SkinTracker, "psm": SupportTracker}
LEAST_COLOUR = 2.0  # the standard deviation of a chroma plane
TRUST_A_FRAME = 0.99


def new_tracker(settings: Settings, state: Any = None) -> Tracker:
    return TRACKERS[settings.method](settings.constants, settings.paper, state)


def check_colour(source: Source, frames: range, method: str) -> None:
    """Images are tried further and further in, since a recording may open on a grey or black one."""
    for share in (0, 0.5, 0.25, 0.75, 0.99):
        frame = (
            max(source.cheap_start(frames[int(share * len(frames))]), frames.start)
            if len(frames) > 600
            else frames[int(share * len(frames))]
        )
        for image in source.images(frame, frame + 1):
            if max(plane[::4, ::4].std() for plane in image.planes[1:]) > LEAST_COLOUR:
                return
    raise HandspanError(
        f"{source.path}: --method {method} needs colour, and this is greyscale. Use the default method, neural."
    )


class ColourFinder:
    def __init__(self, settings: Settings, state: dict[str, Any] | None = None) -> None:
        self._settings, self._layout = settings, layout_for(settings.constants)
        self._trackers = {track: new_tracker(settings, fields) for track, fields in (state["live"] if state else [])}

    def state(self) -> dict[str, Any]:
        return {"live": [(track, tracker.state()) for track, tracker in self._trackers.items()]}

    def observe(self, bodies: Bodies) -> Evidence:
        stretch, nothing = bodies.stretch, Evidence.empty()
        trackers = {path.track: self._trackers.get(path.track) or new_tracker(self._settings) for path in bodies.paths}
        frames, first = stretch.rows(), stretch.images[0].frame
        people = [rows[rows["frame"] >= frames["frame"][0]] for rows in (path.rows(stretch) for path in bodies.paths)]
        blobs = []
        for path, rows in zip(bodies.paths, people, strict=True):
            points = rows["points"].astype(float)
            for frame, face, width in zip(
                rows["frame"].tolist(), face_centre(points), face_width(points).tolist(), strict=True
            ):
                hands = trackers[path.track].step(View(stretch.images[frame - first], face, width, self._layout))
                blobs += [
                    (frame, path.track, side, hand.ellipse[:2], hand.ellipse[2:4], hand.ellipse[4], *hand[1:])
                    for side, hand in enumerate(hands)
                    if hand
                ]
        self._trackers = {path.track: trackers[path.track] for path in bodies.at(stretch.last)}
        sightings = np.array([path.sighting(stretch) for path in bodies.paths], SIGHTING)
        heads = np.concatenate([nothing.heads, *(path.heads(stretch) for path in bodies.paths)])
        return nothing._replace(
            frames=frames,
            bodies=np.concatenate([nothing.bodies, *people]),
            blobs=np.array(blobs, BLOB),
            heads=heads[heads["frame"] >= frames["frame"][0]],
            sightings=sightings,
        )


def track_from_click(
    settings: Settings, image_at: Callable[[int], Image | None], faces: Array, side: int, point: Array
) -> Iterator[tuple[Array, float]]:
    """Run the method again from a click, along some rows of the person's face, until it loses the hand."""
    tracker, layout, trust = new_tracker(settings), layout_for(settings.constants), 1.0
    for place, row in enumerate(faces):
        face, width = row["centre"].astype(float), 2 * float(row["axes"][1])
        if np.isnan(width) or (image := image_at(int(row["frame"]))) is None:
            return
        if place == 0:
            tracker.place(side, (point - face) / width)
        hand = tracker.step(View(image, face, width, layout))[side]
        if hand is None or hand.surprise >= settings.constants.d_max:
            return
        if place:
            yield face + np.array(hand.ellipse[:2]) * width, (trust := trust * TRUST_A_FRAME)
