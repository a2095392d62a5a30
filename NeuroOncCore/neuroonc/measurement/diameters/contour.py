"""The outline of a slice, and where lines leave it. Points are complex numbers, in millimetres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroonc.measurement.diameters import squares

# The outline is widened by this, so a line that grazes a corner or runs along an edge stays inside.
MARGIN_MM = 1e-8
BLOCK = 1 << 16  # elements of a matrix at a time, to stay in the processor's cache


def xy(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points).view(float).reshape(*points.shape, 2)


@dataclass(frozen=True)
class Frame:
    """The millimetres that one voxel covers along a slice's x and y."""

    x_step: float
    y_step: complex

    @classmethod
    def of(cls, affine: np.ndarray) -> "Frame":
        (xx, along), (_, yy) = affine[:3, :2].T @ affine[:3, :2]
        return cls(xx**0.5, complex(along, (xx * yy - along**2) ** 0.5) / xx**0.5)

    def points(self, indices: np.ndarray) -> np.ndarray:
        return indices.real * self.x_step + indices.imag * self.y_step

    def indices(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y = points.imag / self.y_step.imag
        return y, (points.real - y * self.y_step.real) / self.x_step


class Contour:
    """The polygon through the points half way between inside and outside voxel centres."""

    def __init__(self, pixels: np.ndarray, frame: Frame) -> None:
        self.frame, self.cells = frame, squares.patterns(pixels)
        self.indices, self.following = squares.trace(self.cells)
        self.corners = frame.points(self.indices)
        leaving = self.corners[self.following] - self.corners
        self.leaving = leaving / np.abs(leaving)
        self.arriving = np.empty_like(leaving)
        self.arriving[self.following] = self.leaving
        turn = self.leaving * self.arriving.conj()
        self.convex = turn.imag > 0
        self.widened = self.corners - 1j * MARGIN_MM * (self.arriving + self.leaving) / (1 + turn.real)

    @cached_property
    def held_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of corners whose line ends in a tip or grazes a notch, at both of them."""
        count = len(self.corners)
        edges = np.empty((2, count), complex)
        edges[0] = edges[1, self.following] = self.indices[self.following] - self.indices
        # In voxel indices these sums are exact, even in single precision.
        lines = np.stack([-edges.imag, edges.real, (edges * self.indices.conj()).imag], -1, dtype=np.float32)
        points = np.array([self.indices.real, self.indices.imag, np.ones(count)], np.float32)
        held, step = np.empty((count, count), bool), BLOCK // count + 1
        for combine, rows in ((_in_tip, self.convex.nonzero()[0]), (_in_notch, (~self.convex).nonzero()[0])):
            for start in range(0, len(rows), step):
                block = rows[start : start + step]
                held[block] = combine(*(lines[:, block] @ points))
        first, second = np.divmod(np.flatnonzero(held & held.T), count)
        return first[first < second], second[first < second]

    def holds(self, directions: np.ndarray) -> np.ndarray:
        """Whether a line ends in a tip or grazes a notch, for each direction and corner."""
        before, after = ((directions[:, None] * side.conj()).imag for side in (self.arriving, self.leaving))
        return np.where(self.convex, before * after > -1e-9, before * after < 1e-9)

    @cached_property
    def _covered(self) -> np.ndarray:
        return squares.covered(self.cells)

    def may_hold(self, origins: np.ndarray, steps: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """False only where origin + count × step is surely outside: (counts, origins)."""
        height, width = self._covered.shape
        fine = np.array([self.frame.indices(origins), self.frame.indices(steps)], np.float32) * squares.FINE
        y, x = (fine[0, :, None] + fine[1, :, None] * counts.astype(np.float32)[:, None]).astype(np.int32)
        return self._covered.take(y.clip(0, height - 1) * width + x.clip(0, width - 1))

    def chords(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The ends (n, 2) of the chord through each inside point, along each unit direction."""
        reach = np.empty((len(origins), 2))
        step = BLOCK // len(self.corners) + 1
        for start in range(0, len(origins), step):
            block = slice(start, start + step)
            reach[block] = self._reach(origins[block], directions[block])
        return origins[:, None] + reach * directions[:, None]

    def _reach(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        offsets = (origins * directions.conj()).imag
        heights = xy(self.widened) @ xy(1j * directions).T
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


def _in_tip(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second) >= 0


def _in_notch(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first * second <= 0
