"""Storing scripted evidence in a run file and solving it, as tracking does with observed evidence."""

import handspan
from handspan.model.clock import MICROSECOND_ROUNDING_S, first_from
from handspan.model.settings import Settings
from handspan.runs.locating import describe_location
from handspan.runs.solving import solve_run
from handspan.store.database import create
from handspan.store.fields import SETTINGS
from handspan.store.runfile import RunFile
from handspan.video.opening import describe, fingerprint, open_source
from tests.scripted.observing import scripted_chunks


def scripted_run(path, scene, *faults, video=None, peaks=True, seed=0, **options):
    """Write the finished run of a scene to `path`, and open it.

    `video` is the scene as `Scene.film` wrote it; without one, the run is like one whose video has been lost.
    `options` are `handspan.track`'s settings, such as `people`, `mirrored`, `finder`, `start` and `end`.
    """
    settings = Settings(**options)
    limits = [settings.start or 0, settings.end or scene.seconds]
    frames = range(*first_from(scene.times, limits, MICROSECOND_ROUNDING_S).tolist())
    video_facts, clock = _describe_video(video, path) if video else _describe_lost_video(scene, path)
    create(path, False)
    file = RunFile(path)
    made_with = {"settings": SETTINGS.dump(settings), "precision": "f32", "models": {"scripted": "0" * 64}}
    file.begin(frames, made_with | video_facts, clock, None)
    file.add_chunks(scripted_chunks(scene, *faults, frames=frames, finder=settings.finder, peaks=peaks, seed=seed))
    solve_run(file)
    return handspan.open(path)


def _describe_video(video, path):
    facts, clock = describe(open_source(video))
    return facts | {"fingerprint": fingerprint(video), "location": describe_location(video, path)}, clock


def _describe_lost_video(scene, path):
    video = path.with_suffix(".mp4")
    location = {"name": video.name, "absolute": str(video.absolute()), "relative": video.name, "bytes": 0}
    facts = {"size": scene.size, "warnings": [], "timed": True, "fingerprint": "0" * 64, "location": location}
    return facts, {"times": scene.times}
