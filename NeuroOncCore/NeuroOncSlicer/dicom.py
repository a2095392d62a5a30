"""The DICOM series behind a volume node. The database is asked only for paths."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import slicer

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Series, series_of
from NeuroOncSlicer.state import Node

INSTANCES = "DICOM.instanceUIDs"  # set by Slicer's DICOM module
FILES = "NeuroOnc.DicomFiles"  # of a volume that we read ourselves


def dicom_series(node: Node) -> Series | None:
    """None if the volume is not from DICOM, or its files are gone. A resampled copy keeps its source."""
    instances, files = node.GetAttribute(INSTANCES), node.GetAttribute(FILES)
    first = json.loads(files)[0] if files else instances and _file_of(instances.split()[0])
    return _read(files or instances, first) if first and Path(first).is_file() else None


def remember_series(node: Node, series: Series) -> None:
    node.SetAttribute(FILES, json.dumps([str(path.resolve()) for path in series.files]))


@lru_cache(256)  # panels ask at every refresh; `first` changes if the database has moved
def _read(listed: str, first: str) -> Series | None:
    names = json.loads(listed) if listed.startswith("[") else list(map(_file_of, listed.split()))
    with suppress(InputError):
        if all(name and Path(name).is_file() for name in names):
            return series_of(map(Path, dict.fromkeys(names)))
    return None


def _file_of(instance: str) -> str:
    database = getattr(slicer, "dicomDatabase", None)  # only the DICOM module sets it
    return database.fileForInstance(instance) if database and database.isOpen else ""
