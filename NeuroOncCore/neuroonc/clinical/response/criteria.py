"""The response criteria, as data. docs/response-criteria.md gives the standing of each rule."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

from neuroonc.clinical.course import Call, Tumour
from neuroonc.errors import InputError

MENINGIOMA = "rano_meningioma"


class NewLesion(Enum):
    ANY_PROGRESSES = auto()
    MEASURABLE_PROGRESSES = auto()
    JOINS_SUM = auto()  # once it is measurable


class Confirmation(Enum):
    """What turns preliminary progression into progression."""

    PERSISTENCE = auto()
    FURTHER_RISE = auto()


@dataclass(frozen=True)
class Part:
    """The lesions of one kind in one kind of tumour. Each part has a sum and a nadir of its own."""

    tumour: Tumour
    enhancing: bool
    targets: int | None  # the most; None takes every lesion
    minor_response: bool = False


@dataclass(frozen=True)
class Criteria:
    name: str
    title: str
    parts: tuple[Part, ...]
    by_volume: bool = False
    standard: bool = True

    progression_percent: float = 25
    response_percent: float = 50
    minor_percent: float = 25
    response_days: int = 28  # that a response must hold

    size_limit: bool = True  # on what is measurable
    limit_through_plane: bool = False
    counts_rims: bool = False
    new_lesion: NewLesion = NewLesion.ANY_PROGRESSES
    new_lesion_bars_response: bool = True
    non_targets_join_sum: bool = False  # otherwise their clear growth is progression by itself
    joining_growth_mm: float = 0  # of both diameters of a lesion that was not measurable
    specks_progress: bool = True  # after a nadir with nothing measurable

    uses_findings: bool = True  # steroids, clinical status and histology
    on_more_steroids: Call = Call.NE
    taper_delays_progression: bool = True
    uses_flair: bool = False
    leptomeningeal_progresses: bool = False  # at once; otherwise it is a new, non-measurable lesion

    baseline_after_radiotherapy: bool = False
    nadir_after_radiotherapy: bool = False
    window_days: int | None = None  # the last day after radiotherapy on which progression is preliminary
    window_holds_decline: bool = False
    always_confirms: bool = False
    confirmation: Confirmation = Confirmation.PERSISTENCE

    def parts_of(self, tumour: Tumour) -> tuple[Part, ...]:
        parts = tuple(part for part in self.parts if part.tumour == tumour)
        if not parts:
            raise InputError(f"{self.title} does not cover {tumour} tumours. Use RANO 2.0.")
        return parts


def _enhancing(targets: int | None, *, minor_response: bool = False) -> tuple[Part, ...]:
    return (Part(Tumour.ENHANCING, enhancing=True, targets=targets, minor_response=minor_response),)


def _by_volume(criteria: Criteria, name: str, title: str) -> Criteria:
    return replace(
        criteria,
        name=name,
        title=title,
        by_volume=True,
        progression_percent=40,
        response_percent=65,
        minor_percent=40,
    )


_MACDONALD = Criteria(
    "macdonald",
    "Macdonald",
    _enhancing(None),
    size_limit=False,
    non_targets_join_sum=True,
    on_more_steroids=Call.SD,
)
_RANO_2010 = Criteria(
    "rano2010",
    "RANO 2010",
    _enhancing(5),
    uses_flair=True,
    nadir_after_radiotherapy=True,
    window_days=83,
    window_holds_decline=True,
)
_MODIFIED = Criteria(
    "mrano_2d",
    "Modified RANO (2D)",
    _enhancing(5),
    new_lesion=NewLesion.JOINS_SUM,
    non_targets_join_sum=True,
    specks_progress=False,
    taper_delays_progression=False,
    baseline_after_radiotherapy=True,
    always_confirms=True,
    confirmation=Confirmation.FURTHER_RISE,
)
_RANO_2 = Criteria(
    "rano2_2d",
    "RANO 2.0 (2D)",
    (
        *_enhancing(3),
        Part(Tumour.NON_ENHANCING, enhancing=False, targets=3, minor_response=True),
        Part(Tumour.NON_ENHANCING, enhancing=True, targets=0),
        Part(Tumour.MIXED, enhancing=True, targets=2),
        Part(Tumour.MIXED, enhancing=False, targets=2, minor_response=True),
    ),
    new_lesion=NewLesion.MEASURABLE_PROGRESSES,
    non_targets_join_sum=True,
    joining_growth_mm=5,
    specks_progress=False,
    leptomeningeal_progresses=True,
    baseline_after_radiotherapy=True,
    window_days=84,
    confirmation=Confirmation.FURTHER_RISE,
)
_MENINGIOMA = Criteria(
    MENINGIOMA,
    "RANO meningioma",
    _enhancing(5, minor_response=True),
    response_days=56,
    taper_delays_progression=False,
)
_PLAIN = Criteria(
    "plain_2d",
    "Plain thresholds (2D, non-standard)",
    (
        *_enhancing(None),
        Part(Tumour.NON_ENHANCING, enhancing=False, targets=None),
        Part(Tumour.MIXED, enhancing=True, targets=None),
        Part(Tumour.MIXED, enhancing=False, targets=None),
    ),
    standard=False,
    response_days=0,
    size_limit=False,
    counts_rims=True,
    new_lesion=NewLesion.JOINS_SUM,
    new_lesion_bars_response=False,
    non_targets_join_sum=True,
    uses_findings=False,
    taper_delays_progression=False,
)

CRITERIA: dict[str, Criteria] = {
    criteria.name: criteria
    for criteria in (
        _RANO_2,
        replace(_by_volume(_RANO_2, "rano2_vol", "RANO 2.0 (volume)"), limit_through_plane=True),
        _RANO_2010,
        _MODIFIED,
        _by_volume(_MODIFIED, "mrano_vol", "Modified RANO (volume)"),
        _MACDONALD,
        _MENINGIOMA,
        _PLAIN,
        _by_volume(_PLAIN, "plain_vol", "Plain thresholds (volume, non-standard)"),
    )
}
DEFAULT = "rano2_2d"


def criteria_named(
    name: str, progression_percent: float | None = None, response_percent: float | None = None
) -> Criteria:
    """Both percentages are positive: the rise over the nadir, and the fall from the baseline."""
    if name not in CRITERIA:
        raise InputError(f"There are no criteria named {name!r}. Choose from {', '.join(CRITERIA)}.")
    criteria = CRITERIA[name]
    rise = criteria.progression_percent if progression_percent is None else progression_percent
    fall = criteria.response_percent if response_percent is None else response_percent
    if not (math.isfinite(rise) and rise > 0):
        raise InputError(f"The threshold for progression must be over 0%, not {rise:g}%.")
    if not 0 < fall < 100:
        raise InputError(f"The threshold for response must be over 0% and under 100%, not {fall:g}%.")
    changed = replace(criteria, progression_percent=rise, response_percent=fall)
    if criteria.standard and changed != criteria:
        free = " or ".join(other.name for other in CRITERIA.values() if not other.standard)
        raise InputError(f"The thresholds of {criteria.title} are fixed. To set your own, choose {free}.")
    return changed
