"""Writing a result with what goes out beside its masks and tables: the report and the DICOM objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.reporting.folder import ORIGIN, REOPENED, Content, write_result
from neuroonc.reporting.inputs import INPUTS, inputs_file
from neuroonc.reporting.report.patient import patient_line
from neuroonc.reporting.summary import Summary, VisitSummary

REPORT = "report.pdf"
NO_REPORT = 'The report needs Matplotlib and ReportLab. In NeuroOnc\'s folder, run: pip install ".[report]"'


@dataclass(frozen=True, eq=False)
class Delivery:
    studies: Mapping[str, StudyFiles] = field(default_factory=dict)  # each visit's scans, by its key
    report: bool = False
    dicom: bool = False
    identify: bool = False  # the report names the patient
    pictures: Mapping[str, Mapping[Sequence, Path]] = field(default_factory=dict)  # aligned scans, to draw
    reopened: bool = False  # a reader opened the result from its folder
    origin: dict[str, str] | None = None  # `origin_of` it then

    def check(self) -> None:
        """Before the work, not after it."""
        if self.dicom:
            from neuroonc.reporting.dicom.objects import check_sources

            check_sources(self.studies)
        if self.report and not (find_spec("matplotlib") and find_spec("reportlab")):
            raise InputError(NO_REPORT)
        self.patient()

    def patient(self) -> str | None:
        sources = (source for files in self.studies.values() for source in files.scans.values())
        return patient_line(sources) if self.identify else None

    def scan_of(self, visit: VisitSummary) -> Volume | None:
        if visit.key in self.pictures:
            return read_volume(self.pictures[visit.key][visit.shown])
        if visit.key not in self.studies or not (source := self.studies[visit.key].scans.get(visit.shown)):
            return None
        return read_volume(source).moved(
            np.array(visit.record.sequences[visit.shown].get("matrix_ras", np.eye(4)))
        )


def delivered(document: dict[str, Any]) -> list[str]:
    """Which of a Delivery's extras a stored result has."""
    names = document["files"]
    return ["dicom"] * any(name.endswith(".dcm") for name in names) + ["report"] * (REPORT in names)


def deliver(
    summary: Summary,
    document: dict[str, Any],
    files: Mapping[str, Content],
    folder: Path,
    delivery: Delivery | None,
    overwrite: bool,
) -> None:
    delivery, files = delivery or Delivery(), dict(files)
    delivery.check()
    if delivery.studies:
        files[INPUTS] = inputs_file(delivery.studies, folder)
    if delivery.report:
        from neuroonc.reporting.report.document import report_pdf

        files[REPORT] = report_pdf(summary, delivery.scan_of, delivery.patient())
    if delivery.dicom:
        from neuroonc.reporting.dicom.objects import dicom_files

        files |= dicom_files(summary, delivery.studies)
    document = document | ({ORIGIN: delivery.origin} if delivery.origin else {})
    document |= {REOPENED: True} if delivery.reopened else {}
    write_result(folder, summary.job, document | {"summary": summary.to_json()}, files, overwrite=overwrite)
