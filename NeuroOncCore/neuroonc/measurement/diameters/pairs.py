"""The best inside segments between surface points, by branch and bound over pairs of boxes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuroonc.measurement.diameters.surface import Surface

# Given spans (n, 3) in millimetres, the most that a segment within `slack` of each can be worth.
Worth = Callable[[np.ndarray, np.ndarray], np.ndarray]

TOP_BOXES = 150
BATCH = 30_000  # pairs at a time
PROBES = ((0.5,), (0.25, 0.75), (0.125, 0.375, 0.625, 0.875), tuple(np.arange(1, 16, 2) / 16))


@dataclass(frozen=True, eq=False)
class Level:
    """Equal boxes of surface points. Box i holds the finer level's boxes from children[i] on."""

    corners: np.ndarray
    centres: np.ndarray  # millimetres
    radii: np.ndarray
    children: np.ndarray
    passable: np.ndarray  # whether a box with its corner just past this position holds anything inside

    def unblocked(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The numbers of the pairs that an inside segment might join."""
        alive, (_, height, width) = np.arange(len(first)), self.passable.shape
        starts = self.corners.take(first, 0)
        spans = self.corners.take(second, 0) - starts
        for shares in PROBES:
            free = np.ones(len(alive), bool)
            for share in shares:
                z, y, x = (starts + np.float32(share) * spans).astype(np.int32).T
                free &= self.passable.take((z * height + y) * width + x)
            alive, starts, spans = alive[free], starts.compress(free, 0), spans.compress(free, 0)
        return alive

    def split(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of their children, once."""
        for _ in range(2):
            counts = self.children[first + 1] - self.children[first]
            skipped = np.repeat(self.children[first] - np.cumsum(counts) + counts, counts)
            first, second = np.repeat(second, counts), skipped + np.arange(len(skipped))
        return first[first <= second], second[first <= second]


class PairSearch:
    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.points, self.levels = _levels(surface)

    def best(self, worth: Worth, floor: float, within: float) -> np.ndarray:
        """The segments (n, 2, 3) worth at least `floor`, and within `within` of the best."""
        found, worths = [np.empty((0, 2, 3), int)], [np.empty(0)]
        first, second = np.triu_indices(len(self.levels[-1].radii))
        waiting = [(len(self.levels) - 1, first, second, np.full(len(first), np.inf))]
        while waiting:
            depth, first, second, bound = waiting.pop()
            level = self.levels[depth]
            first, second = first[bound >= floor], second[bound >= floor]
            if depth + 1 < len(self.levels) and not len(first):
                continue
            spans = level.centres.take(second, 0) - level.centres.take(first, 0)
            bound = worth(spans, level.radii[first] + level.radii[second])
            kept = np.flatnonzero(bound >= floor)
            kept = kept[level.unblocked(first[kept], second[kept])]
            kept = kept[np.argsort(-bound[kept], kind="stable")]
            if depth:
                for start in reversed(range(0, len(kept), 1000)):
                    part = kept[start : start + 1000]
                    if bound[part[0]] >= floor:
                        waiting.append((-depth, first[part], second[part], bound[part]))
            else:
                for start in range(0, len(kept), 2000):
                    part = kept[start : start + 2000]
                    part = part[bound[part] >= floor]
                    ends = self.points[np.stack([first[part], second[part]], 1)]
                    inside = self.surface.joined(ends[:, 0], ends[:, 1])
                    found.append(ends[inside])
                    worths.append(bound[part[inside]])
                    floor = max(floor, worths[-1].max(initial=0) - within)
            while waiting and waiting[-1][0] < 0:
                depth, first, second, bound = waiting.pop()
                if (alive := bound >= floor).any():
                    first, second = self.levels[-depth].split(first[alive], second[alive])
                    waiting.append((-depth - 1, first, second, np.full(len(first), np.inf)))
        return np.concatenate(found)[np.concatenate(worths) >= floor]


def _levels(surface: Surface) -> tuple[np.ndarray, list[Level]]:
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
        corners = (points[starts] // side * side).astype(np.float32)
        levels.append(Level(corners, centres, radii, children, passable))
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
