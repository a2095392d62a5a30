"""One follow-up visit: its call, and the state that it leaves."""

from dataclasses import dataclass, replace

from neuroonc.clinical.course import Call, Clinical, Findings, History, Observation
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.levels import figures, without_progression
from neuroonc.clinical.response.overrides import dismissing_progression, overridden
from neuroonc.clinical.response.progression import after_pseudoprogression, progression
from neuroonc.clinical.response.radiotherapy import last_end, window_on
from neuroonc.clinical.response.signs import joins_quietly
from neuroonc.clinical.response.state import State, Verdict, Visit

PROGRESSIVE = (Call.PD, Call.PD_PRELIM)


@dataclass(frozen=True)
class Step:
    visit: Visit
    computed: Verdict
    call: Call
    after: State


def take_step(state: State, observation: Observation, criteria: Criteria, history: History) -> Step:
    day, override = observation.date, observation.findings.override
    findings = observation.findings if criteria.uses_findings else Findings()
    readings = tuple(track.read(observation) for track in state.tracks)
    first_seen = Visit(day, findings, readings, window_on(day, criteria, history), criteria, state)
    visit, computed = _judge(first_seen)
    if override == Call.NE:
        return Step(visit, computed, Call.NE, state)
    if state.progression_date:
        return Step(visit, computed, override or Call.PD, _with_sums(state, readings))
    if override in PROGRESSIVE and override != computed.call:
        verdict = overridden(first_seen, computed, override)
        return Step(visit, computed, verdict.call, _after(first_seen, verdict, history))
    verdict = overridden(visit, computed, override) if override else computed
    dismissed = computed.call in PROGRESSIVE and verdict.call not in PROGRESSIVE
    settled = replace(visit, before=dismissing_progression(visit)) if dismissed else visit
    return Step(visit, computed, verdict.call, _after(settled, verdict, history))


def _judge(visit: Visit) -> tuple[Visit, Verdict]:
    state = visit.before
    if state.progression_date:
        return visit, Verdict(
            Call.PD, f"the disease progressed on {state.progression_date}; {figures(visit)}"
        )
    if not state.evaluable:
        return visit, _without_baseline(visit)
    if state.pending and (calm := after_pseudoprogression(visit)):
        verdict = progression(calm) or without_progression(calm)
        why = f"{verdict.why}; the change on {state.pending.date} counts as pseudoprogression"
        return calm, replace(verdict, why=why)
    return visit, progression(visit) or without_progression(visit)


def _without_baseline(visit: Visit) -> Verdict:
    if visit.findings.clinical == Clinical.WORSE and not (
        visit.window and visit.criteria.window_holds_decline
    ):
        return Verdict(Call.PD, "the patient is worse because of the tumour", progression_date=visit.date)
    return Verdict(
        Call.NE, "the baseline is marked not evaluable, so another visit must be made the baseline"
    )


def _after(visit: Visit, verdict: Verdict, history: History) -> State:
    evaluable = verdict.call != Call.NE
    tracks = tuple(_moved(visit, *part, verdict.call, history) for part in visit.parts)
    return replace(
        _with_sums(replace(visit.before, tracks=tracks), visit.readings),
        last_dose=visit.findings.steroid_mg,
        last_date=visit.date if evaluable else visit.before.last_date,
        pending=verdict.pending,
        streaks=verdict.streaks,
        progression_date=verdict.progression_date,
    )


def _moved(visit: Visit, track: Track, reading: Reading, call: Call, history: History) -> Track:
    if joins_quietly(visit):
        track = track.knowing(reading, reading.summed)
    if call in (Call.NE, Call.PD):
        return track
    if visit.criteria.nadir_after_radiotherapy and visit.window:
        end = last_end(visit.date, history)
        if end and visit.before.last_date < end:
            return track.restarted_at(reading)
    return track if call == Call.PD_PRELIM else track.lowered_by(reading)


def _with_sums(state: State, readings: tuple[Reading, ...]) -> State:
    """A lesion that has joined a sum stays in it."""
    pairs = zip(state.tracks, readings, strict=True)
    return replace(state, tracks=tuple(replace(track, summed=reading.summed) for track, reading in pairs))
