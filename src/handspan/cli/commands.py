"""The commands. Each imports what it needs when called, so that `--help` is instant."""

import shlex
import sys
from pathlib import Path
from typing import Any

import handspan
from handspan.cli.progress import progress_bar


def demo(folder: Path, models: Path | None, force: bool) -> None:
    """Draw a short scene of two people, and track it."""
    from handspan.demo.walkthrough import run_demo

    with progress_bar() as progress:
        report = run_demo(folder, models, force, progress)
    print(report)


def track(video: Path, out: Path | None, again: bool, **options: Any) -> None:
    """Track a video. Repeat the command to resume it."""
    try:
        with progress_bar() as progress:
            run = handspan.track(video, out, again=again, progress=progress, **options)
    except KeyboardInterrupt:
        sys.exit(f"handspan: stopped. Repeat the command{' without --again' * again} to go on.")
    name = shlex.quote(str(out or run.path.name))
    print(f"{name}: {len(run.frames)} frames of {run.video_name}\n\n{run.summary()}\n")
    print(f"Next:\n  handspan render {name} -o overlay.mp4\n  handspan export {name} --what tracks -o tracks.csv")


def models(folder: Path | None) -> None:
    """Fetch the networks ahead of time, for offline use."""
    from handspan.networks.weights import fetch

    print(f"The networks are in {fetch(folder)}")


def info(run: Path) -> None:
    """Show a run's settings, progress and people."""
    print(handspan.open(run).info())


def export(run: Path, out: Path, what: str, force: bool) -> None:
    """Write one of a run's tables."""
    handspan.open(run).export(out, what, force=force)


def render(run: Path, out: Path, video: Path | None, force: bool) -> None:
    """Write the video with overlays, and its sound."""
    with progress_bar() as progress:
        handspan.open(run).render(out, video=video, force=force, progress=progress)


def score(run: Path, truth: Path) -> None:
    """Score a run against labels."""
    print(handspan.open(run).score(truth))
