"""Gradient boosting of many small models at once.

Ten-fold tuning at every feature count takes some 30,000 fits a study, which is too slow one at a time.
The trees are those of scikit-learn's GradientBoostingClassifier, with thresholds only at quantiles.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

LEARNING_RATE = 0.1
LEAST_IN_LEAF = 5
QUANTILES = 10


def boost(
    features: np.ndarray, truth: np.ndarray, rows: np.ndarray, columns: np.ndarray, depth: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """After each tree: the probabilities [model, row], and the gain so far by feature.

    Model m learns from `rows[m]` and `columns[m]`. Rows that no model learns from only get predictions.
    """
    owner, below = _questions(features, rows.sum(0) > 0)
    allowed, weight = columns[:, None, owner], rows.astype(float)
    models, sides = np.arange(len(rows))[:, None], below.astype(float)
    score = logit(weight @ truth / weight.sum(1))[:, None] + np.zeros(len(truth))
    gains, p = np.zeros(features.shape[1]), expit(score)
    while True:
        residual, node = weight * (truth - p), np.zeros(rows.shape, dtype=int)
        for level in range(depth):
            member = node[:, None] == np.arange(2**level)[:, None]
            gain = _gain(member * residual[:, None], member * weight[:, None], sides) * allowed
            question, best = gain.argmax(2), gain.max(2)
            gains += np.bincount(owner[question].ravel(), best.ravel(), len(gains))
            node = 2 * node + (
                below[np.arange(len(truth)), question[models, node]] & (best > 0)[models, node]
            )
        leaf = (node + models * 2**depth).ravel()
        curvature = np.bincount(leaf, (weight * p * (1 - p)).ravel())
        step = np.bincount(leaf, residual.ravel()) / np.maximum(curvature, 1e-12)
        score = score + LEARNING_RATE * step[leaf].reshape(rows.shape)
        p = expit(score)
        yield p, gains


def _questions(features: np.ndarray, training: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each threshold's feature, and [row, threshold]: whether the row lies below it."""
    owners, answers = [], []
    for place, column in enumerate(features.T):
        values = np.unique(column[training])
        cuts = (values[1:] + values[:-1]) / 2
        if len(values) > QUANTILES:
            cuts = np.unique(np.quantile(column[training], np.arange(1, QUANTILES) / QUANTILES))
        owners += [place] * len(cuts)
        answers.append(column[:, None] <= cuts)
    return np.array(owners), np.hstack(answers)


def _gain(residual: np.ndarray, weight: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """[model, node, threshold]: the fall in squared error."""
    count, total = weight.sum(2, keepdims=True), residual.sum(2, keepdims=True)
    left_count, left_total = (
        (array.reshape(-1, len(sides)) @ sides).reshape(*array.shape[:2], -1) for array in (weight, residual)
    )
    right_count = count - left_count
    gain = (left_total * count - total * left_count) ** 2 / np.maximum(left_count * right_count * count, 1)
    return gain * (np.minimum(left_count, right_count) >= LEAST_IN_LEAF)
