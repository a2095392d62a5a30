"""A table of many patients, with any further columns, read a column at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from neuroonc.errors import InputError, naming
from neuroonc.tables.cells import YES_NO, choose, is_stated, shown
from neuroonc.tables.numbers import decimal_marks, is_number, parse_number
from neuroonc.tables.rows import read_table

T = TypeVar("T")

MAX_BYTES = 50_000_000
_MISSING = {".", "none", "missing", "nd", "n.d.", "#div/0!", "#value!", "#num!", "#nv", "#null!"}


@dataclass(frozen=True)
class Cohort:
    """Errors name the line and the column, and leave it to the caller to name the file."""

    lines: list[int]  # of each row in the file
    cells: dict[str, list[str]]  # the columns that the file has, in its order; a missing value is ""
    headings: dict[str, str]  # as written, by column name
    unnamed_columns: tuple[str, ...]

    def read(self, name: str, parse: Callable[[str], T]) -> list[T | None]:
        """None where the value is missing."""
        values: list[T | None] = []
        parse_once = cache(parse)
        for line, text in zip(self.lines, self.cells[name], strict=True):
            try:
                values.append(parse_once(text) if text else None)
            except InputError as error:
                raise InputError(f"line {line}, column {shown(self.headings[name])}: {error}") from None
        return values

    def numbers(self, name: str, within: tuple[float, float] = (-np.inf, np.inf)) -> np.ndarray:
        """NaN where the value is missing."""
        marks = decimal_marks(self.cells[name]) or self._decimal_marks

        def parse(text: str) -> float:
            number = np.nan if text.casefold() in _MISSING else parse_number(text, marks)
            if number < within[0] or number > within[1]:
                raise InputError(
                    f"{shown(text)} is outside {within[0]:g} to {within[1]:g}. "
                    "Check its unit, or leave the cell empty if it is unknown."
                )
            return number

        return np.array(self.read(name, parse), dtype=float)

    def yes_no(self, name: str, spellings: Mapping[bool, str] = YES_NO) -> np.ndarray:
        """1 and 0, and NaN where the value is missing."""

        def parse(text: str) -> bool:
            return choose(_whole(text), "the value", spellings)

        return np.array(self.read(name, parse), dtype=float)

    def is_numeric(self, name: str) -> bool:
        """Whether it is meant to hold numbers. `numbers` then refuses the odd cell that is not one."""
        stated = [text for text in self.cells[name] if text and text.casefold() not in _MISSING]
        return 2 * sum(map(is_number, stated)) > len(stated)

    def rows(self, kept: Sequence[bool] | np.ndarray) -> "Cohort":
        places = np.flatnonzero(kept)
        cells = {name: [column[i] for i in places] for name, column in self.cells.items()}
        return Cohort([self.lines[i] for i in places], cells, self.headings, self.unnamed_columns)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(set(chain(*self.cells.values()))) or {"."}


def read_cohort(path: Path, columns: Mapping[str, str], required: Sequence[Sequence[str]]) -> Cohort:
    """As `read_table`. A column that is not in `columns` is named by its heading."""
    table = read_table(path, columns, required, further=True, max_bytes=MAX_BYTES)
    # Joining files repeats the header.
    rows = [row for row in table.rows if any(row.cells[name] != h for name, h in table.headings.items())]
    if not rows:
        raise InputError("there are no rows below the header.")
    for row in table.above_header:  # sorting a sheet can move its header down
        with naming(f"line {row.line}"):
            if sum(bool(row.cells[name]) for name in table.headings) > max(2, 0.6 * len(table.headings)):
                raise InputError("this row of values is above the header. Move it below, or remove it.")
    stated = cache(is_stated)
    cells = {
        name: [row.cells[name] if stated(row.cells[name]) else "" for row in rows] for name in table.headings
    }
    return Cohort([row.line for row in rows], cells, table.headings, table.ignored_columns)


def _whole(text: str) -> str:
    """1,00 as 1. Spellings are compared without dashes, so a sign is refused here."""
    if not is_number(text):
        return text
    number = parse_number(text, ".,")
    if number < 0:
        raise InputError(f"{shown(text)} is neither yes nor no. Write 1 or 0, or leave the cell empty.")
    return f"{number:g}"
