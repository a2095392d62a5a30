"""The evolutionary search of the network's hyperparameters."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from neuroonc.research.resectability.network import (
    Hyperparameters,
    squared_error,
    tally,
    train,
    validation_tallies,
)
from neuroonc.research.splits import held_out

FOLDS = 10
SURVIVING_SHARE = 0.1
MUTATION_DECAY, LEAST_MUTATION = 0.85, 0.05
MUTATION_SPREAD = 0.15  # of a gene's range

# A gene runs from 0 to 1 over its range, on a log scale.
RANGES = {
    "hidden_units": (2, 20),
    "hidden_steepness": (0.05, 1.5),
    "output_steepness": (0.02, 1),
    "first_step": (0.02, 1),
    "largest_step": (1, 500),
    "smallest_step": (0.0001, 0.2),
    "step_decrease": (0.3, 0.9),
    "step_increase": (1.05, 1.8),
    "least_weight": (-1, -0.05),
    "most_weight": (0.05, 1),
}
_LOW, _HIGH = np.array(list(RANGES.values())).T


def search(
    combinations: np.ndarray,
    complete: np.ndarray,
    candidates: int,
    generations: int,
    repeats: int,
    rng: np.random.Generator,
) -> Hyperparameters:
    """Fitness is the squared error in `repeats` stratified cross-validations, one network to a fold."""
    if not generations:
        return Hyperparameters()
    counts, folds = tally(combinations, complete), min(FOLDS, complete.sum(), (~complete).sum())
    tests = np.array([tally(combinations[f], complete[f]) for f in held_out(folds, repeats, rng, complete)])
    # Stopping early on the fold itself would favour erratic networks, which hit its minimum by chance.
    validation = np.concatenate([validation_tallies(counts - test, 1, rng) for test in tests])
    seed = rng.integers(2**32)  # all candidates start from the same draws

    def error(genes: np.ndarray) -> float:
        outputs = train(
            counts - tests - validation, validation, _expressed(genes), np.random.default_rng(seed)
        )
        return float(squared_error(outputs, tests).sum())

    papers = np.array([asdict(Hyperparameters())[name] for name in RANGES])
    first = np.log(papers / _LOW) / np.log(_HIGH / _LOW)
    return _expressed(evolve(error, first, candidates, generations, rng))


def evolve(
    error: Callable[[np.ndarray], float],
    first: np.ndarray,
    candidates: int,
    generations: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The genes with the least error. The first generation is `first` and random ones."""
    parents = max(2, round(SURVIVING_SHARE * candidates))
    young = np.vstack([first, rng.random((candidates - 1, len(first)))])
    alive: list[tuple[float, np.ndarray]] = []
    for generation in range(generations):
        alive = sorted([*alive, *((error(genes), genes) for genes in young)], key=lambda a: a[0])[:parents]
        shape = (candidates - parents, len(first))
        pairs = np.array([rng.choice(parents, 2, replace=False) for _ in range(shape[0])])
        mothers, fathers = np.array([genes for _, genes in alive])[pairs.T]
        mutates = rng.random(shape) < max(MUTATION_DECAY**generation, LEAST_MUTATION)
        crossed = np.where(rng.random(shape) < 0.5, mothers, fathers)
        young = np.clip(crossed + mutates * rng.normal(0, MUTATION_SPREAD, shape), 0, 1)
    return alive[0][1]


def _expressed(genes: np.ndarray) -> Hyperparameters:
    values = dict(zip(RANGES, (_LOW * (_HIGH / _LOW) ** genes).tolist(), strict=True))
    return Hyperparameters(**values | {"hidden_units": round(values["hidden_units"])})
