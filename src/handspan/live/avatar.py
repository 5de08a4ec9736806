"""A standard upper body, posed like a tracked person.

Its space is Unity's, in metres: y up, z the way that it faces, x to its right. At rest the arms are out to the sides.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from handspan.live.people import BodyPart, Person
from handspan.model.geometry import Array
from handspan.model.shapes import neck_of
from handspan.model.tracks import TRACK

UPPER_ARM, FOREARM, HAND, SHOULDERS = 0.27, 0.25, 0.16, 0.32
# Each bone's parent, and its place in that parent's space. The spine stands at the origin.
BONES: dict[str, tuple[str | None, tuple[float, float, float]]] = {
    "Spine": (None, (0, 0.1, 0)),
    "Chest": ("Spine", (0, 0.15, 0)),
    "Neck": ("Chest", (0, 0.22, 0)),
    "Head": ("Neck", (0, 0.08, 0)),
} | {
    side + bone: (parent if parent == "Chest" else side + parent, (sign * along, up, 0.0))
    for side, sign in (("Left", -1), ("Right", 1))
    for bone, parent, along, up in (
        ("Shoulder", "Chest", 0.03, 0.2),
        ("UpperArm", "Shoulder", SHOULDERS / 2 - 0.03, 0),
        ("LowerArm", "UpperArm", UPPER_ARM, 0),
        ("Hand", "LowerArm", FOREARM, 0),
    )
}
HEAD_BONES = ("Neck", "Head")
HANGING = np.array([0.05, -0.5, 0.06])  # the right wrist, from its shoulder
FASTEST = 8.0  # metres a second, so that a hand found again moves to its place rather than jumps
SLOW_S = 0.12  # for depth, the elbow, the hand's direction and the head, which are guessed more than seen
TURNS = {"left": 0.6, "right": -0.6}
FORWARD = np.array([0.0, 0.0, 1.0])


class Pose(NamedTuple):
    rotations: dict[str, Array]  # of each bone within its parent, as matrices

    def quaternion(self, bone: str) -> list[float]:
        """x, y, z, w."""
        turn = cv2.Rodrigues(self.rotations[bone])[0].ravel()
        angle = float(np.linalg.norm(turn))
        return [*(turn * 0.5 * np.sinc(angle / (2 * np.pi))).tolist(), math.cos(angle / 2)]

    def joints(self) -> dict[str, list[float]]:
        """Where each bone begins, and where the nose and fingertips are."""
        placed: dict[str | None, tuple[Array, Array]] = {None: (np.zeros(3), np.eye(3))}
        ends = {
            "Nose": ("Head", (0, 0.06, 0.1)),
            "LeftTip": ("LeftHand", (-HAND, 0, 0)),
            "RightTip": ("RightHand", (HAND, 0, 0)),
        }
        for bone, (parent, offset) in (BONES | ends).items():
            place, turn = placed[parent]
            placed[bone] = place + turn @ offset, turn @ self.rotations.get(bone, np.eye(3))
        return {bone: place.round(4).tolist() for bone, (place, _) in placed.items() if bone}


class Avatar:
    """Follows one person for as long as they are there, and otherwise sinks to rest."""

    def __init__(self, mirrored: bool) -> None:
        self._flip = np.array([1.0 if mirrored else -1.0, -1.0])  # from the image's axes to ours
        self._following: str | None = None
        self._arms = {sign: np.array([HANGING * (sign, 1, 1), _usual_elbow(sign), (0, -1, 0)]) for sign in (-1, 1)}
        self._angles = np.zeros(3)  # the spine's lean, the head's tilt and its turn

    def pose(self, people: list[Person], step_s: float) -> Pose:
        bodies = [person for person in people if person.parts["torso"].place is not None]
        bodies.sort(
            key=lambda p: (
                p.parts["face"].state == "hidden",
                p.id != self._following,
                -(p.parts["face"].semi_minor or 0),
            )
        )
        self._following, slow = bodies[0].id if bodies else None, -math.expm1(-step_s / SLOW_S)
        angles, arms = self._wanted(bodies[0].parts) if bodies else (np.zeros(3), {})
        self._angles += slow * (angles - self._angles)
        lean, tilt, turn = self._angles.tolist()
        rotations = dict.fromkeys(BONES, np.eye(3))
        rotations["Spine"], rotations["Head"] = _turn((0, 0, lean)), _turn((0, turn, tilt - lean))
        for side, sign in (("Left", -1), ("Right", 1)):
            arm = self._arms[sign]
            wanted = arms.get(sign, np.array([HANGING * (sign, 1, 1), _usual_elbow(sign), (0, -1, 0)]))
            change = slow * (wanted - arm)
            if sign in arms:
                change[0, :2] = wanted[0, :2] - arm[0, :2]
            arm += change * min(FASTEST * step_s / max(float(np.linalg.norm(change[0])), 1e-9), 1)
            turns = _reach(sign, *(arm @ rotations["Spine"]))
            rotations |= dict(zip((f"{side}UpperArm", f"{side}LowerArm", f"{side}Hand"), turns, strict=True))
        return Pose(rotations)

    def _wanted(self, parts: dict[str, BodyPart]) -> tuple[Array, dict[int, Array]]:
        """The three angles; and for each arm, from its shoulder, the wrist and elbow, and the hand's direction."""
        rows = np.zeros(2, TRACK)
        values = np.array(
            [(p.x, p.y, p.semi_major, p.semi_minor, p.angle_deg) for p in (parts["torso"], parts["face"])], float
        )
        rows["centre"], rows["axes"], rows["angle"] = values[:, :2], values[:, 2:4], values[:, 4]
        neck, down, width = (each[0] for each in neck_of(rows[:1], rows[1:]))
        if not np.isfinite([*neck, *down, width]).all() or width < 1:
            return np.zeros(3), {}
        lean = float(np.clip(math.atan2(*(down * self._flip * (1, -1))), -0.5, 0.5))
        tilt = float(np.clip(math.radians(float(rows["angle"][1]) - 90) * -self._flip[0], -0.6, 0.6))
        angles, arms = np.array([lean, tilt, TURNS.get(parts["face"].facing or "", 0) * -self._flip[0]]), {}
        for sign, hand in ((-1, parts["left_hand"]), (1, parts["right_hand"])):
            given = [(hand.x, hand.y), (hand.wrist_x, hand.wrist_y), (hand.elbow_x, hand.elbow_y)]
            if hand.state != "visible":  # only its centre eases to rest
                given[1:] = [(None, None)] * 2
            shoulder = sign * SHOULDERS / 2 * np.array([math.cos(lean), math.sin(lean)])
            centre, wrist, elbow = (np.array(given, float) - neck) * self._flip * SHOULDERS / width - shoulder
            if not np.isnan(centre[0]):
                wrist = centre if np.isnan(wrist[0]) else wrist
                elbow = _usual_elbow(sign)[:2] if np.isnan(elbow[0]) else elbow
                # A bone that looks short points toward the camera. The upper arm mostly hangs.
                elbow_z = 0.3 * _unseen(UPPER_ARM, elbow)
                wrist_z = max(elbow_z + _unseen(FOREARM, wrist - elbow), 0.1)
                pointing = (*(centre - wrist), 0.02) if hand.state == "visible" else (*(wrist - elbow), 0.02)
                arms[sign] = np.array([(*wrist, wrist_z), (*elbow, elbow_z - 0.05), _unit(np.array(pointing))])
        return angles, arms


