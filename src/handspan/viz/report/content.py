"""What the report says about a run. It holds names that users gave to people, and no path or author."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from handspan.evaluation import audit
from handspan.files.writing import atomic
from handspan.learning.changes import learned_in_words
from handspan.measures.gaze.analysis import gaze_if_any, gaze_of
from handspan.measures.gaze.parameters import DWELLS
from handspan.measures.gestures import features
from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.measures.gestures.parameters import MOTION, RESTS, SPELLS, UNITS
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.measures.tables import pieces
from handspan.model.errors import HandspanError
from handspan.model.gaze import BLINKS_INCLUDED, Target
from handspan.model.geometry import Crop
from handspan.model.progress import Progress
from handspan.model.spans import Span, paint
from handspan.model.tracks import Part, State, names
from handspan.model.version import VERSION
from handspan.runs.open_run import OpenRun
from handspan.runs.people import longest_seen, people_who_matter
from handspan.viz.report import figures
from handspan.viz.report.writing import report_page

MOST_PEOPLE, MOST_SPELLS = 8, 5
FINDERS = {"people": ", starting from people detected by DETR (Carion et al. 2020)", "faces": ", starting from faces"}
Json = dict[str, Any]


def write_report(paths: Mapping[str, Path], out: Path, faces: bool, force: bool, progress: Progress) -> None:
    """`paths` are runs by the names to show them under. One run is open at a time."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise HandspanError(f"{out}: the report is a web page. End the name in .html.")
    with atomic(out, force, paths.values()) as scratch:
        sections, methods = [], []
        for done, (name, path) in enumerate(paths.items()):
            progress("Reporting", done, len(paths))
            run = OpenRun(path)
            sections.append({"name": name} | _section(run, faces))
            methods.append(_method(run))
        paragraphs = list(_methods(methods, sections))
        scratch.write_text(
            report_page(runs=sections, methods=paragraphs, long_s=SPELLS.shortest_s, zone_boxes=features.zone_boxes()),
            "utf-8",
            "replace",
        )


def _rows(run: OpenRun, what: str) -> list[Json]:
    return [row for piece in pieces(run, what) for row in piece.to_pylist()]


def _section(run: OpenRun, faces: bool) -> Json:
    corrected, roster = run.corrected, run.corrected.tracks.roster
    run.require_frames()
    counts, tally = people_who_matter(corrected), ReviewAnalysis.of(corrected).tally()
    shown = longest_seen(counts, MOST_PEOPLE)
    people = {
        person: {
            "name": roster.name_of(person),
            "frames": counts[person]["frames"],
            "shares": [counts[person][part] / counts[person]["frames"] for part in ("face", "left_hand", "right_hand")],
            "face": _face_of(run, person) if faces else None,
        }
        for person in shown
    }
    start_s, end_s = np.nan_to_num(run.times[[run.frames[0], run.frames[-1]]]).tolist()
    section = {
        "frames": len(run.frames),
        "seconds": end_s - start_s,
        "people": list(people.values()),
        "people_count": len(counts),
        "error": corrected.asker.expected_error() if counts else None,
        "answers": tally.answers,
        "questions": tally.open,
        "skipped": tally.skipped,
        "learned": learned_in_words(corrected),
        "audit": audit.result(run),
        "gaze_audit": audit.gaze_result(run),
        "notes": _notes(run),
        "lanes": [],
    }
    if gaze := gaze_if_any(corrected):
        section |= _gaze(run, set(map(roster.name_of, people)))
        dwells = gaze.looks().dwells
        targets = [names(Target)[target] for target in dwells["target"].tolist()]
        spans = map(Span, dwells["start_s"].tolist(), dwells["end_s"].tolist(), targets, strict=True)
        section["lanes"].append(("Gaze", figures.lane(spans, start_s, max(end_s, start_s + 1e-3))))
    if not run.settings.stills and end_s > start_s:
        section["lanes"] += _add_gestures(run, people, start_s, end_s)
        spells = sorted(_rows(run, "spells"), key=lambda spell: -spell["duration_s"])
        longest = [
            [spell for spell in spells if spell["spell"] == kind][:MOST_SPELLS] for kind in ("still", "restless")
        ]
        counted = [features.totals(hands)["gesture_count"] for hands in GestureAnalysis.of(corrected).hands().values()]
        section |= {"spells": longest[0] + longest[1], "ticks": figures.ticks(start_s, end_s)}
        section["gesture_count"] = sum(filter(None, counted)) if set(counted) - {None} else None
    return section


def _notes(run: OpenRun) -> list[str]:
    is_cut = bool(run.facts["warnings"])  # whose own words name the video
    amiss = ["Tracking is unfinished."] * (not run.finished) + ["The video may be truncated."] * is_cut
    return amiss + run.facts["damage"]


def _gaze(run: OpenRun, shown: set[str]) -> Json:
    labelled, rows = gaze_of(run.corrected), _rows(run, "gaze_summary")
    margin = labelled.gaze.margin_in_use[0]
    by_margin = {
        (row["person"], row["target"], row["margin"]): row["share_of_valid"] for row in _rows(run, "gaze_margins")
    }
    for row in rows:
        for name, factor in (("narrow", 0.5), ("wide", 2)):
            row[name] = by_margin.get((row["person"], row["target"], round(factor * margin, 4)))

    def seconds(*targets: str) -> float:
        return sum(row["gaze_s"] for row in rows if row["target"] in targets)

    valid_s = seconds(*names(Target)[: Target.MISSING])
    return {
        "gaze": [
            row
            for row in rows
            if row["target"] != "missing" and row["person"] in (*shown, None) and (row["gaze_s"] or row["visible_s"])
        ],
        "valid": valid_s / (valid_s + seconds("missing") or np.nan),
        "on_faces": seconds("face") / (valid_s or np.nan),
        "on_hands": seconds("left_hand", "right_hand") / (valid_s or np.nan),
        "notes": _notes(run) + labelled.gaze.remarks,
        "includes_blinks": labelled.gaze.includes_blinks,
    }


