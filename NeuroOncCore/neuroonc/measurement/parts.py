"""The connected parts of one visit's tumour, measured once on the visit's own grid."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.morphology import pieces, widened
from neuroonc.imaging.volume import Grid, Volume
from neuroonc.labels import Label, Region
from neuroonc.measurement.diameters.planar import diameters_2d
from neuroonc.measurement.diameters.result import Diameters, Plane, slice_axis
from neuroonc.measurement.diameters.rims import nodules
from neuroonc.measurement.lesions import Flag, find_lesions
from neuroonc.measurement.outline import REJECTED_SIGNAL, Aside
from neuroonc.measurement.series import PlacedVisit
from neuroonc.measurement.visit import Visit

CELLS = Grid((1, 1, 1), np.diag([2.0, 2.0, 2.0, 1.0]))  # the lattice of the common frame
MAX_PARTS = 1000
HOLLOW_BELOW = 0.6  # of the solid ellipsoid with the same second moments
REACH_MM = 4  # allowed for registration error and brain shift


@dataclass(frozen=True)
class Ruler:
    """How a whole series is measured."""

    plane: Plane = Plane.AXIAL
    across_necrosis: bool = False

    def measure(self, mask: Volume) -> Diameters:
        return diameters_2d(mask, self.plane, self.across_necrosis)

    def slice_mm(self, grid: Grid) -> float:
        return float(grid.spacing[slice_axis(grid, self.plane)])


@dataclass(frozen=True, eq=False)
class Footprint:
    """Where a part lies in the common frame, as indices of CELLS."""

    cells: np.ndarray
    halo: np.ndarray  # the cells within reach of it
    thin: bool = False  # a piece of a ring or rim


@dataclass(frozen=True, eq=False)
class Part:
    mask: Volume
    footprint: Footprint
    diameters: Diameters  # by the plain rule
    nodules: tuple[tuple[Diameters, float], ...] | None  # each with its ml; None unless it is a cavity's rim
    hollow: bool
    slices: int
    through_mm: float
    flags: tuple[Flag, ...]
    member_ratios: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class RejectedPart:
    """It is tracked too, so that rejecting it renames nothing and it can be restored."""

    mask: Volume
    footprint: Footprint


_measured: WeakKeyDictionary[Visit, dict[tuple, list[Part | RejectedPart]]] = WeakKeyDictionary()


def parts_of(placed: PlacedVisit, region: Region, ruler: Ruler) -> list[Part | RejectedPart]:
    """Largest first. A visit is measured once: an edit makes a new Visit."""
    known = _measured.setdefault(placed.visit, {})
    key = (region, ruler, placed.to_common.tobytes())
    if key not in known:
        found: list[Part | RejectedPart] = []
        if region not in placed.visit.record.unmeasured:
            found += [*_counted(placed, region, ruler), *_rejected(placed, region)]
        known[key] = sorted(found, key=lambda part: -part.mask.ml)
    return known[key]


def is_hollow(cells: np.ndarray, volume_ml: float) -> bool:
    if len(cells) < 30:
        return False
    solid_ml = 4 / 3 * np.pi * np.sqrt(max(np.linalg.det(5 * np.cov(CELLS.points(cells).T)), 0)) / 1000
    return bool(volume_ml < HOLLOW_BELOW * solid_ml)


def _counted(placed: PlacedVisit, region: Region, ruler: Ruler) -> list[Part]:
    visit, parts = placed.visit, []
    cavity, votes = visit.outline.label(Label.CAVITY).cropped(), visit.evidence.votes
    if len(lesions := find_lesions(visit, region)) > MAX_PARTS:
        raise InputError(
            f"A mask has {len(lesions)} separate lesions; the limit is {MAX_PARTS}. Remove its specks."
        )
    for lesion in lesions:
        mask = lesion.mask
        axis, diameters = slice_axis(mask.grid, ruler.plane), ruler.measure(mask)
        solid = nodules(mask, cavity, ruler.plane) if region is Region.ENHANCING else None
        lumps = None if solid is None else tuple((ruler.measure(lump), lump.ml) for lump in pieces(solid))
        footprint = _footprint(mask, placed)
        hollow = is_hollow(footprint.cells, mask.ml)
        parts.append(
            Part(
                mask=mask,
                footprint=replace(footprint, thin=hollow or lumps == ()),
                diameters=diameters,
                nodules=lumps,
                hollow=hollow,
                slices=mask.values.shape[axis],
                through_mm=float(mask.values.shape[axis] * mask.grid.spacing[axis]),
                flags=lesion.flags,
                member_ratios=tuple(votes.member_ratios(mask, region).tolist()) if votes else (),
            )
        )
    return parts


def _rejected(placed: PlacedVisit, region: Region) -> list[RejectedPart]:
    outline = placed.visit.outline
    if not outline.aside.any():
        return []
    masks = pieces(
        outline.aside_as(*(REJECTED_SIGNAL if region is Region.WHOLE else [Aside.REJECTED_ENHANCING]))
    )
    return [RejectedPart(mask, _footprint(mask, placed)) for mask in masks]


def _footprint(mask: Volume, placed: PlacedVisit) -> Footprint:
    moved = mask.moved(placed.to_common)
    grid = CELLS.around(moved.grid.padded(1)).padded(REACH_MM)
    inside = moved.on(grid).values
    inside[tuple(np.rint(grid.indices(moved.points(1))).astype(int).T)] = (
        True  # a thin rim falls between cells
    )
    start = np.rint(CELLS.indices(grid.points(np.zeros(3)))).astype(int)
    return Footprint(np.argwhere(inside) + start, np.argwhere(widened(inside, grid, REACH_MM)) + start)
