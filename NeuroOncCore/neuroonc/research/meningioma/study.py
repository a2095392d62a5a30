"""The procedure: every algorithm and feature count on every split, and the same again inside some splits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuroonc.clinical.centre_model import CentreModel, Term
from neuroonc.errors import InputError
from neuroonc.research.intervals import Estimate, proportion
from neuroonc.research.meningioma.algorithms import ALGORITHMS, STEPWISE, Task, forward_steps
from neuroonc.research.meningioma.preparation import prepare
from neuroonc.research.metrics import score_splits, summarise
from neuroonc.research.splits import held_out, on_all_cores
from neuroonc.tables.predictors import MeningiomaTable

FOLDS, TUNING_FOLDS = 5, 10


@dataclass(frozen=True)
class Settings:
    splits: int  # a multiple of FOLDS
    max_features: int
    algorithms: tuple[str, ...]  # the stepwise one first
    seed: int


@dataclass(frozen=True)
class Choice:
    algorithm: int
    features: int
    nested: list[np.ndarray]  # for the first splits: predictions of a choice made inside the training part
    estimates: dict[str, Estimate]  # from those, so free of the selection's bias


@dataclass(frozen=True)
class Study:
    table: MeningiomaTable
    settings: Settings
    names: list[str]  # of the features
    tests: np.ndarray  # [split, patient]
    scores: np.ndarray  # [split, algorithm, feature count - 1, metric]
    rankings: list[list[list[int]]]  # by split and algorithm
    winner: Choice
    logistic: Choice
    model: CentreModel


def run_study(
    table: MeningiomaTable, settings: Settings, cores: int | None, done: Callable[[int, int], None]
) -> Study:
    """Subtotal resection is the positive class."""
    columns = {(c.variable.name, level): v for c in table.predictors for level, v in c.features().items()}
    features, truth = np.column_stack(list(columns.values())), ~table.patients.complete
    sex = np.nan_to_num(table.sex.values, nan=-1) if table.sex else np.zeros(len(truth))
    rng = np.random.default_rng(settings.seed)
    tests = held_out(FOLDS, settings.splits // FOLDS, rng, truth, sex)
    # Each nested split costs FOLDS more, so this about doubles the work.
    outer = tests[: FOLDS * math.ceil(settings.splits / FOLDS**2)]
    inner = np.zeros((len(outer), FOLDS, len(truth)), dtype=bool)
    for parts, test in zip(inner, outer, strict=True):
        parts[:, ~test] = held_out(FOLDS, 1, rng, truth[~test], sex[~test])

    pairs = [(~test, test) for test in tests]
    pairs += [(~test & ~part, part) for test, parts in zip(outer, inner, strict=True) for part in parts]
    tasks = [(features, truth, *pair, settings) for pair in pairs]
    rankings, predictions = zip(*on_all_cores(fit_split, tasks, settings.seed, cores, done), strict=True)
    scores = score_splits(truth, np.array([test for _, test in pairs]), predictions)
    scores, inner_scores = scores[: len(tests)], np.split(scores[len(tests) :], len(outer))

    def choose(rule: Callable[[np.ndarray], tuple[int, int]]) -> Choice:
        nested = [p[rule(s[..., 0])] for p, s in zip(predictions, inner_scores, strict=False)]
        algorithm, place = rule(scores[..., 0])
        return Choice(algorithm, place + 1, nested, summarise(score_splits(truth, outer, nested), FOLDS))

    winner, logistic = choose(_best), choose(_simplest_logistic)
    names = [name if level in (None, "yes") else f"{name} = {level}" for name, level in columns]
    model = _centre_model(table, list(columns), features, logistic)
    return Study(table, settings, names, tests, scores, list(rankings[: len(tests)]), winner, logistic, model)


def fit_split(
    rng: np.random.Generator,
    features: np.ndarray,
    truth: np.ndarray,
    trained: np.ndarray,
    tested: np.ndarray,
    settings: Settings,
) -> tuple[list[list[int]], np.ndarray]:
    """Each algorithm's ranking, and the probabilities [algorithm, feature count - 1, test patient]."""
    features, truth, test = features[trained], truth[trained], features[tested]
    most = min(settings.max_features, features.shape[1])
    predictions = np.full((len(settings.algorithms), most, len(test)), truth.mean())
    preparation = prepare(features)
    if not len(preparation.kept):
        return [[] for _ in settings.algorithms], predictions
    folds = held_out(min(TUNING_FOLDS, truth.sum(), (~truth).sum()), 1, rng, truth)
    training, test = preparation.apply(features), preparation.apply(test)
    seed, rankings = rng.integers(2**32), []
    for name, curve in zip(settings.algorithms, predictions, strict=True):
        ranking, found = ALGORITHMS[name](
            Task(training, truth, test, folds, most, np.random.RandomState(seed))
        )
        rankings.append(preparation.kept[ranking].tolist())
        curve[:] = [found[min(place, len(found) - 1)] for place in range(most)]  # a ranking may end early
    return rankings, predictions


