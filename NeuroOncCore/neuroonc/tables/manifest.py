"""A cohort's manifest: one row a patient or a visit, with its paths and that job's own columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from neuroonc.errors import InputError, naming
from neuroonc.tables.cells import is_stated, shown
from neuroonc.tables.dates import is_date, parse_dates
from neuroonc.tables.rows import Row, Table, read_table
from neuroonc.tables.visits import VISIT_COLUMNS

MAX_ROWS, MAX_BYTES = 100_000, 50_000_000
PLACES = ("study", "labels", "pre", "post", "visits")  # a row with none of these holds facts alone
DATES = ("date", "event date", "surgery date", "scan date")

_SIDE = "{0}op, {0}operative, {0} study, {0}op study, {0} folder, {0}op folder, {1}, {1} surgery"
_SPELLINGS = VISIT_COLUMNS | {
    "patient": "patient id, patient no, patient number, subject, subject id, participant, participant id, "
    "case, case id, id, pseudonym",
    "visit": "visit name, timepoint, session, session id",
    "pre": _SIDE.format("pre", "before"),
    "post": _SIDE.format("post", "after"),
    "pre labels": "pre mask, preop mask, preop labels, pre seg",
    "post labels": "post mask, postop mask, postop labels, post seg",
    "visits": "visits table, visits file, visits csv",
    "surgery date": "date of surgery, surgery, operation date, date of operation, op date, resection date",
    "location": "site",
    "seed": "seed ras, seed point",
}
_CLOCK = re.compile(r"(?<![\d+:])(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)? ?(?:([ap])\.?m)?", re.IGNORECASE)


def read_manifest(path: Path, columns: Mapping[str, str], day_first: bool | None = None) -> Table:
    """`columns` are those to read, with further spellings. Dates come back year first, with their time.

    A cell that is no date is left as it is, to fail its own patient only.
    """
    spellings = {name: f"{_SPELLINGS.get(name, '')}, {more}" for name, more in columns.items()}
    with naming(path.name):
        required = [["patient"], [name for name in PLACES if name in columns]]
        table = read_table(path, spellings, required, max_bytes=MAX_BYTES)
        table = replace(table, rows=list(filter(_filled, table.rows)))  # a note in a column that is not read
        _check_outline(table)
        for row in table.rows:
            row.cells.update(
                {n: "" for n, text in row.cells.items() if n != "patient" and not is_stated(text)}
            )
        tidy_dates(table.rows, day_first)
    return table


def _check_outline(table: Table) -> None:
    if not 0 < len(table.rows) <= MAX_ROWS:
        raise InputError(f"it has {len(table.rows):,} rows below its header, and needs 1 to {MAX_ROWS:,}.")
    for row in table.above_header:  # sorting a sheet can move its header down
        if row.cells["patient"] and _filled(row) >= min(map(_filled, table.rows)) > 1:
            raise InputError(f"line {row.line}: this row is above the header. Move it below, or remove it.")
    for row in table.rows:
        if not row.cells["patient"]:
            text = next(filter(None, row.cells.values()))
            raise InputError(
                f"line {row.line}: the row with {shown(text)} names no patient. Fill in every row."
            )


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells.values()))


def tidy_dates(rows: list[Row], day_first: bool | None) -> None:
    """All at once, because one patient's 31.03.2026 settles another's 04.05.2026."""
    places = [(row, name) for row in rows for name in DATES if is_date(row.cells.get(name, ""))]
    texts = [row.cells[name] for row, name in places]
    days = parse_dates(texts, day_first, lines=[row.line for row, _ in places])
    for (row, name), text, day in zip(places, texts, days, strict=True):
        row.cells[name] = f"{day}{_time_of_day(text)}"


def _time_of_day(text: str) -> str:
    """Midnight is how spreadsheets write a date that has no time."""
    if not (clock := _CLOCK.search(text)):
        return ""
    hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "p") if clock[3] else int(clock[1])
    return f" {hour:02}:{clock[2]}" if hour or int(clock[2]) else ""
