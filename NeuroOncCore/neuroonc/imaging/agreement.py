"""How well two scans line up, judged independently of the optimiser that aligned them."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from neuroonc.imaging.volume import Volume

DETAIL_MM = 3  # both the scale of the detail and the distance over which agreement must fall
BINS = 8


def shrunk(scan: Volume, mm: float) -> sitk.Image:
    """Averaged in blocks of about `mm`."""
    factors = np.maximum(np.rint(mm / scan.grid.spacing[::-1]), 1).astype(int)
    return sitk.BinShrink(sitk.Cast(scan.to_sitk(), sitk.sitkFloat32), factors.tolist())


def detail(scan: Volume) -> Volume:
    """Sulci, vessels and edges, without the shading and gross shape that any two heads share."""
    small = Volume.from_sitk(shrunk(scan, 2))
    return small.with_values(
        small.values - ndimage.gaussian_filter(small.values, DETAIL_MM / small.grid.spacing)
    )


def sharpness(fixed: Volume, moving: Volume, points: np.ndarray) -> float:
    """Mutual information of two `detail` images, over its mean with one of them shifted.

    It is near 1 for unrelated or misaligned scans. The median over the brain's eight corners ignores what
    surgery changed in one of them.
    """
    shifts = DETAIL_MM * np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)])
    first, seconds = _ranks(fixed, points), [_ranks(moving, points + shift) for shift in shifts]
    corners = (points > np.median(points, axis=0)) @ [1, 2, 4]
    ratios = []
    for corner in np.unique(corners):
        inside = corners == corner
        here, *nearby = (_mutual_information(first[inside], second[inside]) for second in seconds)
        by_chance = (BINS - 1) ** 2 / (2 * np.count_nonzero(inside))  # what two unrelated samples would share
        ratios.append(here / max(float(np.mean(nearby)), by_chance) if here > 2 * by_chance else 1.0)
    return float(np.median(ratios))


def _ranks(scan: Volume, points: np.ndarray) -> np.ndarray:
    values = ndimage.map_coordinates(scan.values, scan.grid.indices(points).T, order=1, mode="nearest")
    return np.searchsorted(np.quantile(values, np.arange(1, BINS) / BINS), values)


def _mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    joint = np.bincount(first * BINS + second, minlength=BINS**2).reshape(BINS, BINS) / len(first)
    seen = joint > 0
    return float(joint[seen] @ np.log(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen]))
