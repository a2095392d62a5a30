"""Which chords are as good as the longest."""

import numpy as np

from neuroonc.measurement.diameters.result import Diameters

TIE_MM = 0.4
DISTINCT_DEGREES = 10.0
EQUAL_MM = 1e-3  # above rounding in a header
RIVALS = 64  # at a time


def contenders(chords: np.ndarray) -> np.ndarray:
    """The numbers of the chords (n, 2, 3) that have no longer one in about their direction."""
    spans = chords[:, 1] - chords[:, 0]
    mm = np.sqrt((spans**2).sum(1))
    directions = spans / mm[:, None]
    kept, ranked = np.arange(len(chords)), np.argsort(-mm)
    for start in range(0, len(chords), RIVALS):  # the longest few rule out most of the rest
        rivals = ranked[start : start + RIVALS]
        alike = np.abs(directions[kept] @ directions[rivals].T) > np.cos(np.radians(DISTINCT_DEGREES))
        kept = kept[~(alike & (mm[rivals] > mm[kept, None] + EQUAL_MM)).any(1)]
    return kept


def longer_first(chords: np.ndarray) -> Diameters:
    """In a tie, the perpendicular can be the longer of the two."""
    pair = Diameters(*chords)
    return Diameters(*chords[::-1]) if pair.perpendicular_mm > pair.longest_mm + 1e-9 else pair
