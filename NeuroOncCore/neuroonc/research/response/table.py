"""The study's table: a row for each visit of each patient."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from neuroonc.clinical.response.summary import DAYS_A_YEAR
from neuroonc.errors import InputError, naming
from neuroonc.research.response.columns import RANO_COLUMNS, read_columns, refuse
from neuroonc.research.response.visits import Kind, Rating, Series, Study, Visits, courses
from neuroonc.tables.cells import YES_NO, patient_key, shown
from neuroonc.tables.cohort import Cohort, read_cohort
from neuroonc.tables.dates import parse_dates

MAX_PATIENTS, MAX_VISITS = 5000, 50_000
_LONGEST_DAYS = 80 * DAYS_A_YEAR

_DAYS_IN = {"day": 1, "week": 7, "month": DAYS_A_YEAR / 12}
_SURVIVAL = ("survival", "survival time", "overall survival", "overall survival os", "os")
PATIENT = "patient id, patient name, subject, subject id, participant, participant id, case, case id, id, mrn"
_COLUMNS = {
    "patient": PATIENT,
    "date": "dates, visit date, scan date, study date, mri date, exam date, date of visit, date of scan",
    **{
        unit: f"{unit}s, {unit}s after surgery, {unit}s since surgery, {unit}s from surgery"
        for unit in _DAYS_IN
    },
    "surgery date": "date of surgery, resection date, date of resection, operation date",
    "baseline": "is baseline, new baseline",
    **{
        f"survival {unit}s": ", ".join(f"{n} {unit}s, {n} in {unit}s" for n in _SURVIVAL) for unit in _DAYS_IN
    },
    "survival": ", ".join(_SURVIVAL),
    "dead": "died, death, deceased, event, os event, death event, vital status, survival status, os status",
    "censored": "right censored, os censored, alive",
}
_DEAD = {True: f"{YES_NO[True]}, dead, died, deceased", False: f"{YES_NO[False]}, alive, censored"}


def read_study(path: Path, day_first: bool | None = None) -> Study:
    with naming(path.name or str(path)):
        cohort = _in_order(read_cohort(path, _COLUMNS, [["patient"], ["date", *_DAYS_IN]]), day_first)
        holds_rano = {"computed", "criteria", "sum_unit"} <= cohort.cells.keys()
        known = {*_COLUMNS, *([*RANO_COLUMNS, "non_measurable"] if holds_rano else ())}
        reader, methods = read_columns(cohort, [name for name in cohort.cells if name not in known])
        calls = reader[Kind.CALL].values if Kind.CALL in reader else np.full(len(cohort.lines), np.nan)
        visits, undated = _visits(cohort, calls, day_first)
        seen = np.any([one.stated for one in reader.values()], axis=0)
        study = Study(
            visits,
            {kind: _ticks_as_counts(one, seen).only(visits.counted) for kind, one in reader.items()},
            [_ticks_as_counts(one, seen).only(visits.counted) for one in methods],
            holds_rano,
        )
        _check_survival(study, cohort, undated)
    _list_left_out(study, cohort, calls)
    read = {*known, *(one.name for one in (*reader.values(), *methods))}
    if unread := [*(name for name in cohort.cells if name not in read), *cohort.unnamed_columns]:
        study.warnings.append(f"Columns that were not read: {', '.join(map(shown, unread))}.")
    return study


def read_dates(cohort: Cohort, day_first: bool | None, *names: str) -> list[np.ndarray]:
    """As ordinals, with NaN for none. The columns settle the order of day and month together."""
    columns = [cohort.cells.get(name, [""] * len(cohort.lines)) for name in names]
    lines = {
        text: line for column in columns for text, line in zip(column, cohort.lines, strict=True) if text
    }
    dates = parse_dates(list(lines), day_first, lines=list(lines.values()))
    ordinals = {text: day.toordinal() for text, day in zip(lines, dates, strict=True)}
    return [np.array([ordinals.get(text) for text in column], dtype=float) for column in columns]


def _time_column(cohort: Cohort) -> str:
    if name := next((name for name in ("date", *_DAYS_IN) if any(cohort.cells.get(name, ()))), None):
        return name
    raise InputError("no row has a date or a day.")


def _times(cohort: Cohort, day_first: bool | None) -> np.ndarray:
    name = _time_column(cohort)
    if name == "date":
        return read_dates(cohort, day_first, "date", "surgery date")[0]
    return _days(cohort, name, name)


def _days(cohort: Cohort, name: str, unit: str) -> np.ndarray:
    numbers = cohort.numbers(name)
    refuse(
        cohort, name, abs(numbers) > _LONGEST_DAYS / _DAYS_IN[unit], f"is not a plausible number of {unit}s."
    )
    return numbers * _DAYS_IN[unit]


def _patients(cohort: Cohort) -> np.ndarray:
    return np.unique([patient_key(name) for name in cohort.cells["patient"]], return_inverse=True)[1]


def _in_order(cohort: Cohort, day_first: bool | None) -> Cohort:
    """By patient and time, so that the order of the rows changes nothing."""
    refuse(
        cohort, "patient", np.array(cohort.cells["patient"]) == "", "is empty. Name the patient on every row."
    )
    patient = _patients(cohort)
    if len(patient) > MAX_VISITS or patient.max() >= MAX_PATIENTS:
        raise InputError(
            f"the table is over the limit of {MAX_PATIENTS:,} patients or {MAX_VISITS:,} visits."
        )
    times = _times(cohort, day_first)
    refuse(
        cohort, _time_column(cohort), np.isnan(times), "is empty. Say when the visit was, or remove the row."
    )
    order = np.lexsort((times, patient))
    cells = {name: [column[row] for row in order] for name, column in cohort.cells.items()}
    return replace(cohort, lines=[cohort.lines[row] for row in order], cells=cells)


def _visits(cohort: Cohort, calls: np.ndarray, day_first: bool | None) -> tuple[Visits, np.ndarray]:
    """And the patients whose date of surgery is unknown."""
    patient, times = _patients(cohort), _times(cohort, day_first)
    date, surgery = read_dates(cohort, day_first, "date", "surgery date")
    surgery = _of_patient(cohort, "surgery date", surgery, patient)
    start = surgery.copy() if _time_column(cohort) == "date" else np.zeros(len(surgery))
    if np.isnan(start).all() and "day" in cohort.cells:
        np.fmin.at(start, patient, date - np.round(_days(cohort, "day", "day")))
    counted = ~(times < start[patient]) & ~np.isin(calls, (Rating.BEFORE_SURGERY, Rating.NOT_EVALUABLE))
    _check_doubles(cohort, np.flatnonzero(counted), patient, times)
    marked = calls == Rating.BASELINE
    if "baseline" in cohort.cells:
        marked |= (cohort.yes_no("baseline") == 1) & ~(
            calls >= Rating.PRELIMINARY
        )  # that scan must be judged
    baseline, undated = counted & marked, np.isnan(start)
    for number, course in enumerate(courses(patient)):
        rows = np.flatnonzero(counted[course]) + course.start
        opening = rows[marked[rows] | (calls[rows] >= Rating.NO_PROGRESSION)][:1]
        first = opening if marked[opening].any() else rows[:1]  # a mark after a follow-up is a re-operation
        baseline[first] = True
        if undated[number]:
            start[number] = times[first[0] if len(first) else course.start]
    date = np.where(np.isnan(date), surgery[patient] + np.round(times), date)
    names = [cohort.cells["patient"][course.start] for course in courses(patient)]
    dates = None if np.isnan(date).all() else date
    return Visits(
        names, patient, times - start[patient], dates, counted, baseline, *_survival(cohort, patient)
    ), undated


def _check_doubles(cohort: Cohort, rows: np.ndarray, patient: np.ndarray, times: np.ndarray) -> None:
    for place in np.flatnonzero((np.diff(patient[rows]) == 0) & (np.diff(times[rows]) == 0))[:1]:
        first, second = (cohort.lines[row] for row in rows[place : place + 2])
        raise InputError(f"lines {first} and {second} are one patient at one time. Give each visit one row.")


def _of_patient(cohort: Cohort, name: str, values: np.ndarray, patient: np.ndarray) -> np.ndarray:
    """A value that stands on one of a patient's rows, or on several."""
    own, stated = np.full(patient[-1] + 1, np.nan), ~np.isnan(values)
    own[patient[stated]] = values[stated]
    refuse(
        cohort, name, stated & (values != own[patient]), "differs from this patient's other rows. Give one."
    )
    return own


