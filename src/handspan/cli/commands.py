"""The commands. Each imports what it needs when called, so that `--help` is instant."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import handspan
from handspan.cli.progress import progress_bar

if TYPE_CHECKING:
    from handspan.corrections.making import AnswerMaker
    from handspan.model.answers import Answer


def demo(folder: Path, models: Path | None, force: bool) -> None:
    """Draw a short scene of two people, and take it through every stage."""
    from handspan.demo.walkthrough import run_demo

    with progress_bar() as progress:
        report = run_demo(folder, models, force, progress)
    print(report)


def track(video: Path, out: Path | None, again: bool, **options: Any) -> None:
    """Track a video or an eye tracker's folder. Repeat the command to resume it."""
    try:
        with progress_bar() as progress:
            run = handspan.track(video, out, again=again, progress=progress, **options)
    except KeyboardInterrupt:
        sys.exit(f"handspan: stopped. Repeat the command{' without --again' * again} to go on.")
    name = shlex.quote(str(out or run.path.name))
    print(f"{name}: {len(run.frames)} frames of {run.video_name}\n\n{run.summary()}\n")
    print(f"Next:\n  handspan review {name}\n  handspan export {name} --what tracks -o tracks.csv")


def models(folder: Path | None) -> None:
    """Fetch the networks ahead of time, for offline use."""
    from handspan.networks.weights import fetch

    with progress_bar() as progress:
        folder = fetch(folder, progress)
    print(f"The networks are in {folder}")


def info(run: Path) -> None:
    """Show a run's settings, progress and people."""
    print(handspan.open(run).info())


def gaze(run: Path, file: Path | None, **options: Any) -> None:
    """Add gaze to a run, shift it, or change the margin, without tracking again."""
    from handspan.measures.gaze.analysis import GazeAnalysis
    from handspan.run import internals

    opened = handspan.open(run)
    if file or any(value is not None for value in options.values()):
        opened.gaze(file, **options)
    print(*GazeAnalysis.of(internals(opened).corrected).summary_lines(), sep="\n")


def pair(a: Path, b: Path, video_a: Path | None, video_b: Path | None, **options: Any) -> None:
    """Put two wearers on one clock, and find mutual gaze and gaze on gestures."""
    print(handspan.pair(handspan.open(a, video=video_a), handspan.open(b, video=video_b), **options))


def export(run: Path, out: Path, video: Path | None, **options: Any) -> None:
    """Write one of a run's tables, or the run in another program's format."""
    written = handspan.open(run, video=video).export(out, **options)
    if len(written) > 1:
        print(*written, sep="\n")


def import_(run: Path, file: Path, author: str | None, other_media: bool) -> None:
    """Take what was changed in ELAN as answers."""
    count = handspan.open(run, author=author).import_elan(file, other_media=other_media)
    print(f"Answers saved: {count}." if count else "No visibility, gesture, phase or gaze tier has new changes.")


def agree(a: Path, b: Path, out: Path | None, force: bool, **options: Any) -> None:
    """Measure agreement between two ELAN files, or between one and a run."""
    from handspan.evaluation.codings import write_agreement

    found = handspan.agree(a, b, **options)
    if out:
        write_agreement(found, out, force, [a, b])
    print(found)


def report(**options: Any) -> None:
    """Write one HTML file about a run or a corpus."""
    with progress_bar("runs") as progress:
        handspan.report(progress=progress, **options)


def render(run: Path, out: Path, video: Path | None, **options: Any) -> None:
    """Write the video with overlays, and its sound."""
    with progress_bar() as progress:
        handspan.open(run, video=video).render(out, progress=progress, **options)


def score(run: Path, truth: Path, answers: int | None) -> None:
    """Score a run against labels."""
    if answers is None:
        print(handspan.open(run).score(truth))
    else:
        from handspan.evaluation.simulation import curve_lines
        from handspan.runs.open_run import OpenRun

        print(*curve_lines(OpenRun(run), truth, answers), sep="\n")


def review(runs: list[Path], video: Path | None, author: str | None, models: Path | None, **page: Any) -> None:
    """Open the review page, to answer questions and correct tracks."""
    from handspan.review import session
    from handspan.review.options import ReviewOptions
    from handspan.runs.locating import named_runs
    from handspan.runs.open_run import OpenRun

    opened = {name: OpenRun(run, video, author) for name, run in named_runs(runs).items()}
    session.review(opened, ReviewOptions(**page), models)


