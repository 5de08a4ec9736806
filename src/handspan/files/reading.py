"""Tables as people save them: any usual separator, letter case, empty rows, a title above the header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import numpy as np
from charset_normalizer import from_path

from handspan.files.words import as_word
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.geometry import Array

MAX_BYTES = 2_000_000_000
MAX_TITLE_LINES = 200
BATCH_ROWS = 20_000
SEPARATORS = ",;\t|"
TEXT = np.dtypes.StringDType()
_MISSING = ("", "NA", "N/A", "#N/A", "NaN", "NULL", "None", "-", ".")
_AS_NAN = {form: "nan" for word in _MISSING for form in (word, word.lower(), word.upper(), word.title())}
_NOT_OF_A_NUMBER = re.compile(r"[^-+0-9.eEna\0]")
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")  # a row that begins with one is no comment
_UNIT = re.compile(r"[\[(]([^\])]*)[\])]$")


def _as_name(text: str) -> str:
    return as_word(text.lstrip("# ")).replace("_", "")


def _error(where: str, problem: str, encoding: str) -> HandspanError:
    """An older encoding can only be guessed, and a short file gives little to guess by."""
    if not problem.isascii() and not encoding.startswith(("utf", "ascii")):
        problem += (
            f" The cause may be the file's encoding: it is not UTF-8, and was read as {encoding}. Save it as UTF-8."
        )
    return HandspanError(f"{where}: {problem}")


@dataclass
class TextColumns:
    """Some columns of a file, as text until they are asked for as numbers."""

    path: Path
    lines: Array
    cells: dict[str, Array]
    separator: str
    encoding: str
    _numbers: dict[str, Array] = field(default_factory=dict)

    def error(self, row: int | None, problem: str) -> HandspanError:
        return _error(f"{self.path}" if row is None else f"{self.path}, row {self.lines[row]}", problem, self.encoding)

    def where(self, kept: Array) -> TextColumns:
        cells = {name: texts[kept] for name, texts in self.cells.items()}
        return TextColumns(self.path, self.lines[kept], cells, self.separator, self.encoding)

    def holds(self, column: str, *words: str) -> Array:
        """Whether each row has one of some words in a column."""
        texts = self.cells[column].tolist()
        matching = {text for text in set(texts) if as_word(text) in words}
        return np.fromiter(map(matching.__contains__, texts), bool, len(texts))

    def numbers(self, column: str, most: float = np.inf) -> Array:
        """NaN for an empty cell. `most` is more than any value could be."""
        if column not in self._numbers:
            self._check_grouping(column, most)
            starts = range(0, len(self.lines), BATCH_ROWS)
            self._numbers[column] = np.concatenate([[], *(self._parse(column, start) for start in starts)])
        return self._numbers[column]

    def _parse(self, column: str, start: int) -> Array:
        texts = self.cells[column][start : start + BATCH_ROWS].tolist()
        numbers = _as_numbers(texts)
        if numbers is None:
            row = next(row for row, text in enumerate(texts) if _as_numbers([text]) is None)
            raise self.error(start + row, f"{column} is {texts[row][:40]!r}. Give a plain number.")
        return numbers

    def _check_grouping(self, column: str, most: float) -> None:
        """1,234 is a decimal only where the separator or the rest of the column says so."""
        texts = self.cells[column]
        with_comma = np.flatnonzero(np.strings.find(texts, ",") >= 0)
        if not len(with_comma):
            return
        rows = np.flatnonzero(np.strings.find(texts, ".") >= 0) if self.separator == ";" else with_comma
        grouped = (re.fullmatch(r"-?([1-9]\d{0,2})[.,]\d{3}", texts[row]) for row in rows)
        if len(rows) and all(match and 1000 * int(match[1]) < most for match in grouped):
            raise self.error(
                rows[0], f"{column} is {texts[rows[0]]}, which may be thousands or decimals. Save it without grouping."
            )


def _as_numbers(texts: list[str]) -> Array | None:
    joined = "\0".join(map(_AS_NAN.get, texts, texts, strict=True)).replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        numbers = np.array(joined.split("\0"), float)
    except ValueError:
        return None
    plain = len(numbers) == len(texts) and not _NOT_OF_A_NUMBER.search(joined) and not (abs(numbers) > 1e30).any()
    return numbers if plain else None


def _is_data(cells: list[str], key: int) -> bool:
    """Whether a row that begins with # is more than a comment. The column `key` is always a number."""
    has_key = 0 < key < len(cells) and cells[key].strip() and _as_numbers([cells[key].strip()]) is not None
    return bool(has_key or _SPREADSHEET_ERROR.fullmatch(cells[0]))


