"""The 2D measure: two diameters on one slice."""

import numpy as np

from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.chords import SLANT, best_crossing, held_chords
from neuroonc.measurement.diameters.contour import Contour, Frame, xy
from neuroonc.measurement.diameters.result import Diameters, Plane
from neuroonc.measurement.diameters.stack import slice_holes, stacked
from neuroonc.measurement.diameters.ties import TIE_MM, longer_first

DIRECTIONS = 16  # of the calipers
BATCH = 32  # chords at a time


def diameters_2d(mask: Volume, plane: Plane = Plane.AXIAL, across_necrosis: bool = False) -> Diameters:
    """The longest chord inside any slice, and the longest inside chord that crosses it squarely.

    Of chords that are nearly as long as the longest, the one with the largest product is taken.
    """
    stack = stacked(mask, plane)
    values = stack.values | slice_holes(stack.values) if across_necrosis else stack.values
    frame, product = Frame.of(stack.affine), 0.0
    for number, contour, chords in _longest_chords(values, frame):
        most = _mm(chords) * _widths(contour, 1j * (chords[:, 1] - chords[:, 0]))
        for part in np.array_split(np.argsort(-most, kind="stable"), len(most) // BATCH + 1):
            hopeful = chords[part[most[part] > product]]
            if len(hopeful) and (found := best_crossing(contour, hopeful, product)) is not None:
                k, ends, product = number, found, round(_mm(found).prod(), 4)
    indices = np.stack([np.full((2, 2), k), *frame.indices(ends)], -1)
    return longer_first(stack.grid.points(indices))


def _longest_chords(values: np.ndarray, frame: Frame) -> list[tuple[int, Contour, np.ndarray]]:
    """The chords that tie for the longest, by slice."""
    found, floor = [], 0.0
    areas, calipers = values.sum((1, 2)), _calipers(values, frame)
    for k in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]:
        if calipers[k] < floor:
            continue
        contour = Contour(values[k], frame)
        if len(chords := held_chords(contour, floor)):
            floor = max(floor, _mm(chords).max() - TIE_MM)
            found.append((int(k), contour, chords))
    tied = ((k, contour, chords[_mm(chords) >= floor]) for k, contour, chords in found)
    return [(k, contour, _distinct(chords)) for k, contour, chords in tied if len(chords)]


def _distinct(chords: np.ndarray) -> np.ndarray:
    """Many pairs of corners can hold the same chord."""
    return chords[np.unique((chords[:, 0] * np.e + chords[:, 1]).round(5), return_index=True)[1]]


def _calipers(values: np.ndarray, frame: Frame) -> np.ndarray:
    """A length that no chord on each slice exceeds."""
    used, y = np.asarray(values.any(2)), np.arange(values.shape[1])
    left, right = values.argmax(2), values.shape[2] - 1 - values[..., ::-1].argmax(2)
    directions = np.exp(-1j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    x_mm, y_mm = (frame.x_step * directions).real, (frame.y_step * directions).real
    along = np.array([left, right])[..., None] * x_mm + y[:, None] * y_mm
    high = along.max((0, 2), where=used[..., None], initial=-np.inf)
    low = along.min((0, 2), where=used[..., None], initial=np.inf)
    return (high - low + np.maximum(abs(x_mm), abs(y_mm))).max(1) / np.cos(np.pi / 2 / DIRECTIONS)


def _widths(contour: Contour, directions: np.ndarray) -> np.ndarray:
    """A length that no chord within the slant of each direction exceeds."""
    return np.ptp(xy(contour.corners) @ xy(directions / np.abs(directions)).T, axis=0) / SLANT.real


def _mm(chords: np.ndarray) -> np.ndarray:
    return np.abs(chords[:, 1] - chords[:, 0])
