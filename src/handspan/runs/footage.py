"""What a user names to be tracked: a video, a folder of frames or an eye tracker's folder, and perhaps gaze."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from handspan.eyetrackers.archives import is_archive, unzipped
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.gaze import Gaze, digest_of
from handspan.model.media import Playback, media_files_of
from handspan.model.settings import GazeOptions, Settings
from handspan.model.spelling import either, option
from handspan.store.runfile import RunFile
from handspan.video.opening import fingerprint, open_source
from handspan.video.source import Source

# The readers are imported where they are used: a plain video needs none of them.
if TYPE_CHECKING:
    from handspan.eyetrackers.placing import VideoClock
    from handspan.eyetrackers.recording import Recording


def unpacked(path: Path, parent: Path) -> Path:
    """For a zip file, the recording in it, unzipped into a folder in `parent`."""
    if not is_archive(path):
        return path
    from handspan.eyetrackers.searching import only_recording_in

    return only_recording_in(unzipped(path, parent), path)


@contextmanager
def unpacked_for_now(path: Path) -> Iterator[Path]:
    with TemporaryDirectory() if is_archive(path) else nullcontext("") as folder:
        yield unpacked(path, Path(folder))


def video_of(file: RunFile) -> VideoClock:
    from handspan.eyetrackers.placing import VideoClock

    facts = file.facts()
    return VideoClock(file.clock("times"), media_files_of(facts), tuple(facts["size"]), facts["fingerprint"])


class Footage:
    def __init__(self, path: Path, gaze_file: Path | None = None, options: GazeOptions | None = None) -> None:
        self._gaze_file, self._options, self.files = gaze_file, options or GazeOptions(), [path]
        self._recording: Recording | None = None
        if path.is_dir():
            from handspan.eyetrackers.folders import read_recording
            from handspan.eyetrackers.placing import filmed

            if recording := read_recording(path):
                self._recording = recording
                self.files = [scene.video for scene in filmed(self._recording)]
        self.video = self.files[0] if len(self.files) == 1 else path
        with explaining_os_errors(self.video):
            self.identity = fingerprint(*self.files)
        if self._options != GazeOptions() and not self._has_gaze:
            raise HandspanError(
                f"{path}: options for gaze were given, but no gaze. Name its file with {option('gaze')}."
            )

    def open(self, settings: Settings, playback: Playback | None) -> Source:
        with explaining_os_errors(self.video):
            if self._recording is None or len(self.files) == 1:
                return open_source(self.video, settings.fps, settings.stills, playback)
            from handspan.eyetrackers.placing import join

            return join(self._recording)

    def gaze(self, source: Source, earlier: Gaze | None) -> Gaze | None:
        """Tracking again keeps the gaze that the run had, unless its folder or a named file has other gaze."""
        if not self._has_gaze:
            return earlier
        from handspan.eyetrackers.placing import VideoClock

        return self._gaze_for(VideoClock(source.times, source.media_files, source.size, self.identity), earlier)

    def add_gaze_once(self, file: RunFile) -> None:
        """For a run that was begun before: it takes gaze if it has none, and must otherwise have this very gaze."""
        if self._has_gaze:
            earlier = file.gaze()
            gaze = self._gaze_for(video_of(file), earlier)
            if earlier is None:
                file.set_gaze(gaze)
            elif _placing(gaze) != _placing(earlier):
                raise HandspanError(
                    f"{file.path}: this run has other gaze. Change it with {either('`handspan gaze`', '`run.gaze`')}."
                )

    @property
    def gaze_digest(self) -> str:
        """Of a tracker's folder; empty for a video."""
        return digest_of(self._recording.samples) if self._recording else ""

    @property
    def _has_gaze(self) -> bool:
        return bool(self._gaze_file or self._recording)

    def _gaze_for(self, video: VideoClock, earlier: Gaze | None) -> Gaze:
        from handspan.eyetrackers.folders import read_gaze
        from handspan.eyetrackers.placing import gaze_for

        # Gaze that the user put in place of the folder's own stays.
        is_replaced = earlier and self._recording and earlier.tracker != self._recording.tracker
        recording = None if is_replaced else self._recording
        if self._gaze_file:
            recording = read_gaze(self._gaze_file, self._options, self.video)
            if self._recording and not recording.lens and not recording.size:
                recording.lens, recording.size = self._recording.lens, self._recording.size
        elif self._options.describes_a_table:
            raise HandspanError(
                f"{self.video}: columns and units can be named only for a file given with {option('gaze')}."
            )
        return gaze_for(recording, earlier, video, self._options, self._gaze_file or self.video)


def _placing(gaze: Gaze) -> list[object]:
    return [
        digest_of(gaze.samples),
        gaze.shift_s,
        *gaze.offset,
        *gaze.margin_in_use,
        gaze.lens and list(gaze.lens.focal),
    ]