class TableFile:
    """A file whose header is the first line to name all the columns of one of some `layouts`.

    A name matches whatever unit follows it in brackets: `gaze x` finds `Gaze X [px]`.
    """

    def __init__(self, path: Path, *layouts: Sequence[str]) -> None:
        self.path = path
        with explaining_os_errors(path):
            if path.stat().st_size > MAX_BYTES:
                raise HandspanError(f"{path}: larger than {MAX_BYTES // 10**9} GB, the limit for a table. Split it.")
            best = from_path(path).best()
        if best is None:
            raise HandspanError(f"{path}: not a text file. Save it as CSV with the header {','.join(layouts[0])}.")
        self._encoding = best.encoding
        with self._opened() as file:
            lines = [line.lstrip("\N{BYTE ORDER MARK}") for line in islice(file, MAX_TITLE_LINES)]
            self.layout = self._find_header(lines, layouts)
        self.title = lines[: self._skipped - 1]

    def has(self, name: str) -> bool:
        return bool(self._places(name))

    def unit(self, name: str) -> str:
        found = _UNIT.search(self._header[self._place(name)])
        return found[1] if found else ""

    def read(self, *optional: str) -> TextColumns:
        """The layout's columns, and those of the `optional` that the file has."""
        names = [*self.layout, *filter(self.has, optional)]
        pick = itemgetter(*map(self._place, names), -1)
        batches = [np.zeros((len(names), 0), TEXT)]
        lines = [np.zeros(0, int)]
        with self._opened() as file:
            rows = map(pick, self._rows(islice(file, self._skipped, None)))
            while batch := list(islice(rows, BATCH_ROWS)):
                *columns, numbers = zip(*batch, strict=True)
                texts = np.strings.strip(np.array(columns, TEXT))
                kept = (texts != "").any(axis=0) & (texts[0] != self._cells[self._place(names[0])].strip())
                batches.append(texts[:, kept])
                lines.append(np.array(numbers)[kept])
        cells = dict(zip(names, np.concatenate(batches, axis=1), strict=True))
        return TextColumns(self.path, np.concatenate(lines), cells, self._separator, self._encoding)

    def _rows(self, lines: Iterable[str]) -> Iterator[list[object]]:
        """Each row's cells, and last its line number."""
        reader, width = csv.reader(lines, delimiter=self._separator, skipinitialspace=True), len(self._header)
        key = self._place(self.layout[0])
        for cells in reader:
            if not cells or (cells[0].startswith("#") and not _is_data(cells, key)):
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise HandspanError(
                        f"{self.path}, row {self._skipped + reader.line_num}: it has more cells than the header "
                        "has columns. Check for a stray separator."
                    )
                cells += [""] * (width - len(cells))
            yield [*cells, self._skipped + reader.line_num]

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with explaining_os_errors(self.path), self.path.open(encoding=self._encoding, newline="") as file:
                yield file
        except (csv.Error, UnicodeError) as error:
            raise HandspanError(f"{self.path}: not a readable table ({error}). Save it as CSV.") from error

    def _find_header(self, lines: list[str], layouts: Sequence[Sequence[str]]) -> Sequence[str]:
        nearest, most_found = (list(layouts[0]), layouts[0]), 0
        for self._skipped, line in enumerate(lines, 1):
            for self._separator in SEPARATORS:
                self._cells = next(csv.reader([line], delimiter=self._separator, skipinitialspace=True), [])
                self._header = [_as_name(cell) for cell in self._cells]
                for layout in layouts:
                    missing = [name for name in layout if not self.has(name)]
                    if not missing:
                        return layout
                    if len(layout) - len(missing) > most_found:
                        nearest, most_found = (missing, layout), len(layout) - len(missing)
        missing, layout = nearest
        problem = f"no column {', '.join(missing)}. Save it as CSV with the header {','.join(layout)}."
        raise _error(f"{self.path}", problem, self._encoding)

    def _places(self, name: str) -> list[int]:
        word = _as_name(name)
        places = [place for place, cell in enumerate(self._header) if word in (cell, _UNIT.sub("", cell))]
        # Tobii can give one position in several units.
        return [place for place in places if self._header[place][:-1].endswith("px")] or places

    def _place(self, name: str) -> int:
        place, *others = self._places(name)
        if others:
            raise HandspanError(f"{self.path}: two columns are named {name}. Remove or rename one.")
        return place


@dataclass(frozen=True)
class Row:
    table: TextColumns
    place: int

    def error(self, problem: str) -> HandspanError:
        return self.table.error(self.place, problem)

    def text(self, column: str) -> str:
        return self.table.cells[column][self.place] if column in self.table.cells else ""

    def word(self, column: str, choices: Collection[str], default: str | None = None) -> str:
        word = as_word(self.text(column)) or default
        if word is None or word not in choices:
            raise self.error(f"{column} is {self.text(column)!r}. Use one of: {', '.join(choices)}.")
        return word

    def point(self) -> str:
        """What the row's x and y mark."""
        return self.word("point", ("centre", "center", "wrist"), "centre").replace("center", "centre")

    def number(self, column: str) -> float:
        return float(self.table.numbers(column)[self.place])

    def whole_number(self, column: str) -> int:
        number = self.number(column)
        # Where decimals take a comma, 1.000 is a thousand.
        if not number.is_integer() or (
            self.table.separator == ";" and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", self.text(column))
        ):
            raise self.error(f"{column} is {self.text(column)!r}. Give a whole number, in digits only.")
        return int(number)


def read_rows(path: Path, required: Sequence[str], *optional: str) -> list[Row]:
    table = TableFile(path, required).read(*optional)
    return [Row(table, place) for place in range(len(table.lines))]
