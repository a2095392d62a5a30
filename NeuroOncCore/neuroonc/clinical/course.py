"""A patient's course as the response criteria see it: what goes in, and what comes out."""

import datetime
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum


class Call(StrEnum):
    BASELINE = "BASELINE"
    CR = "CR"
    CR_PRELIM = "CR_PRELIM"
    PR = "PR"
    PR_PRELIM = "PR_PRELIM"
    MR = "MR"
    MR_PRELIM = "MR_PRELIM"
    SD = "SD"
    PD_PRELIM = "PD_PRELIM"
    PD = "PD"
    NE = "NE"


class Tumour(StrEnum):
    ENHANCING = "enhancing"
    NON_ENHANCING = "non-enhancing"
    MIXED = "mixed"


class Clinical(StrEnum):
    STABLE = "stable"  # or better
    WORSE = "worse"  # due to the tumour
    WORSE_OTHER_CAUSE = "worse-other-cause"


class EventKind(StrEnum):
    SURGERY = "surgery"
    RADIOTHERAPY_END = "end-of-radiotherapy"
    NEW_TREATMENT = "new-treatment"


@dataclass(frozen=True)
class Event:
    kind: EventKind
    date: date


@dataclass(frozen=True)
class Findings:
    """What the reader states about one visit. None is unknown."""

    steroid_mg: float | None = None  # dexamethasone a day, above replacement
    clinical: Clinical | None = None
    flair_increase: bool = False  # significant, in the reader's judgement
    histology: bool = False  # tumour was confirmed
    out_of_field: bool = False  # this visit's new enhancement is outside the radiation field
    leptomeningeal: bool = False
    new_baseline: bool = False
    override: Call | None = None  # NE marks the visit as not evaluable
    override_reason: str = ""


@dataclass(frozen=True)
class LesionSize:
    """One lesion at one visit. The same id is the same lesion; a lesion that is gone is left out."""

    id: str
    longest_mm: float
    perpendicular_mm: float
    through_mm: float  # its extent across the slices
    product_mm2: float  # not always the two diameters' product: a split lesion has several
    volume_mm3: float
    slices: int = 2
    rim: bool = False  # of a cavity, with no nodule: never measurable
    enhancing: bool = True


@dataclass(frozen=True)
class Observation:
    date: date
    lesions: tuple[LesionSize, ...]
    findings: Findings = Findings()
    slice_mm: float = 1.0


@dataclass(frozen=True)
class History:
    """What holds for the whole course."""

    tumour: Tumour = Tumour.ENHANCING
    events: tuple[Event, ...] = ()
    no_recent_radiotherapy: bool = False  # stated: none, or long ago. Without it or an event, it is unknown
    targets: dict[date, tuple[str, ...]] = field(default_factory=dict)  # chosen by hand, by baseline date


@dataclass(frozen=True)
class VisitCall:
    """Sums are in mm², or in mm³ under a volume criterion."""

    date: date
    call: Call | None  # the reader's override if there is one; None before a baseline
    computed: Call | None
    reason: str  # one sentence, with the numbers
    sum: float | None = None  # the burden that the criterion compares
    targets: tuple[str, ...] = ()  # the lesions in that sum
    non_measurable: int = 0
    baseline_date: datetime.date | None = None
    nadir_date: datetime.date | None = None  # what progression is judged against at this visit
    progression_sum: float | None = None  # the sums at which this visit would be PD and PR
    response_sum: float | None = None
    imaging_only: bool = False  # steroids or clinical status are unknown
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Episode:
    """From one baseline to the next."""

    baseline_date: date
    best_response: Call | None  # None with no later visit
    progression_date: date | None  # after back-dating
    start_date: date  # from which time to progression runs
    start: str  # what happened then, in words
    days_to_progression: int  # or to the last evaluable visit, if censored
    censored: bool
    growth_per_year: float | None  # of the sum, in its unit


@dataclass(frozen=True)
class Response:
    calls: tuple[VisitCall, ...]  # one for each observation
    episodes: tuple[Episode, ...]
