"""The names and the order under which records are stored as JSON.

These are the file format, and never change. To rename an attribute in Python, change only its key in this file.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from handspan.model.answers import Anchor, Answer, Edit, Handover
from handspan.model.gaze import Gaze, Lens
from handspan.model.settings import Settings
from handspan.model.uncertain import Link, Sighting


class Conversion:
    """For a value that JSON has no type for."""

    def __init__(self, dump: Callable[[Any], Any], load: Callable[[Any], Any]) -> None:
        self.dump, self.load = dump, load


class AsObject[Record]:
    """A record stored as a JSON object. A name that an earlier format lacks leaves its attribute at the default."""

    def __init__(self, kind: Callable[..., Record], names: Mapping[str, str], **inner: Any) -> None:
        """`names` leads from each attribute to its stored name; `inner` converts those that are records themselves."""
        self.kind, self.names, self._inner = kind, names, inner

    def dump(self, record: Record) -> Any:
        values = {attribute: getattr(record, attribute) for attribute in self.names}
        return {self.names[attribute]: self._converted("dump", attribute, values[attribute]) for attribute in values}

    def load(self, stored: Any, **others: Any) -> Record:
        present = {attribute: stored[name] for attribute, name in self.names.items() if name in stored}
        return self.kind(**others | {name: self._converted("load", name, present[name]) for name in present})

    def _converted(self, way: str, attribute: str, value: Any) -> Any:
        return getattr(self._inner[attribute], way)(value) if attribute in self._inner and value is not None else value


class AsList[Record](AsObject[Record]):
    """A record stored as a JSON list, in the order of `attributes`."""

    def __init__(self, kind: Callable[..., Record], attributes: Sequence[str], **inner: Any) -> None:
        super().__init__(kind, {attribute: attribute for attribute in attributes}, **inner)

    def dump(self, record: Record) -> Any:
        return list(super().dump(record).values())

    def load(self, stored: Any, **others: Any) -> Record:
        return super().load(dict(zip(self.names, stored, strict=False)), **others)


def _several(kind: AsObject[Any]) -> Conversion:
    return Conversion(lambda records: [*map(kind.dump, records)], lambda stored: [*map(kind.load, stored)])


ANCHOR = AsList(Anchor, ["by", "frame", "x", "y", "width"])
LENS = AsList(Lens, ["focal", "centre", "distortion", "fisheye", "measured"])
LINK = AsList(Link, ["anchor", "other", "first", "last", "frame_count", "same", "joined"], anchor=ANCHOR, other=ANCHOR)
SIGHTING = AsList(Sighting, ["anchor", "first", "last", "chance", "tracks"], anchor=ANCHOR)
ANSWER = AsObject(
    Answer,
    {"kind": "kind", "frame": "frame", "time_s": "time_s", "who": "who", "part": "part", "state": "state"}
    | {"x": "x", "y": "y", "point": "point", "other": "other", "until": "until", "text": "text", "span": "span"}
    | {"shift_s": "shift_s", "origin": "origin"},
    who=ANCHOR,
    other=ANCHOR,
    span=Conversion(list, tuple),
)
FRAMES = Conversion(lambda frames: [frames.start, frames.stop], lambda ends: range(*ends))
HANDOVER = AsList(Handover, ["frames", "person", "part", "to_person", "to_part"], frames=FRAMES)
EDIT = AsObject(
    Edit,
    {"frames": "frames", "person": "person", "moved_to": "moved_to", "other": "other", "unfit": "unfit"}
    | {"handovers": "handovers", "ignores": "ignores", "lookalikes": "lookalikes"},
    frames=FRAMES,
    handovers=_several(HANDOVER),
    lookalikes=_several(ANCHOR),
)
GAZE = AsObject(
    Gaze,
    {"tracker": "tracker", "lens": "lens", "events": "events", "notes": "notes", "files": "files"}
    | {"shift_s": "shift_s", "offset": "offset", "margin": "margin"},
    lens=LENS,
)
SETTINGS = AsObject(
    Settings,
    {"method": "method", "dense": "dense", "stills": "stills", "mirrored": "mirrored", "start": "start", "end": "end"}
    | {"fps": "fps", "people": "people", "precision": "precision", "paper": "paper", "set": "set", "finder": "finder"},
)
# From each array to its row in the table `gaze`, and to its column in the table `chunks`.
GAZE_ARRAYS = {"samples": "samples", "stamps": "stamps", "fixations": "fixations"}
EVIDENCE = {"frames": "frames", "bodies": "bodies", "hands": "hands", "blobs": "blobs", "heads": "heads"}
EVIDENCE |= {"peaks": "peaks", "sightings": "sightings"}


def settings_of(facts: Mapping[str, Any]) -> Settings:
    """Runs of formats 1 and 2 name no finder, since there was only this one."""
    return SETTINGS.load(facts["settings"], finder="faces")
