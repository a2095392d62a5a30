"""What a call that the reader makes means for the rest of the episode."""

from dataclasses import replace

from neuroonc.clinical.course import Call, Findings
from neuroonc.clinical.response.criteria import Confirmation
from neuroonc.clinical.response.levels import LEVELS, PRELIMINARY, extended
from neuroonc.clinical.response.progression import pending_at
from neuroonc.clinical.response.signs import signs_at
from neuroonc.clinical.response.state import State, Streak, Verdict, Visit

_LEVEL_OF = {preliminary: level for level, preliminary in PRELIMINARY.items()}


def overridden(visit: Visit, computed: Verdict, call: Call) -> Verdict:
    pending = visit.before.pending
    if call == computed.call:
        return computed
    if call == Call.PD:
        return Verdict(call, computed.why, progression_date=pending.date if pending else visit.date)
    if call == Call.PD_PRELIM:
        needs_rise = visit.criteria.confirmation is Confirmation.FURTHER_RISE
        return Verdict(
            call, computed.why, pending or pending_at(visit, signs_at(visit), needs_rise=needs_rise)
        )
    level = _LEVEL_OF.get(call, call)
    if level not in LEVELS[1:]:
        return Verdict(call, computed.why)
    streaks = extended(visit.before.streaks, level, visit.date, visit.criteria.response_days)
    streaks[level] = Streak(streaks[level].since, confirmed=call == level)
    return Verdict(call, computed.why, streaks=streaks)


def dismissing_progression(visit: Visit) -> State:
    """What the reader holds not to be progression must grow again before it is."""
    tracks = []
    for track, reading in visit.parts:
        accepting = track.knowing(reading, reading.lesions)
        larger = track.grew(reading, track.nadir) or track.clearly_larger(reading)
        returned = reading.total and not track.smallest_total
        tracks.append(accepting.restarted_at(reading) if larger or returned else accepting)
    return replace(visit.before, tracks=tuple(tracks))


def with_override(findings: Findings, computed: Call | None, why: str) -> str:
    if findings.override is None:
        return why
    stated = " ".join(findings.override_reason.split()).rstrip(".")
    action = "marked the visit not evaluable" if findings.override == Call.NE else f"set {findings.override}"
    return f"the reader {action} ({stated}); computed {computed or 'without a call'}: {why}"
