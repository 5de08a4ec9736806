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
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command: str | Path, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call(command, cwd=cwd):
        sys.exit(status)


def environment(name: str, *requirements: str) -> Path:
    """The programs of a virtual environment, installed afresh only when the requirements have changed."""
    programs = ROOT / name / ("Scripts" if os.name == "nt" else "bin")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(requirements).encode()).hexdigest()
    stamp = ROOT / name / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {name} ...", file=sys.stderr)
        venv.create(ROOT / name, with_pip=True, symlinks=os.name != "nt")
        run(programs / "python", "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)
    # An editable install is not compiled, and where Python may not cache, every command would compile it anew.
    run(programs / "python", "-m", "compileall", "-q", "src")
    return programs


def demo(*arguments: str) -> None:
    run(environment(".venv", "--editable", ".") / "handspan", "demo", *arguments, cwd=None)


def check(*arguments: str) -> None:
    programs = environment(".venv", "--editable", ".[dev]")
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "mypy")
    run(programs / "lint-imports", "--no-cache")
    run(programs / "mkdocs", "build")
    run(programs / "pytest", "--numprocesses", "2", *arguments)


def manual() -> None:
    programs = environment(".venv", "--editable", ".[dev]")
    run(programs / "python", "docs/generate_reference.py")
    run(programs / "mkdocs", "build")


def benchmark(*arguments: str) -> None:
    peer = environment(".peer", "mediapipe==0.10.21", "av") / "python"
    run(environment(".venv", "--editable", ".[dev]") / "python", "-m", "benchmarks", "--peer", peer, *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, check, manual, benchmark)}
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is run before anything checks the version
        sys.exit("Handspan needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
