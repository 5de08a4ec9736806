import doctest
import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import handspan
from tests.helpers import ROOT, cli

REFERENCE = runpy.run_path(str(ROOT / "docs/generate_reference.py"))
PUBLIC = dict(REFERENCE["public_names"]())


def test_the_tutorial_gives_what_it_says(tmp_path, models):
    def blocks(language):
        return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))

    path = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", blocks("sh")], cwd=tmp_path, env=path, check=True, capture_output=True)
    printed = subprocess.check_output(
        [sys.executable, "-c", blocks("python")], cwd=tmp_path / "handspan-demo", text=True
    )
    assert printed.split() == blocks("text").split()


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for file, heading in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    page.name
                )


def test_the_reference_is_up_to_date():
    for path, text in REFERENCE["pages"]().items():
        assert path.read_text("utf-8") == text, "run `python tasks.py manual`"


@pytest.fixture(scope="module")
def demo(tmp_path_factory, models):
    cli("demo", folder := tmp_path_factory.mktemp("demo"), check=True)
    return folder


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_has_an_example_that_runs(name, demo, tmp_path, monkeypatch):
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC[name]))
    assert examples
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    exec("".join(example.source for example in examples), {"handspan": handspan, "run": handspan.open("demo.handspan")})


def test_the_example_notebook_runs_and_shows_each_figure_once(tmp_path, models):
    notebook = nbformat.read(ROOT / "docs/examples/demo.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.source.splitlines()[-1]: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
    assert "<table>" in shown["run"][0].data["text/html"]
    for call in ("run.show(105)", "run.plot()", 'run.plot("gesture_space")', 'run.plot("gaze")'):
        assert ["image/png" in output.get("data", {}) for output in shown[call]] == [True]
    assert "Ada" in (tmp_path / "handspan-demo/named-gestures.csv").read_text()
