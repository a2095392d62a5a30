"""A text table as rows of named cells, whatever its separator, title and header spelling."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from neuroonc.errors import InputError, naming
from neuroonc.tables.cells import shown

MAX_BYTES = 1_000_000
MAX_CELLS = 5_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
# Units and format hints that a header may add. Any other, such as mg/kg, makes it an unknown column.
_HINTS = re.compile(r"mg(perday|aday|daily|day|d|24h)?$|yyyymmdd$|ddmmyyyy$|mmddyyyy$|yesno$|yn$")


@dataclass(frozen=True)
class Row:
    line: int  # in the file, from 1
    cells: dict[str, str]  # by column name; a column that the file lacks is empty


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    above_header: list[Row]
    headings: dict[str, str]  # as written, by column name
    ignored_columns: tuple[str, ...]


def read_table(
    path: Path,
    columns: Mapping[str, str],
    required: Sequence[Sequence[str]],
    *,
    further: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Table:
    """`columns` gives each name's other spellings, with commas. The header has one of each `required` group.

    With `further`, any other column is kept too, and named by its heading.
    Messages leave it to the caller to name the file.
    """
    names = {_heading_key(s): name for name, others in columns.items() for s in (name, *others.split(","))}
    names.pop("", None)
    others: dict[str, str] = {}

    def name_of(heading: str) -> str | None:
        return names.get(_heading_key(heading)) or others.get(heading.casefold())

    lines = _read_lines(path, max_bytes)
    separator, (*titles, (header_line, header)), used = _find_header(lines, name_of, required)
    if further:
        others = {heading.casefold(): " ".join(heading.split()) for heading in header}
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if (name := name_of(heading)) and places.setdefault(name, place) != place:
            raise InputError(
                f"line {header_line}: the columns {shown(header[places[name]])} and {shown(heading)} "
                f"both mean '{name}'. Rename or remove one."
            )

    def named(line: int, cells: list[str]) -> Row:
        found = {name: cells[place] for name, place in places.items() if place < len(cells)}
        return Row(line, dict.fromkeys([*columns, *places], "") | found)

    max_rows = MAX_CELLS // len(header)
    records = (record for record in _records(lines, separator, start=used) if any(record[1]))
    body = list(islice(records, max_rows + 1))
    if len(body) > max_rows:
        raise InputError(f"the table is over the limit of {MAX_CELLS:,} cells.")
    width = max(place for place, heading in enumerate(header) if heading) + 1
    for line, cells in body:
        with naming(f"line {line}"):
            _check_width(cells, width, len(header), separator)
    filled = {place for _, cells in body for place, cell in enumerate(cells) if cell}
    return Table(
        rows=[named(*record) for record in body],
        above_header=[named(*record) for record in titles],
        headings={name: header[place] for name, place in places.items()},
        ignored_columns=tuple(
            heading or f"column {place + 1}"
            for place, heading in enumerate(header)
            if place not in places.values() and (heading or place in filled)
        ),
    )


def _heading_key(heading: str) -> str:
    return _HINTS.sub("", re.sub(r"[\W_]", "", heading.casefold()))


def _read_lines(path: Path, max_bytes: int) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"the file is over the limit of {max_bytes / 1e6:g} MB.")
        return io.StringIO(content.decode("utf-8-sig"), newline="").readlines()
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _records(
    lines: list[str], separator: str, *, start: int = 0, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. Unless strict, an unclosed quote swallows the rows below it."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=strict)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: the row cannot be read ({error}). Check its quotes.") from None


def _find_header(
    lines: list[str], name_of: Callable[[str], str | None], required: Sequence[Sequence[str]]
) -> tuple[str, list[tuple[int, list[str]]], int]:
    """The separator, the records down to the header, and the number of lines that they take."""
    for separator in _SEPARATORS:
        records = list(islice(_records(lines, separator, strict=False), _HEADER_WITHIN_ROWS + 1))
        for index, (_, cells) in enumerate(records[:_HEADER_WITHIN_ROWS]):
            present = {name_of(cell) for cell in set(cells)}
            if all(present.intersection(group) for group in required):
                used = records[index + 1][0] - 1 if index + 1 < len(records) else len(lines)
                return separator, records[: index + 1], used
    needed = " and ".join("a " + " or ".join(map(shown, group)) + " column" for group in required)
    raise InputError(
        f"no header row with {needed} was found. Separate columns by commas, semicolons or tabs."
    )


def _check_width(cells: list[str], named: int, header: int, separator: str) -> None:
    """A separator inside a value moves the later cells into the wrong columns."""
    fix = "Name every column, and put quotes around a value that holds the separator."
    if separator == "," and len(cells) > header:
        for whole, decimals in pairwise(cells):
            if whole.isdigit() and re.fullmatch(r"\d+ ?(mg.*)?", decimals, re.IGNORECASE):
                number = shown(f"{whole},{decimals}")
                raise InputError(f"the row has more cells than the header, and {number} is two. {fix}")
    if extra := next(filter(None, cells[named:]), None):
        raise InputError(f"{shown(extra)} lies beyond the header's last column. {fix}")
