"""Surface points in nested boxes, so that whole groups of segments can be ruled out at once."""

from dataclasses import dataclass

import numpy as np

from neuroonc.measurement.diameters.surface import Surface

TOP_BOXES = 200
PROBES = [np.arange(1, count, 2, dtype=np.float32) / count for count in (2, 4, 8, 16)]  # shares of a segment


@dataclass(frozen=True, eq=False)
class Level:
    """Equal boxes of surface points. Box i holds the finer level's boxes from children[i] on."""

    corners: np.ndarray  # (3, boxes), in half voxels
    centres: np.ndarray  # (3, boxes), in millimetres
    radii: np.ndarray
    children: np.ndarray
    passable: np.ndarray  # whether a box with its corner just past this position holds anything inside

    def unblocked(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The numbers of the pairs that an inside segment might join."""
        alive, (_, height, width) = np.arange(len(first)), self.passable.shape
        starts = self.corners.take(first, 1)
        spans = self.corners.take(second, 1) - starts
        for shares in PROBES:
            z, y, x = (starts[:, None] + shares[:, None] * spans[:, None]).astype(np.int32)
            free = np.flatnonzero(self.passable.take((z * height + y) * width + x).all(0))
            alive, starts, spans = alive[free], starts.take(free, 1), spans.take(free, 1)
        return alive

    def split(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of their children, once."""
        for _ in range(2):
            counts = self.children[first + 1] - self.children[first]
            skipped = np.repeat(self.children[first] - np.cumsum(counts) + counts, counts)
            first, second = np.repeat(second, counts), skipped + np.arange(len(skipped))
        return first[first <= second], second[first <= second]


def nested_boxes(surface: Surface) -> tuple[np.ndarray, list[Level]]:
    """The points, sorted so that every box is a run of them, and the boxes from fine to coarse."""
    points, half_mm = surface.points(), np.linalg.norm(surface.to_mm, axis=1)
    lag = np.rint(np.log2(half_mm / half_mm.min())).astype(int)  # keeps the boxes near to cubes
    sides, keys = [np.ones(3, int)], [np.arange(len(points))]
    while len(np.unique(keys[-1])) > TOP_BOXES:
        sides.append(2 ** np.maximum(len(sides) + 1 - lag, 0))
        keys.append(points // sides[-1] @ (1 << 40, 1 << 20, 1))
    order = np.lexsort(keys)
    points, levels, finer = points[order], [], np.arange(len(points))
    mm, passable, reached = points @ surface.to_mm, surface.lattice(), np.zeros(3, int)
    for side, key in zip(sides, keys, strict=True):
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        counts = np.diff(starts, append=len(points))
        centres = (np.minimum.reduceat(mm, starts) + np.maximum.reduceat(mm, starts)) / 2
        radii = np.maximum.reduceat(np.linalg.norm(mm - np.repeat(centres, counts, 0), axis=1), starts)
        passable, reached = _spread(passable, reached, side), side
        children = np.append(np.searchsorted(finer, starts), len(finer))
        corners = (points[starts] // side * side).T.astype(np.float32, order="C")
        levels.append(Level(corners, centres.T.copy(), radii, children, passable))
        finer = starts
    return points, levels


def _spread(flags: np.ndarray, reached: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """From "any flag within `reached` further on" to "any within `wanted`"."""
    flags = flags.copy()
    for axis, (reach, goal) in enumerate(zip(reached, wanted, strict=True)):
        view = np.moveaxis(flags, axis, 0)
        while reach < goal:
            step = min(reach + 1, goal - reach)
            view[:-step] |= view[step:]
            reach += step
    return flags
