"""DeepLabCut's table."""

import csv
import io
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from handspan.formats.interface import Format
from handspan.formats.keypoints import POINTS, ExportedTracks, visible_points, writer
from handspan.model.tracks import Part
from handspan.tables.columns import decimals, numbers


def _write(file: BinaryIO, tracks: ExportedTracks) -> None:
    """A row for every frame from 0, since readers go by position, and the same points for everyone."""
    from pyarrow import csv as arrow_csv

    columns = [
        ("Handspan", tracks.name_of(person), point, axis)
        for person in tracks.people
        for point in POINTS
        for axis in ("x", "y", "likelihood")
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
    )
    file.write(text.getvalue().encode())

    def write_empty(frames: range) -> None:
        file.writelines(b"%d%s\n" % (frame, b"," * len(columns)) for frame in frames)

    reached = 0
    for block, rows in tracks.blocks:
        write_empty(range(reached, block.start))
        parts, reached = rows.reshape(-1, len(Part)), block.stop
        values = visible_points(parts)
        wide = np.full((len(block), len(tracks.people), len(POINTS), 3), np.nan, np.float32)
        wide[parts["frame"][:, 0] - block.start, np.searchsorted(tracks.people, parts["person"][:, 0])] = values
        arrays = [numbers(np.array(block)), *(decimals(column, 2) for column in wide.reshape(len(block), -1).T)]
        table = pa.table(arrays, names=list(map(str, range(len(arrays)))))
        arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=False))
    write_empty(range(reached, len(tracks.times)))


FORMAT = Format(".csv", "DeepLabCut's table for several individuals", writer(_write))
