"""Logistic regression with Firth's penalty, which stays finite when a group has only one outcome."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

_MAX_STEPS = 200
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Logistic:
    coefficients: np.ndarray  # the intercept first
    covariance: np.ndarray
    log_likelihood: float

    def probability(self, features: np.ndarray) -> np.ndarray:
        return expit(self.coefficients[0] + features @ self.coefficients[1:])


def with_intercept(features: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(features)), features])


def fit_firth(features: np.ndarray, truth: np.ndarray) -> Logistic:
    """No column may be constant, or a sum of others."""
    design = with_intercept(features)

    def at(coefficients: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
        logit = design @ coefficients
        information = design.T * (expit(logit) * expit(-logit)) @ design
        likelihood = float(log_expit(np.where(truth, logit, -logit)).sum())
        return likelihood + np.linalg.slogdet(information)[1] / 2, likelihood, expit(logit), information

    coefficients = np.zeros(design.shape[1])
    penalised, likelihood, p, information = at(coefficients)
    for _ in range(_MAX_STEPS):
        covariance = np.linalg.inv(information)
        leverage = p * (1 - p) * (design @ covariance * design).sum(1)
        step = covariance @ design.T @ (truth - p + leverage * (0.5 - p))
        while (trial := at(coefficients + step))[0] < penalised and np.abs(step).max() > _TOLERANCE:
            step /= 2
        coefficients = coefficients + step
        penalised, likelihood, p, information = trial
        if np.abs(step).max() <= _TOLERANCE:
            break
    covariance = np.linalg.inv(information)
    return Logistic(coefficients, (covariance + covariance.T) / 2, likelihood)
