"""Estimates with their 95% intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """What cannot be computed is None, with the reason. `dataclasses.asdict` gives its JSON."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def text(self, digits: int = 3) -> str:
        if self.value is None:
            return "undefined"
        interval = f" ({self.low:.{digits}f} to {self.high:.{digits}f})" if self.low is not None else ""
        return f"{self.value:.{digits}f}{interval}"


def resamples(groups: ArrayLike, count: int = RESAMPLES, seed: int = 0) -> list[np.ndarray]:
    """Row numbers of bootstrap samples that draw whole groups, such as all visits of a patient."""
    _, group_of = np.unique(np.asarray(groups), return_inverse=True)
    size = group_of.max(initial=-1) + 1
    draws = np.random.default_rng(seed).integers(max(size, 1), size=(count, size))
    rows = np.arange(len(group_of))
    return [np.repeat(rows, np.bincount(draw, minlength=size)[group_of]) for draw in draws]


def bootstrap(
    statistic: Callable[[np.ndarray], float],
    groups: ArrayLike,
    reason: str = "too few cases",
    count: int = RESAMPLES,
    seed: int = 0,
) -> Estimate:
    """`statistic` takes row numbers, and gives NaN where it is undefined. `reason` says when that is."""
    groups = np.asarray(groups)
    value = statistic(np.arange(len(groups))) if len(groups) else np.nan
    if not np.isfinite(value):
        return Estimate(None, reason=reason)
    if len(np.unique(groups)) < 2:
        return Estimate(float(value), reason="an interval needs more than one patient")
    return percentile_interval(value, [statistic(rows) for rows in resamples(groups, count, seed)], reason)


def percentile_interval(value: float, samples: Sequence[float] | np.ndarray, reason: str) -> Estimate:
    if not np.isfinite(value):
        return Estimate(None, reason=reason)
    defined = np.asarray(samples)[np.isfinite(samples)]
    if 2 * len(defined) <= len(samples):
        return Estimate(float(value), reason=f"no interval: in most resamples, {reason}")
    low, high = np.percentile(defined, [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def proportion(count: int, total: int, reason: str = "no cases") -> Estimate:
    """With Wilson's interval, for independent cases."""
    if not total:
        return Estimate(None, reason=reason)
    low, high = stats.binomtest(count, total).proportion_ci(method="wilson")
    return Estimate(count / total, float(low), float(high))
