"""Where things are in a batch's folder."""

import hashlib
import re
from pathlib import Path

from handspan.measures.catalogue import all_tables

ZIPS = "unzipped"
LONGEST_NAME = 220  # bytes; a name must fit one folder's, with room for what is added to it


def run_path(out: Path, name: str) -> Path:
    return out / "runs" / f"{name}.handspan"


def run_names(out: Path) -> list[str]:
    runs = (path.relative_to(out / "runs") for path in (out / "runs").rglob("*.handspan"))
    return sorted(path.with_suffix("").as_posix() for path in runs if not path.name.startswith("._"))


def is_partitioned(what: str) -> bool:
    return any(table.per_frame and table.name == what for table in all_tables().values())


def table_folder(out: Path, what: str) -> Path:
    """Big tables are read from here as one partitioned table. Small ones wait here to be joined."""
    return (out if is_partitioned(what) else out / ".parts") / what


def table_path(out: Path, what: str, name: str) -> Path:
    return table_folder(out, what) / f"recording={_escaped(name)}" / "part.parquet"


def as_name(text: str) -> str:
    """One that is a single cell of text in any table, no formula, and short enough for any file system."""
    name = "".join(letter if letter.isprintable() else "_" for letter in text)
    name = f"_{name}" if name[0] in "=+-@" else name
    if len(_escaped(name).encode()) <= LONGEST_NAME:
        return name
    mark = f"~{hashlib.sha256(name.encode()).hexdigest()[:6]}~"
    while len(_escaped(mark + name).encode()) > LONGEST_NAME:
        name = name[1:]  # the end tells recordings apart
    return mark + name.lstrip("/")


def _escaped(name: str) -> str:
    """Readers decode %. Escaping every foreign letter as well would make it nine times as long."""
    return re.sub(r'[/\\%=:*?"<>|]|[. ]$', lambda found: f"%{ord(found[0]):02X}", name)
