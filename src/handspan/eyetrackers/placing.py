"""Joining a recording's scene videos, and placing its gaze on a video's clock and image."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handspan.eyetrackers.aligning import align, check_overlap, frame_stamps
from handspan.eyetrackers.recording import Recording, SceneVideo
from handspan.model.errors import HandspanError
from handspan.model.gaze import Gaze, Lens, digest_of
from handspan.model.geometry import Array, Size
from handspan.model.media import MediaFile
from handspan.model.settings import GazeOptions
from handspan.model.spelling import option
from handspan.video.file import VideoFile
from handspan.video.joined import JoinedVideo
from handspan.video.opening import fingerprint


class VideoClock(NamedTuple):
    """What gaze is fitted to."""

    times: Array
    media_files: Sequence[MediaFile]
    size: Size
    identity: str


def filmed(recording: Recording) -> list[SceneVideo]:
    """The parts whose video is there."""
    scenes = [scene for scene in recording.scenes if scene.video.is_file()]
    if not scenes:
        expected = recording.scenes[0].video if recording.scenes else recording.path
        raise HandspanError(f"{expected}: the recording's scene video is missing. Copy it into the folder.")
    return scenes


def join(recording: Recording) -> JoinedVideo:
    """The first part keeps its own clock, and each other follows as long after it as it was filmed."""
    scenes = filmed(recording)
    files = [VideoFile(scene.video) for scene in scenes]
    starts = [frame_stamps(scene, file.times, [])[0] for scene, file in zip(scenes, files, strict=True)]
    offsets = [0.0]
    for start, file, earlier in zip(starts[1:], files[1:], files, strict=False):
        as_filmed = start - starts[0] + files[0].times[0]
        offsets.append(float(max(as_filmed, earlier.times[-1] + offsets[-1] + 1e-3) - file.times[0]))
    return JoinedVideo(recording.path, files, offsets)


def gaze_for(
    recording: Recording | None, earlier: Gaze | None, video: VideoClock, options: GazeOptions, name: Path
) -> Gaze:
    """Gaze from a recording, or else the `earlier` placed anew. A margin stays; so does the rest, for the same gaze."""
    gaze = earlier if recording is None else _aligned(recording, video, options)
    if gaze is None:
        raise HandspanError(f"{name}: this run has no gaze yet. Name a gaze file or an eye tracker's folder.")
    if earlier is not None:
        gaze = replace(gaze, margin=earlier.margin, lens=gaze.lens or earlier.lens)
        if digest_of(gaze.samples) == digest_of(earlier.samples):
            gaze = replace(gaze, shift_s=earlier.shift_s, offset=earlier.offset)
            gaze = replace(gaze, lens=earlier.lens or gaze.lens)  # which the user may have set
    return _adjusted(gaze, options, video.size, name)


def _aligned(recording: Recording, video: VideoClock, options: GazeOptions) -> Gaze:
    times, media_files, size, identity = video
    if np.isnan(times[0]):
        raise HandspanError(
            f"{recording.path}: stills have no clock to match gaze by. Track them with {option('fps')}."
        )
    stamps = times
    if recording.scenes:
        scenes = _scenes_of(recording, identity, len(times))
        pieces = np.split(times, [media_file.first_frame for media_file in media_files[1:]])
        offsets = [media_file.offset_s for media_file in media_files] or [0.0]
        own = zip(scenes, pieces, offsets, strict=True)
        stamps = np.concatenate([frame_stamps(scene, piece - offset, recording.notes) for scene, piece, offset in own])
        if (np.diff(stamps) < 0).any():
            raise HandspanError(f"{recording.path}: its parts overlap in time. Track each part's video on its own.")
        absent = [scene.video.name for scene in recording.scenes if not scene.video.is_file()]
        if absent and len(recording.scenes) > 1:
            recording.notes.append(f"Gaze has no picture during {', '.join(absent)}, which the folder lacks.")
    return align(recording, stamps, size, options.shift or 0.0)


def _adjusted(gaze: Gaze, options: GazeOptions, size: Size, name: Path) -> Gaze:
    """Each option replaces its earlier value; none is added to it."""
    if options.focal_length is not None:
        gaze = replace(gaze, lens=Lens.plain(options.focal_length, size))
    if options.shift is not None:
        gaze = replace(gaze, shift_s=options.shift)
    if options.offset is not None:
        gaze = replace(gaze, offset=(options.offset[0], options.offset[1]))
    if options.margin is not None:
        amount, unit = options.margin_parts
        gaze = replace(gaze, margin=(amount, unit or ("deg" if gaze.lens else "faces")))
    if gaze.margin_in_use[1] == "deg" and gaze.lens is None:
        raise HandspanError(
            f"{name}: the lens is unknown, so degrees are too. Give {option('focal_length')}, or {option('margin')} "
            "in faces."
        )
    check_overlap(gaze, name)
    return gaze


def _scenes_of(recording: Recording, identity: str, frame_count: int) -> list[SceneVideo]:
    present = [scene for scene in recording.scenes if scene.video.is_file()]
    for scenes in [present, *([scene] for scene in present)]:
        if scenes and fingerprint(*(scene.video for scene in scenes)) == identity:
            return scenes
    # A copy in another format, or a folder whose video was moved out, is known by its number of frames.
    counts = [(scene, len(scene.stamps)) for scene in recording.scenes if scene.stamps is not None]
    alike = [scene for scene, count in counts if abs(count - frame_count) <= 2]
    if not counts and len(recording.scenes) == 1:
        is_alike = not present or abs(len(VideoFile(present[0].video).times) - frame_count) <= 2
        alike = recording.scenes[:is_alike]
    if len(alike) != 1:
        raise HandspanError(f"{recording.path}: not the recording of this video, which has {frame_count} frames.")
    return alike
