"""Reading a whole series into memory, for a panel."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from neuroonc.clinical.course import Event, Findings
from neuroonc.errors import InputError, naming
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles, find_scans, image_files
from neuroonc.imaging.volume import Volume
from neuroonc.tables.dates import date_in_name
from neuroonc.tables.visits import MAX_VISITS, read_visit_table
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.series import table_studies


@dataclass(frozen=True, eq=False)
class LoadedVisit:
    name: str
    date: date | None
    scans: dict[Sequence, Volume]
    labels: Volume | None = None
    findings: Findings = field(default_factory=Findings)


@dataclass(frozen=True, eq=False)
class LoadedSeries:
    visits: list[LoadedVisit]
    events: tuple[Event, ...] = ()
    ignored_columns: tuple[str, ...] = ()


def load_series(source: Path, progress: Progress = silent) -> LoadedSeries:
    """From a visits table, a folder of study folders, or one study folder."""
    if source.is_file():
        table = read_visit_table(source)
        studies = table_studies(table)
        entries = [(str(row.date), row.date, studies[row.date][0], row.findings) for row in table.visits]
        return LoadedSeries(_load(entries, progress), table.events, table.ignored_columns)
    folders = (
        [source]
        if image_files(source)
        else sorted(p for p in source.iterdir() if p.is_dir() and image_files(p))
    )
    if not 0 < len(folders) <= MAX_VISITS:
        raise InputError(f"{source} must hold one visit's scans, or 1 to {MAX_VISITS} folders of scans.")
    found = [
        (f.name, date_in_name(f.name), StudyFiles(find_scans(f, operated=True)), Findings()) for f in folders
    ]
    return LoadedSeries(_load(found, progress))


def _load(entries: list, progress: Progress) -> list[LoadedVisit]:
    visits = []
    for number, (name, day, files, findings) in enumerate(entries):
        progress(f"Reading visit {number + 1} of {len(entries)}", number / len(entries))
        with naming(name):
            scans = {sequence: read_volume(path) for sequence, path in files.scans.items()}
            labels = read_volume(files.labels) if files.labels else None
        visits.append(LoadedVisit(name, day, scans, labels, findings))
    return visits
