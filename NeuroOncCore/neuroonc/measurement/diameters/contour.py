"""The outline of a slice, and where lines leave it. Points are complex numbers, in millimetres."""

from dataclasses import dataclass

import numpy as np

# The outline is widened by this, so a line that grazes a corner or runs along an edge stays inside.
MARGIN_MM = 1e-8
BLOCK = 1 << 17  # lines × edges at a time, to stay in the processor's cache

# A cell joins four voxel centres. Its corners and the middles of its sides go anticlockwise, as x + iy.
MIDDLES = np.array([0.5, 1 + 0.5j, 0.5 + 1j, 0.5j])


def _exits() -> np.ndarray:
    """For each pattern of corners and each side, the side by which the outline goes on, or -1.

    The inside is on its left, and voxels that meet at a corner are joined.
    """
    exits = np.full((16, 4), -1)
    for pattern in range(16):
        inside = [pattern >> corner & 1 for corner in range(4)] * 3
        for side in range(4):
            if inside[side] and not inside[side + 1]:
                exits[pattern, side] = (inside.index(1, side + 1) - 1) % 4
    return exits


EXITS = _exits()


@dataclass(frozen=True, eq=False)
class Contour:
    corners: np.ndarray
    following: np.ndarray  # the number of the next corner
    arriving: np.ndarray  # the direction of the edge that ends at each corner
    leaving: np.ndarray
    convex: np.ndarray
    widened: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, x_step: float, y_step: complex) -> "Contour":
        """The polygon through the points half way between inside and outside voxel centres."""
        corners, following = _trace(pixels)
        corners = corners.real * x_step + corners.imag * y_step
        leaving = corners[following] - corners
        leaving /= np.abs(leaving)
        arriving = np.empty_like(leaving)
        arriving[following] = leaving
        turn = leaving * arriving.conj()
        widened = corners - 1j * MARGIN_MM * (arriving + leaving) / (1 + turn.real)
        return cls(corners, following, arriving, leaving, turn.imag > 0, widened)

    def holds(self, corners: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Whether a chord that leaves each corner in that direction ends in a tip or grazes a notch."""
        before = (directions * self.arriving[corners].conj()).imag
        after = (directions * self.leaving[corners].conj()).imag
        return np.where(self.convex[corners], np.minimum(before, after) > -1e-9, before * after < 1e-9)

    def chords(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The ends (n, 2) of the chord through each inside point, along each unit direction."""
        reach = np.empty((len(origins), 2))
        step = BLOCK // len(self.corners) + 1
        for start in range(0, len(origins), step):
            block = slice(start, start + step)
            reach[block] = self._reach(origins[block], directions[block])
        return origins[:, None] + reach * directions[:, None]

    def _reach(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        normals = (1j * directions).view(float).reshape(-1, 2)
        offsets = (origins * directions.conj()).imag
        heights = self.widened.view(float).reshape(-1, 2) @ normals.T
        left = heights > offsets
        edge, line = np.divmod(np.flatnonzero(left != left[self.following]), len(origins))
        after = self.following[edge]
        first, second = heights[edge, line], heights[after, line]
        start = self.widened[edge]
        crossing = start + (self.widened[after] - start) * ((offsets[line] - first) / (second - first))
        along = ((crossing - origins[line]) * directions[line].conj()).real
        reach = np.full(2 * len(origins), np.inf)
        np.minimum.at(reach, 2 * line + (along > 0), np.abs(along))
        return reach.reshape(-1, 2) * (-1, 1)


def _trace(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marching squares: the corners in voxel indices, and which one follows each."""
    bits = pixels.view(np.uint8)
    patterns = (bits[:-1, :-1] + 2 * bits[:-1, 1:] + 4 * bits[1:, 1:] + 8 * bits[1:, :-1]).ravel()
    width = pixels.shape[1] - 1
    cells = np.flatnonzero((patterns > 0) & (patterns < 15))
    exits = EXITS[patterns[cells]]
    used, entry = np.nonzero(exits >= 0)
    cells, exits = cells[used], exits[used, entry]
    neighbours = cells + np.array([-width, 1, width, -1])[exits]
    following = np.searchsorted(4 * cells + entry, 4 * neighbours + (exits ^ 2))
    heading = MIDDLES[exits] - MIDDLES[entry]
    turns = np.empty(len(cells), bool)
    turns[following] = heading[following] != heading
    while not (arrived := turns[following]).all():
        following = np.where(arrived, following, following[following])
    y, x = np.divmod(cells[turns], width)
    return x + 1j * y + MIDDLES[entry[turns]], (np.cumsum(turns) - 1)[following[turns]]