def algorithms_named(names: Sequence[str]) -> tuple[str, ...]:
    """All of them, if none is named. The stepwise one always runs, because it is what is saved."""
    known = {name.casefold().replace(" ", "-"): name for name in ALGORITHMS}
    wanted = {name.casefold().replace(" ", "-") for name in names} or known.keys()
    if unknown := sorted(wanted - known.keys()):
        raise InputError(f"There is no algorithm '{unknown[0]}'. Choose from: {', '.join(known)}.")
    return tuple(name for flag, name in known.items() if flag in wanted or name == STEPWISE)


def _best(aucs: np.ndarray) -> tuple[int, int]:
    """The paper's winner. A tie goes to fewer features, then to the earlier algorithm."""
    means = aucs.mean(0).round(9)
    place, algorithm = divmod(int(means.T.argmax()), len(means))
    return algorithm, place


def _simplest_logistic(aucs: np.ndarray) -> tuple[int, int]:
    """The fewest features within a standard error of the best.

    Among a hundred useless features, a few fit the whole cohort by chance and so raise every split's AUC.
    In the saved model they would move real patients' probabilities.
    """
    means = aucs[:, 0].mean(0).round(9)
    error = aucs[:, 0, means.argmax()].std(ddof=1) / math.sqrt(FOLDS - 1)
    return 0, int(np.argmax(means >= means.max() - error))


def _centre_model(
    table: MeningiomaTable, keys: list[tuple[str, str | None]], features: np.ndarray, choice: Choice
) -> CentreModel:
    """The chosen number of forward steps, on all patients."""
    preparation, complete = prepare(features), table.patients.complete
    if not len(preparation.kept):
        raise InputError("No column varies enough between patients to predict anything.")
    chosen, fits = forward_steps(preparation.apply(features), complete, choice.features)
    kept = [keys[int(column)] for column in preparation.kept]
    terms = tuple(Term(*kept[c], float(preparation.mean[c]), float(preparation.deviation[c])) for c in chosen)
    used = [c for c in table.predictors if c.variable.name in {term.column for term in terms}]
    groups = {"all": np.ones(len(complete), dtype=bool)}
    if (location := table.location) and location.variable.levels:
        used.append(location)
        for place, level in enumerate(location.variable.levels):
            groups |= dict.fromkeys(level.split(" or "), location.values == place)
    auc = choice.estimates["auc"]
    if auc.low is None:  # every split agreed, yet each patient of the rarer outcome is only one trial
        trials = int(min(complete.sum(), (~complete).sum()))
        auc = replace(proportion(round((auc.value or 0) * trials), trials), value=auc.value)
    return CentreModel(
        tuple({column.variable.name: column.variable for column in used}.values()),
        terms,
        tuple(fits[-1].coefficients.tolist()),
        tuple(map(tuple, fits[-1].covariance.tolist())),
        {name: (int(complete[rows].sum()), int(rows.sum())) for name, rows in groups.items()},
        table.radiomics_settings,
        (auc.value, auc.low, auc.high),  # type: ignore[arg-type]
    )
