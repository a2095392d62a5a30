"""The burden over time, in Slicer's plot view. It is redrawn from the result, and not saved."""

from datetime import date

import numpy as np
import slicer

from neuroonc.reporting.course import SeriesResult, call_name
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_unsaved

Series = slicer.vtkMRMLPlotSeriesNode
CALL_COLOURS = {
    "PD": (0.85, 0.15, 0.15),
    "PD_PRELIM": (0.95, 0.55, 0.1),
    "SD": (0.2, 0.45, 0.8),
    "BASELINE": (0.1, 0.1, 0.1),
    "NE": (0.6, 0.6, 0.6),
}
RESPONSE_COLOUR = (0.15, 0.6, 0.25)
STYLES = {  # colour, line and marker
    "All lesions": ((0.6, 0.6, 0.6), Series.LineStyleDot, Series.MarkerStyleCross),
    "Targets": ((0.15, 0.15, 0.15), Series.LineStyleSolid, Series.MarkerStyleNone),
    "Progression threshold": (CALL_COLOURS["PD"], Series.LineStyleDash, Series.MarkerStylePlus),
    "Response threshold": (RESPONSE_COLOUR, Series.LineStyleDash, Series.MarkerStylePlus),
    "Nadir": ((0.5, 0.75, 0.5), Series.LineStyleNone, Series.MarkerStyleSquare),
}


class Plot:
    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}

    def show(self, view: Node, result: SeriesResult, nadir: date | None) -> None:
        columns = _columns(result, nadir)
        weeks = [(visit.date - result.visits[0].date).days / 7 for visit in result.visits]
        # A series of one row cannot be drawn, so the table ends in an empty one.
        values = np.array([[*weeks, None], *([*column, None] for column in columns.values())], np.float64).T
        table, chart = self._node("vtkMRMLTableNode", "Burden"), self._node("vtkMRMLPlotChartNode", "Course")
        chart.RemoveAllPlotSeriesNodeIDs()
        slicer.util.updateTableFromArray(table, values, ["Weeks", *columns])
        for name in columns:
            colour, line, marker = STYLES.get(name) or (
                CALL_COLOURS.get(name, RESPONSE_COLOUR),
                Series.LineStyleNone,
                Series.MarkerStyleCircle,
            )
            series = self._node("vtkMRMLPlotSeriesNode", name if name in STYLES else call_name(name))
            series.SetPlotType(Series.PlotTypeScatter)
            series.SetXColumnName("Weeks")
            series.SetYColumnName(name)
            series.SetAndObserveTableNodeID(table.GetID())
            series.SetColor(colour)
            series.SetLineStyle(line)
            series.SetMarkerStyle(marker)
            series.SetMarkerSize(19 if name == "Nadir" else 7 if name in STYLES else 12)
            chart.AddAndObservePlotSeriesNodeID(series.GetID())
        span, top = max(weeks[-1], 1), np.nanmax(values[:, 1:], initial=1)
        chart.SetTitle(result.reading.criteria.title)
        chart.SetXAxisTitle(f"Weeks since {result.visits[0].date}")
        chart.SetYAxisTitle(f"Burden ({result.unit})")
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetXAxisRange(-0.04 * span, 1.4 * span)  # room for the legend
        chart.SetYAxisRange(-0.04 * top, 1.1 * top)
        view.SetPlotChartNodeID(chart.GetID())

    def clear(self) -> None:
        for node in reversed(self._nodes.values()):
            if node.GetScene():
                slicer.mrmlScene.RemoveNode(node)
        self._nodes = {}

    def _node(self, class_name: str, name: str) -> Node:
        if name not in self._nodes or not self._nodes[name].GetScene():
            self._nodes[name] = add_unsaved(class_name, name)
        return self._nodes[name]


def _columns(result: SeriesResult, nadir: date | None) -> dict[str, list[float | None]]:
    calls, by_volume = [visit.call for visit in result.visits], result.reading.criteria.by_volume
    burdens = (visit.burden(result.reading.regions[0]) for visit in result.visits)
    sums = [result.in_unit(call.sum) for call in calls]
    columns = {
        "All lesions": [burden[by_volume] if burden else None for burden in burdens],
        "Targets": sums,
        "Progression threshold": [result.in_unit(call.progression_sum) for call in calls],
        "Response threshold": [result.in_unit(call.response_sum) for call in calls],
        "Nadir": [total if call.date == nadir else None for call, total in zip(calls, sums, strict=True)],
    }
    for kind in dict.fromkeys(call.call for call in calls if call.call):
        columns[kind.value] = [
            total if call.call == kind else None for call, total in zip(calls, sums, strict=True)
        ]
    return {name: column for name, column in columns.items() if any(value is not None for value in column)}
