"""A job's flags for one patient: those of the command line, and over them the manifest's columns."""

import argparse
import glob
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from neuroonc.cli.cohort.visits import Visit
from neuroonc.errors import InputError, naming
from neuroonc.imaging.sequences import Sequence
from neuroonc.tables.cells import YES_NO, choose, shown
from neuroonc.tables.numbers import parse_number
from neuroonc.tables.paths import find_file
from neuroonc.tables.rows import Row
from neuroonc.tables.visits import VISIT_COLUMNS

OF_A_STUDY = (*map(str, Sequence), "brain_mask", "labels", "mask", "non_enhancing")  # flags that name a file
MAX_REPEATS = 9  # seed, seed 2 and so on
_NO_COLUMN = {"model", "date_order", "label", "mask"}  # the last two would be taken for "labels"
_POINTS = {"seed": 3, "include": 3, "exclude": 3, "box": 6}


def columns_of(job: str, flags: Iterable[argparse.Action]) -> dict[str, str]:
    """The manifest's columns for this job, with further spellings."""
    columns = dict.fromkeys(["patient", "dicom id", "study", "visit", "date", "event", "surgery date"], "")
    columns |= {} if job == "segment" else {"labels": ""}
    columns |= dict.fromkeys({"eor": ["pre", "post"], "rano": ["visits", *VISIT_COLUMNS]}.get(job, []), "")
    for flag in flags:
        name = flag.dest.replace("_", " ")
        if flag.dest not in _NO_COLUMN:
            columns |= {name: f"{name} 1, {name} series"} | dict.fromkeys(_repeats(flag)[1:], "")
        if name.startswith("post ") and name != "post stage":  # in the row of a visit, it needs no prefix
            columns.setdefault(bare := name.removeprefix("post "), f"{bare} series")
    return columns


def merged(rows: list[Row], names: Iterable[str]) -> dict[str, str]:
    """What these rows say, which must agree."""
    found: dict[str, Row] = {}
    for name in names:
        for row in rows:
            text = row.cells.get(name)
            if text and (first := found.setdefault(name, row)).cells[name].casefold() != text.casefold():
                raise InputError(
                    f"Lines {first.line} and {row.line} give this patient another '{name}' each."
                )
    return {name: row.cells[name] for name, row in found.items()}


def from_cells(flags: Iterable[argparse.Action], cells: Mapping[str, str], base: Path) -> dict[str, Any]:
    """By each flag's name in the parsed arguments. A study's files are left to `study_file`."""
    values: dict[str, Any] = {}
    for flag in flags:
        texts = [cells.get(name, "") for name in _repeats(flag)]
        if not any(texts) or is_of_a_study(flag.dest):
            continue
        while not texts[-1]:
            texts.pop()
        if not all(texts):
            raise InputError(
                f"The column '{_repeats(flag)[texts.index('')]}' is empty, but a later one is not."
            )
        parsed = [_value(flag, text, base) for text in texts]
        values[flag.dest] = parsed if isinstance(flag, argparse._AppendAction) else parsed[0]
    return values


def is_of_a_study(name: str) -> bool:
    return name.removeprefix("pre_").removeprefix("post_") in OF_A_STUDY


def study_file(cell: str, pattern: str | None, visit: Visit, patient: str, base: Path) -> Path | str | None:
    """A cell is a path; a flag is a pattern. A series' number or 'none' is the job's to understand."""
    if not (text := cell or pattern):
        return None
    if word := re.fullmatch(r"(?i)(\d+|none)([.,]0*)?", text):
        return word[1]
    if cell:
        return find_file(cell, "the file", *filter(None, (base, visit.folder)))
    wanted = text.replace("{patient}", glob.escape(patient))
    places = [*filter(None, [visit.folder]), *[Path.cwd()] * ("{patient}" in text)]
    for place in places:
        for name in dict.fromkeys((visit.name, visit.label)):
            found = glob.glob(wanted.replace("{visit}", glob.escape(name)), root_dir=place, recursive=True)  # noqa: PTH207
            if len(found) > 1:
                raise InputError(f"{len(found)} files match {shown(text)}. Make the pattern narrower.")
            if found:
                return Path(os.path.normpath(place / found[0]))
    raise InputError(f"No file matches {shown(text)}{f' for {visit.label}' * bool(visit.label)}.")


def _repeats(flag: argparse.Action) -> list[str]:
    name, count = flag.dest.replace("_", " "), MAX_REPEATS if isinstance(flag, argparse._AppendAction) else 1
    return [name, *(f"{name} {number}" for number in range(2, count + 1))]


def _value(flag: argparse.Action, text: str, base: Path) -> Any:
    what = flag.dest.replace("_", " ")
    if flag.nargs == 0:
        return choose(text, what, YES_NO)
    if flag.choices:
        spellings = {"yes": YES_NO[True], "no": YES_NO[False]}
        return choose(text, what, {choice: spellings.get(choice, choice) for choice in flag.choices})
    if flag.type is Path:
        return base / text.replace("\\", "/")
    if flag.dest in _POINTS:
        return _point(text, what, _POINTS[flag.dest])
    if flag.type is float or flag.dest == "threshold":
        with naming(what):
            text = str(parse_number(text.removesuffix("%"), "."))
    try:
        return flag.type(text) if callable(flag.type) else text
    except (argparse.ArgumentTypeError, ValueError) as error:
        raise InputError(f"{what} {shown(text)} is not understood: {error}.") from error


def _point(text: str, what: str, count: int) -> tuple[float, ...]:
    """With decimal commas, the numbers need semicolons or spaces between them."""
    bare = text.removeprefix("'").strip("()[] ")
    parts = re.split(r"\s*[;/]\s*|,?\s+", bare)
    parts = parts if len(parts) > 1 and len(parts) == count else re.split(r"\s*,\s*", bare)
    if len(parts) != count:
        raise InputError(f"{what} {shown(text)} is not {count} numbers. Write them as -12.5; 30; 8.")
    return tuple(parse_number(part, ".,") for part in parts)  # no head is a thousand millimetres across
