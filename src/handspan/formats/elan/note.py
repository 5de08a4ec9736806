"""What an export notes in the file about what it wrote.

An import takes only the differences from that, so it neither makes answers of the tracker's own guesses nor takes back
answers given since the export.
"""

import base64
import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from handspan.corrections.anchors import anchor_of
from handspan.formats.elan.reading import MAX_BYTES
from handspan.formats.pieces import Piece
from handspan.measures.catalogue import all_tier_kinds
from handspan.model.errors import HandspanError
from handspan.model.spans import Span
from handspan.model.tiers import Tier
from handspan.runs.open_run import OpenRun
from handspan.store.fields import ANCHOR

PROPERTY = "handspan."


def note_of(run: OpenRun, piece: Piece, tiers: list[Tier]) -> dict[str, Any]:
    editable = {kind.name for kind in all_tier_kinds().values() if kind.is_editable}
    tracks, people = run.corrected.tracks, {}
    for tier in tiers:
        if tier.kind == "visibility" and tier.spans and tier.person not in people:
            frame = int(run.times.searchsorted(tier.spans[0].start / 1000 + piece.media_file.offset_s))
            number = tracks.roster.number_of(str(tier.person)) or 0
            anchor = anchor_of(tracks, number, frame, tuple(run.facts["size"]))
            people[tier.person] = anchor and ANCHOR.dump(anchor)
    return {
        "fingerprint": run.facts["fingerprint"],
        "offset_s": piece.media_file.offset_s,
        "people": people,
        "fixed": {tier.name: checksum_of(tier.spans) for tier in tiers if tier.kind not in editable},
        "tiers": {
            tier.name: [tier.kind, tier.person, tier.hand, tier.spans] for tier in tiers if tier.kind in editable
        },
    }


def checksum_of(spans: list[Span]) -> int:
    return zlib.crc32(json.dumps([(start, end, label.strip()) for start, end, label in spans]).encode())


def packed(note: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(note).encode())).decode()


def unpacked(text: str, path: Path) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError, zlib.error):
        note = json.loads(zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES))
        if set(note) >= {"fingerprint", "offset_s", "people", "tiers"}:
            return note
    raise HandspanError(f"{path}: Handspan's note in its header is damaged, so edits cannot be told. Export it again.")
