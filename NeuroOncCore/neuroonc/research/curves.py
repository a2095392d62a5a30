"""ROC and calibration plots of held-out predictions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from neuroonc.research.intervals import proportion
from neuroonc.research.plots import GUIDE, plot_png

_SIZE = (6, 5.6)


def by_patient(tests: np.ndarray, predictions: Sequence[np.ndarray]) -> np.ndarray:
    """Each patient's mean prediction, over the splits that held them out."""
    total = np.zeros(tests.shape)
    total[tests] = np.concatenate(predictions)
    return total.sum(0) / tests.sum(0)


def roc_png(
    title: str, truth: np.ndarray, tests: np.ndarray, models: Mapping[str, Sequence[np.ndarray]]
) -> bytes:
    """The mean of the splits' curves, whose area is the mean AUC."""
    rates = np.linspace(0, 1, 401)

    def draw(axes: Axes) -> None:
        for label, predictions in models.items():
            curves = [roc_curve(truth[test], p)[:2] for test, p in zip(tests, predictions, strict=True)]
            mean = np.mean([np.interp(rates, *curve) for curve in curves], axis=0)
            axes.plot([0, *rates], [0, *mean], label=label)
        _square(axes, "lower right")

    return plot_png(draw, title, "1 − specificity", "Sensitivity", _SIZE)


def calibration_png(title: str, event: str, truth: np.ndarray, models: Mapping[str, np.ndarray]) -> bytes:
    def draw(axes: Axes) -> None:
        for place, (label, probability) in enumerate(models.items()):
            fifth = np.minimum(probability * 5, 4).astype(int)
            groups = [fifth == value for value in np.unique(fifth)]
            shares = [proportion(int(truth[group].sum()), int(group.sum())) for group in groups]
            value, low, high = np.array([(share.value, share.low, share.high) for share in shares]).T
            predicted = [probability[group].mean() for group in groups]
            bars = np.abs([value - low, high - value])
            marks = axes.errorbar(predicted, value, bars, fmt="o", capsize=3, label=label)
            for group, point in zip(groups, zip(predicted, value, strict=True), strict=True):
                offset, colour = (7, 3 - 12 * place), marks.lines[0].get_color()
                axes.annotate(f"n={group.sum()}", point, offset, textcoords="offset points", size=8, c=colour)
        _square(axes, "upper left")

    return plot_png(
        draw, title, f"Predicted probability of {event}", "Observed share, with 95% interval", _SIZE
    )


def _square(axes: Axes, legend: str) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.legend(loc=legend)  # type: ignore[call-overload]
