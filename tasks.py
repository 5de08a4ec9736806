"""Set up a checkout and work in it, with nothing but Python installed.

python tasks.py demo        install, then run `handspan demo`
python tasks.py check       install, then lint, check types, build the manual and test
python tasks.py manual      install, then write the manual's reference and build its site
python tasks.py benchmark   install, with the peer, then measure speed and accuracy
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command: str | Path, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call(command, cwd=cwd):
        sys.exit(status)


def environment(name: str, *requirements: str, python: str = sys.executable) -> Path:
    """The programs of a virtual environment, installed afresh only when the requirements have changed."""
    programs = ROOT / name / ("Scripts" if os.name == "nt" else "bin")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(requirements).encode()).hexdigest()
    stamp = ROOT / name / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {name} ...", file=sys.stderr)
        run(python, "-m", "venv", "--clear", ROOT / name)
        run(programs / "python", "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)
    return programs


def project(extras: str = "") -> Path:
    programs = environment(".venv", "--editable", f".{extras}")
    # An editable install is not compiled, and where Python may not cache, every command would compile it anew.
    run(programs / "python", "-m", "compileall", "-q", "src")
    return programs


def for_development() -> Path:
    """The tests need h5py, for `movement`, and it has no build for a Python later than `.python-version`."""
    version = (ROOT / ".python-version").read_text().strip()
    if version != "{}.{}".format(*sys.version_info):
        sys.exit(f"Run this task with Python {version}. Handspan itself also runs on later ones.")
    return project("[dev]")


def demo(*arguments: str) -> None:
    run(project() / "handspan", "demo", *arguments, cwd=None)


def check(*arguments: str) -> None:
    programs = for_development()
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "mypy")
    run(programs / "lint-imports", "--no-cache")
    run(programs / "mkdocs", "build")
    run(programs / "pytest", "--numprocesses", "2", "--dist", "loadgroup", *arguments)


def manual() -> None:
    programs = for_development()
    run(programs / "python", "docs/generate_reference.py")
    run(programs / "mkdocs", "build")


def benchmark(*arguments: str) -> None:
    # The last MediaPipe with Holistic's weights has no build for a later Python.
    python = os.environ.get("PEER_PYTHON", "python3.12")
    peer = environment(".peer", "mediapipe==0.10.21", "av", python=python) / "python"
    run(for_development() / "python", "-m", "benchmarks", "--peer", peer, *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, check, manual, benchmark)}
    if sys.version_info < (3, 14):  # noqa: UP036 - this file is run before anything checks the version
        sys.exit("Handspan needs Python 3.14 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
