"""Any job's result in one shape, from which the report, the DICOM objects and a cohort's table are made."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

import numpy as np

from neuroonc.clinical.course import VisitCall
from neuroonc.imaging import sequences
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Stage
from neuroonc.measurement.diameters.result import Diameters
from neuroonc.measurement.visit import VisitRecord
from neuroonc.reporting.curves import Course

ONLY = ""  # the key of the visit, in a job that has one


@dataclass(frozen=True)
class Figure:
    """One row of a tidy table. The name is the key in result.json, so it carries the unit."""

    name: str
    value: float | str | bool | None
    range: Sequence[float] | None = None  # or interval
    visit: str = ONLY
    lesion: str = ""


@dataclass(frozen=True, eq=False)
class Item:
    """One lesion at one visit."""

    name: str  # the same at every visit of the result
    kind: str  # "enhancing", "core", "whole" or "meningioma"
    masks: list[Volume]  # its pieces, each in a box of the visit's grid
    diameters: Diameters | None = None
    remarks: tuple[str, ...] = ()  # such as "target", "new", "proposal" or a flag
    point_ras: np.ndarray | None = None  # within it, where it has no diameters
    given: bool = False  # a mask or the reader's drawing, though its visit's record names no scheme
    edited: bool | None = None  # None if that is known only of the whole visit

    @property
    def ml(self) -> float:
        return sum(mask.ml for mask in self.masks)


@dataclass(frozen=True, eq=False)
class VisitSummary:
    key: str  # its folder within the result
    title: str
    record: VisitRecord
    labels: Volume  # ours, in a box of the record's grid
    edited: bool
    items: list[Item]  # the most telling first
    point_ras: np.ndarray  # where to look, in the visit's frame
    shown: sequences.Sequence  # the scan that shows its items best
    to_common: np.ndarray = field(default_factory=lambda: np.eye(4))  # into the frame that all visits share
    day: date | None = None
    call: VisitCall | None = None
    non_enhancing: Volume | None = None  # the tumour that the reader outlined in the FLAIR signal
    placed: bool = True  # whether `to_common` is known

    @property
    def stage(self) -> Stage:
        return self.record.stage


@dataclass(frozen=True, eq=False)
class Summary:
    job: str
    title: str
    headline: str
    lines: list[str]  # its range and its basis
    table: Sequence[Sequence[str]]  # the header first
    reasons: list[str]
    doubts: list[str]  # why it is provisional
    warnings: list[str]
    figures: list[Figure]
    visits: list[VisitSummary]
    edited: bool
    confirmed: bool
    model_version: str | None
    unit: str | None = None  # of a course: its visits' sums, times `scale`, are in this
    scale: float = 1
    course: Course | None = None  # then the table and the reasons have a row for each visit

    @property
    def status(self) -> str:
        words = ["Confirmed by the reader" if self.confirmed else "Not reviewed", *["edited"] * self.edited]
        return ", ".join(words + ["provisional"] * bool(self.doubts))

    def to_json(self) -> dict[str, Any]:
        return {
            "headline": self.headline,
            "doubts": self.doubts,
            "warnings": self.warnings,
            "figures": [asdict(figure) for figure in self.figures],
            "views": [
                {
                    "visit": each.key,
                    "title": each.title,
                    "sequence": each.shown,
                    "point_ras": each.point_ras.round(1).tolist(),
                }
                | {"matrix_ras": each.record.sequences.get(each.shown, {}).get("matrix_ras")}
                for each in self.visits
            ],
        }


ScanOf = Callable[[VisitSummary], Volume | None]  # its `shown` scan, in its frame; None for a mask alone
