"""A result's key slices for the contact sheet. They are drawn again only when the result has changed."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from neuroonc.cli.cohort.book import replace_file
from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label
from neuroonc.measurement.diameters.result import Plane
from neuroonc.reporting.inputs import read_inputs
from neuroonc.reporting.report.slices import key_slice

PIXELS = 240
MOST = 4  # of a long course: the first visit, and the last three


def shown_views(document: dict[str, Any]) -> list[dict[str, Any]]:
    views = document["summary"]["views"]
    return views if len(views) <= MOST else [views[0], *views[1 - MOST :]]


def pictures(result: Path, document: dict[str, Any], folder: Path, mask: Path | None) -> list[Path]:
    """One for each of `shown_views`, or one of `mask`. None at all if they cannot be drawn."""
    version = hashlib.sha256(json.dumps(document).encode()).hexdigest()[:10]
    count = min(len(document["lesions"]), 1) if mask else len(shown_views(document))
    paths = [folder / f"{version}-{number}.jpg" for number in range(count)]
    for stale in set(folder.glob("*.jpg")) - set(paths):
        stale.unlink(missing_ok=True)
    if not all(map(Path.exists, paths)):
        drawn = _of_mask(mask, document) if mask else _of_views(result, document)
        try:
            for path, png in zip(paths, drawn, strict=True):
                Image.open(BytesIO(png)).save(jpeg := BytesIO(), "JPEG", quality=88, subsampling=0)
                replace_file(path, jpeg.getvalue())
        except Exception:  # noqa: BLE001  The figures hold without a picture, and the sheet says it is missing.
            return []
    return paths


def _of_views(result: Path, document: dict[str, Any]) -> Iterator[bytes]:
    studies = {}
    with suppress(InputError):  # a course of masks alone has no scans
        studies = read_inputs(result)
    for view in shown_views(document):
        scan: Volume | None = None
        with suppress(InputError, KeyError):
            scan = read_volume(studies[view["visit"]].scans[view["sequence"]])
            scan = scan.moved(np.array(view["matrix_ras"] or np.eye(4)))
        labels = read_volume(result / view["visit"] / "labels.nii.gz")
        yield key_slice(scan, labels, np.array(view["point_ras"]), pixels=PIXELS)


def _of_mask(path: Path, document: dict[str, Any]) -> Iterator[bytes]:
    mask, lines = read_volume(path).cropped(), np.array(list(document["lesions"][0]["diameters"].values()))
    settings = document["settings"]
    measured = mask.with_values(np.isin(mask.values, settings["labels"]) * np.uint8(Label.ENHANCING))
    yield key_slice(
        None, measured, lines[0].mean(0), plane=Plane(settings["plane"]), lines=list(lines), pixels=PIXELS
    )
