import os
import re
import subprocess
import sys
from pathlib import Path

from tests.helpers import ROOT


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
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, heading in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    page.name
                )
