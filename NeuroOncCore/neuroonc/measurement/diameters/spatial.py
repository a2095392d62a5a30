"""The 2.5D measure: the longest chord in any direction, and the longest at right angles to it."""

from functools import partial

import numpy as np

from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.pairs import PairSearch
from neuroonc.measurement.diameters.result import SLANT_DEGREES, Diameters, Plane
from neuroonc.measurement.diameters.stack import slice_holes, stacked
from neuroonc.measurement.diameters.surface import Surface
from neuroonc.measurement.diameters.ties import EQUAL_MM, TIE_MM, contenders

SLANT = np.sin(np.radians(SLANT_DEGREES))


def diameters_25d(mask: Volume, across_necrosis: bool = False) -> Diameters:
    """The perpendicular may lie in any plane along the longest chord, and need not cross it."""
    stack = stacked(mask, Plane.AXIAL)
    surface = Surface(
        _filled(stack.values) if across_necrosis else stack.values, stack.affine[:3, 2::-1].T / 2
    )
    search = PairSearch(surface)
    chords = search.best(_length, EQUAL_MM, TIE_MM)
    chords = chords[contenders(chords @ surface.to_mm)]
    axes = (chords[:, 1] - chords[:, 0]) @ surface.to_mm
    across = search.best(partial(_product, axes), EQUAL_MM, EQUAL_MM)
    if not len(across):
        return Diameters(*stack.grid.points(np.array([chords[0], chords[0, [0, 0]]]) / 2))
    products = _products(axes, (across[:1, 1] - across[:1, 0]) @ surface.to_mm, np.zeros(1))
    return Diameters(*stack.grid.points(np.array([chords[products.argmax()], across[0]]) / 2))


def _filled(values: np.ndarray) -> np.ndarray:
    return values | slice_holes(values)


def _length(spans: np.ndarray, slack: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", spans, spans)) + slack


def _products(axes: np.ndarray, spans: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Each axis's length times each span's, or 0 where they cannot be at right angles."""
    axes_mm, mm = np.linalg.norm(axes, axis=1, keepdims=True), _length(spans, slack)
    return (np.abs(axes / axes_mm @ spans.T) <= SLANT * mm + slack) * axes_mm * mm


def _product(axes: np.ndarray, spans: np.ndarray, slack: np.ndarray) -> np.ndarray:
    return _products(axes, spans, slack).max(0)
