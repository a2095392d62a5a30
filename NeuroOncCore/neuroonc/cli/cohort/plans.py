"""From a patient to the cases that a job makes of them, each with that job's parsed arguments."""

import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from neuroonc.cli.cohort.case import Case
from neuroonc.cli.cohort.flags import from_cells, is_of_a_study, merged, study_file
from neuroonc.cli.cohort.sources import failing_alone, name_parts
from neuroonc.cli.cohort.surgery import Surgery, matches
from neuroonc.cli.cohort.visits import Patient, Visit
from neuroonc.errors import InputError
from neuroonc.imaging.dicom.export import PatientStudies
from neuroonc.imaging.sequences import Sequence
from neuroonc.tables.rows import Row
from neuroonc.tables.visits import VISIT_COLUMNS
from neuroonc.workflows.exports import read_visits

EACH_VISIT = ("segment", "measure")


def plan(patients: list[Patient], options: Namespace, base: Path) -> list[Case]:
    """`base` is the manifest's folder. A case that cannot be made carries its error."""
    cases = [case for patient in patients for case in _Plan(patient, options, base).cases()]
    users: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        for source in case.sources:
            users[source].append(case)
    for first, *others in users.values():
        for case in [first, *others] if others else []:
            other = others[0] if case is first else first
            also = "two of its visits" if other is case else f"{other.title} too"
            case.error = f"One study or mask is given for {also}. Each needs its own."
    return cases


