"""What a measurement is made of."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from neuroonc.imaging.volume import Grid

SLANT_DEGREES = 2.0  # how far from a right angle the perpendicular may lie (Suter et al. 2023)


class Plane(StrEnum):
    AXIAL = "axial"
    CORONAL = "coronal"
    SAGITTAL = "sagittal"


NORMALS = {Plane.SAGITTAL: 0, Plane.CORONAL: 1, Plane.AXIAL: 2}  # R, A, S


@dataclass(frozen=True, eq=False)
class Diameters:
    """Two chords, each as its end points in RAS millimetres."""

    longest: np.ndarray
    perpendicular: np.ndarray

    @property
    def longest_mm(self) -> float:
        return float(np.linalg.norm(self.longest[1] - self.longest[0]))

    @property
    def perpendicular_mm(self) -> float:
        return float(np.linalg.norm(self.perpendicular[1] - self.perpendicular[0]))

    @property
    def product_mm2(self) -> float:
        return self.longest_mm * self.perpendicular_mm


def slice_axis(grid: "Grid", plane: Plane) -> int:
    """The axis of [z, y, x] whose slices lie nearest to that plane in the patient."""
    normals = np.linalg.inv(grid.affine[:3, :3])[::-1]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    # The slight lean settles a grid at exactly 45° in the same way for every voxel order.
    wanted = np.eye(3)[NORMALS[plane]] + (1e-5, 2e-5, 4e-5)
    return int(np.abs(normals @ wanted).argmax())
