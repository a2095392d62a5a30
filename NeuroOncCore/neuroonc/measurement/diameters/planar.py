"""The 2D measure: two diameters on one slice."""

import numpy as np

from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.chords import held_chords, longest_crossing
from neuroonc.measurement.diameters.contour import Contour
from neuroonc.measurement.diameters.result import Diameters, Plane
from neuroonc.measurement.diameters.stack import slice_holes, stacked
from neuroonc.measurement.diameters.ties import TIE_MM, contenders


def diameters_2d(mask: Volume, plane: Plane = Plane.AXIAL, across_necrosis: bool = False) -> Diameters:
    """The longest chord inside any slice, and the longest inside chord that crosses it squarely."""
    stack = stacked(mask, plane)
    values = stack.values | slice_holes(stack.values) if across_necrosis else stack.values
    x, y = stack.affine[:3, :2].T
    x_step = float(np.linalg.norm(x))
    y_step = complex(x @ y, np.linalg.norm(np.cross(x, y))) / x_step
    found, floor = [], 0.0
    for k in np.argsort(-values.sum((1, 2)), kind="stable"):
        if not values[k].any():
            break
        contour = Contour.of(values[k], x_step, y_step)
        if np.abs(contour.corners - contour.corners[:, None]).max() < floor:
            continue
        chords = held_chords(contour)
        mm = np.abs(chords[:, 1] - chords[:, 0])
        floor = max(floor, mm.max() - TIE_MM)
        chords = chords[mm >= floor]
        found += [(k, contour, c) for c in chords[contenders(chords.view(float).reshape(-1, 2, 2))]]
    pairs = [(k, np.array([c, longest_crossing(o, c)])) for k, o, c in found if abs(c[1] - c[0]) >= floor]
    k, ends = max(pairs, key=lambda pair: np.abs(np.diff(pair[1])).prod().round(4))
    rows = ends.imag / y_step.imag
    indices = np.stack([np.full_like(rows, k), rows, (ends.real - rows * y_step.real) / x_step], -1)
    return Diameters(*stack.grid.points(indices))
