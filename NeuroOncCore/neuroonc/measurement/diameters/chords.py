"""The exact longest chords of one slice.

Between two corners, the length of a chord that slides or turns is a convex function. So it is
greatest where the chord meets two corners, or meets one and has turned as far as it may.
"""

import numpy as np

from neuroonc.measurement.diameters.contour import Contour
from neuroonc.measurement.diameters.result import SLANT_DEGREES

SLANT = np.exp(1j * np.radians(SLANT_DEGREES))
TOUCH_MM = 1e-5


def held_chords(contour: Contour) -> np.ndarray:
    """The ends (n, 2) of every chord that is held by two corners."""
    numbers = np.arange(len(contour.corners))
    first, second = np.nonzero(numbers[:, None] < numbers)
    spans = contour.corners[second] - contour.corners[first]
    held = contour.holds(first, spans) & contour.holds(second, -spans)
    origins, spans = contour.corners[first[held]], spans[held]
    ends = contour.chords(origins, spans / np.abs(spans))
    return ends[np.abs(ends[:, 1] - origins) > np.abs(spans) - TOUCH_MM]


def longest_crossing(contour: Contour, chord: np.ndarray) -> np.ndarray:
    """The ends of the longest chord that crosses this one at a right angle, within the slant."""
    length = abs(chord[1] - chord[0])
    along = (chord[1] - chord[0]) / length
    pivots = np.concatenate([contour.corners, chord + np.array([1, -1]) * along * 2e-9])
    spans = pivots - pivots[:, None]
    local = spans * along.conjugate()
    first, second = np.nonzero(np.abs(local.real) < local.imag * SLANT.imag / SLANT.real)
    spans = spans[first, second]
    origins = np.concatenate([pivots[first], pivots, pivots])
    limits = np.repeat(1j * along * np.array([SLANT, 1 / SLANT]), len(pivots))
    directions = np.concatenate([spans / np.abs(spans), limits])
    local, heading = (origins - chord[0]) / along, directions / along
    at = local.real - local.imag * heading.real / heading.imag
    meets = (at > -TOUCH_MM) & (at < length + TOUCH_MM)
    ends = contour.chords(chord[0] + np.clip(at[meets], 1e-6, length - 1e-6) * along, directions[meets])
    return ends[np.abs(ends[:, 1] - ends[:, 0]).argmax()]
