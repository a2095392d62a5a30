"""Dates as people write them. The order of day and month is settled by evidence or not at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from neuroonc.errors import InputError
from neuroonc.tables.cells import shown

_MONTHS = (  # English, German, French, Spanish, Italian and Dutch
    "january januar jänner janvier enero gennaio januari",
    "february februar février febrero febbraio februari",
    "march märz mrz mars marzo maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august août agosto augustus",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember décembre diciembre dicembre",
)
_WEEKDAY = re.compile(r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b[.,]? ?")
_TIME = re.compile(
    r"(?:(?:,? (?:at )?|t)(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]m)"
    r"|t\d{4}(?:\d\d)?) ?(?:z|utc|gmt)?(?:[+-]\d\d(?::?\d\d)?)?$"
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b|[年月日]")
_IN_NAME = re.compile(
    r"(?<!\d)(?P<before>\d\d?[-_.]\d\d?[-_.])?(?P<year>(?:19|20)\d\d)(?P<mark>[-_.]?)(?P<month>\d\d)"
    r"(?P=mark)(?P<day>\d\d)(?:[0-2]\d[0-5]\d[0-5]\d)?(?!\d)"
)
_FIX = "Write dates year first (2026-03-31), or give --date-order day-first or --date-order month-first."


@dataclass(frozen=True)
class _Readings:
    """What one text could mean. The first two are equal where the order does not matter."""

    day_first: date | None
    month_first: date | None
    marks: str = ""  # between its numbers
    may_be_year_first: bool = False  # 26-03-31


def parse_dates(
    texts: Sequence[str], day_first: bool | None = None, *, lines: Sequence[int] | None = None
) -> list[date]:
    """One column's dates. A time of day is dropped. `lines` lets messages say where each text stands."""

    def refuse(index: int, problem: str) -> InputError:
        return InputError(f"{f'line {lines[index]}: ' if lines else ''}{shown(texts[index])} {problem}")

    readings = [_read(text) for text in texts]
    witnesses: dict[bool, int] = {}  # for each order, the first date that can be read no other way
    settled: dict[str, bool] = {}  # 31.03.2026 says nothing of 04/05/2026, which came from elsewhere
    for index, reading in enumerate(readings):
        if not (reading.day_first or reading.month_first):
            raise refuse(index, "is not a date. Write it as 2026-03-31.")
        if not (reading.day_first and reading.month_first):
            order = settled[reading.marks] = reading.day_first is not None
            witnesses.setdefault(order, index)
            if day_first is not None and order != day_first:
                raise refuse(index, f"is not a {_order(day_first)} date. Correct it, or --date-order.")
            if (not order) in witnesses:
                other = f"{shown(texts[witnesses[not order]])} is {_order(not order)}"
                raise refuse(index, f"is {_order(order)}, but {other}. Write all dates in one order.")

    year_last = {r.marks for r in readings if not r.may_be_year_first}
    dates = []
    for index, reading in enumerate(readings):
        if day_first is None and reading.marks not in year_last:
            raise refuse(index, f"is ambiguous: its year could be the first number or the last. {_FIX}")
        chosen = settled.get(reading.marks, day_first)
        if chosen is None and reading.day_first != reading.month_first:
            raise refuse(index, f"is ambiguous: {reading.day_first} or {reading.month_first}. {_FIX}")
        day = reading.day_first if chosen else reading.month_first
        assert day is not None
        dates.append(day)
    return dates


def is_date(text: str) -> bool:
    """In either order."""
    reading = _read(text)
    return bool(reading.day_first or reading.month_first)


def date_in_name(name: str) -> date | None:
    """The one year-first date in a folder's or a volume's name."""
    found = set()
    for match in _IN_NAME.finditer(name):
        if match["before"] and match["mark"]:
            return None  # 31_03_2026_10_12 may be a date and a time
        found.add(_date(match["year"], match["month"], match["day"]))
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _order(day_first: bool) -> str:
    return "day-first" if day_first else "month-first"


def _read(text: str) -> _Readings:
    text = " ".join(text.lower().split()).removeprefix("'")
    text = _FILLER.sub(" ", _TIME.sub("", _WEEKDAY.sub("", text)))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:[0-2]\d[0-5]\d[0-5]\d)?", text):
        text = "-".join(compact.groups())
    parts = re.findall(r"\d+|[^\d\s/.,_\-–]+", text)
    if len(parts) != 3:
        return _Readings(None, None)
    first, second, third = parts
    if len(first) == 4 and first.isdecimal():
        day = _date(first, second, third)
    elif not first.isdecimal():
        day = _date(third, first, second)
    elif not second.isdecimal():
        day = _date(third, second, first)
    else:
        return _Readings(
            day_first=_date(third, second, first),
            month_first=_date(third, first, second),
            marks=re.sub(r"[\d\s]", "", text) or " ",
            may_be_year_first=_date(first, second, third) is not None,
        )
    return _Readings(day, day)


def _date(year: str, month: str, day: str) -> date | None:
    if not re.fullmatch(r"(19|20)?\d\d", year) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX does
    try:
        return date(century + int(year), _month(month), int(day))
    except (ValueError, OverflowError):
        return None


def _month(text: str) -> int:
    """0 for a word that is no month, or could be two."""
    if text.isdecimal():
        return int(text)
    months = [n for n, names in enumerate(_MONTHS, 1) if any(m.startswith(text) for m in names.split())]
    return months[0] if len(months) == 1 and len(text) >= 3 else 0
