"""The course plot: the burden at each visit, with its thresholds, the nadir and the calls."""

from collections.abc import Sequence
from datetime import date, timedelta
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from neuroonc.clinical.course import Call
from neuroonc.reporting import curves
from neuroonc.reporting.course import call_name
from neuroonc.reporting.summary import VisitSummary

DATED_TICKS = 6  # up to so many visits, each has its date on the axis
_STYLE = {"font.size": 7.5, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
_LINES: dict[str, dict[str, Any]] = {
    curves.ALL: {"linestyle": ":", "marker": "x", "markersize": 4},
    curves.TARGETS: {"linewidth": 1.4},
    curves.PROGRESSION: {"linestyle": "--", "marker": "_", "markersize": 9},
    curves.RESPONSE: {"linestyle": "--", "marker": "_", "markersize": 9},
    curves.NADIR: {"linestyle": "", "marker": "s", "markersize": 12, "alpha": 0.7, "zorder": 1},
}
# Shapes, so that calls differ in grey print and to a colour-blind reader too.
_MARKERS = {"BASELINE": "D", "CR": "*", "PR": "v", "MR": "p", "SD": "o", "PD": "^", "NE": "X"}


def course_png(course: curves.Course, visits: Sequence[VisitSummary], inches: tuple[float, float]) -> bytes:
    with style.context(["default", _STYLE]):
        figure, file = Figure(inches, layout="constrained"), BytesIO()
        draw_course(axes := figure.add_subplot(), course, visits)
        if entries := len(axes.get_legend_handles_labels()[1]):
            size, spacing = (7, 0.55) if entries < 11 else (6, 0.3)
            figure.legend(loc="outside right upper", fontsize=size, labelspacing=spacing, markerscale=0.75)
        figure.savefig(file, format="png", dpi=260, pil_kwargs={"compress_level": 1})
    return file.getvalue()


def draw_course(axes: Axes, course: curves.Course, visits: Sequence[VisitSummary]) -> None:
    days: list[date] = [visit.day for visit in visits if visit.day]
    x, calls = date2num(days), [visit.call.call if visit.call else None for visit in visits]
    # No line joins one baseline's sums to the next one's.
    breaks = [n for n, visit in enumerate(visits) if visit.call and visit.call.baseline_date == visit.day]
    for name, look in _LINES.items():
        if name in course.curves:
            y, gaps = np.array(course.curves[name], float), breaks * (name != curves.ALL)
            look = {"linewidth": 0.9, "color": curves.COLOURS[name], "label": name, **look}
            axes.plot(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), **look)
    sums = np.array(course.curves.get(curves.TARGETS, [None] * len(x)), float)
    for call in filter(None, dict.fromkeys(calls)):
        chosen = np.array([each is call for each in calls])
        _mark_call(axes, call, x[chosen], sums[chosen])
    for line in axes.lines:
        line.set(clip_on=False, in_layout=False)  # a sum of 0 lies on the edge
    margin = max((days[-1] - days[0]) / 30, timedelta(7))
    axes.set_xlim(*date2num([days[0] - margin, days[-1] + margin]))
    axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 1))
    if len(x) <= DATED_TICKS and (np.diff(x) > np.ptp(x) / 7).all():
        axes.set_xticks(x, list(map(str, days)))
    else:
        axes.xaxis.set_major_locator(locator := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.set_ylabel(f"Burden ({course.unit})")
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)


def _mark_call(axes: Axes, call: Call, x: np.ndarray, sums: np.ndarray) -> None:
    """Hollow if preliminary. A call with no sum stands at the top edge, where it cannot be read as zero."""
    kind, *preliminary = call.split("_")
    colour, unsummed = curves.COLOURS[call], np.isnan(sums)
    look: dict[str, Any] = {"linestyle": "", "marker": _MARKERS[kind], "color": colour}
    look |= {"markersize": 9 if kind == "CR" else 6, "markerfacecolor": "white" if preliminary else colour}
    axes.plot(x, sums, label=call_name(call), **look)
    axes.plot(x[unsummed], np.ones(unsummed.sum()), transform=axes.get_xaxis_transform(), **look)
