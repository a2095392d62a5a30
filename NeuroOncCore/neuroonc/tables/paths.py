"""Files and folders that a table names, on whichever system it was written."""

from pathlib import Path

from neuroonc.errors import InputError
from neuroonc.tables.cells import shown


def find_folder(text: str, what: str, *bases: Path) -> Path:
    path = _find(text, what, bases)
    if not path.is_dir():
        raise InputError(f"{what} {shown(text)} is a file. Name the folder that holds it.")
    return path


def find_file(text: str, what: str, *bases: Path) -> Path:
    path = _find(text, what, bases)
    if not path.is_file():
        raise InputError(f"{what} {shown(text)} is not a file.")
    return path


def identity(path: Path) -> object:
    """Equal for two names of one file. Some network drives number no files."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _find(text: str, what: str, bases: tuple[Path, ...]) -> Path:
    written = Path(text.strip('"').replace("\\", "/"))
    try:
        paths = [base / written for base in bases if (base / written).exists()]
        paths = paths or [path for base in bases for path in _in_any_case(base, written)]
        found = list({identity(path): path for path in paths}.values())
    except OSError as error:
        raise InputError(f"{what} {shown(text)} cannot be read ({error.strerror}).") from None
    if not found:
        place = "" if written.is_absolute() else " in " + " or ".join(map(str, bases))
        raise InputError(f"{what} {shown(text)} was not found{place}.")
    if len(found) > 1:
        raise InputError(f"{what} {shown(text)} could be {found[0]} or {found[1]}. Write its full path.")
    return found[0]


def _in_any_case(base: Path, written: Path) -> list[Path]:
    """Windows and macOS ignore letter case, so a table that works there may not spell names exactly."""
    paths = [base]
    for part in written.parts:
        exact = [path / part for path in paths if (path / part).exists()]
        children = (child for path in paths if path.is_dir() for child in sorted(path.iterdir()))
        paths = exact or [child for child in children if child.name.casefold() == part.casefold()]
    return paths
