"""The call at a visit without progression: a response and its confirmation, or stable disease."""

from datetime import date

from neuroonc.clinical.course import Call
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.sizes import reaches, response_limit
from neuroonc.clinical.response.state import Streak, Verdict, Visit

LEVELS = (Call.SD, Call.MR, Call.PR, Call.CR)  # from worst to best
PRELIMINARY = {Call.MR: Call.MR_PRELIM, Call.PR: Call.PR_PRELIM, Call.CR: Call.CR_PRELIM}


def without_progression(visit: Visit) -> Verdict:
    if visit.on_more_steroids:
        doses = f"{visit.findings.steroid_mg:g} mg against {visit.before.baseline_dose:g} mg"
        why = f"{figures(visit)}, but the steroid dose is higher than at baseline ({doses})"
        return Verdict(
            visit.criteria.on_more_steroids, why, visit.before.pending if _undecided(visit) else None
        )
    level, remark = _level(visit)
    why = figures(visit) + remark
    if level is Call.SD:
        return Verdict(level, why)
    streaks = extended(visit.before.streaks, level, visit.date, visit.criteria.response_days)
    call = level if streaks[level].confirmed else PRELIMINARY[level]
    return Verdict(call, why + _duration(visit, streaks[level]), streaks=streaks)


def extended(streaks: dict[Call, Streak], level: Call, day: date, needed_days: int) -> dict[Call, Streak]:
    """A visit continues the runs at its level and below, and breaks those above."""
    runs = {one: streaks.get(one, Streak(day, False)) for one in LEVELS[1 : LEVELS.index(level) + 1]}
    return {
        one: Streak(run.since, run.confirmed or (day - run.since).days >= needed_days)
        for one, run in runs.items()
    }


def figures(visit: Visit) -> str:
    shown = [_figures(track, reading) for track, reading in visit.parts if reading.summed]
    return ", and ".join(shown) or "there is no target lesion"


def _figures(track: Track, reading: Reading) -> str:
    text = track.compared(reading, "the baseline", track.baseline)
    if track.nadir is track.baseline:
        return text
    nadir = wording.amount(track.nadir.sum, track.criteria)
    return f"{text} and {wording.change(reading.sum, track.nadir.sum)} the nadir of {nadir}"


def _undecided(visit: Visit) -> bool:
    return visit.criteria.on_more_steroids is Call.NE


def _level(visit: Visit) -> tuple[Call, str]:
    levels = [
        _shrinkage(track, reading) for track, reading in visit.parts if track.baseline.has_measurable_target
    ]
    if not levels:
        return Call.SD, "; with nothing measurable at baseline, no response is possible"
    if _specks_after_complete_response(visit):
        return _complete(visit, "; only non-measurable disease has appeared since the complete response")
    # A part that is gone leaves the call to the other.
    level = max((one for one in levels if one is not Call.CR), key=LEVELS.index, default=Call.CR)
    if level is not Call.SD and (obstacle := _obstacle(visit)):
        return Call.SD, f", but {obstacle} rules out a response"
    if level is not Call.CR:
        return level, ""
    if any(reading.lesions for reading in visit.readings):
        return Call.PR, ", but other disease remains"
    return _complete(visit, "; all disease is gone")


def _shrinkage(track: Track, reading: Reading) -> Call:
    baseline, criteria = track.baseline.sum, track.criteria
    if not reading.summed.intersection(reading.lesions):
        return Call.CR
    if reaches(response_limit(baseline, criteria.response_percent), reading.sum):
        return Call.PR
    if track.part.minor_response and reaches(response_limit(baseline, criteria.minor_percent), reading.sum):
        return Call.MR
    return Call.SD


def _complete(visit: Visit, remark: str) -> tuple[Call, str]:
    if dose := visit.findings.steroid_mg:
        return Call.PR, f"{remark}, but on {dose:g} mg of dexamethasone"
    return Call.CR, remark


def _specks_after_complete_response(visit: Visit) -> bool:
    complete = visit.before.streaks.get(Call.CR)
    if not complete or not complete.confirmed or visit.findings.leptomeningeal:
        return False
    returned = any(reading.total and not track.smallest_total for track, reading in visit.parts)
    return returned and not any(reading.measurable for reading in visit.readings)


def _obstacle(visit: Visit) -> str | None:
    if visit.findings.leptomeningeal:
        return "leptomeningeal disease"
    new = [name for track, reading in visit.parts for name in reading.lesions.keys() - track.baseline.lesions]
    return (
        f"new disease ({wording.lesions(new)})" if new and visit.criteria.new_lesion_bars_response else None
    )


def _duration(visit: Visit, streak: Streak) -> str:
    needed, held = visit.criteria.response_days, (visit.date - streak.since).days
    if not needed:
        return ""
    if streak.confirmed:
        return f"; the response has held for {wording.days(held)}"
    return f"; the response has held for {held} of the {needed} days that confirm it"
