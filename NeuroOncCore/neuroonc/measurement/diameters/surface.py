"""The surface of a mask in three dimensions, and which segments stay within it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

LEVEL = 0.5 - 1e-6  # a point on the surface is inside
TESTS_PER_VOXEL = 4


@dataclass(frozen=True, eq=False)
class Surface:
    """Positions count half voxels along z, y and x, so that every surface point is a whole number."""

    values: np.ndarray  # padded
    to_mm: np.ndarray  # a position times this matrix is in millimetres

    def points(self) -> np.ndarray:
        """The centre of every face between an inside and an outside voxel."""
        faces = [np.argwhere(np.diff(self.values, axis=axis)) for axis in range(3)]
        return np.concatenate(
            [2 * face + step for face, step in zip(faces, np.eye(3, dtype=int), strict=True)]
        )

    def inside(self, positions: np.ndarray) -> np.ndarray:
        flat = positions.reshape(-1, 3).T / 2
        level = ndimage.map_coordinates(self.values.view(np.uint8), flat, float, order=1)
        return np.reshape(level > LEVEL, positions.shape[:-1])

    def joined(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The numbers of the segments that are inside at every test along them."""
        spans = ends - starts
        steps = np.abs(spans).max(1, initial=1) * TESTS_PER_VOXEL // 2
        alive = np.arange(len(starts))
        for count in (1, 2, 6, 16) if len(alive) > 64 else ():  # most fail at one of a few tests
            share = np.rint(steps[alive, None] * (np.arange(count) + 0.5) / count) / steps[alive, None]
            alive = alive[self.inside(starts[alive, None] + share[..., None] * spans[alive, None]).all(1)]
        share = np.minimum(np.arange(1, steps[alive].max(initial=1)) / steps[alive, None], 1)
        return alive[self.inside(starts[alive, None] + share[..., None] * spans[alive, None]).all(1)]

    def lattice(self) -> np.ndarray:
        """Which whole positions are inside."""
        level = self.values.view(np.uint8)
        for _ in range(3):
            finer = np.empty((2 * len(level) - 1, *level.shape[1:]), np.uint8)
            finer[::2], finer[1::2] = 2 * level, level[:-1] + level[1:]
            level = np.moveaxis(finer, 0, -1)
        return np.ascontiguousarray(level >= 4)
