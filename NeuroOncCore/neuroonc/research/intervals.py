"""Estimates with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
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
