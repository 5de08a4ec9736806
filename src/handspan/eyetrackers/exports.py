"""Gaze as one table on the video's clock: plain, or from Tobii Pro Lab or SMI BeGaze."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from handspan.eyetrackers.recording import PIXELS, POSITION_UNITS, SHARES, Recording, positions_in, samples_of, spans_of
from handspan.files.reading import TableFile, TextColumns
from handspan.files.words import as_word
from handspan.model.errors import HandspanError
from handspan.model.gaze import Loss, on_other_clock
from handspan.model.geometry import Array, runs_of
from handspan.model.settings import GazeOptions
from handspan.model.spelling import option

SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
PLAIN = ("time_s", "x", "y")
PRO_LAB = ("Recording timestamp", "Gaze point X", "Gaze point Y")
BEGAZE = ("RecordingTime", "Point of Regard Binocular X", "Point of Regard Binocular Y")
OLD_BEGAZE = ("Time", "B POR X", "B POR Y")
_WHOSE = [  # what a plain table may call the column that says whose gaze a row is
    name + ending for name in ("participant", "subject", "wearer", "recording") for ending in ("", " id", " name")
]
_MEDIA, _MOVEMENT = "Recording media", "Eye movement type"


def read_export(path: Path, options: GazeOptions, video_name: str) -> Recording:
    for name, value, choices in (
        ("time", options.time_unit, SECONDS_IN),
        ("position", options.position_unit, POSITION_UNITS),
    ):
        if value is not None and value not in choices:
            raise HandspanError(f"--{name}-unit {value} is unknown. Choose from: {', '.join(choices)}.")
    file = TableFile(path, *([options.columns] if options.columns else [PLAIN, PRO_LAB, BEGAZE, OLD_BEGAZE]))
    if not options.columns and file.layout != PLAIN:
        return (_pro_lab if file.layout == PRO_LAB else _begaze)(file, options, video_name)
    table = _one_recording(file.read(*_WHOSE), _WHOSE, options.recording)
    samples = _samples(table, file, table.numbers(file.layout[0]) * (_time_unit(file, options) or 1))
    return Recording(path, "plain table", [], samples, options.position_unit or PIXELS, from_zero=True)


def _pro_lab(file: TableFile, options: GazeOptions, video_name: str) -> Recording:
    media = [f"{_MEDIA} {what}" for what in ("name", "width", "height")]
    table = file.read("Sensor", "Recording name", "Participant name", _MOVEMENT, f"{_MOVEMENT} index", *media)
    if "Sensor" in table.cells:
        table = table.where(table.holds("Sensor", "eye_tracker"))
    if media[0] in table.cells and not options.recording and (ours := table.holds(media[0], as_word(video_name))).any():
        table = table.where(ours)
    table = _one_recording(table, ["Recording name", "Participant name"], options.recording)
    times = table.numbers(PRO_LAB[0])
    steps = np.diff(times)
    # Samples are 10 or 20 ms apart, which tells the unit where the header does not.
    is_fine = (steps > 0).any() and np.median(steps[steps > 0]) >= 1000
    samples = _samples(table, file, times * (_time_unit(file, options) or (1e-6 if is_fine else 1e-3)))
    unit = options.position_unit or (SHARES if "norm" in file.unit(PRO_LAB[1]) else PIXELS)
    recording = Recording(file.path, "Tobii Pro Lab export", [], samples, unit, from_zero=True)
    if _MOVEMENT in table.cells:
        recording.fixations = _fixations(table, samples, _MOVEMENT, f"{_MOVEMENT} index")
    if set(media[1:]) <= set(table.cells):
        width, height = (np.fmax.reduce(table.numbers(name), initial=0) for name in media[1:])
        recording.size = (int(width), int(height)) if min(width, height) >= 1 else None
    return recording


def _begaze(file: TableFile, options: GazeOptions, video_name: str) -> Recording:
    is_old = file.layout == OLD_BEGAZE
    clock, category = ("Frame", "B Event Info") if is_old else ("Video Time", "Category Binocular")
    table = file.read("Type", "Stimulus", "Participant", "Index Binocular", clock, category)
    if is_old and "Type" in table.cells:
        table = table.where(table.holds("Type", "smp"))
    if category in table.cells:
        table = table.where(~table.holds(category, "user_event", "separator"))
    if "Stimulus" in table.cells and not (
        options.recording and table.holds("Stimulus", as_word(options.recording)).any()
    ):
        # The rest are reference images, each with a clock of its own.
        videos = [name for name in map(as_word, set(table.cells["Stimulus"].tolist())) if name.endswith(".avi")]
        ours = [name for name in videos if name.removesuffix(".avi") == as_word(Path(video_name).stem)]
        table = table.where(table.holds("Stimulus", *(ours or videos))) if videos else table
    table = _one_recording(table, ["Stimulus", "Participant"], options.recording)
    times = table.numbers(file.layout[0]) * (_time_unit(file, options) or (1e-6 if is_old else 1e-3))
    shown = _video_times(table, clock, is_old) if clock in table.cells else np.full(len(times), np.nan)
    known, notes = ~np.isnan(shown + times), []
    if known.any():
        # The video's time repeats for all the samples of a frame, so it is the time of their middle.
        moments, group = np.unique(shown[known], return_inverse=True)
        middles = np.maximum.accumulate(np.bincount(group, times[known]) / np.bincount(group))
        times = on_other_clock(times, middles, moments)
    else:
        times = times - np.fmin.reduce(times, initial=np.inf)
        notes = [f"{file.path.name} has no column {clock}, so its first sample is taken as the video's start."]
    samples = _samples(table, file, times)
    recording = Recording(file.path, "SMI BeGaze export", [], samples, options.position_unit or PIXELS, notes=notes)
    if category in table.cells:
        samples["loss"][table.holds(category, "blink")] = Loss.BLINK
        recording.fixations = _fixations(table, samples, category, "Index Binocular")
    if area := re.search(r"Calibration Area(?s:.*?)\b([1-9]\d{2,3})[x\t]([1-9]\d{2,3})\b", "".join(file.title)):
        recording.size = int(area[1]), int(area[2])
    return recording


def _time_unit(file: TableFile, options: GazeOptions) -> float | None:
    stated = (
        file.unit(file.layout[0]).replace("\N{GREEK SMALL LETTER MU}", "u") or as_word(file.layout[0]).split("_")[-1]
    )
    return SECONDS_IN.get(options.time_unit or stated)


def _samples(table: TextColumns, file: TableFile, times: Array) -> Array:
    return samples_of(times, positions_in(table, *file.layout[1:]))


def _values(table: TextColumns, column: str) -> list[str]:
    texts = set(table.cells[column].tolist()) if column in table.cells else set()
    return sorted({as_word(text): " ".join(text.split()) for text in texts if text}.values())


def _one_recording(table: TextColumns, columns: Sequence[str], wanted: str | None) -> TextColumns:
    """`columns` may say whose gaze a row is. `wanted` is a value of any of them."""
    present = [column for column in columns if column in table.cells]
    if wanted:
        chosen = next((rows for column in present if (rows := table.holds(column, as_word(wanted))).any()), None)
        if chosen is None:
            found = [value for column in present for value in _values(table, column)]
            raise table.error(None, f"it has no recording {wanted}. It holds: {_listed(found) or 'one, with no name'}.")
        table = table.where(chosen)
    for column in present:
        if len(found := _values(table, column)) > 1:
            remedy = "Save each in a file of its own" if wanted else f"Choose one with {option('recording')}"
            raise table.error(None, f"its column {column} holds: {_listed(found)}. {remedy}.")
    return table


def _listed(values: list[str]) -> str:
    return ", ".join(values[:12]) + ", ..." * (len(values) > 12)


def _fixations(table: TextColumns, samples: Array, category: str, index: str) -> Array:
    numbers = np.nan_to_num(table.numbers(index)) if index in table.cells else np.zeros(len(samples))
    fixating = table.holds(category, "fixation", "visual_intake")
    starts, stops = runs_of(np.where(fixating, numbers, -1))
    starts, stops = starts[fixating[starts]], stops[fixating[starts]]
    return spans_of(samples["time"][starts], samples["time"][stops - 1])


def _video_times(table: TextColumns, column: str, in_frames: bool) -> Array:
    """From h:m:s:ms, or from h:m:s:frames counted from the first row."""
    matches = (re.fullmatch(r"(\d{1,3}):(\d\d?):(\d\d?)[:.](\d{1,3})", text) for text in table.cells[column].tolist())
    fields = np.array([match.groups() if match else [np.nan] * 4 for match in matches], float).reshape(-1, 4)
    seconds = fields[:, :3] @ (3600, 60, 1)
    if not in_frames:
        return seconds + fields[:, 3] / 1000
    seconds += fields[:, 3] / max(np.fmax.reduce(fields[:, 3], initial=0) + 1, 24)
    return seconds - np.fmin.reduce(seconds, initial=np.inf)
