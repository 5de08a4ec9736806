import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT, need


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_installed_outside_the_checkout(tmp_path, models, origin):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    else:
        need(shutil.which("git") and (ROOT / ".git").exists(), "a git checkout")
        package = f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", package], check=True)
    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    home = subprocess.check_output([sys.executable, "-c", "import handspan; print(handspan.__file__)"], **installed)
    assert home.startswith(str(tmp_path))
    assert "tracks.csv" in subprocess.check_output([sys.executable, "-m", "handspan", "demo"], **installed)
    assert len((tmp_path / "handspan-demo" / "tracks.csv").read_text().splitlines()) == 1 + 240 * 2 * 4


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "numpy"),
        ("export --help", "numpy"),
        ("track --help", "numpy"),
        ("live --help", "numpy"),
        ("export talk.handspan -o tracks.csv", "av cv2 openvino pandas matplotlib xarray"),
        ("info talk.handspan", "av pyarrow"),
    ],
)
def test_quick_commands_load_no_slow_libraries(talk, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "handspan", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "handspan.cli.main" in loaded
    assert not loaded & set(unwanted.split())
