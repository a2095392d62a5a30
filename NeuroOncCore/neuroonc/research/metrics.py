"""Scores of a yes-or-no prediction, and what repeated splits of one cohort can say about them."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from neuroonc.research.intervals import Estimate

CUT = 0.5
METRICS = ("auc", "accuracy", "kappa", "sensitivity", "specificity", "ppv", "npv")
_DIGITS = 12  # beyond these, equal numbers differ by rounding, which would break their tie


def auc(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Patients lie along the last axis of `scores`. Ties count half."""
    ranks = stats.rankdata(np.round(scores, _DIGITS), axis=-1)
    return 0.5 + (ranks[..., truth].mean(-1) - ranks[..., ~truth].mean(-1)) / len(truth)


def score(truth: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """METRICS along the last axis, in place of the patients. NaN where one is undefined."""
    called = probability >= CUT
    hit, false_alarm = (called & truth).mean(-1), (called & ~truth).mean(-1)
    present, positive = truth.mean(), called.mean(-1)
    cleared = 1 - present - false_alarm
    chance = present * positive + (1 - present) * (1 - positive)
    accuracy = (called == truth).mean(-1)
    ppv = hit / np.where(positive > 0, positive, np.nan)
    npv = cleared / np.where(positive < 1, 1 - positive, np.nan)
    kappa = (accuracy - chance) / (1 - chance)
    columns = [auc(truth, probability), accuracy, kappa, hit / present, cleared / (1 - present), ppv, npv]
    return np.round(np.stack(columns, axis=-1), _DIGITS) + 0.0


def score_splits(truth: np.ndarray, tests: np.ndarray, predictions: Sequence[np.ndarray]) -> np.ndarray:
    """[split, ..., metric], from each split's predictions for its test part."""
    return np.array([score(truth[test], p) for test, p in zip(tests, predictions, strict=True)])


def summarise(scores: np.ndarray, folds: int) -> dict[str, Estimate]:
    """From [split, metric]."""
    return {
        name: mean_over_splits(values, folds, -1 if name == "kappa" else 0)
        for name, values in zip(METRICS, scores.T, strict=True)
    }


def mean_over_splits(values: np.ndarray, folds: int, least: float = 0) -> Estimate:
    defined = values[~np.isnan(values)]
    if len(defined) < 2:
        return Estimate(None, reason="the model almost never made that call")
    mean, error = float(defined.mean()), _standard_error(defined, folds)
    if np.ptp(defined) == 0:
        return Estimate(mean, reason="no interval: every split gave the same value")
    margin = float(stats.t.ppf(0.975, len(defined) - 1)) * error
    return Estimate(mean, max(mean - margin, least), min(mean + margin, 1))


def compare(first: np.ndarray, second: np.ndarray, folds: int) -> dict[str, float | str | None]:
    """Two models' scores on the same splits, by two-sided tests."""
    differences = np.round(first - second, _DIGITS - 2)
    differences = differences[~np.isnan(differences)]
    mean = mean_over_splits(differences, folds, -1)
    result = {"difference": mean.value, "low": mean.low, "high": mean.high}
    if mean.value is None or mean.low is None:
        return {**result, "wilcoxon_p": None, "corrected_t_p": None, "reason": mean.reason}
    t = abs(mean.value) / _standard_error(differences, folds)
    return {
        **result,
        "wilcoxon_p": float(stats.wilcoxon(differences, correction=True, method="approx").pvalue),
        "corrected_t_p": float(2 * stats.t.sf(t, len(differences) - 1)),
        "reason": None,
    }


def _standard_error(values: np.ndarray, folds: int) -> float:
    """Nadeau and Bengio's. Splits share their patients, so more of them must not shrink it to nothing."""
    return float(values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / (folds - 1)))
