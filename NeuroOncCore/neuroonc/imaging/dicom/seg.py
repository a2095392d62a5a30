"""A DICOM SEG as masks, placed by its own frames, so it needs no reference to a series."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from neuroonc.errors import InputError
from neuroonc.imaging.dicom import tags
from neuroonc.imaging.dicom.codes import PRIVATE, label_of
from neuroonc.imaging.dicom.headers import frames_of
from neuroonc.imaging.dicom.pixels import decoded, read_file
from neuroonc.imaging.dicom.stack import SAME_MM, UNEVEN, Frame, NoVolumeError, placed, plane_axes
from neuroonc.imaging.volume import MAX_VOXELS, Grid, Volume
from neuroonc.labels import Label, Region

ANATOMY = {"91723000", "123037004", "85756007", "T-D000A", "T-D0050"}  # categories: structure and tissue
NEEDS = {
    Region.ENHANCING: {Label.ENHANCING},
    Region.CORE: {Label.ENHANCING, Label.NECROSIS},
    Region.WHOLE: {Label.OEDEMA},
}


@dataclass(frozen=True, eq=False)
class Segmentation:
    grid: Grid
    voxels: dict[int, np.ndarray]  # by segment number: flat indices
    labels: dict[int, Label]  # by segment number; empty unless the codes account for every voxel of tumour
    ours: bool

    def painted(self, values: dict[int, int] | dict[int, Label]) -> Volume:
        """Segments with these values. Where they overlap, the smaller shows."""
        out = np.zeros(self.grid.shape, np.min_scalar_type(int(max(values.values(), default=0))))
        for number in sorted(values, key=lambda number: -len(self.voxels[number])):
            out.flat[self.voxels[number]] = values[number]
        return Volume(out, self.grid.affine)

    @property
    def volume(self) -> Volume:
        """Our labels if the codes give them, and otherwise the segments' numbers."""
        return self.painted(self.labels or {number: number for number in self.voxels})

    @property
    def unlabelled(self) -> dict[Region, str]:
        """Another program may simply not outline a part, so its absence is no finding."""
        lacking = [region for region, needs in NEEDS.items() if not needs <= set(self.labels.values())]
        return dict.fromkeys([] if self.ours else lacking, "the DICOM SEG has no segment for it.")


def read_segmentation(path: Path) -> Segmentation:
    try:
        with tags.quietly():
            data = read_file(path)
            if tags.word(data, "Modality") != "SEG":
                raise InputError(
                    f"{path} is DICOM, but not a SEG. For a scan, name its folder or its number."
                )
            return _segmentation(data, frames_of(data, path))
    except NoVolumeError as error:
        raise InputError(f"The DICOM SEG {path} {error}. Export it again.") from error
    except (AttributeError, IndexError, KeyError, OSError, TypeError) as error:
        raise InputError(f"The DICOM SEG {path} is incomplete or damaged. Export it again.") from error


def _segmentation(data: Dataset, frames: list[Frame]) -> Segmentation:
    thickness = tags.number(tags.group(data, 0, "PixelMeasuresSequence"), "SliceThickness")
    grid, starts = _lattice(frames, thickness)
    segments = {item.SegmentNumber: item for item in data.SegmentSequence if item.SegmentNumber}
    parts: dict[int, list[np.ndarray]] = {number: [np.empty(0, int)] for number in segments}
    for index, number, plane in _planes(data):
        z, y, x = starts[index]
        rows, columns = np.nonzero(plane)
        parts[number].append((z * grid.shape[1] + y + rows) * grid.shape[2] + x + columns)
    # The brain, outlined beside a tumour, is not part of it.
    tumour = [number for number, item in segments.items() if not _is_anatomy(item)] or list(segments)
    voxels = {number: np.concatenate(parts[number]) for number in tumour}
    labels = {number: label for number in tumour if (label := label_of(segments[number]))}
    covered = np.zeros(math.prod(grid.shape), bool)
    for number in labels:
        covered[voxels[number]] = True
    if not all(covered[voxels[number]].all() for number in tumour if label_of(segments[number]) is None):
        labels = {}
    schemes = data.get("CodingSchemeIdentificationSequence") or []
    return Segmentation(
        grid, voxels, labels, any(s.get("CodingSchemeDesignator") == PRIVATE for s in schemes)
    )


def _is_anatomy(segment: Dataset) -> bool:
    """Slicer files every segment that has no terminology under Tissue, with the type Tissue."""
    category, kind = (
        next(
            (code.get("CodeValue") for code in segment.get(f"SegmentedProperty{part}CodeSequence") or []),
            None,
        )
        for part in ("Category", "Type")
    )
    return category in ANATOMY and kind not in ANATOMY and label_of(segment) is None


def _lattice(frames: list[Frame], thickness: float | None) -> tuple[Grid, np.ndarray]:
    """The grid, and where each frame starts in it. Empty frames are usually left out."""
    axes, positions = plane_axes(frames), np.array([frame.position for frame in frames])
    offsets = np.linalg.solve(axes, (positions - positions[0]).T).T
    gaps = np.diff(np.sort(offsets[:, 2]))
    for step in filter(None, (frames[0].step_mm, thickness, min(gaps[gaps > SAME_MM], default=None))):
        indices = offsets / [1, 1, abs(step)]
        if (np.abs(indices - np.rint(indices)) <= [0.5 - UNEVEN, 0.5 - UNEVEN, UNEVEN]).all():
            break
    else:
        raise NoVolumeError("has frames that lie on no regular grid")
    axes[:, 2] *= abs(step)
    corner = np.rint(indices).min(0)
    starts = (np.rint(indices) - corner).astype(int)[:, ::-1]
    shape = tuple((starts.max(0) + np.array([1, *frames[0].shape])).tolist())
    if math.prod(shape) > MAX_VOXELS:
        raise NoVolumeError(f"spans more than the limit of {MAX_VOXELS // 10**6} million voxels")
    return placed(shape, axes, positions[0] + axes @ corner), starts


def _planes(data: Dataset) -> Iterator[tuple[int, int, np.ndarray]]:
    """A frame's index, a segment's number, and its pixels in that frame."""
    for index, plane in enumerate(_bits(data) if data.BitsAllocated == 1 else decoded(data)):
        if data.SegmentationType == "LABELMAP":
            yield from ((index, number, plane == number) for number in np.unique(plane).tolist() if number)
        else:
            number = tags.group(data, index, "SegmentIdentificationSequence").ReferencedSegmentNumber
            yield index, number, plane >= (data.get("MaximumFractionalValue", 1) + 1) // 2


def _bits(data: Dataset) -> Iterator[np.ndarray]:
    """One frame at a time, because all of them can take gigabytes. A frame need not start on a byte."""
    if data.file_meta.TransferSyntaxUID.is_compressed:
        raise NoVolumeError("is binary and compressed, which cannot be read")
    packed, size = np.frombuffer(data.PixelData, np.uint8), data.Rows * data.Columns
    count = len(data.PerFrameFunctionalGroupsSequence)
    if 8 * len(packed) < count * size:
        raise NoVolumeError("is truncated")
    for first in range(0, count * size, size):
        bits = np.unpackbits(packed[first // 8 : (first + size) // 8 + 1], bitorder="little")
        yield bits[first % 8 :][:size].reshape(data.Rows, data.Columns)
