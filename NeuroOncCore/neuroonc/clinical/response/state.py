"""What an episode remembers between visits, and one visit seen in that light."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from neuroonc.clinical.course import Call, Findings
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.radiotherapy import Window


@dataclass(frozen=True)
class Pending:
    """Preliminary progression that awaits a later scan."""

    date: date
    readings: tuple[Reading, ...]
    risen: tuple[int, ...]  # the parts whose sum was over the threshold
    needs_rise: bool


@dataclass(frozen=True)
class Streak:
    """An unbroken run of visits at one level of response or better."""

    since: date
    confirmed: bool


@dataclass(frozen=True)
class State:
    tracks: tuple[Track, ...]
    baseline_dose: float | None
    last_dose: float | None
    last_date: date
    evaluable: bool = True  # the baseline
    pending: Pending | None = None
    streaks: dict[Call, Streak] = field(default_factory=dict)
    progression_date: date | None = None


@dataclass(frozen=True)
class Visit:
    date: date
    findings: Findings
    readings: tuple[Reading, ...]  # one for each track
    window: Window | None
    criteria: Criteria
    before: State

    @property
    def parts(self) -> Iterator[tuple[Track, Reading]]:
        return zip(self.before.tracks, self.readings, strict=True)

    @property
    def on_more_steroids(self) -> bool:
        dose, baseline = self.findings.steroid_mg, self.before.baseline_dose
        return dose is not None and baseline is not None and dose > baseline

    @property
    def tapering(self) -> bool:
        dose, last = self.findings.steroid_mg, self.before.last_dose
        return self.criteria.taper_delays_progression and dose is not None and dose < (last or 0)


@dataclass(frozen=True)
class Verdict:
    call: Call
    why: str  # a clause
    pending: Pending | None = None
    progression_date: date | None = None
    streaks: dict[Call, Streak] = field(default_factory=dict)