def live(source: str | None, list_cameras: bool, **options: Any) -> None:
    """Track a camera, a stream or a file in real time, and send the result to other programs."""
    import signal

    from handspan.live.options import Outputs
    from handspan.live.session import run_live
    from handspan.live.sources import camera_list
    from handspan.live.tracker import LiveTracker
    from handspan.model.options import options_of

    if list_cameras:
        return print(camera_list())
    outputs = Outputs(**{name: options.pop(name) for name in options_of(Outputs)})
    run = outputs.record and outputs.record.with_suffix(".handspan")
    if run and run.exists():
        raise handspan.HandspanError(f"{run}: the run of an earlier recording is there. Record under another name.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    recorder = run_live(source, lambda: LiveTracker(options), outputs)
    if recorder and recorder.error:
        raise handspan.HandspanError(recorder.error)
    if recorder and recorder.count:
        lost = f" {recorder.dropped} came too fast to keep." * bool(recorder.dropped)
        print(f"Recorded {recorder.count} frames in {recorder.path}.{lost} Tracking them into {run}.", file=sys.stderr)
        with progress_bar() as progress:
            handspan.track(recorder.path, run, progress=progress, **options)


def batch(out: Path, **options: Any) -> None:
    """Track every recording under some folders, and join their tables. Repeat the command to do what is missing."""
    with progress_bar("recordings") as progress:
        done = handspan.batch(out=out, progress=progress, **options)
    name = shlex.quote(str(out))
    print(f"{done}\n\nNext:\n  handspan review {name}\n  handspan report {name} -o report.html")
    if done.failed:
        raise handspan.HandspanError(
            f"{out / 'status.csv'}: {len(done.failed)} of {len(done.statuses)} recordings failed; this file says why."
        )


def questions(run: Path, limit: int | None) -> None:
    """Print the open questions as CSV, most useful first."""
    from handspan.measures.tables import pieces
    from handspan.run import internals
    from handspan.tables.files import write_csv

    opened = handspan.open(run)
    count = len(opened.questions(limit))
    write_csv(sys.stdout.buffer, (piece[:count] for piece in pieces(internals(opened), "questions")))


def answer(run: Path, file: Path, video: Path | None, author: str | None) -> None:
    """Apply answers from a CSV file: all of them, or none."""
    opened = handspan.open(run, video=video, author=author)
    print(f"Answers saved: {opened.answer_file(file)}. Questions open: {len(opened.questions())}.")


def learn(runs: list[Path], video: Path | None, models: Path | None) -> None:
    """Carry what the answers show about these people's hands to the whole recording."""
    from handspan.learning.changes import learned_in_words
    from handspan.learning.learner import Learner
    from handspan.runs.locating import MissingVideoError, named_runs
    from handspan.runs.open_run import OpenRun

    opened, failed = {name: OpenRun(run, video) for name, run in named_runs(runs).items()}, []
    learner = Learner([*opened.values()], models)
    for name, run in opened.items():
        try:
            with progress_bar() as progress:
                learner.learn(run, progress)
            idle = (
                "Nothing is learned in stills."
                if run.settings.stills
                else "There is no answer about a hand to learn from."
            )
            print(f"{name}: {learned_in_words(run.corrected) or idle}")
        except MissingVideoError as error:  # which holds up no other run
            failed.append(str(error))
        run.release()
    if failed:
        raise handspan.HandspanError("\n".join(failed))


def people(run: Path, author: str | None, changes: list[tuple[str, list[str]]] | None) -> None:
    """List people; or name, merge, split or ignore them."""
    from handspan.run import internals

    opened = handspan.open(run, author=author)
    if changes:
        internals(opened).add_answers(lambda maker: (_change(maker, kind, *values) for kind, values in changes))
    print(opened.summary())


def _change(maker: AnswerMaker, kind: str, person: str, value: str = "") -> Answer:
    if kind == "merge":
        return maker.pair(kind, person, value)
    if kind != "split":
        return maker.about(kind, person, value or None)
    if not value.isdecimal():
        raise handspan.HandspanError(f"--split takes a person and a frame number, and {value!r} is no frame number.")
    return maker.split(person, int(value))


def undo(run: Path, count: int, redo: bool, author: str | None) -> None:
    """Take back the last answers, or redo them."""
    from handspan.runs.open_run import OpenRun

    opened = OpenRun(run, author=author)
    (opened.redo if redo else opened.undo)(count)
    history, verb = opened.corrected.history, "Redone" if redo else "Undone"
    for step in (history.standing if redo else history.undone)[-count:]:
        frames = ", ".join(str(answer.frame) for answer in step.answers[:8]) + ", ..." * (len(step.answers) > 8)
        print(f"{verb}: {step.answers[0].kind} on frame {frames} ({step.author}, {step.given_at})")