def _survival(cohort: Cohort, patient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unit = next((unit for unit in _DAYS_IN if any(cohort.cells.get(f"survival {unit}s", ()))), None)
    if not unit:
        if any(cohort.cells.get("survival", ())):
            heading = shown(cohort.headings["survival"])
            raise InputError(f"the column {heading} names no unit. Head it 'survival days', weeks or months.")
        return np.full(patient[-1] + 1, np.nan), np.zeros(patient[-1] + 1, bool)
    name = f"survival {unit}s"
    days = _days(cohort, name, unit)
    refuse(cohort, name, days < 0, "is negative. Leave the cell empty if survival is unknown.")
    survival = _of_patient(cohort, name, days, patient)
    died = ~np.isnan(survival)
    if "dead" in cohort.cells:
        died &= _of_patient(cohort, "dead", cohort.yes_no("dead", _DEAD), patient) == 1
    elif "censored" in cohort.cells:
        censored = _of_patient(cohort, "censored", cohort.yes_no("censored"), patient)
        died &= censored == 0 if (censored == 0).any() else np.isnan(censored)  # the latter are ticks
    return survival, died


def _ticks_as_counts(series: Series, seen: np.ndarray) -> Series:
    """In a column of ticks, with no 'no' anywhere, an empty cell at a visit that the reader saw is none."""
    if series.kind is not Kind.NON_MEASURABLE or (series.values == 0).any():
        return series
    return replace(series, values=np.where(seen & ~series.stated, 0, series.values))


def _check_survival(study: Study, cohort: Cohort, undated: np.ndarray) -> None:
    visits = study.visits
    known = ~np.isnan(visits.survival)
    last = visits.day[[course.stop - 1 for course in visits.courses]]
    outlived = (last > visits.survival + 1).sum()
    if outlived > max(known.sum() / 2, 1):
        raise InputError(
            f"{outlived} of {known.sum()} patients have a visit after the end of their survival. "
            "Check the units, and count both from the first resection."
        )
    study.warn(outlived, "Patients with a visit after the end of their survival, which was kept as given")
    study.warn((undated & known).sum(), "Patients with no surgery date, whose times run from the baseline")
    if known.any() and not {"dead", "censored"} & cohort.cells.keys():
        study.warnings.append("There is no 'dead' column, so every survival time is taken to end in death.")


def _list_left_out(study: Study, cohort: Cohort, calls: np.ndarray) -> None:
    visits, when = study.visits, cohort.cells[_time_column(cohort)]
    for row in np.flatnonzero(~visits.counted):
        reason = (
            "the reader could not evaluate it" if calls[row] == Rating.NOT_EVALUABLE else "before surgery"
        )
        study.leave_out(visits.names[visits.patient[row]], when[row], reason)
    study.warn((~visits.counted).sum(), "Visits left out as before surgery or not evaluable")
    rated = (visits.baseline & (calls >= Rating.NO_PROGRESSION)).sum()
    study.warn(rated, "Baselines that have a follow-up's call, so that an earlier scan may be missing")
