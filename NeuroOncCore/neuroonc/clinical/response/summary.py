"""An episode in a few numbers: best response, time to progression and growth."""

from collections.abc import Sequence
from datetime import date
from statistics import linear_regression

from neuroonc.clinical.course import Call, Episode
from neuroonc.clinical.response.calls import lead
from neuroonc.clinical.response.episodes import STARTS, Span
from neuroonc.clinical.response.levels import LEVELS
from neuroonc.clinical.response.state import State
from neuroonc.clinical.response.step import PROGRESSIVE, Step

DAYS_A_YEAR = 365.25
SHORTEST_TREND_DAYS = 28  # over less, a year's growth is mostly measurement error
_RANKS = (Call.NE, Call.PD_PRELIM, Call.PD, *LEVELS)


def summarise(span: Span, first: State, steps: Sequence[Step]) -> Episode:
    last = steps[-1].after if steps else first
    event = span.opened_by
    start_date, start = (event.date, STARTS[event.kind]) if event else (span.baseline, "baseline scan")
    # Progression that is still preliminary would be dated back, so the time free of it ends there.
    end = last.progression_date or (last.pending.date if last.pending else last.last_date)
    outcomes = [_outcome(step) for step in steps if not step.visit.before.progression_date]
    return Episode(
        baseline_date=span.baseline,
        best_response=max(outcomes, key=_RANKS.index, default=None),
        progression_date=last.progression_date,
        start_date=start_date,
        start=start,
        days_to_progression=max((end - start_date).days, 0),
        censored=last.progression_date is None,
        growth_per_year=_growth_per_year(span.baseline, first, steps) if first.evaluable else None,
    )


def _outcome(step: Step) -> Call:
    """A response counts once it is confirmed, and as SD until then."""
    if step.call in (*PROGRESSIVE, Call.NE):
        return step.call
    confirmed = [level for level, streak in step.after.streaks.items() if streak.confirmed]
    return max(confirmed, key=LEVELS.index, default=Call.SD)


def _growth_per_year(baseline: date, first: State, steps: Sequence[Step]) -> float | None:
    index = lead(first.tracks)
    readings = [first.tracks[index].baseline]
    readings += [step.visit.readings[index] for step in steps if step.call != Call.NE]
    days, sums = [(one.date - baseline).days for one in readings], [one.sum for one in readings]
    if days[-1] < SHORTEST_TREND_DAYS or not any(sums):
        return None
    return linear_regression(days, sums).slope * DAYS_A_YEAR
