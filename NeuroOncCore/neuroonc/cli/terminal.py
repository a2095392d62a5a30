"""What every job does at the terminal."""

import sys
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from neuroonc.imaging.dicom.series import Series
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles, find_study
from neuroonc.reporting.folder import NOTICE, check_replaceable
from neuroonc.workflows.delivery import Delivery
from neuroonc.workflows.progress import Progress, silent


def check_out(options: Namespace) -> None:
    """Before the work, not after it."""
    if not options.overwrite:
        check_replaceable(options.out)


def study_files(
    options: Namespace, folder: Path, prefix: str, title: str, when: str | None = None
) -> StudyFiles:
    """From the arguments that `add_study` made. A sequence that the job does not offer is left out."""
    given = {
        name.removeprefix(prefix): value for name, value in vars(options).items() if name.startswith(prefix)
    }
    named = {sequence: given.get(sequence, "none") for sequence in Sequence}
    chosen = {s: None if name.lower() == "none" else Path(name) for s, name in named.items() if name}
    operated = prefix == "post_" or getattr(options, "stage", "before") != "before"
    found = find_study(folder, chosen, operated=operated, patient=options.patient, when=when or given["date"])
    scheme = given.get("scheme") or getattr(options, "scheme", None)
    files = replace(found, brain_mask=given["brain_mask"], labels=given.get("labels"), scheme=scheme)
    dated = next((s.day for s in files.scans.values() if isinstance(s, Series)), None)
    print_scans(f"{title} ({dated})" if dated else title, files)
    return files


def delivery_of(options: Namespace, studies: Mapping[str, StudyFiles]) -> Delivery:
    """It is checked here, before the work."""
    delivery = Delivery(studies, options.report or options.identify, options.dicom, options.identify)
    delivery.check()
    return delivery


def print_scans(title: str, files: StudyFiles) -> None:
    named = [f"{sequence.display_name} = {path.name}" for sequence, path in files.scans.items()]
    print(f"{title}: {', '.join(named + ([f'labels = {files.labels.name}'] if files.labels else []))}")


def print_table(rows: Collection[Collection[str]]) -> None:
    """The first and last columns are words; those between are figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *figures, last in rows:
        print(first.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), last, sep="  ")


def close(caveats: list[str], out: Path) -> None:
    print("", *caveats, f"Not reviewed. {NOTICE}", f"Written to {out}", sep="\n")


@contextmanager
def progress_line() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    try:
        yield lambda step, share: print(f"\r{share:4.0%} {step:70}", end="", file=sys.stderr, flush=True)
    finally:
        print(f"\r{'':75}\r", end="", file=sys.stderr)