def _reach(sign: int, wrist: Array, toward: Array, pointing: Array) -> tuple[Array, Array, Array]:
    """Rotations that put the wrist where it is wanted, with the elbow as near to `toward` as the bones allow."""
    longest = 0.999 * (UPPER_ARM + FOREARM)
    wrist = np.array([*wrist[:2], min(wrist[2], _unseen(longest, wrist[:2]))])  # depth gives way before what is seen
    line, distance = _unit(wrist), float(np.clip(np.linalg.norm(wrist), 0.05, longest))
    along = (UPPER_ARM**2 - FOREARM**2 + distance**2) / (2 * distance)
    out = _unit(toward - (toward @ line) * line)
    elbow = along * line + math.sqrt(max(UPPER_ARM**2 - along**2, 0)) * out
    upper, lower = _unit(elbow), _unit(distance * line - elbow)
    # The elbow is a hinge, which at rest bends forward.
    bend = _unit(lower - (lower @ upper) * upper)
    shoulder = np.column_stack([sign * upper, _cross(bend, sign * upper), bend])
    hinge = _turn((0, -sign * math.acos(np.clip(lower @ upper, -1, 1)), 0))
    rest, local = np.array([sign, 0.0, 0.0]), _unit((shoulder @ hinge).T @ pointing)
    return shoulder, hinge, _turn(_unit(_cross(rest, local)) * min(math.acos(np.clip(rest @ local, -1, 1)), 1.0))


def _usual_elbow(sign: int) -> Array:
    return np.array([0.08 * sign, -0.25, -0.05])


def _unseen(length: float, seen: Array) -> float:
    return math.sqrt(max(length**2 - float(seen @ seen), 0))


def _unit(vector: Array) -> Array:
    size = math.hypot(*vector)
    return vector / size if size > 1e-9 else FORWARD


def _cross(a: Array, b: Array) -> Array:
    return a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]


def _turn(vector: Array | tuple[float, float, float]) -> Array:
    return cv2.Rodrigues(np.array(vector, float))[0]
