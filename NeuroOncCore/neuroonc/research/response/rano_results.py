"""Many patients' results of `rano`, joined to the reader's visits by patient and date."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neuroonc.clinical.course import LesionSize
from neuroonc.clinical.response.criteria import CRITERIA
from neuroonc.clinical.response.sizes import is_measurable
from neuroonc.errors import InputError, naming
from neuroonc.research.response.columns import RANO_COLUMNS, read_values, refuse
from neuroonc.research.response.table import PATIENT, read_dates
from neuroonc.research.response.visits import Kind, Rating, Series, Study
from neuroonc.tables.cells import patient_key, shown
from neuroonc.tables.cohort import MAX_BYTES, Cohort, read_cohort
from neuroonc.tables.rows import read_table

_CALLS_FILE, _COHORT_TABLE = "calls.csv", "table.csv"
_COLUMNS = dict.fromkeys(["date", "computed", "sum", "criteria", "edited", *RANO_COLUMNS], "")
_LESION_COLUMNS = dict.fromkeys(["date", "enhancing", "longest_mm", "perpendicular_mm", "cavity_rim"], "")


class _Scan(NamedTuple):
    patient: str
    date: float
    criteria: str
    edited: bool
    values: np.ndarray  # of RANO_COLUMNS


def add_rano_results(study: Study, source: Path, *, corrected: bool, day_first: bool | None = None) -> None:
    """`source` holds a result folder for each patient, is a cohort's folder, or is calls.csv stacked."""
    visits, title = study.visits, "corrected rano" if corrected else "rano"
    if visits.date is None:
        raise InputError("To be joined to the results of rano, the table needs a 'date' for each visit.")
    files = {"": source} if source.is_file() else _files(source)
    scans = [scan for name, path in files.items() for scan in _read(path, name, corrected, day_first)]
    keys = [patient_key(name) for name in visits.names]
    order = np.argsort(visits.counted)  # of two rows on one date, the one that counts is kept
    rows = {(keys[visits.patient[row]], visits.date[row]): row for row in order}
    values = np.full((len(visits.day), len(RANO_COLUMNS)), np.nan)
    matched = np.zeros(len(visits.day), bool)
    for scan in scans:
        when = str(date.fromordinal(int(scan.date)))
        if (row := rows.get((patient_key(scan.patient), scan.date))) is None:
            study.leave_out(scan.patient, when, f"{title} has this visit, but the table does not")
        elif matched[row] and visits.counted[row]:
            raise InputError(f"{source} holds two results of one patient on {when}. Remove one.")
        else:
            values[row], matched[row] = scan.values, True
    if not matched.any():
        raise InputError(
            f"No visit in {source} has the patient and the date of a row of the table. Its patients are "
            f"named like {shown(scans[0].patient)}, and the table's like {shown(visits.names[0])}."
        )
    study.warn(len(scans) - matched.sum(), f"Visits of {title} left out, as the table has no such row")
    study.warn((visits.counted & ~matched).sum(), f"Visits of the table with no result of {title}")
    _warn(study, title, scans, corrected)
    for (name, kind), own in zip(RANO_COLUMNS.values(), values.T, strict=True):
        series = Series(f"{title}: {name}", kind, own, f"rano: {name}", corrected).only(visits.counted)
        if series.stated.any():
            study.methods.append(series)


def _read(path: Path, patient: str, corrected: bool, day_first: bool | None) -> list[_Scan]:
    columns = _COLUMNS if patient else _COLUMNS | {"patient": PATIENT}
    with naming(f"{patient}/{path.name}" if patient else path.name):
        calls = read_cohort(path, columns, [[name] for name in columns if name != "all_non_measurable"])
        (dates,) = read_dates(calls, day_first, "date")
        refuse(calls, "date", np.isnan(dates), "is empty. Give the visit's date.")
        patients = [patient] * len(dates) if patient else calls.cells["patient"]
        lesions = path.with_name("lesions.csv") if patient else None
        values = _values(calls, corrected, partial(_count_non_measurable, lesions, dates, day_first))
        edited = calls.yes_no("edited") == 1
    return list(map(_Scan, patients, dates, calls.cells["criteria"], edited, values.T))


def _files(folder: Path) -> dict[str, Path]:
    files = {path.parent.name: path for path in sorted(folder.glob(f"*/{_CALLS_FILE}"))}
    if not files and (folder / _COHORT_TABLE).is_file():
        files = _cohort_files(folder)
    if not files:
        raise InputError(
            f"{folder} holds no PATIENT/{_CALLS_FILE}. Give the folder above the results of rano, "
            "and name each result's folder as its patient is named in the table."
        )
    return files


def _cohort_files(folder: Path) -> dict[str, Path]:
    """By its table, as a folder's name may not be the patient's, and a failed case may keep an old result."""
    with naming(_COHORT_TABLE):
        columns = {"patient": "", "folder": ""}
        table = read_table(folder / _COHORT_TABLE, columns, [["patient"], ["folder"]], max_bytes=MAX_BYTES)
    files = {row.cells["patient"]: folder / row.cells["folder"] / _CALLS_FILE for row in table.rows}
    return {patient: path for patient, path in files.items() if patient and path.is_file()}


def _values(calls: Cohort, corrected: bool, count_lesions: Callable[[], np.ndarray]) -> np.ndarray:
    found = {
        name: read_values(calls, name, kind) if name in calls.cells else count_lesions()
        for name, (_, kind) in RANO_COLUMNS.items()
    }
    computed = read_values(calls, "computed", Kind.CALL)
    # An NE that rano computed from a sum is about steroids, and its sizes hold. Any other is about the scan.
    steroids = (computed == Rating.NOT_EVALUABLE) & ~np.isnan(calls.numbers("sum"))
    unusable = (found["call"] == Rating.NOT_EVALUABLE) & ~steroids
    if not corrected:
        found["call"] = computed  # an override is the reader's call, not the method's
    return np.where(unusable, np.nan, list(found.values()))


def _count_non_measurable(path: Path | None, dates: np.ndarray, day_first: bool | None) -> np.ndarray:
    """From lesions.csv, for older results. Their own count lacks the proposals. The slices are unknown."""
    if not path or not path.is_file():
        return np.full(len(dates), np.nan)
    if path.stat().st_size <= len("\r\n"):
        return np.zeros(len(dates))
    with naming(path.name):
        lesions = read_cohort(path, _LESION_COLUMNS, [[name] for name in _LESION_COLUMNS])
        (seen,), rims = read_dates(lesions, day_first, "date"), lesions.yes_no("cavity_rim") == 1
        sizes = zip(lesions.numbers("longest_mm"), lesions.numbers("perpendicular_mm"), rims, strict=True)
        measurable = [
            is_measurable(LesionSize("", longest, across, 0, 0, 0, rim=rim), 1, CRITERIA["rano2010"])
            for longest, across, rim in sizes
        ]
        counted = (lesions.yes_no("enhancing") == 1) & ~np.array(measurable)
    return (dates[:, None] == seen[counted]).sum(1).astype(float)


def _warn(study: Study, title: str, scans: list[_Scan], corrected: bool) -> None:
    edited = {scan.patient for scan in scans if scan.edited and not corrected}
    study.warn(len(edited), "Results of rano that a reader has edited, yet count as uncorrected")
    if len(criteria := {scan.criteria for scan in scans}) > 1:
        study.warnings.append(f"The results of {title} mix criteria: {', '.join(sorted(criteria))}.")
