"""What the reader should know beside a call."""

from collections.abc import Iterator, Sequence

from neuroonc.clinical.course import Call, Clinical, EventKind, History, Observation
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.radiotherapy import dates_of, last_end
from neuroonc.clinical.response.state import Visit
from neuroonc.clinical.response.step import PROGRESSIVE, Step

BASELINE_DAYS_AFTER_RADIOTHERAPY = range(21, 36)


def baseline_notes(
    baseline: Observation, tracks: Sequence[Track], criteria: Criteria, history: History
) -> Iterator[str]:
    if baseline.date in dates_of(EventKind.SURGERY, history.events):
        yield "This scan is from the day of surgery. As a baseline, it is taken to be from after it."
    end = last_end(baseline.date, history)
    if criteria.baseline_after_radiotherapy and end:
        gap = (baseline.date - end).days
        if gap <= 84 and gap not in BASELINE_DAYS_AFTER_RADIOTHERAPY:
            yield f"The baseline is {wording.days(gap)} after radiotherapy; 21 to 35 is usual."
    if any(track.part.targets == 0 and track.baseline.measurable for track in tracks):
        yield "There is measurable enhancement at baseline: consider assessing the tumour as mixed."


def part_note(track: Track, reading: Reading) -> str:
    amount = wording.amount(reading.sum, track.criteria)
    return wording.sentence(f"{track.noun} is {amount}, over {wording.lesions(reading.summed)}")


def follow_up_notes(step: Step) -> Iterator[str]:
    visit = step.visit
    if visit.before.progression_date:
        if step.call not in (Call.PD, Call.NE):
            yield f"The progression of {visit.before.progression_date} stands: override the first PD."
        return
    for track, reading in visit.parts:
        yield from _lesion_notes(track, reading, progressive=step.computed.call in PROGRESSIVE)
    if step.computed.call not in PROGRESSIVE:
        yield from _unused_findings(visit)
        if visit.before.pending and not step.after.pending and visit.window and not visit.window.certain:
            yield f"Without recent radiotherapy, the scan of {visit.before.pending.date} was progression."
    elif step.call not in (*PROGRESSIVE, Call.NE):
        yield "What this visit shows is progression later only if it grows further."


def _lesion_notes(track: Track, reading: Reading, *, progressive: bool) -> Iterator[str]:
    if joined := reading.summed - track.summed:
        yield f"Added to {track.noun}: {wording.lesions(joined)}."
    rims = [name for name, lesion in reading.lesions.items() if lesion.rim and name in reading.summed]
    if rims and not track.criteria.counts_rims:
        yield f"In {track.noun}, but now only the rim of a cavity: {wording.lesions(rims)}."
    if progressive:
        return
    if specks := reading.lesions.keys() - track.known - reading.measurable:
        yield f"New, but not measurable and so not progression: {wording.lesions(specks)}."
    if waiting := reading.measurable - reading.summed - track.baseline.measurable:
        yield f"Now measurable, but not grown enough to count: {wording.lesions(waiting)}."
    if reading.sum > track.nadir.sum and not (
        track.nadir.has_measurable_target or reading.has_measurable_target
    ):
        yield "The targets are larger than at the nadir, but not measurable."


def _unused_findings(visit: Visit) -> Iterator[str]:
    findings, title = visit.findings, visit.criteria.title
    if findings.clinical == Clinical.WORSE_OTHER_CAUSE:
        yield "A decline from another cause is not progression."
    if findings.flair_increase:
        yield f"{title} does not use the reader's judgement of FLAIR."
    if findings.histology:
        yield "Histology confirms a sign of progression, and this visit has none."
    if findings.out_of_field:
        yield f"Disease outside the field is stated, but no new lesion here is progression under {title}."
    if findings.leptomeningeal:
        yield f"Leptomeningeal disease is not progression by itself under {title}."
