"""A course of observations in, a call for each visit and a summary of each episode out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from neuroonc.clinical.course import Call, History, Observation, Response, VisitCall
from neuroonc.clinical.response.burden import Track
from neuroonc.clinical.response.calls import baseline_call, follow_up_call, no_call, noted
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.episodes import spans
from neuroonc.clinical.response.state import State
from neuroonc.clinical.response.step import PROGRESSIVE, Step, take_step
from neuroonc.clinical.response.summary import summarise
from neuroonc.errors import InputError


def respond(observations: Sequence[Observation], criteria: Criteria, history: History) -> Response:
    """The observations are in order of date, one to a date."""
    _check(observations, criteria, history)
    on = {observation.date: observation for observation in observations}
    resets = {day for day, observation in on.items() if observation.findings.new_baseline}
    calls: dict[date, VisitCall] = {}
    episodes, last = [], None
    for span in spans(list(on), resets, criteria, history):
        first = _first_state(on[span.baseline], criteria, history)
        opening = baseline_call(on[span.baseline], first, criteria, history)
        if span.baseline not in span.visits:
            opening = _also_baseline(calls[span.baseline], opening)
        elif last and span.baseline in resets and not span.opened_by:
            opening = _replacing(opening, last, on[span.baseline], criteria, history)
        steps = _follow(first, [on[day] for day in span.visits if day != span.baseline], criteria, history)
        calls[span.baseline] = opening
        calls.update({step.visit.date: follow_up_call(on[step.visit.date], step) for step in steps})
        episodes.append(summarise(span, first, steps))
        last = steps[-1].after if steps else first
    return Response(
        tuple(calls.get(day) or no_call(observation, criteria, history) for day, observation in on.items()),
        tuple(episodes),
    )


def _first_state(baseline: Observation, criteria: Criteria, history: History) -> State:
    chosen = history.targets.get(baseline.date, ())
    parts = criteria.parts_of(history.tumour)
    tracks = tuple(Track.starting(baseline, part, chosen, criteria) for part in parts)
    dose = baseline.findings.steroid_mg
    return State(tracks, dose, dose, baseline.date, evaluable=baseline.findings.override != Call.NE)


def _follow(state: State, visits: Sequence[Observation], criteria: Criteria, history: History) -> list[Step]:
    steps = []
    for observation in visits:
        steps.append(take_step(state, observation, criteria, history))
        state = steps[-1].after
    return steps


def _also_baseline(call: VisitCall, opening: VisitCall) -> VisitCall:
    fresh = [note for note in opening.notes if note not in call.notes]
    return noted(call, ["This scan is also the baseline for the new treatment.", *fresh])


def _replacing(
    opening: VisitCall, earlier: State, observation: Observation, criteria: Criteria, history: History
) -> VisitCall:
    """A new baseline must not hide progression in silence."""
    findings = replace(observation.findings, override=None)
    call = take_step(earlier, replace(observation, findings=findings), criteria, history).call
    if earlier.progression_date or call not in PROGRESSIVE:
        return opening
    return noted(opening, [f"Against the earlier baseline this visit would be {call}, which is not counted."])


def _check(observations: Sequence[Observation], criteria: Criteria, history: History) -> None:
    criteria.parts_of(history.tumour)
    for earlier, later in pairwise(observations):
        if later.date <= earlier.date:
            raise InputError(f"Visits must be in order of date, but {later.date} follows {earlier.date}.")
    for observation in observations:
        day, findings = observation.date, observation.findings
        if findings.override == Call.BASELINE:
            raise InputError(f"To make {day} a baseline, reset the baseline there; it is not an override.")
        if findings.override and not findings.override_reason.strip():
            raise InputError(f"Give a reason for overriding the call of {day}.")
        if findings.steroid_mg is not None and not 0 <= findings.steroid_mg < math.inf:
            raise InputError(f"The steroid dose of {day} must be 0 mg or more.")
