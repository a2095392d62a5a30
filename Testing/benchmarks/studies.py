"""Speed and accuracy of the studies of resection, for docs/studies.md.

Testing/run --exec python Testing/benchmarks/studies.py [speed] [meningioma] [shuffled] [resectability]

Each part takes some minutes. Times are CPU seconds on one core.
"""

import sys
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from neuroonc.cli.main import main
from neuroonc.reporting.folder import read_result
from neuroonc.research.meningioma import algorithms
from neuroonc.research.meningioma import study as meningioma_study
from neuroonc.research.resectability import network
from neuroonc.research.resectability import study as resectability_study
from neuroonc.research.splits import on_all_cores
from support import cohorts


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def command(study, rows, *flags):
    with TemporaryDirectory() as folder, redirect_stdout(None):
        table, out = cohorts.write(Path(folder, "table.csv"), rows), Path(folder, "out")
        assert main(["study", study, str(table), "--out", str(out), "--cores", "1", *map(str, flags)]) == 0
        return read_result(out)


def text(estimate):
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**estimate)


def plain_split(features, truth):
    """The same grids through GridSearchCV. Ranking and the stepwise model are left out, in its favour."""
    for count in range(1, 9):
        tries = sorted({int(np.sqrt(count)), (count + 1) // 2})
        for model, grid in (
            (LogisticRegression(solver="liblinear"), {"C": algorithms.PENALTIES, "l1_ratio": [0, 1]}),
            (RandomForestClassifier(), {"max_features": tries}),
            (GradientBoostingClassifier(), {"max_depth": [1, 2], "n_estimators": [25, 50, 75, 100]}),
        ):
            GridSearchCV(model, grid, scoring="roc_auc", cv=10).fit(features[:, :count], truth)
        for model in (BaggingClassifier(n_estimators=25), GaussianNB(), LinearDiscriminantAnalysis()):
            model.fit(features[:, :count], truth)


def speed():
    rng, (combinations, complete) = np.random.default_rng(0), cohorts.draw_glioblastomas(0)
    counts = network.tally(combinations, complete)
    _, ours = timed(lambda: network.ensemble(counts, 1000, network.Hyperparameters(), rng))
    perceptrons = [
        MLPRegressor(hidden_layer_sizes=[11], early_stopping=True, validation_fraction=0.2, random_state=seed)
        for seed in range(1000)
    ]
    _, loop = timed(lambda: [each.fit(cohorts.PRESENT[combinations], complete) for each in perceptrons])
    print(f"1000 networks: {ours:.3f} s, scikit-learn's {loop:.1f} s: {loop / ours:.0f} times as fast")

    rows = cohorts.meningiomas(noise=107)
    names = ["basal", "basal_irregular", *(name for name in rows[0] if name.startswith("noise"))]
    features, truth = np.array([[r[n] for n in names] for r in rows]), np.array([not r["gtr"] for r in rows])
    test = np.arange(len(rows)) % 5 == 0
    settings = meningioma_study.Settings(5, 8, tuple(algorithms.ALGORITHMS), 0)
    task = features, truth, ~test, test, settings
    _, ours = timed(lambda: on_all_cores(meningioma_study.fit_split, [task], 0, 1, lambda *_: None))
    _, plain = timed(lambda: plain_split(features[~test], truth[~test]))
    print(f"One meningioma split: {ours:.2f} s, GridSearchCV {plain:.1f} s: {plain / ours:.0f} times as fast")


def meningioma():
    found, seconds = timed(lambda: command("meningioma", cohorts.meningiomas(noise=107)))
    print(f"138 reconstructed rows and 107 noise columns, with the defaults: {seconds:.0f} s")
    for row in found["algorithms"]:
        print(f"  {row['algorithm']}, {row['feature_count']} features: AUC {text(row['auc'])}")
    for choice in (found["winner"], found["saved_model"]):
        print(f"  {choice['algorithm']}, {choice['feature_count']} features: {choice['usual_features']}")
        for kind in ("as_selected", "nested"):
            print(f"    {kind}:", ", ".join(f"{name} {text(e)}" for name, e in choice[kind].items()))

    flags = "--algorithm", "stepwise-logistic"
    saved = [
        command("meningioma", cohorts.meningiomas(107, seed), *flags)["saved_model"] for seed in range(20)
    ]
    terms = [{term["column"] for term in model["terms"]} for model in saved]
    both = {"basal", "basal_irregular"}
    print(
        f"20 draws of the noise: the saved model has site and shape in {sum(t >= both for t in terms)}, and "
        f"nothing else in {terms.count(both)}; AUC {spread(m['nested']['auc']['value'] for m in saved)}"
    )


def shuffled():
    tables = [cohorts.shuffled(cohorts.meningiomas(107, seed), seed) for seed in range(10)]
    found = [command("meningioma", rows, "--splits", 25) for rows in tables]
    for kind in ("as_selected", "nested"):
        print(f"10 shuffles, winner {kind}: AUC", near_chance([f["winner"][kind]["auc"] for f in found]))

    tables = [cohorts.shuffled(cohorts.glioblastomas(seed), seed) for seed in range(10)]
    found = [command("resectability", rows, "--repeats", 1) for rows in tables]
    for name in ("network", "logistic regression"):
        print(f"10 shuffles, {name}: AUC", near_chance([f["models"][name]["auc"] for f in found]))


def resectability():
    best, settings = cohorts.fresh_auc(cohorts.TRUTH), resectability_study.Settings(1, 1000, 20, 8, 10, 0)
    draws = [(*cohorts.draw_glioblastomas(seed), settings) for seed in range(50)]
    fits = on_all_cores(resectability_study.fit_models, draws, 0, 1, lambda *_: None)
    print(f"50 draws of 135 patients. The best possible AUC is {best:.3f}")
    for name in ("network", "logistic regression", "grade"):
        gaps = np.array([best - cohorts.fresh_auc(fit.probabilities[name]) for fit in fits])
        print(f"  {name}: short by {spread(gaps)}; within 0.05 in {(gaps < 0.05).sum()}")

    found, seconds = timed(lambda: command("resectability", cohorts.glioblastomas()))
    print(f"The first draw, with the defaults: {seconds:.0f} s")
    for name, model in found["models"].items():
        print(f"  {name}: AUC {text(model['auc'])}")


def spread(values):
    values = list(values)
    return f"{np.mean(values):.3f} on average, from {min(values):.3f} to {max(values):.3f}"


def near_chance(aucs):
    above = sum(auc["low"] > 0.5 for auc in aucs)
    return f"{spread(auc['value'] for auc in aucs)}; its interval is above chance in {above}"


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        for part in (speed, meningioma, shuffled, resectability):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
