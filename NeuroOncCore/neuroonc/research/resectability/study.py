"""The network against logistic regression and the grade, in repeated nested cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuroonc.clinical.resectability import FEATURES, PUBLISHED, combination
from neuroonc.research.logistic import fit_firth, with_intercept
from neuroonc.research.metrics import CUT
from neuroonc.research.resectability.network import INPUTS, Hyperparameters, ensemble, tally
from neuroonc.research.resectability.search import search
from neuroonc.research.splits import held_out, on_all_cores
from neuroonc.tables.patients import Patients

FOLDS = 10
NETWORK, LOGISTIC, GRADE, PAPERS = "network", "logistic regression", "grade", "published network"


@dataclass(frozen=True)
class Settings:
    repeats: int
    networks: int
    candidates: int
    generations: int
    search_repeats: int
    seed: int


@dataclass(frozen=True)
class Fit:
    hyperparameters: Hyperparameters
    probabilities: dict[str, np.ndarray]  # of each model, by combination


@dataclass(frozen=True)
class Study:
    patients: Patients
    settings: Settings
    combinations: np.ndarray  # by patient
    tests: np.ndarray  # [fold, patient]
    predictions: dict[str, list[np.ndarray]]  # of each model, for each fold's test part
    final: Fit  # on all patients


def run_study(
    patients: Patients, settings: Settings, cores: int | None, done: Callable[[int, int], None]
) -> Study:
    """Complete resection is the positive class."""
    rows, complete = np.transpose([patients.table.yes_no(name) for name in FEATURES]), patients.complete
    combinations = np.array([combination(dict(zip(FEATURES, row, strict=True))) for row in rows])
    tests = held_out(FOLDS, settings.repeats, np.random.default_rng(settings.seed), complete)
    tasks = [(combinations[rows], complete[rows], settings) for rows in [slice(None), *~tests]]
    final, *fits = on_all_cores(fit_models, tasks, settings.seed, cores, done)
    predictions = {
        name: [fit.probabilities[name][combinations[test]] for fit, test in zip(fits, tests, strict=True)]
        for name in final.probabilities
    }
    return Study(patients, settings, combinations, tests, predictions, final)


def fit_models(
    rng: np.random.Generator, combinations: np.ndarray, complete: np.ndarray, settings: Settings
) -> Fit:
    how = search(
        combinations, complete, settings.candidates, settings.generations, settings.search_repeats, rng
    )
    probabilities = {
        NETWORK: ensemble(tally(combinations, complete), settings.networks, how, rng),
        LOGISTIC: _logistic(combinations, complete),
        GRADE: CUT
        + (1.5 - INPUTS.sum(0)) / 10,  # only a score: it ranks by points, and calls 0 and 1 resectable
        PAPERS: np.array(PUBLISHED.probabilities),
    }
    return Fit(how, probabilities)


def _logistic(combinations: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """A feature that no patient has, or that others already spell out, gets no term."""
    features = INPUTS.T[combinations]
    kept: list[int] = []
    for column in range(len(FEATURES)):
        if np.linalg.matrix_rank(with_intercept(features[:, [*kept, column]])) == len(kept) + 2:
            kept.append(column)
    return fit_firth(features[:, kept], complete).probability(INPUTS.T[:, kept])
