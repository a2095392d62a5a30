"""One visit's scans: finding them in a folder, reading them and refusing those that cannot be used."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.choice import choose
from neuroonc.imaging.dicom.export import Study, one_patient, one_study
from neuroonc.imaging.dicom.series import Source
from neuroonc.imaging.dicom.sniff import holds_dicom
from neuroonc.imaging.files import image_stem, read_volume
from neuroonc.imaging.sequences import Sequence, recognise
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Region

EXTENT_MM = (30, 600)  # along each axis of a scan
MAX_SLICE_MM = 12


@dataclass(frozen=True)
class StudyFiles:
    scans: dict[Sequence, Source]
    chosen: frozenset[Sequence] = frozenset()  # assigned by the user, not by name
    brain_mask: Path | None = None
    labels: Path | None = None  # replaces the network
    scheme: str | None = None  # of `labels`; None means ours, if the values allow no other reading
    unmeasured: dict[Region, str] = field(default_factory=dict)  # what `labels` is known to lack, and why
    non_enhancing: Path | None = None  # the reader's outline of non-enhancing tumour
    meningioma: bool = False  # in a series, it is followed from another visit's outline, not by the networks


def reference_sequence(available: Collection[Sequence]) -> Sequence | None:
    """The scan whose grid the results are on. A study without one cannot run."""
    return next((s for s in (Sequence.T1C, Sequence.FLAIR) if s in available), None)


def image_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if image_stem(path) and path.is_file() and path.name[0] != "."
    ]


def is_export(folder: Path) -> bool:
    """Whether its scans are DICOM. Converted scans beside the DICOM win; a mask there does not count."""
    return (
        folder.is_dir()
        and not recognise(image_stem(p) or "" for p in image_files(folder))
        and holds_dicom(folder)
    )


def find_scans(
    folder: Path, chosen: Mapping[Sequence, Path | None] | None = None, *, operated: bool = False
) -> dict[Sequence, Source]:
    """Recognise files by name, and DICOM by its tags. `chosen` wins, and None there leaves a sequence out."""
    if is_export(folder):
        return dicom_scans(one_study(one_patient(folder)), chosen or {})
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A study is a folder with one visit's scans.")
    chosen = chosen or {}
    scans = {s: folder / path if (folder / path).exists() else path for s, path in chosen.items() if path}
    taken = {path.resolve() for path in scans.values()}
    files = image_files(folder)
    for sequence, stems in recognise((image_stem(path) or "" for path in files), operated=operated).items():
        candidates = [p for p in files if image_stem(p) in stems and p.resolve() not in taken]
        if sequence in chosen or not candidates:
            continue
        if len(candidates) > 1:
            raise InputError(
                f"{folder} has more than one {sequence.display_name}: "
                f"{', '.join(path.name for path in candidates)}. Name the one to use."
            )
        if candidates[0] in scans.values():
            raise InputError(
                f"{candidates[0]} may be a T1 after contrast, or a plain T1 after surgery. Say which it is."
            )
        scans[sequence] = candidates[0]
    if not reference_sequence(scans):
        seen = ", ".join(path.name for path in files) or "no NIfTI, NRRD or MetaImage files"
        raise InputError(f"{folder} needs a T1c or a FLAIR, and neither was recognised. It holds {seen}.")
    return {sequence: scans[sequence] for sequence in Sequence if sequence in scans}


def dicom_scans(study: Study, chosen: Mapping[Sequence, Path | None]) -> dict[Sequence, Source]:
    return dict(choose(study.series).checked())


def read_scans(paths: Mapping[Sequence, Source]) -> dict[Sequence, Volume]:
    if not reference_sequence(paths):
        raise InputError("A T1c or a FLAIR is needed.")
    scans = {sequence: read_volume(path) for sequence, path in paths.items()}
    for sequence, scan in scans.items():
        _check_scan(sequence.display_name, scan)
    return scans


def _check_scan(name: str, scan: Volume) -> None:
    spacing = scan.grid.spacing
    extent = spacing * scan.values.shape
    if extent.min() < EXTENT_MM[0] or extent.max() > EXTENT_MM[1] or spacing.max() > MAX_SLICE_MM:
        raise InputError(
            f"The {name} spans {' × '.join(f'{mm:.3g}' for mm in extent[::-1])} mm, in voxels of up to "
            f"{spacing.max():.3g} mm. A head scan spans {EXTENT_MM[0]} to {EXTENT_MM[1]} mm, in slices of up "
            f"to {MAX_SLICE_MM} mm."
        )
    if scan.values.min() == scan.values.max():
        raise InputError(f"The {name} is blank: every voxel has the same value.")
    if len(np.unique(scan.values[::2, ::3, ::3])) < 16:
        raise InputError(f"The {name} has only a few grey levels. It is a mask or nearly blank, not a scan.")


def scan_mean(scan: Volume) -> float:
    """Tells a scan from another on the same grid, whatever its file format and voxel order."""
    return float(f"{scan.values.mean(dtype=np.float64):.6g}")


def same_picture(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two aligned samples are one acquisition. Two real scans never agree this well."""
    return bool(first.std() and second.std() and np.corrcoef(first, second)[0, 1] > 0.995)


def refuse_doubles(samples: Mapping[Sequence, np.ndarray]) -> None:
    for first, second in combinations(samples, 2):
        if same_picture(samples[first], samples[second]):
            raise InputError(
                f"The {first.display_name} and the {second.display_name} are the same scan. "
                "Leave one out, or choose the right one."
            )
