"""How a table is declared. Help, the manual and data dictionaries are written from this, so it loads no NumPy."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

TABLE_SUFFIXES = (".csv", ".parquet")
ColumnType = Literal["integer", "number", "string", "boolean", "person"]


class Column(NamedTuple):
    name: str
    type: ColumnType  # a person is computed as a number, and written as their name
    meaning: str
    unit: str = ""
    decimals: int = 4


@dataclass(frozen=True)
class Schema:
    name: str
    description: str  # says what a row is
    columns: tuple[Column, ...]


def integer(name: str, meaning: str) -> Column:
    return Column(name, "integer", meaning)


def number(name: str, meaning: str, unit: str = "", decimals: int = 4) -> Column:
    return Column(name, "number", meaning, unit, decimals)


def seconds(name: str, meaning: str) -> Column:
    return number(name, meaning, "s", 6)


def pixels(name: str, meaning: str) -> Column:
    return number(name, meaning, "px", 2)


def string(name: str, meaning: str) -> Column:
    return Column(name, "string", meaning)


def boolean(name: str, meaning: str) -> Column:
    return Column(name, "boolean", meaning)


def person(name: str = "person", meaning: str = "The person's number or name") -> Column:
    return Column(name, "person", meaning)


FRAME = integer("frame", "The frame, counted from 0")
TIME = seconds("time_s", "Its time on the video's clock")
START_TO_END = (
    seconds("start_s", "When it begins, on the video's clock"),
    seconds("end_s", "When it ends"),
    seconds("duration_s", "How long it lasts"),
)
