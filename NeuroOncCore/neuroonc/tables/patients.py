"""A table of one row a patient, with whether the resection was complete."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.tables.cells import YES_NO, choose, patient_key, shown
from neuroonc.tables.cohort import Cohort, read_cohort
from neuroonc.tables.numbers import is_number

MAX_PATIENTS = 5000
LEAST_OF_EACH_OUTCOME = 10
REMNANT = "remnant_ml"

# The first of these that a table has is its outcome.
OUTCOMES = {
    "gtr": "gross total, gross total resection, gtr achieved, complete, complete resection, "
    "completely resected, total resection",
    "str": "subtotal, subtotal resection, incomplete, incomplete resection",
    "resection": "extent of resection, resection status, resection extent",
    "eor": "",
    "outcome": "",
    "simpson": "simpson grade",
    REMNANT: ", ".join(
        f"{what} {volume} {unit}"
        for what in ("remnant", "residual", "residual tumour", "residual tumor", "postop", "postoperative")
        for volume in ("", "volume")
        for unit in ("ml", "cm3", "cm³", "cc", "")
        if volume or unit
    ),
}
_WORDS = {
    True: "GTR, gross total, gross total resection, complete, complete resection, total",
    False: "STR, subtotal, subtotal resection, incomplete, partial, partial resection, NTR, near total",
}
_SIMPSON = {True: "I-III, I, II, III, 0, 1, 2, 3", False: "IV-V, IV, V, 4, 5"}
_PATIENT = r"patient|pat|pt|subject|participant|case|record|synthetic"
_PATIENT_ID = re.compile(rf"({_PATIENT})?(id|mrn|pseudonym)|({_PATIENT})(no|nr|number|code)?|pid")


@dataclass(frozen=True)
class Patients:
    table: Cohort  # the rows that can be used
    complete: np.ndarray  # of bool
    outcome: str  # the column that it comes from
    left_out_lines: list[int]  # with no outcome, or without a needed value


def read_patients(path: Path, columns: Mapping[str, str], needed: Sequence[str] = ()) -> Patients:
    """`needed` are yes-or-no columns. Messages leave it to the caller to name the file."""
    table = read_cohort(path, {**OUTCOMES, **columns}, required=[list(OUTCOMES)])
    if lacking := [name for name in needed if name not in table.cells]:
        raise InputError(f"there is no column {' or '.join(map(shown, lacking))}. Add it, with 1 and 0.")
    if len(table.lines) > MAX_PATIENTS:
        raise InputError(f"{len(table.lines)} patients are over the limit of {MAX_PATIENTS}.")
    outcome = next(name for name in OUTCOMES if name in table.cells)
    complete = _complete(table, outcome)
    answers = {outcome: complete} | {name: table.yes_no(name) for name in needed}
    # resectability.csv says why a cell is empty, and every patient in it may well have oedema.
    unexplained = np.array(table.cells.get("reason", "")) == ""
    for name, values in answers.items():
        if (np.isnan(values) & unexplained).any() and not (values == 0).any():
            raise InputError(
                f"the column {shown(table.headings[name])} has empty cells but no 'no'. "
                "Write 0 for no: an empty cell means unknown."
            )
    kept = ~np.isnan(np.sum(list(answers.values()), axis=0))
    left_out = [line for line, used in zip(table.lines, kept, strict=True) if not used]
    patients = Patients(table.rows(kept), complete[kept] == 1, outcome, left_out)
    _check_outcomes(patients.complete)
    _check_once_each(patients.table)
    return patients


def is_patient_id(heading: str) -> bool:
    return bool(_PATIENT_ID.fullmatch(re.sub(r"[\W_]", "", heading.casefold())))


def remnant_ml(table: Cohort) -> np.ndarray:
    return table.numbers(REMNANT, within=(0, 1000))


def _complete(table: Cohort, outcome: str) -> np.ndarray:
    if outcome == REMNANT:
        return 1 - np.sign(remnant_ml(table))
    if outcome == "simpson":
        return table.yes_no(outcome, _SIMPSON)
    if outcome in ("gtr", "str"):
        yes = outcome == "gtr"
        return table.yes_no(outcome, {v: f"{YES_NO[v == yes]}, {words}" for v, words in _WORDS.items()})
    if any(map(is_number, table.cells[outcome])):
        raise InputError(
            f"the numbers in the column {shown(table.headings[outcome])} could mean several things. "
            "Write GTR and STR in it, or add a column 'gtr' with 1 and 0."
        )
    return np.array(table.read(outcome, lambda text: choose(text, "the value", _WORDS)), dtype=float)


def _check_outcomes(complete: np.ndarray) -> None:
    whole, left = int(complete.sum()), int((~complete).sum())
    if min(whole, left) < LEAST_OF_EACH_OUTCOME:
        raise InputError(
            f"the usable rows hold {whole} complete and {left} incomplete resections. "
            f"A study needs at least {LEAST_OF_EACH_OUTCOME} of each."
        )


def _check_once_each(table: Cohort) -> None:
    """A patient on both sides of a split would flatter every model."""
    identifiers = [name for name in table.cells if is_patient_id(name) and any(table.cells[name])]
    tumours = table.cells.get("tumour", [])  # tumours.csv numbers them, and names no patient
    if not identifiers and tumours.count("1") > 1 and "2" in tumours:
        raise InputError(
            f"line {table.lines[tumours.index('2')]} is a patient's second tumour. "
            "Keep one row for each patient, and add a column 'patient' that shows it."
        )
    for name in identifiers:
        first: dict[str, int] = {}
        for line, text in zip(table.lines, table.cells[name], strict=True):
            if text and first.setdefault(patient_key(text), line) != line:
                raise InputError(
                    f"lines {first[patient_key(text)]} and {line} have the same {shown(name)}. "
                    "Keep one row for each patient, such as the first operation."
                )
