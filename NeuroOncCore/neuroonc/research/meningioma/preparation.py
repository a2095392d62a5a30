"""Imputation, z-scores and the correlation filter, learned from a training part alone."""

from dataclasses import dataclass

import numpy as np

MAX_CORRELATION = 0.95


@dataclass(frozen=True)
class Preparation:
    kept: np.ndarray  # column numbers, which the other arrays follow
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    def apply(self, features: np.ndarray) -> np.ndarray:
        chosen = features[:, self.kept]
        return (np.where(np.isnan(chosen), self.median, chosen) - self.mean) / self.deviation


def prepare(features: np.ndarray) -> Preparation:
    """Of two correlated columns, the one with fewer gaps stays, and otherwise the earlier one."""
    missing = np.isnan(features)
    known = np.where(missing.all(0), 0, features)
    median = np.nanquantile(known, 0.5, axis=0, method="lower")  # a yes-or-no column stays one
    filled = np.where(missing, median, features)
    order = np.argsort(missing.sum(0), kind="stable")
    order = order[np.ptp(filled, axis=0)[order] > 0]
    mean, deviation = filled.mean(0), filled.std(0, ddof=1)
    z = (filled[:, order] - mean[order]) / deviation[order]
    alike = np.abs(z.T @ z) / (len(z) - 1) > MAX_CORRELATION
    stays = np.zeros(len(order), dtype=bool)
    for place in range(len(order)):
        stays[place] = not (alike[place] & stays).any()
    kept = order[stays]
    return Preparation(kept, median[kept], mean[kept], deviation[kept])
