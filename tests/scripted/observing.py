"""From a scene's script to chunks of evidence. Scores and rates are those that the networks give on drawn video."""

from dataclasses import dataclass

import numpy as np

from handspan.model.evidence import BODY, COLOURS, FRAME, HAND, HEAD, PEAK, REGIONS, SIGHTING, Chunk, Evidence
from handspan.model.geometry import depth_inside
from handspan.model.skeleton import (
    FACE,
    HAND_LENGTH,
    HEAD_WIDTH,
    LEFT,
    RIGHT,
    arm_landmarks,
    face_centre,
    face_width,
    hand_centre,
)
from tests.scripted import figures

# Frames from one reading by a network to the next. The first frame of a tracklet is always read.
BODY_STEP, HAND_STEP, SURVEY_STEP = 10, 5, 30


class Series:
    """One body, hand or peak on every frame. `followed` marks the rows that are stored."""

    def __init__(self, layout, frames):
        self.rows = np.zeros(len(frames), layout)
        self.rows["frame"] = frames
        self.followed = np.zeros(len(frames), bool)
        self.breaks = np.zeros(len(frames), bool)  # where a new tracklet begins, though the last was not lost

    def number_tracklets(self, first, cuts, step):
        """Number the tracklets from `first`, mark the rows that a network read, and give the next free number."""
        starts = self.followed & (self.breaks | cuts | ~np.append(False, self.followed[:-1]))
        self.rows["tracklet"] = first + np.cumsum(starts) - 1
        self.rows["detected"] = starts | (self.rows["frame"] % step == 0)
        self.starts = starts
        return first + starts.sum()


class Subject:
    """All that is observed of one figure. Hands and peaks are by the figure's own left and right."""

    def __init__(self, frames):
        self.body = Series(BODY, frames)
        self.hands = [Series(HAND, frames) for _ in (LEFT, RIGHT)]
        self.peaks = [Series(PEAK, frames) for _ in (LEFT, RIGHT)]
        self.heads = np.zeros(len(frames), HEAD)
        self.looks = np.zeros((len(frames), REGIONS, COLOURS), np.float16)


@dataclass
class Observation:
    """A whole scene before it is cut into tracklets. This is what faults change."""

    times: np.ndarray
    frames: np.ndarray  # the evidence's table of that name
    subjects: dict[str, Subject]  # by the script's names

    def during(self, start_s, end_s):
        return (self.times >= start_s - 1e-9) & (self.times < end_s - 1e-9)

    def at(self, time_s):
        """The place of the first frame from that time on."""
        return self.during(time_s, np.inf).argmax()


def scripted_chunks(scene, *faults, frames=None, finder="people", peaks=True, noise=0.006, seed=0, chunk_frames=32):
    """The evidence of a scene's `frames`, by default all.

    With `finder="faces"` there is no person detector, and so there are no heads and no peaks. `noise` is the
    standard deviation of each landmark, in face widths.
    """
    frames = range(len(scene.times)) if frames is None else frames
    observation = _observe(scene, frames, np.random.default_rng(seed), noise)
    for fault in faults:
        fault(observation)
    subjects = list(observation.subjects.values())
    _number_tracklets(subjects, observation.frames["cut"])
    has_detector = finder == "people"
    whole = Evidence.empty()._replace(
        frames=observation.frames,
        bodies=_joined(BODY, map(_body_rows, subjects)),
        hands=_joined(HAND, (hand.rows[hand.followed] for each in subjects for hand in each.hands)),
        heads=_joined(HEAD, map(_head_rows, subjects if has_detector else [])),
        peaks=_joined(
            PEAK, (peak.rows[peak.followed] for each in subjects for peak in each.peaks if peaks and has_detector)
        ),
    )
    chunks = []
    for start in frames[::chunk_frames]:
        own = range(start, min(start + chunk_frames, frames.stop))
        sightings = _joined(SIGHTING, (sighting for each in subjects for sighting in _sightings(each, own)))
        evidence = whole.between(own.start, own.stop)._replace(sightings=sightings)
        chunks.append(Chunk(own, evidence, {}, Evidence.empty()))
    return chunks


def _observe(scene, frames, random, noise):
    times = scene.times[frames]
    moments = [scene.script(time_s) for time_s in times.tolist()]
    table = np.zeros(len(frames), FRAME)
    table["frame"], table["size"], table["camera"], table["cut"][0] = frames, scene.size, np.eye(2, 3), True
    table["camera"][1:, :, 2] = -np.diff([moment.camera for moment in moments], axis=0)
    subjects = {}
    for place, moment in enumerate(moments):
        for name, figure in moment.in_view().items():
            if name not in subjects:
                subjects[name] = Subject(frames)
            subject, spread = subjects[name], noise * figure.width
            if name != figures.WEARER_NAME and figures.is_in_sight(np.array(figure.face), figure, moment, scene.size):
                _observe_body(subject, place, figure, scene.size)
                subject.body.rows["points"][place] += random.normal(0, spread, BODY["points"].shape)
            for side in (LEFT, RIGHT):
                drawn = figures.drawn_side(figure, side)
                points = figure.to_pixels(figure.hand(drawn)) + random.normal(0, spread, HAND["points"].shape)
                if not figure.behind_back[drawn] and figures.is_in_sight(
                    hand_centre(points), figure, moment, scene.size
                ):
                    _observe_hand(subject, place, figure, side, points, name == figures.WEARER_NAME)
    return Observation(times, table, subjects)


