"""Result folders. Nothing in one changes until every new file is written, and corrections are never lost."""

import csv
import hashlib
import json
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from neuroonc import __version__
from neuroonc.errors import InputError, WouldOverwriteError
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.volume import Volume

FORMAT_VERSION = 1
RESULT = "result.json"
MODEL, MAX_MODEL_BYTES = "model.json", 10_000_000
NOTICE = "Research software, not a medical device."

Table = list[dict[str, Any]]
# A function makes a large volume only while it is written.
Content = Volume | Callable[[], Volume] | Table | bytes


def read_result(folder: Path) -> dict[str, Any]:
    try:
        document = json.loads((folder / RESULT).read_bytes())
        version = int(document["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no readable NeuroOnc result.") from error
    check_format(version)
    return document


def read_model(path: Path) -> dict[str, Any]:
    """The JSON of a model that a study wrote, from its file or the study's folder."""
    path = path / MODEL if path.is_dir() else path
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ValueError
        return dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a model that `neuroonc study` wrote.") from error


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"This result has format {version}, from a newer NeuroOnc. Update to open it.")


def check_replaceable(folder: Path) -> None:
    """A folder may be written if it is new, empty, or holds a result that no reader has touched."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    if (folder / RESULT).exists():
        try:
            document = read_result(folder)
        except InputError as error:
            raise WouldOverwriteError(
                f"{folder / RESULT} is not a result that this NeuroOnc wrote."
            ) from error
        if document.get("edited") or document.get("confirmed"):
            raise WouldOverwriteError(f"{folder} holds a result that a reader has edited or confirmed.")
        for name, digest in _recorded(folder).items():
            if (folder / name).exists() and _digest(folder / name) != digest:
                raise WouldOverwriteError(f"{folder / name} has been changed since it was written.")


def write_result(
    folder: Path, job: str, document: dict[str, Any], files: Mapping[str, Content], *, overwrite: bool
) -> None:
    earlier = _recorded(folder)
    if not overwrite:
        check_replaceable(folder)
        for name in files.keys() - earlier.keys():
            if (folder / name).exists():
                raise WouldOverwriteError(f"{folder / name} exists and is not part of an earlier result.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".writing-", dir=folder) as temporary:
            stage = Path(temporary)
            digests = {name: _write(stage / name, content) for name, content in files.items()}
            head = {
                "format_version": FORMAT_VERSION,
                "software_version": __version__,
                "job": job,
                "notice": NOTICE,
            }
            text = json.dumps(
                head | document | {"files": digests}, indent=2, allow_nan=False, default=date.isoformat
            )
            (stage / RESULT).write_text(text + "\n", encoding="utf-8")
            for name in [*files, RESULT]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).replace(folder / name)
        for name in earlier.keys() - files.keys():
            (folder / name).unlink(missing_ok=True)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "the disk may be full"
        raise InputError(f"The result could not be written to {folder}: {cause}.") from error


def _recorded(folder: Path) -> dict[str, str]:
    """The files of the result in this folder, with their digests."""
    try:
        files = read_result(folder).get("files", {})
    except InputError:
        return {}
    return {
        name: digest
        for name, digest in files.items()
        if folder.resolve() in (folder / name).resolve().parents
    }


def _write(path: Path, content: Content) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    if callable(content):
        content = content()
    if isinstance(content, Volume):
        write_volume(content, path)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerows([content[0].keys()] if content else [])
            writer.writerows(map(_cell, row.values()) for row in content)
    return _digest(path)


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from taking text for a formula. A Decimal keeps all its digits."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return round(value, 4) if isinstance(value, float) else value


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
