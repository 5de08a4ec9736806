"""The last stage of the pipeline for the published methods: a tracker for each face."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.evidence import BLOB, SIGHTING, Evidence
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.skeleton import face_centre, face_width
from handspan.model.spelling import option
from handspan.tracking.observe.bodies import SavedState, SegmentBodies
from handspan.tracking.observe.published.psm import SupportTracker
from handspan.tracking.observe.published.skin import SkinTracker
from handspan.tracking.observe.published.tracker import ColourTracker
from handspan.tracking.observe.published.view import View, layout_for
from handspan.video.image import Image
from handspan.video.source import Source

TRACKERS: dict[str, type[ColourTracker]] = {"skin": SkinTracker, "psm": SupportTracker}


class ColourFinderParameters(NamedTuple):
    """The published methods' check that a video has colour, and their trust in a hand followed from a click."""

    least_colour: Annotated[float, "Standard deviation of a chroma plane above which an image has colour, of 255"] = 2.0
    checked: Annotated[tuple[float, ...], "Images checked, as shares of the frames"] = (0, 0.5, 0.25, 0.75, 0.99)
    long_video: Annotated[int, "Frames above which the check takes the keyframe before each, to save decoding"] = 600
    trust_a_frame: Annotated[float, "Factor on the trust for each frame after a click, with `paper`"] = 0.99


COLOUR_FINDER = ColourFinderParameters()


def new_tracker(settings: Settings, state: Any = None) -> ColourTracker:
    return TRACKERS[settings.method](settings.constants, settings.paper, state)


def check_colour(source: Source, frames: range, method: str) -> None:
    """Refuse a greyscale video. Several images are tried, since a recording may open on a grey or black one."""
    for share in COLOUR_FINDER.checked:
        frame = frames[int(share * len(frames))]
        if len(frames) > COLOUR_FINDER.long_video:
            frame = max(source.cheap_start(frame), frames.start)
        for image in source.images(frame, frame + 1):
            if max(plane[::4, ::4].std() for plane in image.planes[1:]) > COLOUR_FINDER.least_colour:
                return
    raise HandspanError(
        f"{source.path}: {option('method', method)} needs colour, and this is greyscale. "
        "Use the default method, neural."
    )


class ColourFinder:
    """Follows the hands of each body's tracklet with a tracker of its own, and writes down both."""

    def __init__(self, settings: Settings, state: SavedState) -> None:
        self._settings, self._layout = settings, layout_for(settings.constants)
        self._trackers = {tracklet_id: new_tracker(settings, fields) for tracklet_id, fields in state.get("active", ())}

    def state(self) -> SavedState:
        return {"active": [(tracklet_id, tracker.state()) for tracklet_id, tracker in self._trackers.items()]}

    def observe(self, bodies: SegmentBodies) -> Evidence:
        segment, nothing = bodies.segment, Evidence.empty()
        trackers = {body.id: self._trackers.get(body.id) or new_tracker(self._settings) for body in bodies.tracklets}
        frames, first = segment.rows(), segment.images[0].frame
        people = [
            rows[rows["frame"] >= frames["frame"][0]] for rows in (body.rows(segment) for body in bodies.tracklets)
        ]
        blobs = []
        for body, rows in zip(bodies.tracklets, people, strict=True):
            points = rows["points"].astype(float)
            for frame, face, width in zip(
                rows["frame"].tolist(), face_centre(points), face_width(points).tolist(), strict=True
            ):
                hands = trackers[body.id].step(View(segment.images[frame - first], face, width, self._layout))
                blobs += [
                    (frame, body.id, side, hand.ellipse[:2], hand.ellipse[2:4], hand.ellipse[4], *hand[1:])
                    for side, hand in enumerate(hands)
                    if hand
                ]
        self._trackers = {body.id: trackers[body.id] for body in bodies.at(segment.last)}
        sightings = np.array([body.sighting(segment) for body in bodies.tracklets], SIGHTING)
        heads = np.concatenate([nothing.heads, *(body.head_rows(segment) for body in bodies.tracklets)])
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
            yield face + np.array(hand.ellipse[:2]) * width, (trust := trust * COLOUR_FINDER.trust_a_frame)
