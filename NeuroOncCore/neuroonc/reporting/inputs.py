"""Where a result's scans lie, to open it again. Not in result.json, because paths can hold names."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles

INPUTS = "inputs.json"


def inputs_file(studies: Mapping[str, StudyFiles], folder: Path) -> bytes:
    visits = {
        key: {s: str(path.resolve()) for s, path in files.scans.items()} for key, files in studies.items()
    }
    return json.dumps({"result": str(folder.resolve()), "visits": visits}, indent=2).encode()


def read_inputs(folder: Path) -> dict[str, StudyFiles]:
    """By each visit's key. Scans that were moved together with the result are found too."""
    try:
        stored = json.loads((folder / INPUTS).read_bytes())
        return {
            key: StudyFiles(
                {Sequence(s): _found(path, stored["result"], folder) for s, path in scans.items()}
            )
            for key, scans in stored["visits"].items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} does not say where its scans lie.") from error


def _found(path: str, was: str, folder: Path) -> Path:
    if Path(path).exists() or Path(path).drive != Path(was).drive:
        return Path(path)
    return folder / os.path.relpath(path, was)
