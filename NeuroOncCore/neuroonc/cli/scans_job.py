"""The job `scans`: what a folder holds, and what the other jobs would take from it."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from neuroonc.cli.terminal import print_scans
from neuroonc.imaging.dicom.export import PatientStudies, Study, patients_in
from neuroonc.imaging.dicom.series import Series
from neuroonc.imaging.study import find_study, is_export


def scans(options: Namespace) -> None:
    if not is_export(options.folder):
        print_scans("Scans", find_study(options.folder))
        return
    for place, patient in patients_in(options.folder, options.patient).items():
        print(f"Patient @{place}{_identity(patient) if options.identify else ''}")
        for study in patient.studies:
            print(f"\n  {study.name}", *_lines(study, options.folder), sep="\n    ")
        print()


def _identity(studies: PatientStudies) -> str:
    patient = studies.patient
    facts = (
        patient.id and f"ID {patient.id}",
        patient.name,
        patient.birth_date and f"born {patient.birth_date}",
    )
    return ": " + ", ".join(fact for fact in facts if fact)


def _lines(study: Study, folder: Path) -> Iterator[str]:
    taken = {series: sequence.display_name for sequence, series in study.choice.scans.items()}
    width = max(len(series.description) for series in study.series)
    for series in study.series:
        verdict = taken.get(series) or f"- {study.choice.passed[series]}"
        if series.acquisition.modality == "SEG":
            verdict += f": {os.path.relpath(series.files[0], folder)}"
        number = "" if series.number is None else series.number
        yield f"{number:>5}  {series.description:{width}}  {_size(series):>14}  {verdict}"
    yield from study.choice.problems.values()


def _size(series: Series) -> str:
    made = series.acquisition
    return f"{made.slices} × {made.slice_mm:.3g} mm" if made.slice_mm else ""