def _observe_body(subject, place, figure, size):
    """As if both hands were out of sight. `_observe_hand` adds each that is not."""
    subject.body.followed[place] = True
    body, head = subject.body.rows[place], subject.heads[place]
    body["points"] = figures.body_points(figure)
    is_clear = depth_inside(body["points"], size) > 0
    is_clear[arm_landmarks(LEFT) + arm_landmarks(RIGHT)] = False
    body["heat"], body["shown"] = np.where(is_clear, 0.93, 0.15), np.where(is_clear, 10, -3)
    body["probe"], body["skin"], body["colour"] = 0.01, 0, figures.stored_colour(figure.look.skin)
    head["centre"], head["width"] = figure.to_pixels((0, -0.12)), HEAD_WIDTH * figure.width
    head["box"], head["legs"] = figures.person_box(figure, size), figures.legs(figure, size)
    head["score"], head["box_score"], head["face"], head["body"], head["rightward"] = 0.8, 1, 0.95, 0.95, 0.5
    if figure.away:
        body["heat"][FACE], body["colour"], head["face"], head["back"] = 0.4, np.nan, 0, 0.95
    subject.looks[place] = figures.histograms(figure.look, figure.away)


def _observe_hand(subject, place, figure, side, points, is_wearers):
    subject.hands[side].followed[place] = subject.peaks[side].followed[place] = True
    body, hand, peak = (series.rows[place] for series in (subject.body, subject.hands[side], subject.peaks[side]))
    body["heat"][arm_landmarks(side)], body["shown"][arm_landmarks(side)] = 0.88, 9
    body["probe"][side], body["skin"][side] = 0.4, 0 if figure.look.gloves else 0.5
    hand["points"], hand["score"] = points, 0.99
    hand["colour"] = figures.stored_colour(figure.look.gloves or figure.look.skin)
    peak["centre"], peak["size"], peak["score"] = hand_centre(points), HAND_LENGTH * figure.width, 0.7
    hand["right"] = peak["right"] = 0.85 if side == RIGHT else 0.15
    peak["wearer"] = 0.98 if is_wearers else 0


def _number_tracklets(subjects, cuts):
    """Bodies are numbered apart from hands and peaks, which share their numbers."""
    next_body = next_hand = 0
    for subject in subjects:
        next_body = subject.body.number_tracklets(next_body, cuts, BODY_STEP)
        for hand, peak in zip(subject.hands, subject.peaks, strict=True):
            next_hand = hand.number_tracklets(next_hand, cuts, HAND_STEP)
            next_hand = peak.number_tracklets(next_hand, cuts, SURVEY_STEP)


def _body_rows(subject):
    """An arm's end is examined only where the body network ran and no hand is followed."""
    rows = subject.body.rows.copy()
    is_examined = rows["detected"][:, None] & ~np.stack([hand.followed for hand in subject.hands], axis=1)
    rows["probe"][~is_examined] = rows["skin"][~is_examined] = np.nan
    return rows[subject.body.followed]


def _head_rows(subject):
    heads, body = subject.heads.copy(), subject.body
    heads["frame"], heads["tracklet"] = body.rows["frame"], body.rows["tracklet"]
    heads["surveyed"] = body.starts | (heads["frame"] % SURVEY_STEP == 0)
    heads["face"][~heads["surveyed"]] = np.nan
    return heads[body.followed & body.rows["detected"]]


def _sightings(subject, frames):
    rows = subject.body.rows
    in_chunk = subject.body.followed & (rows["frame"] >= frames.start) & (rows["frame"] < frames.stop)
    for tracklet in np.unique(rows["tracklet"][in_chunk]):
        places = np.flatnonzero(in_chunk & (rows["tracklet"] == tracklet))
        ends, heads = rows[places[[0, -1]]], subject.heads[places]
        sighting = np.zeros(1, SIGHTING)
        sighting["tracklet"], sighting["frames"] = tracklet, ends["frame"]
        sighting["faces"], sighting["face_width"] = face_centre(ends["points"]), face_width(ends["points"]).mean()
        sighting["quality"], sighting["confirmed"] = heads["body"].mean(), heads["face"].max() > 0.5
        sighting["look"] = subject.looks[places].mean(axis=0)
        yield sighting


def _joined(layout, tables):
    return np.concatenate([np.zeros(0, layout), *tables])
