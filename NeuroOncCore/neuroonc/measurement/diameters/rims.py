"""The enhancing wall of a resection cavity, which counts only for its nodules."""

import numpy as np
from scipy import ndimage

from neuroonc.imaging.morphology import components, pieces
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.planar import diameters_2d
from neuroonc.measurement.diameters.result import Plane
from neuroonc.measurement.diameters.stack import slice_holes, stacked

NODULE_MM = 10.0
THICK_MM = 8.0  # the ball that still fits in a ragged or coarsely sliced 10 mm nodule
CONTACT_MM = 3.0  # outlines often leave a gap between a cavity and its wall
LINING_SHARE = 0.5  # of the lesion
LINED_SHARE = 0.25  # of the cavity's wall


def nodules(mask: Volume, cavity: Volume, plane: Plane = Plane.AXIAL) -> Volume | None:
    """None unless the lesion is the cavity's rim; otherwise its nodules, on the mask's grid."""
    around = cavity.on(mask.grid.padded(THICK_MM))
    if not around.values.any():
        return None
    hollow = stacked(around, plane)
    lesion = stacked(mask.on(around.grid), plane)
    solid = lesion.values | _necrosis(lesion.values, hollow.values)
    spacing = lesion.grid.spacing
    distance = ndimage.distance_transform_edt(~hollow.values, spacing)
    if distance[lesion.values].min() > max(CONTACT_MM, spacing.max()):
        return None
    depth = ndimage.distance_transform_edt(solid, spacing)
    core = depth > max(THICK_MM / 2 + 0.3, spacing.max() + 0.1)
    thick = ndimage.distance_transform_edt(~core, spacing) <= THICK_MM / 2 + 1.5 if core.any() else core
    lining = lesion.values & ~thick & (distance <= THICK_MM)
    wall = (distance > 0) & (distance <= 1.01 * spacing.max())
    if lining.sum() < LINING_SHARE * lesion.values.sum() and lining[wall].mean() < LINED_SHARE:
        return None
    kept, rest = np.zeros(mask.values.shape, bool), lesion.with_values(lesion.values & ~lining)
    for piece in pieces(rest):
        if diameters_2d(piece, plane, True).perpendicular_mm >= NODULE_MM:
            kept |= piece.on(mask.grid).values
    return mask.with_values(kept)


def _necrosis(lesion: np.ndarray, cavity: np.ndarray) -> np.ndarray:
    holes = slice_holes(lesion)
    parts, count = components(holes)
    return holes & (np.bincount(parts[cavity], minlength=count + 1) == 0)[parts]
