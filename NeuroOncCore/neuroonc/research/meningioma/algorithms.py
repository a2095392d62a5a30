"""The paper's eight algorithms. Each ranks the features its own way, then fits the top 1, 2, 3, ..."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

from neuroonc.research.logistic import Logistic, fit_firth, with_intercept
from neuroonc.research.meningioma.boosting import boost
from neuroonc.research.metrics import auc

STEPWISE = "stepwise logistic"
PENALTIES = (0.1, 0.3, 1, 10)  # scikit-learn's C, from strong to weak: a tie goes to the simpler model
FOREST_TREES, BAGGED_TREES = 100, 25
DEPTHS, STAGES, STAGES_PER_LOOK = (1, 2), 100, 25
SHORTLIST = 3


@dataclass(frozen=True)
class Task:
    features: np.ndarray  # z-scores of the training part
    truth: np.ndarray
    test: np.ndarray  # z-scores only: no algorithm can see a held-out outcome
    folds: np.ndarray  # of the training part, for tuning: [fold, patient], true where held out
    most: int  # features
    random: np.random.RandomState


# The ranking, and the test part's probabilities from each of its beginnings.
Result = tuple[Sequence[int] | np.ndarray, Sequence[np.ndarray] | np.ndarray]


def forward_steps(features: np.ndarray, truth: np.ndarray, most: int) -> tuple[list[int], list[Logistic]]:
    """Adds the column that lowers AIC most, while one does. The score test shortlists those worth a fit."""
    chosen: list[int] = []
    fits = [fit_firth(features[:, []], truth)]
    while len(chosen) < most:
        p = fits[-1].probability(features[:, chosen])
        design, weight = with_intercept(features[:, chosen]), p * (1 - p)
        new = features - design @ (fits[-1].covariance @ (design.T * weight) @ features)
        variance = weight @ new**2
        free = np.flatnonzero(variance > 1e-6 * (weight @ features**2))
        statistic = ((truth - p) @ new[:, free]) ** 2 / variance[free]
        trials = {
            int(c): fit_firth(features[:, [*chosen, c]], truth) for c in free[_top(statistic, SHORTLIST)]
        }
        best = max(trials, key=lambda column: round(trials[column].log_likelihood, 5), default=None)
        if best is None or (chosen and trials[best].log_likelihood - fits[-1].log_likelihood <= 1):
            break
        chosen.append(best)
        fits.append(trials[best])
    return chosen, fits[1:]


def _stepwise(task: Task) -> Result:
    chosen, fits = forward_steps(task.features, task.truth, task.most)
    return chosen, [fit.probability(task.test[:, chosen[:count]]) for count, fit in enumerate(fits, 1)]


def _penalised(l1_ratio: float, task: Task) -> Result:
    def tuned(features: np.ndarray) -> tuple[np.ndarray, float]:
        def fit(c: float, rows: np.ndarray | slice) -> tuple[np.ndarray, float]:
            # liblinear penalises the intercept too. Scaling it up all but frees it.
            model = LogisticRegression(
                C=c, l1_ratio=l1_ratio, solver="liblinear", intercept_scaling=10, random_state=task.random
            ).fit(features[rows], task.truth[rows])
            return model.coef_[0], model.intercept_[0]

        scores = np.array([[features @ fit(c, ~fold)[0] for fold in task.folds] for c in PENALTIES])
        return fit(PENALTIES[_inner_auc(task, scores).argmax()], slice(None))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", FutureWarning)  # liblinear goes in scikit-learn 1.12
        # Columns that the lasso drops tie at zero, and then go by their own AUC.
        ranking = np.lexsort([-_alone(task), -np.abs(tuned(task.features)[0])])[: task.most]
        fits = [(columns, *tuned(task.features[:, columns])) for columns in _growing(ranking)]
    return ranking, [expit(task.test[:, columns] @ weights + offset) for columns, weights, offset in fits]


def _forest(task: Task) -> Result:
    def tuned(columns: np.ndarray) -> np.ndarray:
        tries = sorted({int(np.sqrt(len(columns))), (len(columns) + 1) // 2})
        forests = [_trees(task, columns, FOREST_TREES, tried) for tried in tries]
        return max(forests, key=lambda forest: forest[1])[0]

    every = np.arange(task.features.shape[1])
    ranking = _top(_trees(task, every, FOREST_TREES, int(np.sqrt(len(every))))[2], task.most)
    return ranking, [tuned(columns) for columns in _growing(ranking)]


def _bagged(task: Task) -> Result:
    ranking = _top(_trees(task, np.arange(task.features.shape[1]), BAGGED_TREES, None)[2], task.most)
    return ranking, [_trees(task, columns, BAGGED_TREES, None)[0] for columns in _growing(ranking)]


def _trees(
    task: Task, columns: np.ndarray, count: int, tried: int | None
) -> tuple[np.ndarray, float, np.ndarray]:
    """The test part's probabilities, the out-of-bag AUC, and each column's importance.

    RandomForestClassifier grows the same trees, but spends most of its time around them.
    """
    size, outcome = len(task.truth), task.truth.astype(float)
    both = np.vstack([task.features[:, columns], task.test[:, columns]])
    both = np.ascontiguousarray(both.clip(-1e30, 1e30), dtype=np.float32)
    drawn = task.random.multinomial(size, np.full(size, 1 / size), count).astype(float)
    trees = [
        DecisionTreeRegressor(max_features=tried, random_state=task.random)
        .fit(both[:size], outcome, sample_weight=weight, check_input=False)
        .tree_
        for weight in drawn
    ]
    votes = np.array([tree.predict(both)[:, 0] for tree in trees]).reshape(count, -1)
    unseen = (votes[:, :size] * (drawn == 0)).sum(0) / np.maximum((drawn == 0).sum(0), 1)
    importance = np.sum([tree.compute_feature_importances(normalize=False) for tree in trees], axis=0)
    return votes[:, size:].mean(0), float(auc(task.truth, unseen)), importance


def _boosting(task: Task) -> Result:
    size, spare = len(task.truth), ((0, 0), (0, len(task.test)))
    both, truth = np.vstack([task.features, task.test]), np.pad(task.truth, spare[1])
    rows = np.pad(np.vstack([~task.folds, np.ones(size, dtype=bool)]), spare)  # each fold, then all
    *_, (_, gains) = islice(boost(both, truth, rows[-1:], np.ones((1, both.shape[1])), DEPTHS[-1]), STAGES)
    ranking = _top(gains, task.most)
    counts = len(ranking)
    models = np.tile(rows, (counts, 1)), np.repeat(np.tri(counts), len(rows), axis=0)
    looks = [
        p.reshape(counts, len(rows), -1)
        for depth in DEPTHS
        for p, _ in islice(
            boost(both[:, ranking], truth, *models, depth), STAGES_PER_LOOK - 1, STAGES, STAGES_PER_LOOK
        )
    ]
    best = _inner_auc(task, np.array(looks)[..., :-1, :size]).argmax(0)
    return ranking, [looks[look][count, -1, size:] for count, look in enumerate(best)]


def _untuned(model: Callable[[], Any], task: Task) -> Result:
    ranking = _top(_alone(task), task.most)
    return ranking, [
        model().fit(task.features[:, columns], task.truth).predict_proba(task.test[:, columns])[:, 1]
        for columns in _growing(ranking)
    ]


def _alone(task: Task) -> np.ndarray:
    return np.abs(auc(task.truth, task.features.T) - 0.5)


def _inner_auc(task: Task, scores: np.ndarray) -> np.ndarray:
    """From [..., fold, patient]."""
    each = [auc(task.truth[fold], scores[..., place, fold]) for place, fold in enumerate(task.folds)]
    return np.mean(each, axis=0).round(9)


def _top(importance: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-importance.round(9), kind="stable")[:count]


def _growing(ranking: np.ndarray) -> list[np.ndarray]:
    return [ranking[:count] for count in range(1, len(ranking) + 1)]


ALGORITHMS: dict[str, Callable[[Task], Result]] = {
    STEPWISE: _stepwise,
    "lasso": partial(_penalised, 1),
    "ridge": partial(_penalised, 0),
    "random forest": _forest,
    "bagged trees": _bagged,
    "gradient boosting": _boosting,
    # A site with only one outcome has no variance in the other, so these two get a little.
    "naive Bayes": partial(_untuned, partial(GaussianNB, var_smoothing=0.01)),
    "LDA": partial(_untuned, partial(LinearDiscriminantAnalysis, solver="lsqr", shrinkage=0.01)),
}
