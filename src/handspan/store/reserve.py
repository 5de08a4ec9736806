"""A second copy of the answers, in room set aside near the file's start.

Answers are written last, so they lie at the very end, which is what a file that is cut short loses.
"""

import json
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

SIZE = 1 << 18  # bytes; about a thousand clicks
_HEADER = struct.Struct("<II")  # the last step seen, and the bytes in use after the header


def catch_up(database: sqlite3.Connection) -> None:
    """Add the steps given since the last call, as far as they fit."""
    with database.blobopen("reserve", "data", 1) as blob:
        last, used = _HEADER.unpack(blob.read(_HEADER.size))
        cursor = database.execute("SELECT * FROM steps WHERE number > ? ORDER BY number", [last])
        for values in cursor:
            row = dict(zip((column[0] for column in cursor.description), values, strict=True))
            packed = zlib.compress(json.dumps(row).encode())
            if _HEADER.size + used + len(packed) <= SIZE:
                blob.seek(_HEADER.size + used)
                blob.write(packed)
                used += len(packed)
            blob.seek(0)
            blob.write(_HEADER.pack(row["number"], used))


def steps_in(database: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    """Up to the first that is damaged, which zlib's own checksum shows."""
    with suppress(sqlite3.DatabaseError, zlib.error, ValueError, TypeError):
        data = database.execute("SELECT data FROM reserve").fetchone()[0][_HEADER.size :]
        while data:
            unpacker = zlib.decompressobj()
            yield json.loads(unpacker.decompress(data))
            data = unpacker.unused_data
