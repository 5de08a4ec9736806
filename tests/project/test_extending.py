"""A toy measure and a toy format, each added to a copy of the package by one file and one line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import ROOT, cli
from tests.review.test_server import Client

WAVES = """
from handspan.measures.analysis import Analysis
from handspan.measures.declaration import AnswerKind, Measure, Table, TierKind
from handspan.model.spans import Span
from handspan.model.tiers import Tier
from handspan.tables.schema import person, seconds

TABLE = Table("waves", "A row for each wave.", (person(), seconds("start_s", "When it begins")))
MEASURE = Measure(
    f"{__name__}:WaveAnalysis",
    (TABLE,),
    (TierKind("waves", "Each wave", is_lane=True, is_editable=True),),
    (AnswerKind("wave", "Someone waves"),),
)


class WaveAnalysis(Analysis):
    def waves(self):
        said = [{"person": person, "start_s": answer.span[0]} for answer, person in self.run.about_spans("wave")]
        return [{"person": 2, "start_s": 1.5}, *said]

    def tiers(self):
        starts = sorted(row["start_s"] for row in self.waves())
        yield Tier("waves", "waves", [Span(start, start + 0.5, "hello") for start in starts])

    def answer_wave(self, person: int, start_s: float):
        return self.maker.about_span("wave", start_s, start_s + 0.5, person)

    def from_annotation(self, annotation):
        return self.answer_wave(int(annotation.label), annotation.start_s)
"""
COUNT = """
from handspan.files.writing import atomic
from handspan.formats.interface import Format


def write(run, to):
    with atomic(to.path, to.force, run.inputs()) as scratch:
        scratch.write_text(f"{len(run.frames)} frames")
    return [to.path]


FORMAT = Format(".count", "The number of frames", write, is_implied=True)
"""


@pytest.fixture
def extended(tmp_path):
    """Gives the environment of a package with one more module, and one more line in a folder's registry."""

    def extend(folder, name, source):
        package = shutil.copytree(ROOT / "src/handspan", tmp_path / "site/handspan")
        (package / folder / f"{name}.py").write_text(source)
        registry = package / folder / "registry.py"
        before, end, after = registry.read_text().rpartition("    },\n")
        registry.write_text(f'{before}        "{name}": "handspan.{folder}.{name}",\n{end}{after}')
        return os.environ | {"PYTHONPATH": str(package.parent)}

    return extend


def test_a_measure_reaches_help_tables_dictionary_tiers_page_plot_and_manual(talk, extended, serve):
    env = extended("measures", "waves", WAVES)

    def python(code):
        return subprocess.check_output([sys.executable, "-c", code], env=env, text=True)

    assert "waves" in cli("export", "--help", env=env).stdout
    assert "waves" not in cli("export", "--help").stdout

    client = Client(serve("review", "talk.handspan", "--no-browser", env=env)[1])
    assert client.answer({"kind": "wave", "person": 1, "start_s": 3}).status == 200
    lanes = json.loads(client.send("GET", "/api/runs/0/timeline?start=0&stop=180&columns=90").body)["tiers"]
    assert [lane["spans"] for lane in lanes if lane["name"] == "waves"] == [[[1.5, 2, "hello"], [3, 3.5, "hello"]]]

    cli("people", "talk.handspan", "--name", 2, "Ben", env=env, check=True)
    cli("export", "talk.handspan", "-o", "talk.eaf", env=env, check=True)
    Path("talk.eaf").write_text(Path("talk.eaf").read_text().replace(">hello<", ">1<", 1))
    cli("import", "talk.handspan", "talk.eaf", env=env, check=True)
    cli("export", "talk.handspan", "--what", "waves", "-o", "waves.csv", env=env, check=True)
    assert Path("waves.csv").read_text() == "person,start_s\nBen,1.5\n1,3\n1,1.5\n"
    (described,) = json.loads(Path("waves.dictionary.json").read_text())["resources"]
    start = {"name": "start_s", "type": "number", "description": "When it begins", "unit": "s"}
    assert described["schema"]["fields"][1] == start

    plotted = python("import handspan; print(handspan.open('talk.handspan').plot().axes[0].get_yticklabels())")
    assert "waves: hello" in plotted
    manual = python(f"import runpy; print(ascii(runpy.run_path(r'{ROOT}/docs/generate_reference.py')['pages']()))")
    assert all(words in manual for words in ("A row for each wave.", "Each wave", "Someone waves"))


def test_a_measure_reaches_a_batch(talk, extended, models):
    env = extended("measures", "waves", WAVES)
    cli("batch", "talk.mp4", "-o", "out", "--end", 0.2, env=env, check=True)
    assert pd.read_csv("out/waves.csv").to_dict("records") == [{"recording": "talk", "person": 2, "start_s": 1.5}]
    assert "waves.csv" in [table["path"] for table in json.loads(Path("out/dictionary.json").read_text())["resources"]]


def test_a_format_reaches_help_and_export(talk, extended):
    env = extended("formats", "count", COUNT)
    assert "count" in cli("export", "--help", env=env).stdout
    cli("export", "talk.handspan", "-o", "implied.count", env=env, check=True)
    cli("export", "talk.handspan", "--format", "count", "-o", "named.count", env=env, check=True)
    assert Path("implied.count").read_text() == Path("named.count").read_text() == "180 frames"
    assert "ends in .count" in cli("export", "talk.handspan", "--format", "count", "-o", "x.txt", env=env).stderr
