"""Many small perceptrons, trained at once as one array computation.

Five yes-or-no inputs have 32 combinations, and squared error needs only each one's counts. So a network's
training set is 32 weighted rows, however many patients there are.
"""

from dataclasses import dataclass

import numpy as np

from neuroonc.clinical.resectability import COMBINATIONS, FEATURES

MAX_EPOCHS, PATIENCE = 200, 10
VALIDATION_SHARE = 0.2
BATCH = 2000  # networks: their arrays then stay in the processor's cache

# [feature, combination]
INPUTS = np.arange(COMBINATIONS) >> np.arange(len(FEATURES))[:, None] & 1
_WITH_BIAS = np.vstack([INPUTS, np.ones(COMBINATIONS)]).astype(np.float32)


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are the paper's median optimum."""

    hidden_units: int = 11
    hidden_steepness: float = 0.4
    output_steepness: float = 0.0596
    first_step: float = 0.258
    largest_step: float = 226.6
    smallest_step: float = 0.0538
    step_decrease: float = 0.676
    step_increase: float = 1.435
    least_weight: float = -0.42
    most_weight: float = 0.186


def tally(combinations: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """[outcome, combination]: the number of patients, with incomplete resections first."""
    return np.bincount(complete * COMBINATIONS + combinations, minlength=2 * COMBINATIONS).reshape(2, -1)


def validation_tallies(counts: np.ndarray, networks: int, rng: np.random.Generator) -> np.ndarray:
    """[network, outcome, combination]: for each network, its own random share of each outcome."""
    sizes = np.ceil(VALIDATION_SHARE * counts.sum(1)).astype(int)
    draws = [rng.multivariate_hypergeometric(c, n, networks) for c, n in zip(counts, sizes, strict=True)]
    return np.stack(draws, axis=1)


def ensemble(counts: np.ndarray, networks: int, how: Hyperparameters, rng: np.random.Generator) -> np.ndarray:
    """The networks' mean output, by combination."""
    validation = validation_tallies(counts, networks, rng)
    return train(counts - validation, validation, how, rng).mean(0, dtype=float)


def squared_error(outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return (counts[..., 0, :] * outputs**2 + counts[..., 1, :] * (1 - outputs) ** 2).sum(-1)


def train(
    training: np.ndarray, validation: np.ndarray, how: Hyperparameters, rng: np.random.Generator
) -> np.ndarray:
    """[network, combination]: each network's outputs at its least validation error."""
    size = how.hidden_units * (len(_WITH_BIAS) + 1) + 1
    weights = rng.uniform(how.least_weight, how.most_weight, (len(training), size))
    arrays = [array.astype(np.float32) for array in (weights, training, validation)]
    starts = range(0, len(training), BATCH)
    return np.concatenate([_rprop(how, *(array[s : s + BATCH] for array in arrays)) for s in starts])


def outputs_and_gradient(
    how: Hyperparameters, weights: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient of squared error, up to a positive factor, which RPROP ignores.

    A row of `weights` holds the hidden layer's, the output's, and the output's bias.
    """
    networks, units = len(weights), how.hidden_units
    first, second, bias = weights[:, : -units - 1], weights[:, -units - 1 : -1], weights[:, -1:]
    summed = (first.reshape(networks * units, -1) @ (how.hidden_steepness * _WITH_BIAS)).reshape(
        networks, units, -1
    )
    hidden = np.exp(-np.minimum(summed**2, 30))  # smaller values would be denormal, and slow
    outputs = np.clip(how.output_steepness * (np.einsum("nu,nuc->nc", second, hidden) + bias), 0, 1)
    # As in FANN, the error passes through the bound. Otherwise a network that starts at 0 would stay there.
    error = counts.sum(1) * outputs - counts[:, 1]
    hidden *= error[:, None]
    slope = ((summed * hidden).reshape(networks * units, -1) @ _WITH_BIAS.T).reshape(networks, units, -1)
    slope *= -2 * how.hidden_steepness * second[..., None]
    by_unit = np.einsum("nuc->nu", hidden)
    return outputs, np.hstack([slope.reshape(networks, -1), by_unit, error.sum(1, keepdims=True)])


def _rprop(
    how: Hyperparameters, weights: np.ndarray, training: np.ndarray, validation: np.ndarray
) -> np.ndarray:
    """iRPROP−. A network leaves the batch when its validation error has stopped falling."""
    best, least = np.zeros((len(weights), COMBINATIONS), np.float32), np.full(len(weights), np.inf)
    live, waited = np.arange(len(weights)), np.zeros(len(weights), dtype=int)
    steps, before = np.full_like(weights, how.first_step), np.zeros_like(weights)
    factors = np.array([how.step_decrease, 1, how.step_increase], dtype=np.float32)
    for _ in range(MAX_EPOCHS):
        outputs, gradient = outputs_and_gradient(how, weights, training[live])
        error = squared_error(outputs, validation[live])
        better = error < least[live]
        best[live[better]], least[live[better]] = outputs[better], error[better]
        waited = np.where(better, 0, waited + 1)

        sign = np.sign(gradient)
        agreement = sign * before
        steps = np.clip(steps * factors[agreement.astype(np.intp) + 1], how.smallest_step, how.largest_step)
        before = sign * (agreement >= 0)
        weights = weights - steps * before
        going = waited < PATIENCE
        live, waited, weights, steps, before = (a[going] for a in (live, waited, weights, steps, before))
        if not len(live):
            break
    return best