def _add_gestures(
    run: OpenRun, people: dict[int, Json], start_s: float, end_s: float
) -> list[tuple[str, dict[str, str]]]:
    """Add each person's figures to `people`, and give the lanes of their hands."""
    analysis, lanes = GestureAnalysis.of(run.corrected), []
    gestures = analysis.gestures()
    for person, about in people.items():
        hands, own = analysis.hands()[person], [record for record in gestures if record["person"] == person]
        about |= features.totals(hands)
        for name in ("duration_s", "size", "peak_speed", "fixated"):
            values = [record[name] for record in own if name in record]
            about[name] = float((np.mean if name == "fixated" else np.median)(values)) if values else None
        about["cells"] = figures.heat_map(features.places_in_gestures(hands))
        for side, hand in zip(("left", "right"), hands, strict=True):
            tier = [span._replace(label="rest") for span in hand.observed]
            for unit in hand.units:
                paint(tier, unit)
            lanes += [(f"{about['name']}, {side}", figures.lane(tier, start_s, end_s))] * bool(tier)
    return lanes


def _face_of(run: OpenRun, person: int) -> str | None:
    import cv2

    for _, rows in run.corrected.tracks.kept_blocks():
        faces = rows[(rows["person"] == person) & (rows["part"] == Part.FACE) & (rows["state"] == State.VISIBLE)]
        if len(faces):
            best = faces[np.nan_to_num(faces["confidence"]).argmax()]
            if image := run.images().get(int(best["frame"])):
                rgb = image.crop(Crop(best["centre"][0], best["centre"][1], 3 * float(best["axes"][0])), 112)
                return base64.b64encode(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()).decode()
    return None


def _method(run: OpenRun) -> str:
    settings, facts = run.settings, run.facts
    chosen = [
        name if value is True else f"{name} {value}"
        for name, value in facts["settings"].items()
        if value and name not in ("method", "precision", "finder")
    ]
    text = (
        f"Hands, faces and torsos were tracked with Handspan {facts['version']}, using {settings.traits.description}"
        f"{FINDERS[settings.finder]} "
        f"({facts['precision']} precision; {', '.join(chosen) or 'default settings'})."
    )
    if "gaze" not in facts:
        return text
    gaze = gaze_of(run.corrected).gaze
    margin, unit = gaze.margin_in_use
    moved = f", shifted by {gaze.shift_s:g} s" * bool(gaze.shift_s) + ", offset by {:g}, {:g} pixels".format(
        *gaze.offset
    ) * any(gaze.offset)
    fixations = (
        "the eye tracker's own"
        if len(gaze.fixations)
        else "detected by a speed threshold, with the camera's motion taken out"
    )
    return (
        f"{text} Gaze ({gaze.tracker}{moved}) was assigned to the nearest visible part within {margin:g} "
        f"{'degrees of visual angle' if unit == 'deg' else 'face widths'} of its edge, with faces and hands in "
        f"front of torsos and those in front of limbs, and marked ambiguous where two parts fitted equally. "
        "A head whose face was hidden counted as a head, not a face. "
        f"Fixations were {fixations}. "
        f"Dwells lasted at least {1000 * DWELLS.shortest_s:.0f} ms. "
        + (
            f"Lost gaze is in no share. {BLINKS_INCLUDED}"
            if gaze.includes_blinks
            else "Blinks and lost gaze are in no share."
        )
    )


def _methods(of_runs: list[str], sections: list[Json]) -> Iterator[str]:
    for text in dict.fromkeys(of_runs):
        own = [section for method, section in zip(of_runs, sections, strict=True) if method == text]
        which = ", ".join(section["name"] for section in own) + ": " if len(own) < len(sections) else ""
        answers, audits = sum(section["answers"] for section in own), [s["audit"] for s in own if s["audit"]]
        audited = f" A blind audit found {' '.join(audits[0].lines())}" if len(audits) == len(own) == 1 else ""
        yield f"{which}{text} Reviewers gave {answers} {'answer' if answers == 1 else 'answers'}.{audited}"
    if any("spells" in section for section in sections):
        yield (
            f"Gesture units were found with Handspan {VERSION}. Hand positions were taken relative to the torso "
            f"in shoulder widths, resampled at {MOTION.rate_hz} Hz and smoothed (Gaussian, sigma "
            f"{1000 * MOTION.smoothing_s:.0f} ms). A unit ran from rest to rest, where rest was a pause of at least "
            f"{RESTS.shortest_s:g} s below {RESTS.still_speed:g} shoulder widths a second in a place where that hand "
            f"usually rested, and spanned at least {UNITS.smallest:g} shoulder widths. Rates are over the time in "
            "which a person was in view with a hand not outside the picture; a hidden hand counted as not gesturing. "
            "Gesture space follows McNeill, as squares around the middle of the torso."
        )
