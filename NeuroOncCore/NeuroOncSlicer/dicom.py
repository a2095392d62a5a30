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
SOURCE = "NeuroOnc.Source"  # of a volume that we read ourselves, as in inputs.json


def dicom_series(node: Node) -> Series | None:
    """None if the volume is not from DICOM, or its files are gone. A resampled copy keeps its source."""
    if isinstance(stored := json.loads(node.GetAttribute(SOURCE) or "null"), dict):
        return _read(tuple(stored["files"])) if Path(stored["files"][0]).is_file() else None
    instances = node.GetAttribute(INSTANCES)
    first = instances and _file_of(instances.split()[0])
    return _in_database(instances, first) if first and Path(first).is_file() else None


@lru_cache(256)  # panels ask at every refresh; `first` changes if the database has moved
def _in_database(instances: str, first: str) -> Series | None:
    return _read(tuple(dict.fromkeys(map(_file_of, instances.split()))))


@lru_cache(256)
def _read(names: tuple[str, ...]) -> Series | None:
    with suppress(InputError):
        if all(Path(name).is_file() for name in names):
            return series_of(map(Path, names))
    return None


def _file_of(instance: str) -> str:
    database = getattr(slicer, "dicomDatabase", None)  # only the DICOM module sets it
    return database.fileForInstance(instance) if database and database.isOpen else ""
