"""A picture of each part of the study."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroonc.research.intervals import Estimate
from neuroonc.research.plots import COLOURS, GUIDE, figure_png
from neuroonc.research.response.comparisons import Figures, comparable
from neuroonc.research.response.evaluation import Evaluation
from neuroonc.research.response.progression import threshold
from neuroonc.research.response.report import STATISTICS, Result
from neuroonc.research.response.visits import SIZES, UNITS, Series

T = TypeVar("T")


def study_plots(result: Result) -> dict[str, bytes]:
    study, parts, plots = result.evaluation, result.parts, {}
    if rows := parts["agreement"]:
        title = "Agreement with the reader's sizes"
        plots["agreement"] = _forest(title, rows, ("trend_agreement", "spearman", "icc"))
        plots["measurements"] = _grid("Sizes at each visit", study.sizes, partial(_sizes, study))
    if parts["progression"]:
        plots["progression"] = figure_png(partial(_differences, study), (8, 1.5 + 0.45 * len(study.timed)))
    if rows := parts["sweep"]:
        title = "Mean time to progression, less the reader's, with 95% intervals"
        plots["sweep"] = _grid(
            title, [one for one in study.timed if one.kind in SIZES], partial(_sweep, rows)
        )
    if rows := parts["survival"]:
        title = "Time to progression and survival. Hollow: alive, or no progression"
        plots["survival"] = _grid(title, rows, partial(_survival, study))
    if rows := parts["non_measurable"]:
        title = "Detection of non-measurable lesions"
        plots["non_measurable"] = _forest(title, rows, ("sensitivity", "specificity"))
    if rows := [row for row in parts["correction"] or () if row["change"].value is not None]:
        names = list(dict.fromkeys(row["statistic"] for row in rows))
        plots["correction"] = _grid(
            "Change with correction, with 95% intervals", names, partial(_changes, rows)
        )
    return {f"{name}.png": image for name, image in plots.items()}


def _grid(title: str, items: Sequence[T], draw: Callable[[Axes, T], None]) -> bytes:
    columns = len(items) if len(items) <= 3 else math.ceil(math.sqrt(len(items)))
    rows = math.ceil(len(items) / columns)

    def fill(figure: Figure) -> None:
        figure.suptitle(title)
        for place, item in enumerate(items, 1):
            draw(figure.add_subplot(rows, columns, place), item)

    return figure_png(fill, (max(4 * columns, 6), 3.2 * rows + 0.4))


def _forest(title: str, rows: list[Figures], names: Sequence[str]) -> bytes:
    def fill(figure: Figure) -> None:
        figure.suptitle(f"{title}, with 95% intervals")
        for axes, name in zip(figure.subplots(1, len(names), sharey=True), names, strict=True):
            _intervals(axes, [row["method"] for row in rows], [row[name] for row in rows])
            axes.set(xlabel=STATISTICS[name][0], xlim=(min(0, axes.get_xlim()[0]), 1.03))

    return figure_png(fill, (2 + 2.7 * len(names), 1.4 + 0.4 * len(rows)))


def _intervals(axes: Axes, labels: list[str], estimates: list[Estimate]) -> None:
    for place, one in enumerate(estimates):
        if one.value is None:
            across = axes.get_yaxis_transform()
            axes.text(0.5, place, "undefined", transform=across, ha="center", va="center", color=COLOURS[-1])
        else:
            axes.plot(_numbers([one.low, one.high]), [place] * 2, color=COLOURS[0])
            axes.plot(one.value, place, "o", color=COLOURS[0])
    _name_rows(axes, labels)


def _name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [_short(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)


def _sizes(study: Evaluation, axes: Axes, method: Series) -> None:
    reader = study.reference_size(method)
    axes.plot(reader.values, method.values, ".", alpha=0.5, markeredgewidth=0)
    if method.kind is reader.kind and method.in_unit and reader.in_unit:
        axes.axline((0, 0), slope=1, **GUIDE)
    x_unit, y_unit = (UNITS[one.kind] if one.in_unit else "unit unknown" for one in (reader, method))
    axes.set(title=_short(method.name), xlabel=f"Reader ({x_unit})", ylabel=f"Method ({y_unit})")


def _differences(study: Evaluation, figure: Figure) -> None:
    axes = figure.add_subplot(
        title="Time to progression, less the reader's", xlabel="Days; later to the right"
    )
    reader, jitter = study.reader_times, np.random.default_rng(0)
    for place, method in enumerate(study.timed):
        times = study.times[method]
        patient = comparable(study.visits, method, times, reader)
        days, rows = (times.days - reader.days)[patient], place + jitter.uniform(-0.25, 0.25, len(patient))
        _dots(axes, days, rows, (times.progressed & reader.progressed)[patient])
        if len(patient):
            axes.plot(np.percentile(days, [25, 75]), [place] * 2, "|-", color="black", markersize=14)
    axes.axvline(0, **GUIDE)
    _name_rows(axes, [one.name for one in study.timed])
    figure.supxlabel("Bars: quartiles. Hollow: reader or method saw no progression.", fontsize=9)


def _sweep(rows: list[Figures], axes: Axes, method: Series) -> None:
    own = {
        row["threshold_percent"]: row["mean_difference_days"] for row in rows if row["method"] == method.name
    }
    mean, low, high = _numbers([(one.value, one.low, one.high) for one in own.values()]).T
    axes.plot(list(own), mean)
    axes.fill_between(list(own), low, high, alpha=0.2, linewidth=0)
    axes.axhline(0, **GUIDE)
    usual = threshold(method.kind) or 0
    axes.axvline(usual, color=COLOURS[1], linewidth=1)
    axes.set(
        title=_short(method.name), xlabel=f"Rise over the nadir (%; usual: {usual:g})", ylabel="Days later"
    )
    axes.set_xlim(0, max(own))


def _survival(study: Evaluation, axes: Axes, row: Figures) -> None:
    times = next(times for one, times in study.times.items() if one.name == row["method"])
    _dots(axes, times.days, study.visits.survival, times.progressed & study.visits.died)
    axes.axline((0, 0), slope=1, **GUIDE)
    title = f"{_short(row['method'])}\nSpearman {row['spearman'].text(2)}"
    axes.set(title=title, xlabel="Time to progression (days)", ylabel="Survival (days)")


def _changes(rows: list[Figures], axes: Axes, statistic: str) -> None:
    own = [row for row in rows if row["statistic"] == statistic]
    _intervals(axes, [row["method"] for row in own], [row["change"] for row in own])
    axes.axvline(0, **GUIDE)
    reach = max(*np.abs(axes.get_xlim()), 0.01)
    axes.locator_params("x", nbins=4)
    axes.set(xlim=(-reach, reach), xlabel="After less before")
    axes.set_title(STATISTICS[statistic][0], loc="right")


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, full: np.ndarray) -> None:
    axes.plot(x[full], y[full], "o", color=COLOURS[0], markersize=4, markeredgewidth=0, alpha=0.6)
    axes.plot(x[~full], y[~full], "o", color=COLOURS[1], markersize=4, markerfacecolor="none")


def _numbers(values: Sequence[object]) -> np.ndarray:
    return np.array(values, dtype=float)


def _short(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:16]}…{name[-15:]}"
