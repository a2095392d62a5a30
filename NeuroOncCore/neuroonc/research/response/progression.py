"""Each patient's time to progression, by calls or by a threshold over the nadir."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroonc.clinical.response.criteria import Criteria, criteria_named
from neuroonc.clinical.response.sizes import has_risen
from neuroonc.research.response.visits import Kind, Rating, Series, Visits

_PLAIN = {Kind.AREA: "plain_2d", Kind.VOLUME: "plain_vol"}
NEVER = -1


@dataclass(frozen=True, eq=False)
class Times:
    """Of each patient."""

    days: np.ndarray  # to progression, or else to death or the end of follow-up; NaN if it cannot be judged
    visit: np.ndarray  # of progression, or NEVER
    from_zero: np.ndarray  # the nadir was 0, so that any threshold gives this visit

    @property
    def judged(self) -> np.ndarray:
        return ~np.isnan(self.days)

    @property
    def progressed(self) -> np.ndarray:
        return self.visit != NEVER


def threshold(kind: Kind) -> float | None:
    """In per cent; calls have none."""
    return criteria_named(_PLAIN[kind]).progression_percent if kind in _PLAIN else None


def times_to_progression(visits: Visits, series: Series) -> Times:
    if series.kind in _PLAIN:
        return at_thresholds(visits, series, [None])[0]
    found, judged = [], []
    for course in visits.courses:
        rows = [row for row in _from_baseline(visits, course) if series.values[row] >= Rating.BASELINE]
        found.append(_first_called(series.values, rows))
        judged.append(any(series.values[rows] >= Rating.NO_PROGRESSION))
    return _times(visits, np.array(found), np.array(judged), np.zeros(len(found), bool))


def at_thresholds(visits: Visits, series: Series, percents: Sequence[float | None]) -> list[Times]:
    """None is the usual threshold of an area or a volume."""
    steps = [_over_nadir(visits, series, course) for course in visits.courses]
    judged = np.array([bool(own) for own in steps])
    times = []
    for percent in percents:
        criteria = criteria_named(_PLAIN[series.kind], percent)
        found, nadirs = np.array([_first_risen(own, criteria) for own in steps]).T
        times.append(_times(visits, found.astype(int), judged, nadirs == 0))
    return times


def _from_baseline(visits: Visits, course: slice) -> list[int]:
    begun = np.logical_or.accumulate(visits.baseline[course])
    return (course.start + np.flatnonzero(begun)).tolist()


def _first_called(ratings: np.ndarray, rows: list[int]) -> int:
    """Progression is dated back to the preliminary calls that it confirms."""
    pending: list[int] = []
    for row in rows:
        pending = [*pending, row] if ratings[row] >= Rating.PRELIMINARY else []
        if ratings[row] == Rating.PROGRESSION:
            return pending[0]
    return NEVER


def _over_nadir(visits: Visits, series: Series, course: slice) -> list[tuple[int, float, float]]:
    """Each measured follow-up, with its size and the smallest since the last baseline."""
    steps: list[tuple[int, float, float]] = []
    nadir = math.nan
    for row in _from_baseline(visits, course):
        size = float(series.values[row])
        if visits.baseline[row]:
            nadir = size
        elif not math.isnan(size):
            if math.isnan(nadir) and not steps:
                return []  # the baseline is the reader's, and no later visit may stand in for it
            steps.append((row, size, nadir))
            nadir = size if math.isnan(nadir) else min(nadir, size)
    return steps


def _first_risen(steps: list[tuple[int, float, float]], criteria: Criteria) -> tuple[int, float]:
    risen = ((row, nadir) for row, size, nadir in steps if has_risen(size, nadir, criteria))
    return next(risen, (NEVER, math.nan))


def _times(visits: Visits, found: np.ndarray, judged: np.ndarray, from_zero: np.ndarray) -> Times:
    end = visits.survival.copy()
    np.fmax.at(end, visits.patient[visits.counted], visits.day[visits.counted])
    days = np.where(found == NEVER, end, visits.day[found])
    return Times(np.where(judged, days, np.nan), found, from_zero)
