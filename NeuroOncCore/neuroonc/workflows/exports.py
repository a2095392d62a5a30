"""Which of a DICOM export's studies a job takes."""

from pathlib import Path

from neuroonc.clinical.course import Findings
from neuroonc.clinical.timing import span_of
from neuroonc.errors import InputError
from neuroonc.imaging.dicom.export import PatientStudies, Study, one_patient, one_study
from neuroonc.imaging.study import is_export
from neuroonc.tables.visits import MAX_VISITS, VisitRow, VisitTable, read_visit_table


def read_visits(source: Path, patient: str | None = None, day_first: bool | None = None) -> VisitTable:
    """A visits table, or the one that a patient's export amounts to."""
    if not source.is_dir():
        return read_visit_table(source, day_first, may_repeat=is_export)
    if not is_export(source):
        raise InputError(f"{source} is a folder, but not a DICOM export. List its visits in a table.")
    days = [study.day for study in one_patient(source, patient).visits]
    if not 0 < len(days) <= MAX_VISITS:
        raise InputError(f"{source} must hold 1 to {MAX_VISITS} MRI studies of the brain, not {len(days)}.")
    if clashes := [day for day in days if not day or days.count(day) > 1]:
        problem = f"{days.count(clashes[0])} studies of {clashes[0]}" if clashes[0] else "an undated study"
        raise InputError(f"{source} holds {problem}. List each visit's date and folder in a table.")
    return VisitTable([VisitRow(day, source, None, Findings()) for day in days if day], (), ())


def around_surgery(
    patient: PatientStudies, pre: str | None, post: str | None, surgery: str | None
) -> tuple[Study | None, Study]:
    """The studies before and after surgery, by their dates, by the surgery's, or because there are only two.

    With only `post` named, or only one study, there is none from before.
    """
    studies = patient.visits
    if (post and not pre) or (len(studies) < 2 and not pre):
        return None, one_study(patient, post)
    if pre and post:
        return one_study(patient, pre), one_study(patient, post)
    before, after = _either_side(studies, surgery)
    if pre:
        before = [one_study(patient, pre)]
        after = after if surgery else studies[studies.index(before[0]) + 1 :]
    if len(before) != 1 or len(after) != 1 or not after[0].day:
        raise InputError(
            f"It is not clear which of the studies {', '.join(study.name for study in studies)} are before "
            "and after surgery. Name them with --pre-date and --post-date, or give a --surgery-date between."
        )
    return before[0], after[0]


def _either_side(studies: list[Study], surgery: str | None) -> tuple[list[Study], list[Study]]:
    """The last study before surgery and the first after it. More or fewer than one means doubt."""
    pair = len(studies) == 2 and studies[0].day != studies[1].day
    if not (operated := span_of(surgery, "surgery")):
        return (studies[:1], studies[1:]) if pair else ([], [])
    spans = {study: span for study in studies if study.day and (span := span_of(study.name, "scan"))}
    before = [study for study, (earliest, _) in spans.items() if earliest <= operated[1]]
    after = [study for study, (_, latest) in spans.items() if latest >= operated[0]]
    if pair:
        return (studies[:1], studies[1:]) if studies[0] in before and studies[1] in after else ([], [])
    # A study on the day of surgery is on both lists.
    return ([], []) if set(before) & set(after) else (before[-1:], after[:1])