@dataclass
class _Plan:
    patient: Patient
    options: Namespace
    base: Path

    def cases(self) -> Iterator[Case]:
        patient, job, wanted = self.patient, self.options.cohort_job, self.options.visit
        secrets = [part for visit in patient.visits if visit.dicom for part in name_parts(visit.dicom)]
        visits = [v for v in patient.visits if not wanted or any(matches(v, each) for each in wanted)]
        if not (visits or patient.error or (job == "rano" and patient.table)):
            patient.error = "No visit matches --visit." if patient.visits else "No study or mask is given."
        groups = [[visit] for visit in visits] if job in EACH_VISIT and not patient.error else [visits]
        for group, label in zip(groups, self._labels(groups), strict=True):
            case = Case(patient.name, label, Namespace(**self.options.single), secrets=secrets)
            with failing_alone(trial := Patient("", error=patient.error)):
                if not patient.error:
                    self._fill(case, group)
            case.error = trial.error
            yield case

    def _labels(self, groups: list[list[Visit]]) -> list[str]:
        if self.options.cohort_job not in EACH_VISIT or self.patient.error:
            return [""]
        labels = [visit.label or (visit.name if len(groups) > 1 else "") for (visit,) in groups]
        told_apart = len(set(labels)) == len(labels) and (len(labels) == 1 or all(labels))
        return labels if told_apart else [f"{label} {n}".strip() for n, label in enumerate(labels, 1)]

    def _fill(self, case: Case, visits: list[Visit]) -> None:
        job, given, patient = self.options.cohort_job, case.options, self.patient
        vars(given).update({flag.dest: _anchored(flag.dest, self.options) for flag in self.options.flags})
        operated = merged(self._rows(patient.visits), ["surgery date"]).get("surgery date")
        surgery = Surgery(
            operated or getattr(given, "surgery_date", None), self.options.before, self.options.after
        )
        if job == "rano":
            self._read_cells(given, visits, ())
            return self._fill_series(case, visits, operated)
        if job == "eor":
            chosen = surgery.pair(visits)
        else:
            chosen = {"": visits[0] if job in EACH_VISIT else surgery.visit_before(visits)}
        self._read_cells(given, list(chosen.values()), ("scheme",) * (job == "eor"))
        for prefix, visit in chosen.items():
            self._fill_study(case, prefix, visit)
        if job == "segment":
            given.stage = given.stage or str(surgery.stage(visits[0], patient.visits))
        if job == "eor":
            given.surgery_date = surgery.when
            given.scan_date = given.scan_date or chosen["post_"].when or None
            if not given.pre:  # the cohort's patterns are for those who have such a study
                vars(given).update({name: None for name in vars(given) if name.startswith("pre_")})

    def _rows(self, visits: list[Visit]) -> list[Row]:
        return self.patient.facts + [visit.row for visit in visits if visit.row]

    def _read_cells(self, given: Namespace, visits: list[Visit], of_a_visit: tuple[str, ...]) -> None:
        rows, flags = self._rows(visits), self.options.flags
        stems = tuple(flag.dest.replace("_", " ") for flag in flags if not is_of_a_study(flag.dest))
        names = [name for row in rows[:1] for name in row.cells if name.rstrip("0123456789 ") in stems]
        cells = merged(rows, [name for name in names if name not in of_a_visit])
        vars(given).update(from_cells(flags, cells | merged(self.patient.facts, of_a_visit), self.base))

    def _fill_study(self, case: Case, prefix: str, visit: Visit) -> None:
        given, job = case.options, self.options.cohort_job
        mask = {"segment": None, "meningioma": "mask"}.get(job, f"{prefix}labels")
        for name in list(filter(is_of_a_study, vars(given))):
            if name.startswith(prefix) or (name, prefix) == ("non_enhancing", "post_"):
                column = "labels" if name == mask else name.removeprefix(prefix).replace("_", " ")
                pattern = getattr(given, name) or (self.options.masks if name == mask else None)
                found = visit.mask or self._file(visit, prefix, column, pattern and str(pattern))
                setattr(given, name, found and (str if column in set(Sequence) else Path)(found))
                case.add_file(found, own=name == mask)
        if prefix and visit.row and (scheme := visit.row.cells["scheme"]):
            vars(given).update(from_cells(self.options.flags, {f"{prefix[:-1]} scheme": scheme}, self.base))
        if job == "measure":
            if not given.labels:
                raise InputError("No mask is named. Pass --masks, or fill in the column 'labels'.")
            return
        if not visit.folder:
            raise InputError("No study folder is given.")
        setattr(given, prefix[:-1] or "study", visit.folder)
        self._add_study(case, visit)
        if visit.dicom and prefix:
            setattr(given, f"{prefix}date", visit.when or None)

    def _file(self, visit: Visit, prefix: str, column: str, pattern: str | None) -> Path | str | None:
        names = dict.fromkeys([prefix.replace("_", " ") + column, column])
        cell = next(iter(merged(self._rows([visit]), names).values()), "")
        if prefix:  # "pre labels" may stand in the row of either visit
            cell = next(iter(merged(self._rows(self.patient.visits), list(names)[:1]).values()), cell)
        found = study_file(cell, pattern, visit, self.patient.name, self.base)
        return None if str(found).lower() == "none" and column not in set(Sequence) else found

    def _fill_series(self, case: Case, visits: list[Visit], operated: str | None) -> None:
        if table := self.patient.table:
            if self.options.masks or self.options.visit or operated:
                raise InputError(
                    "--masks, --visit and a surgery date do not apply to a patient's own visits table."
                )
            order = self.options.date_order
            for row in read_visits(table, None, order and order == "day-first").visits:
                case.add_file(row.labels, own=True)
                case.inputs += filter(None, [row.study])
            case.options.visits = table
            return case.add_file(table, own=True)
        for visit in visits:
            if not visit.when:
                raise InputError(
                    f"The visit {visit.label} has no date. Name its folder as 2026-03-31, or use a manifest."
                )
            mask = self._file(visit, "", "labels", self.options.masks)
            case.add_file(mask, own=True)
            self._add_study(case, visit)
            cells = {"date": visit.when[:10], "study": visit.folder or "", "labels": mask or ""}
            case.rows.append(_visit_row(visit.row, cells))
        case.rows += [_visit_row(row, {"study": "", "labels": ""}) for row in self.patient.facts]
        if operated:
            case.rows.append(_visit_row(None, {"event": "surgery", "event date": operated[:10]}))

    def _add_study(self, case: Case, visit: Visit) -> None:
        if visit.dicom and visit.folder:
            (study,), known = (
                visit.dicom.studies,
                case.exports.get(visit.folder, replace(visit.dicom, studies=())),
            )
            case.exports[visit.folder] = PatientStudies(known.patient, (*known.studies, study))
            case.inputs += sorted(path for series in study.series for path in series.files)
            case.sources.append(study.series[0].files[0])
        elif visit.folder:
            case.inputs.append(visit.folder)
            case.sources.append(Path(os.path.normpath(visit.folder)))


def _anchored(name: str, options: Namespace) -> object:
    """A worker has another working folder."""
    value = getattr(options, name)
    return value.absolute() if isinstance(value, Path) and not is_of_a_study(name) else value


def _visit_row(row: Row | None, cells: Mapping[str, object]) -> tuple[int, list[object]]:
    known: dict[str, object] = {**(row.cells if row else {}), **cells, "patient": ""}
    return row.line if row else 0, [known.get(name, "") for name in VISIT_COLUMNS]
