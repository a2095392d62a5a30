import numpy as np

from neuroonc.clinical.centre_model import CentreModel, Term, Variable


def centre_model(coefficients, intercept, settings=None):
    """The JSON of a model with one raw numeric term for each coefficient, from a centre with two sites."""
    return CentreModel(
        variables=tuple(Variable(name, {}, (-1e9, 1e9)) for name in coefficients),
        terms=tuple(Term(name, None, 0, 1) for name in coefficients),
        coefficients=(intercept, *coefficients.values()),
        covariance=tuple(map(tuple, (1e-12 * np.eye(len(coefficients) + 1)).tolist())),
        counts={"all": (70, 100), "falx": (40, 45), "skull-base": (30, 55)},
        radiomics_settings=settings,
        auc=(0.8, 0.7, 0.9),
    ).to_json()
