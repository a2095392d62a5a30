"""Comparing T1c with plain T1: what enhances, and what was bright already."""

import numpy as np

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.segmentation.preparation import PreparedStudy

WHITE_MATTER_PERCENTILE = 75
BRIGHT_RATIO = 1.15  # to white matter
SWAPPED_SKEW = -1.0  # contrast gives the difference a long bright tail: the skew is usually 2 to 5


def subtraction(study: PreparedStudy) -> Volume:
    """T1c minus T1, each in percent of its own median in the brain."""
    both = study.covered[Sequence.T1C] & study.covered[Sequence.T1]
    out = np.zeros(both.shape, np.int16)
    t1c, t1 = (relative(study.scans[sequence].values[both]) for sequence in (Sequence.T1C, Sequence.T1))
    out[both] = percent(t1c - t1)
    return study.brain.with_values(out)


def looks_swapped(difference: Volume) -> bool:
    values = difference.values[difference.values != 0].astype(np.float32)
    values -= values.mean()
    return bool((values * values * values).mean() < SWAPPED_SKEW * values.std() ** 3)


def bright_before_contrast(study: PreparedStudy) -> Volume:
    inside = study.covered[Sequence.T1]
    bright = np.zeros_like(inside)
    bright[inside] = relative(study.scans[Sequence.T1].values[inside], WHITE_MATTER_PERCENTILE) > BRIGHT_RATIO
    return study.brain.with_values(bright).cropped()


def relative(values: np.ndarray, percentile: float = 50, brain: np.ndarray | None = None) -> np.ndarray:
    """As a multiple of that percentile in the brain, which is all of `values` unless a mask is given.

    Scans that were z-scored have their darkest tissue below 0, where a ratio would mean nothing.
    """
    darkest, level = np.percentile((values if brain is None else values[brain])[::10], [0.1, percentile])
    floor = min(darkest, 0)
    return (values - floor) / (level - floor)


def percent(ratio: np.ndarray) -> np.ndarray:
    return np.clip(100 * ratio, -3000, 3000).astype(np.int16)
