"""The commands. Each imports what it needs when called, so that `--help` is instant."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import handspan
from handspan.cli.progress import progress_bar

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

RunPath = Annotated[Path, Argument(metavar="RUN", help="A run file, made by `handspan track`.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Models = Annotated[Path | None, Option(metavar="DIR", help="A folder filled by `handspan models`.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"handspan {handspan.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Track every person's hands, face and torso in video. Start with `handspan demo`."""


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put the files.")] = Path("handspan-demo"),
    models: Models = None,
    force: Force = False,
) -> None:
    """Draw a short scene of two people, and track it."""
    from handspan.demo.walkthrough import run_demo

    with progress_bar() as progress:
        report = run_demo(folder, models, force, progress)
    print(report)


@app.command()
def track(
    video: Annotated[Path, Argument(metavar="INPUT", help="A video, or a folder of frames.")],
    out: Annotated[Path | None, Option("--out", "-o", metavar="RUN", help="By default NAME.handspan, here.")] = None,
    method: Annotated[str, Option(metavar="neural", help="The tracking method.")] = "neural",
    people: Annotated[int | None, Option(metavar="N", help="Keep the N most prominent people, and the wearer.")] = None,
    start: Annotated[float | None, Option(metavar="SECONDS", help="Begin at this time on the video's clock.")] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Stop before this time.")] = None,
    fps: Annotated[float | None, Option(metavar="RATE", help="Frames a second, for a folder of frames.")] = None,
    stills: Annotated[bool, Option("--stills", help="The pictures are unrelated.")] = False,
    mirrored: Annotated[bool, Option("--mirrored", help="The picture is mirrored, as a selfie is.")] = False,
    dense: Annotated[bool, Option("--dense", help="Run the networks on every frame.")] = False,
    precision: Annotated[str, Option(metavar="auto|f32", help="auto is bf16 where the processor has it.")] = "auto",
    threads: Annotated[int | None, Option(metavar="N", help="Use at most N cores.")] = None,
    models: Models = None,
    again: Annotated[bool, Option("--again", help="Track anew, even if the run is finished.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a file that is not a run.")] = False,
) -> None:
    """Track a video. Repeat the command to resume it."""
    try:
        with progress_bar() as progress:
            run = handspan.track(
                video,
                out,
                method=method,
                dense=dense,
                stills=stills,
                mirrored=mirrored,
                start=start,
                end=end,
                fps=fps,
                people=people,
                precision=precision,
                threads=threads,
                models=models,
                again=again,
                force=force,
                progress=progress,
            )
    except KeyboardInterrupt:
        print(f"handspan: stopped. Repeat the command{' without --again' * again} to go on.", file=sys.stderr)
        raise typer.Exit(1) from None
    name = shlex.quote(str(out or run.path.name))
    print(f"{name}: {len(run.frames)} frames of {run.video_name}\n\n{run.summary()}\n")
    print(f"Next:\n  handspan render {name} -o overlay.mp4\n  handspan export {name} --what tracks -o tracks.csv")


@app.command()
def models(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="By default the user's cache.")] = None,
) -> None:
    """Fetch the networks ahead of time, for offline use."""
    from handspan.networks.weights import fetch

    print(f"The networks are in {fetch(folder)}")


@app.command()
def info(run: RunPath) -> None:
    """Show a run's settings, progress and people."""
    print(handspan.open(run).info())


@app.command()
def export(
    run: RunPath,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A .csv or .parquet file.")],
    what: Annotated[str, Option(metavar="tracks|landmarks", help="The table to write.")] = "tracks",
    force: Force = False,
) -> None:
    """Write one of a run's tables."""
    handspan.open(run).export(out, what, force=force)


@app.command()
def render(
    run: RunPath,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="An .mp4 file.")],
    video: Annotated[Path | None, Option(metavar="FILE", help="Where the video is, if it has moved.")] = None,
    force: Force = False,
) -> None:
    """Write the video with overlays, and its sound."""
    with progress_bar() as progress:
        handspan.open(run).render(out, video=video, force=force, progress=progress)


@app.command()
def score(run: RunPath, truth: Annotated[Path, Option(metavar="FILE", help="A table of labels.")]) -> None:
    """Score a run against labels."""
    print(handspan.open(run).score(truth))
