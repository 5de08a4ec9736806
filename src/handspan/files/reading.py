"""Tables as people save them: any usual separator, letter case, empty rows, a title above the header."""

import csv
import io
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from handspan.model.errors import HandspanError, explaining_os_errors

MAX_BYTES = 200_000_000
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


def as_word(text: str) -> str:
    """`Left Hand` and `left-hand` are both `left_hand`."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    separator: str

    def error(self, problem: str) -> HandspanError:
        return HandspanError(f"{self.path}, row {self.line}: {problem}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def word(self, column: str, choices: Collection[str], default: str | None = None) -> str:
        word = as_word(self.text(column)) or default
        if word is None or word not in choices:
            raise self.error(f"{column} is {self.text(column)!r}. Use one of: {', '.join(choices)}.")
        return word

    def point(self) -> str:
        """What the row's x and y mark."""
        return self.word("point", ("centre", "center", "wrist"), "centre").replace("center", "centre")

    def number(self, column: str) -> float:
        """NaN for an empty cell."""
        text = self.text(column).replace("\N{MINUS SIGN}", "-")
        if text.casefold() in MISSING:
            return math.nan
        if self.separator != ";" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is {text}, which may be thousands or decimals. Save it without the comma.")
        if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
            return float(text.replace(",", "."))
        raise self.error(f"{column} is {text!r}. Give a plain number.")

    def whole_number(self, column: str) -> int:
        number = self.number(column)
        # Where decimals take a comma, 1.000 is a thousand.
        if not number.is_integer() or (
            self.separator == ";" and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", self.text(column))
        ):
            raise self.error(f"{column} is {self.text(column)!r}. Give a whole number, in digits only.")
        return int(number)


def read_rows(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names all the `required` columns."""
    with explaining_os_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise HandspanError(f"{path}: larger than {MAX_BYTES // 10**6} MB, the limit for a table. Split it.")
        text = str(from_bytes(path.read_bytes()).best() or "")
    lines = io.StringIO(text, newline=None).readlines()
    try:
        skipped, separator, header = _find_header(path, lines, required)
        reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
        rows = []
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            row = Row(path, skipped + reader.line_num, dict(zip(header, cells, strict=False)), separator)
            if any(cells[len(header) :]):
                raise row.error("it has more cells than the header has columns. Check for a stray separator.")
            if any(cells) and not cells[0].startswith("#") and list(map(as_word, cells)) != header:
                rows.append(row)
    except csv.Error as error:
        raise HandspanError(f"{path}: not a readable table ({error}). Save it as CSV.") from error
    return rows


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number of lines up to and including the header, the separator, and the column names."""
    missing = list(required)
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for separator in SEPARATORS:
            header = [
                as_word(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            missing = min(missing, [name for name in required if name not in header], key=len)
            if not missing:
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise HandspanError(f"{path}: two columns are named {repeated[0]}. Remove or rename one.")
                return number, separator, header
    raise HandspanError(f"{path}: no column {', '.join(missing)}. Save it as CSV with the header {','.join(required)}.")
