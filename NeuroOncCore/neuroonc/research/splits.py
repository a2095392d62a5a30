"""Dividing patients into folds, and working through the folds on all cores."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn import config_context
from threadpoolctl import threadpool_limits

T = TypeVar("T")


def held_out(folds: int, repeats: int, rng: np.random.Generator, *strata: np.ndarray) -> np.ndarray:
    """[fold, patient]: true where the fold holds the patient out. Each repeat holds everyone out once.

    Patients are dealt like cards, so folds differ by at most one in each value of the first of `strata`,
    and within that, of the next.
    """
    masks = np.zeros((repeats, folds, len(strata[0])), dtype=bool)
    for repeat in masks:
        order = np.lexsort([rng.random(len(strata[0])), *strata[::-1]])
        repeat[np.arange(len(order)) % folds, order] = True
    return masks.reshape(repeats * folds, -1)


def on_all_cores(
    work: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    seed: int,
    cores: int | None,
    done: Callable[[int, int], None],
) -> list[T]:
    """`work` gets a generator of its own and then a task, so the results do not depend on the cores."""
    seeds = np.random.SeedSequence(seed).spawn(len(tasks))
    calls = (delayed(_run)(work, *pair) for pair in zip(seeds, tasks, strict=True))
    results = []
    done(0, len(tasks))
    for result in Parallel(min(cores or cpu_count(), len(tasks)), return_as="generator")(calls):
        results.append(result)
        done(len(results), len(tasks))
    return results


def _run(work: Callable[..., T], seed: np.random.SeedSequence, task: tuple[Any, ...]) -> T:
    # On arrays this small, scikit-learn's checks take longer than its fits.
    with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
        return work(np.random.default_rng(seed), *task)
