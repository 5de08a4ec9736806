"""Records what the commands make of a few real clips, so that two versions can be compared with `diff -r`.

python -m benchmarks.snapshot DIR [--only tracking|outputs]
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

SHARED = Path(os.environ.get("HANDSPAN_SHARED") or Path(__file__).resolve().parents[2] / "shared")
DATA, SAMPLES = SHARED / "data", SHARED / "samples"
RUNS = {
    "group": [DATA / "scenes/three-people.mp4", "--end", 5],
    "head-worn": [DATA / "scenes/card-game.mp4", "--end", 4],
    "tobii": [SAMPLES / "tobii_g3/person_in_view", "--end", 6],
    "parts": [SAMPLES / "neon_native/multi_part_2024", "--finder", "faces"],
    "gesture": [DATA / "gestures/trial-20.avi", "--mirrored"],
    "faces": [DATA / "scenes/dinner.mp4", "--finder", "faces", "--end", 4],
    "dense": [DATA / "signing/asl-help.mkv", "--dense"],
    "skin": [DATA / "talking/desk-1.mp4", "--method", "skin", "--end", 5],
    "psm": [DATA / "signing/asl-book.mkv", "--method", "psm", "--paper"],
    "stills": [DATA / "tabletop/chess-courtyard", "--stills"],
}
TABLES = (
    *("tracks", "landmarks", "questions", "answers", "gestures", "phases", "gesture_summary", "spells"),
    *("gaze", "fixations", "dwells", "gaze_summary", "gaze_transitions", "gaze_margins"),
)
FORMATS = {"elan": "eaf", "textgrid": "TextGrid", "cvat": "xml", "coco": "json", "deeplabcut": "dlc.csv"}
# What differs from one run to the next: moments, an export's own id, and a checksum of text with moments in it.
VARYING = re.compile(rb"\d{4}-\d\d-\d\dT[\d:]{8}\+00:00|handspan\.[0-9a-f]{8}\">[^<]*")
LIVE = """
import sys, handspan, av
for options in ({"finder": "faces"}, {}, {"method": "skin"}, {"method": "psm"}):
    tracker = handspan.Tracker(**options)
    for number, frame in zip(range(60), av.open(sys.argv[1]).decode(video=0)):
        print(tracker.update(frame.to_ndarray(format="rgb24"), number / 30))
"""
ANSWERS = """
import handspan
run = handspan.open("demo/demo.handspan", author="coder")
run.name(1, "Ada, A.")
run.answer(40, 2, "left_hand", x=700, y=250)
run.swap(90, 1)
run.answer_gesture(1, "left_hand", 0.2, 0.9)
run.answer_fixation(2, "torso", 2)
run.split(2, 120)
run.answer(20, 1, "right_hand", "hidden")
run.undo()
"""


def handspan(log: Path, *arguments: object) -> None:
    done = subprocess.run([sys.executable, "-m", "handspan", *map(str, arguments)], capture_output=True, text=True)
    said = done.stdout + done.stderr * bool(done.returncode)
    with log.open("a") as file:
        file.write(f"$ {arguments[0]} -> {done.returncode}\n{said}\n")


def tracking(out: Path, work: Path) -> None:
    """The evidence, the tracker's last state and the solved tracks, byte for byte."""
    for name, arguments in RUNS.items():
        handspan(out / f"{name}.txt", "track", *arguments, "-o", f"{name}.handspan")
        with closing(sqlite3.connect(work / f"{name}.handspan")) as database:
            for table in ("chunks", "blocks"):
                rows = database.execute(f"SELECT * FROM {table} ORDER BY start").fetchall()
                (out / f"{name}.{table}").write_text(hashlib.sha256(repr(rows).encode()).hexdigest())
    live = subprocess.run([sys.executable, "-c", LIVE, DATA / "signing/dgs.mp4"], capture_output=True, check=True)
    (out / "live.txt").write_bytes(live.stdout)


def outputs(out: Path, work: Path) -> None:
    """Every table and format, the report, and what the commands print."""
    log = out / "commands.txt"
    handspan(log, "demo", "demo")
    subprocess.run([sys.executable, "-c", ANSWERS], check=True)
    runs = {"demo": "demo/demo.handspan"}
    for name in ("group", "tobii", "parts", "gesture", "skin", "stills"):
        runs[name] = f"{name}.handspan"
        handspan(Path(os.devnull), "track", *RUNS[name], "-o", runs[name])
    handspan(log, "people", runs["group"], "--ignore", 2, "--name", 1, "Zoë", "--author", "coder")
    made = work / "made"
    made.mkdir()
    for name, run in runs.items():
        for command in ("info", "questions"):
            handspan(log, command, run)
        for table in TABLES:
            handspan(log, "export", run, "--what", table, "-o", f"made/{name}.{table}.csv")
        for format, suffix in FORMATS.items():
            handspan(log, "export", run, "--format", format, "-o", f"made/{name}.{suffix}")
    handspan(log, "report", *runs.values(), "-o", "made/report.html")
    handspan(log, "agree", runs["gesture"], "made/gesture.eaf", "-o", "made/agreement.csv")
    handspan(log, "pair", runs["demo"], runs["tobii"], "--partner-a", 1, "--event", 1, 1.2, "-o", "made/pair")
    handspan(log, "score", runs["group"], "--truth", DATA / "scenes/three-people.truth.csv", "--answers", 3)
    edited = (
        (made / "demo.eaf").read_text().replace(">stroke</ANN", ">hold</ANN").replace(">backgr", ">Ada, A. face<!--")
    )
    (work / "edited.eaf").write_text(edited.replace("<!--ound", "").replace(">visible</ANN", ">hidden</ANN", 1))
    handspan(log, "import", runs["demo"], "edited.eaf", "--author", "other")
    handspan(log, "export", runs["demo"], "--what", "answers", "-o", "made/imported.csv")
    handspan(log, "batch", RUNS["gesture"][0], SAMPLES / "neon_native/single_part", "-o", "made/batch")
    for file in sorted(made.rglob("*.*")):
        target = out / str(file.relative_to(made)).replace(os.sep, "~")
        if file.suffix == ".parquet":
            table = pd.read_parquet(file)
            target.write_text(json.dumps(table.dtypes.astype(str).to_dict()) + table.to_csv())
        elif file.is_file() and file.suffix != ".handspan" and ".parts" not in file.parts:
            target.write_bytes(file.read_bytes())
    for file in out.iterdir():
        file.write_bytes(VARYING.sub(b"", file.read_bytes()).replace(os.fsencode(work), b""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("tracking", "outputs"))
    arguments = parser.parse_args()
    folder, work = arguments.folder.absolute(), Path(tempfile.mkdtemp())
    os.chdir(work)
    for part in (tracking, outputs):
        if arguments.only in (None, part.__name__):
            (folder / part.__name__).mkdir(parents=True)
            part(folder / part.__name__, work)
    os.chdir(folder)
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
