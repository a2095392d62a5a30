"""Measurement columns: what a heading says of whose they are and in which unit, and their values."""

import re
import unicodedata

import numpy as np

from neuroonc.clinical.course import Call
from neuroonc.errors import InputError
from neuroonc.research.response.visits import SIZES, UNITS, Kind, Rating, Series
from neuroonc.tables.cells import choose, key, shown
from neuroonc.tables.cohort import Cohort
from neuroonc.tables.findings import CALLS

MAX_SERIES = 40
_LARGEST = {Kind.AREA: 100_000, Kind.VOLUME: 3000}  # more fits in no head

# Of rano's calls.csv.
RANO_COLUMNS = {
    "spd_mm2": ("2D", Kind.AREA),
    "spd_25d_mm2": ("2.5D", Kind.AREA),
    "target_spd_mm2": ("targets 2D", Kind.AREA),
    "volume_ml": ("volume", Kind.VOLUME),
    "target_volume_ml": ("targets volume", Kind.VOLUME),
    "call": ("call", Kind.CALL),
    "all_non_measurable": ("non-measurable", Kind.NON_MEASURABLE),
}
_UNITS = (
    ("mm ?2", Kind.AREA, 1),
    ("cm ?2", Kind.AREA, 100),
    ("m ?l|cm ?3|ccm?", Kind.VOLUME, 1),
    ("mm ?3", Kind.VOLUME, 0.001),
)
# The first that a heading matches gives its kind, and the factor to mm² or ml. "ML call" is no volume.
_PATTERNS: tuple[tuple[str, Kind, float | None], ...] = (
    *((f"({unit})$", kind, factor) for unit, kind, factor in _UNITS),
    ("non ?measurable( ?lesions?)?", Kind.NON_MEASURABLE, 1),
    ("(call|rano|rating|(?<!best )response)$", Kind.CALL, 1),
    ("(spd|area|2 ?d|2 ?5 ?d)$", Kind.AREA, None),
    ("(volume|vol)$", Kind.VOLUME, None),
    *_UNITS,
)
_CORRECTED = r"\b(corrected|after correction)\b"
_UNCORRECTED = r"\b(uncorrected|before correction)\b"
_READER = {"reader", "readers", "expert", "radiologist"}
_PLAIN_WORDS = {"spd", "area", "volume", "vol", "sum", "total", "tumour", "tumor", "enhancing", "rano", "in"}
_SPELLINGS: dict[str, str] = {
    **{str(call): spellings for call, spellings in CALLS.items()},
    Call.BASELINE: "baseline, post-op, post-operative",
    "pre-op": "pre-op, pre-operative",
}
_RATINGS: dict[str, Rating] = {
    "pre-op": Rating.BEFORE_SURGERY,
    Call.NE: Rating.NOT_EVALUABLE,
    Call.BASELINE: Rating.BASELINE,
    Call.PD_PRELIM: Rating.PRELIMINARY,
    Call.PD: Rating.PROGRESSION,
}


def read_columns(cohort: Cohort, names: list[str]) -> tuple[dict[Kind, Series], list[Series]]:
    """The reader's and the methods', of those among `names` that hold measurements."""
    found = [series for name in names if any(cohort.cells[name]) and (series := _series(cohort, name))]
    if len(found) > MAX_SERIES:
        raise InputError(f"{len(found)} columns of measurements are over the limit of {MAX_SERIES}.")
    own = [one for one in found if _READER.intersection(one.source.split())]
    own = own or [one for one in found if not one.source and not one.corrected]  # a bare "call"
    if not own:
        raise InputError(
            "no column holds the reader's measurements or calls. "
            "Head one 'reader mm2', 'reader ml' or 'reader call'."
        )
    reader: dict[Kind, Series] = {}
    for one in own:
        if (first := reader.setdefault(one.kind, one)) is not one:
            raise InputError(
                f"{shown(first.name)} and {shown(one.name)} both hold the reader's {one.kind}. To compare "
                "two readers, keep the word 'reader' in one heading and put a name in the other."
            )
    methods = [one for one in found if one not in own]
    return reader, sorted(methods, key=lambda one: (list(Kind).index(one.kind), one.source, one.corrected))


def read_values(cohort: Cohort, name: str, kind: Kind, factor: float | None = 1) -> np.ndarray:
    if kind is Kind.CALL:
        return np.array(cohort.read(name, _rating), dtype=float)
    if kind is Kind.NON_MEASURABLE and not cohort.is_numeric(name):
        return cohort.yes_no(name)
    values = cohort.numbers(name)
    refuse(cohort, name, values < 0, "is negative. Leave the cell empty if nothing was measured.")
    if kind in SIZES and factor:
        limit = f"{_LARGEST[kind]:,} {UNITS[kind]}"
        refuse(cohort, name, values > _LARGEST[kind] / factor, f"is over {limit}. Check the heading's unit.")
    return values * (factor or 1)


def refuse(cohort: Cohort, name: str, faulty: np.ndarray, problem: str) -> None:
    """At the first faulty row, if there is one."""
    if faulty.any():
        row = int(faulty.argmax())
        text = shown(cohort.cells[name][row]) if cohort.cells[name][row] else "the cell"
        raise InputError(f"line {cohort.lines[row]}, column {shown(cohort.headings[name])}: {text} {problem}")


def _series(cohort: Cohort, name: str) -> Series | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    text = " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
    text, corrections = re.subn(_CORRECTED, "", re.sub(_UNCORRECTED, "", text))
    for pattern, kind, factor in _PATTERNS:
        rest, matches = re.subn(rf"\b(?:{pattern})\b", "", text.strip())
        if matches:
            source = " ".join(word for word in rest.split() if word not in _PLAIN_WORDS)
            values = read_values(cohort, name, kind, factor)
            return Series(name, kind, values, source, bool(corrections), in_unit=factor is not None)
    if text in _READER and cohort.is_numeric(name):
        raise InputError(f"the column {shown(name)} names no unit. Head it 'reader mm2' or 'reader ml'.")
    return None


def _rating(text: str) -> float:
    if key(text) == "none":
        return np.nan
    return _RATINGS.get(choose(text, "the call", _SPELLINGS), Rating.NO_PROGRESSION)
