"""A visit's call as it is reported."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from neuroonc.clinical.course import Call, History, Observation, VisitCall
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.episodes import why_no_baseline
from neuroonc.clinical.response.notes import baseline_notes, follow_up_notes, part_note
from neuroonc.clinical.response.overrides import with_override
from neuroonc.clinical.response.sizes import progression_limit, response_limit
from neuroonc.clinical.response.state import State
from neuroonc.clinical.response.step import Step
from neuroonc.clinical.response.targets import target_notes


def no_call(observation: Observation, criteria: Criteria, history: History) -> VisitCall:
    why = f"there is no baseline yet: {why_no_baseline(observation.date, criteria, history)}"
    return _call(observation, None, why)


def baseline_call(observation: Observation, state: State, criteria: Criteria, history: History) -> VisitCall:
    tracks = state.tracks
    sums = [
        f"{track.noun} is {wording.amount(track.baseline.sum, criteria)} over {wording.lesions(track.summed)}"
        for track in tracks
        if track.summed
    ]
    why = f"at this baseline {', and '.join(sums) or 'no lesion is measurable'}"
    call = _with_burden(_call(observation, Call.BASELINE, why), tracks, [one.baseline for one in tracks])
    chosen = history.targets.get(observation.date, ())
    notes = target_notes(observation, [track.part for track in tracks], chosen, criteria)
    return noted(call, [*notes, *baseline_notes(observation, tracks, criteria, history)])


def follow_up_call(observation: Observation, step: Step) -> VisitCall:
    visit, state = step.visit, step.visit.before
    call = _with_burden(
        _call(observation, step.computed.call, step.computed.why), state.tracks, visit.readings
    )
    dose = visit.findings.steroid_mg
    unknown = dose is None or visit.findings.clinical is None or (dose > 0 and state.baseline_dose is None)
    call = replace(call, nadir_date=state.tracks[lead(state.tracks)].nadir.date, imaging_only=unknown)
    if state.evaluable and not state.progression_date:
        call = _with_thresholds(call, state)
    return noted(call, follow_up_notes(step))


def noted(call: VisitCall, notes: Iterable[str]) -> VisitCall:
    return replace(call, notes=(*call.notes, *notes))


def lead(tracks: Sequence[Track]) -> int:
    """The part whose sum is reported: the first with targets."""
    return next((index for index, track in enumerate(tracks) if track.baseline.summed), 0)


def _call(observation: Observation, computed: Call | None, why: str) -> VisitCall:
    findings = observation.findings
    reason = wording.sentence(with_override(findings, computed, why))
    return VisitCall(observation.date, findings.override or computed, computed, reason)


def _with_burden(call: VisitCall, tracks: Sequence[Track], readings: Sequence[Reading]) -> VisitCall:
    main = readings[lead(tracks)]
    others = [part for part in zip(tracks, readings, strict=True) if part[1] is not main and part[1].summed]
    return replace(
        call,
        sum=main.sum,
        targets=tuple(sorted(main.summed)),
        non_measurable=sum(len(reading.lesions) - len(reading.measurable) for reading in readings),
        baseline_date=tracks[0].baseline.date,
        notes=tuple(part_note(*part) for part in others),
    )


def _with_thresholds(call: VisitCall, state: State) -> VisitCall:
    index = lead(state.tracks)
    track, pending = state.tracks[index], state.pending
    awaits_rise = pending and pending.needs_rise and index in (pending.risen or (index,))
    reference = pending.readings[index] if pending and awaits_rise else track.nadir
    response = response_limit(track.baseline.sum, track.criteria.response_percent)
    return replace(
        call,
        progression_sum=progression_limit(reference.sum, track.criteria) or None,
        response_sum=response if track.baseline.has_measurable_target else None,
    )
