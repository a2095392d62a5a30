"""A cohort's visits, and what the reader and each method found at them."""

from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from itertools import pairwise

import numpy as np


class Kind(StrEnum):
    AREA = "area"
    VOLUME = "volume"
    CALL = "call"
    NON_MEASURABLE = "non-measurable"


SIZES = (Kind.AREA, Kind.VOLUME)
UNITS = {Kind.AREA: "mm²", Kind.VOLUME: "ml"}


class Rating(IntEnum):
    """A call, as far as the study tells calls apart. From NO_PROGRESSION up, they are of follow-ups."""

    BEFORE_SURGERY = -3
    NOT_EVALUABLE = -2
    BASELINE = -1
    NO_PROGRESSION = 0
    PRELIMINARY = 1
    PROGRESSION = 2


@dataclass(frozen=True, eq=False)
class Series:
    """A size, a Rating, or a count of non-measurable lesions at each visit; NaN where there is none."""

    name: str
    kind: Kind
    values: np.ndarray
    source: str = ""  # the same before and after correction
    corrected: bool = False
    in_unit: bool = True  # the size is known to be in that of UNITS

    @property
    def stated(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def only(self, visits: np.ndarray) -> "Series":
        return replace(self, values=np.where(visits, self.values, np.nan))


@dataclass(frozen=True, eq=False)
class Visits:
    """By patient, then by time."""

    names: list[str]  # of the patients
    patient: np.ndarray
    day: np.ndarray  # from the first resection, or else from the baseline
    date: np.ndarray | None  # as ordinals
    counted: np.ndarray  # after surgery, and evaluable
    baseline: np.ndarray  # the same for all methods
    survival: np.ndarray  # in days, of each patient
    died: np.ndarray

    @property
    def courses(self) -> list[slice]:
        return courses(self.patient)


@dataclass(eq=False)
class Study:
    visits: Visits
    reader: dict[Kind, Series]
    methods: list[Series]
    holds_rano: bool  # the table is rano's own, stacked, with the reader's columns added
    left_out: list[dict[str, str]] = field(default_factory=list)  # patient, visit and reason
    warnings: list[str] = field(default_factory=list)

    def reference(self, *kinds: Kind) -> Series | None:
        """The first of these kinds that the reader gave."""
        return next((self.reader[kind] for kind in kinds if kind in self.reader), None)

    def leave_out(self, patient: str, visit: str, reason: str) -> None:
        self.left_out.append({"patient": patient, "visit": visit, "reason": reason})

    def warn(self, count: float, what: str) -> None:
        """Warnings are printed, so they count patients and never name one."""
        if count:
            self.warnings.append(f"{what}: {count:.0f}.")


def courses(patient: np.ndarray) -> list[slice]:
    """Each patient's visits."""
    return [slice(*ends) for ends in pairwise(np.searchsorted(patient, np.arange(patient[-1] + 2)))]
