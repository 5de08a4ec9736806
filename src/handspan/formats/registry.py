"""A run in other programs' formats."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from handspan.files.writing import atomic
from handspan.formats import keypoints
from handspan.formats.elan.exporting import export_elan
from handspan.formats.elan.media import pieces_of
from handspan.formats.textgrid import textgrid_lines
from handspan.measures.tiers import frame_edges, tiers_of
from handspan.model.errors import HandspanError
from handspan.model.tiers import as_xml_text
from handspan.runs.people import people_of

if TYPE_CHECKING:
    from handspan.runs.open_run import Run

SUFFIXES = {"elan": ".eaf", "textgrid": ".TextGrid", "cvat": ".xml", "coco": ".json", "deeplabcut": ".csv"}


def export_as(run: "Run", path: Path, format: str, into: Path | None, other_media: bool, force: bool) -> list[Path]:
    format = format.lower()
    if format not in SUFFIXES:
        raise HandspanError(f"--format {format} is unknown. Choose from: {', '.join(SUFFIXES)}.")
    if path.suffix.lower() != SUFFIXES[format].lower():
        raise HandspanError(f"{path}: a {format} file's name ends in {SUFFIXES[format]}.")
    if into and format != "elan":
        raise HandspanError("--into adds tiers to an ELAN file. Give --format elan.")
    run.warn_if_unfinished()
    if format == "elan":
        return export_elan(run, path, into, other_media, force)
    if format == "textgrid":
        return _export_textgrid(run, path, force)
    corrected, roster = run.corrected, run.corrected.tracks.roster
    tracks = keypoints.Tracks(
        run.blocks(),
        [person for person in people_of(corrected) if person not in roster.ignored],
        roster.name_of,
        corrected.times,
        tuple(run.facts["size"]),
        as_xml_text(run.video_name),
        {
            (answer.frame, edit.person): f"{step.author}, {step.given_at}"
            for step, answer, edit in corrected.outcomes()
            if answer.kind in ("part", "swap", "state") and edit.person is not None and not edit.unfit
        },
    )
    with atomic(path, force, run.inputs()) as scratch, scratch.open("wb") as file:
        if format == "coco":
            keypoints.write_coco(file, tracks, run.frames)
        else:
            (keypoints.write_cvat if format == "cvat" else keypoints.write_deeplabcut)(file, tracks)
    return [path]


def _export_textgrid(run: "Run", path: Path, force: bool) -> list[Path]:
    tiers, edges, pieces = tiers_of(run), frame_edges(run), pieces_of(run, path)
    with ExitStack() as stack:
        for piece in pieces:
            last_ms = round(1000 * (edges[piece.frames[-1], 1] - piece.media_file.offset_s))
            lines = textgrid_lines(piece.tiers(tiers, edges), last_ms)
            stack.enter_context(atomic(piece.path, force, run.inputs())).write_text("\n".join([*lines, ""]), "utf-8")
    return [piece.path for piece in pieces]
