"""The exact longest chords of one slice.

Between two corners, the length of a chord that slides or turns is a convex function. So it is
greatest where two corners hold the chord, or where one does and it has turned as far as it may.
"""

import numpy as np

from neuroonc.measurement.diameters.contour import Contour, xy
from neuroonc.measurement.diameters.result import SLANT_DEGREES

SLANT = np.exp(1j * np.radians(SLANT_DEGREES))
TOUCH_MM = 1e-5
FEW = 12_000  # lines × edges that are quicker to cut than to probe first


def held_chords(contour: Contour, floor: float) -> np.ndarray:
    """The ends (n, 2) of every chord of at least `floor` mm that two corners hold."""
    first, second = (contour.corners[numbers] for numbers in contour.held_pairs)
    middles, spans = (first + second) / 2, second - first
    if len(spans) * len(contour.corners) > FEW:
        kept = contour.may_hold(middles, spans, np.array([-0.3, 0, 0.3])).all(0)
        first, middles, spans = first[kept], middles[kept], spans[kept]
    mm = np.abs(spans)
    directions = spans / mm
    kept = _may_reach(contour, middles, directions * np.maximum(mm, floor))
    ends = contour.chords(first[kept], directions[kept])
    both = np.abs(ends[:, 1] - first[kept]) > mm[kept] - TOUCH_MM
    return ends[both & (np.abs(ends[:, 1] - ends[:, 0]) >= floor)]


def best_crossing(contour: Contour, chords: np.ndarray, floor: float) -> np.ndarray | None:
    """One of these chords and one that crosses it squarely (2, 2): the largest product, if over `floor`."""
    mm = np.abs(chords[:, 1] - chords[:, 0])
    axes = (chords[:, 1] - chords[:, 0]) / mm
    owner, pivots, directions = map(np.concatenate, zip(*_square_lines(contour, chords, axes), strict=True))
    local, heading = (pivots - chords[owner, 0]) / axes[owner], directions / axes[owner]
    at = local.real - local.imag * heading.real / heading.imag
    meets = (at > -TOUCH_MM) & (at < mm[owner] + TOUCH_MM)
    owner, directions = owner[meets], directions[meets]
    origins = chords[owner, 0] + at[meets].clip(1e-9, mm[owner] - 1e-9) * axes[owner]
    kept = _may_reach(contour, origins, directions * floor / mm[owner]) if floor else slice(None)
    owner, ends = owner[kept], contour.chords(origins[kept], directions[kept])
    products = (mm[owner] * np.abs(ends[:, 1] - ends[:, 0])).round(4)
    if not len(products) or products.max() <= floor:
        return None
    return np.array([chords[owner[products.argmax()]], ends[products.argmax()]])


def _square_lines(contour: Contour, chords: np.ndarray, axes: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """The lines that may be the longest across each chord, as (its number, a point, a unit direction)."""
    corners, (first, second) = contour.corners, contour.held_pairs
    between = corners[second] - corners[first]
    between /= np.abs(between)
    owner, pair = np.nonzero(np.abs(xy(axes) @ xy(between).T) < SLANT.imag)
    limits = (1j * axes[:, None] * (SLANT, 1 / SLANT)).ravel()
    limit, corner = np.nonzero(contour.holds(limits))
    # A chord's own ends stop a sliding line too.
    ends = chords.ravel()
    spans = np.concatenate([corners - ends[:, None], limits.reshape(-1, 2).repeat(2, 0)], 1)
    local = spans / axes.repeat(2)[:, None]
    end, towards = np.nonzero(np.abs(local.real) < np.abs(local) * (SLANT.imag + 1e-12) - 1e-15)
    spans = spans[end, towards]
    return [
        (owner, corners[first[pair]], between[pair]),
        (limit // 2, corners[corner], limits[limit]),
        (end // 2, ends[end], spans / np.abs(spans)),
    ]


def _may_reach(contour: Contour, origins: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The numbers of the lines whose chord through the origin may be as long as the span."""
    alive = np.arange(len(origins))
    for count in (4, 24):
        if len(alive) * len(contour.corners) <= FEW:
            break
        # Such a chord covers `count` probes in a row, the origin among them.
        counts = np.delete(np.arange(1 - count, count), count - 1)
        inside = contour.may_hold(origins[alive], spans[alive] / count, counts).reshape(2, count - 1, -1)
        back, forth = (np.logical_and.accumulate(side).sum(0) for side in (inside[0, ::-1], inside[1]))
        alive = alive[back + forth >= count - 1]
    return alive
