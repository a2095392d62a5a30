"""Saving and opening the results of each job."""

from pathlib import Path
from typing import Any

from neuroonc.imaging.volume import Volume
from neuroonc.measurement.case import POST, PRE, Case
from neuroonc.measurement.visit import Visit
from neuroonc.reporting.folder import Table, read_result, write_result
from neuroonc.reporting.resection import Assessment, resection_json, resection_tables
from neuroonc.reporting.visit import read_visit, visit_images, visit_json


def save_segmentation(visit: Visit, model_version: str, folder: Path, *, overwrite: bool = False) -> None:
    record = visit.record
    document: dict[str, Any] = {
        "reasons": {region: f"Not measured: {reason}" for region, reason in record.unmeasured.items()},
        "warnings": record.doubts,
        "confirmed": False,
        "settings": {"stage": record.stage, "aligned": record.aligned},
        "model_version": model_version,
    }
    write_result(folder, "segment", visit_json(visit) | document, visit_images(visit), overwrite=overwrite)


def save_resection(
    result: Assessment, folder: Path, *, confirmed: bool = False, overwrite: bool = False
) -> None:
    document = resection_json(result, confirmed=confirmed)
    files: dict[str, Volume | Table] = dict(resection_tables(document))
    for key, visit in result.case.visits.items():
        files |= {f"{key}/{name}": image for name, image in visit_images(visit).items()}
    write_result(folder, "eor", document, files, overwrite=overwrite)


def open_case(folder: Path) -> Case:
    document = read_result(folder)
    visits = {key: read_visit(folder / key, stored) for key, stored in document["visits"].items()}
    return Case(visits.get(PRE), visits[POST], document["registration"], document["model_version"])
