"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Collection, Iterable

from neuroonc.errors import InputError
from neuroonc.tables.cells import shown

_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([.,'\u2019 ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)


def is_number(text: str) -> bool:
    text = _tidy(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Those that the cells show beyond doubt. 1,234 shows none."""
    marked = (text for text in map(_tidy, cells) if "." in text or "," in text)
    clear = (text for text in marked if _PLAIN.fullmatch(text) and not _GROUPED.fullmatch(text))
    return {"." if "." in text else "," for text in clear}


def parse_number(text: str, marks: Collection[str] = ".") -> float:
    """`marks` are the decimal marks in use nearby, which settle 1,234 and 1.234."""
    tidy = _tidy(text)
    plain, grouped = _PLAIN.fullmatch(tidy), _GROUPED.fullmatch(tidy)
    if plain and grouped and grouped[2] not in marks:
        raise InputError(f"{shown(text)} could be thousands or decimals. Remove thousands separators.")
    if plain:
        number = float(tidy.replace(",", "."))
    elif grouped:
        number = float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    else:
        raise InputError(f"{shown(text)} is not a number. Write one, or leave the cell empty.")
    if not math.isfinite(number):
        raise InputError(f"{shown(text)} is too large a number.")
    return number


def _tidy(text: str) -> str:
    """An apostrophe in front is a spreadsheet's mark for text."""
    return " ".join(text.split()).replace("−", "-").removeprefix("'")
