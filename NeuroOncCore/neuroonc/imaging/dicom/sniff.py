"""Telling DICOM files from others by their first bytes, since exports give them any name."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def looks_like_dicom(file: BinaryIO) -> bool:
    """Old systems leave out the preamble, and begin with a tag of group 2 or 8."""
    start = file.read(132)
    file.seek(0)
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\x08\0") and start[3:4] == b"\0")


def is_dicom(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return looks_like_dicom(file)
    except OSError:
        return False


def files_under(folder: Path) -> Iterator[Path]:
    """At any depth. A DICOMDIR adds nothing to the files that it lists, and is often out of date."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        paths = (
            Path(parent, name) for name in sorted(names) if name[0] != "." and name.upper() != "DICOMDIR"
        )
        yield from filter(Path.is_file, paths)


def holds_dicom(folder: Path) -> bool:
    return any(map(is_dicom, files_under(folder)))
