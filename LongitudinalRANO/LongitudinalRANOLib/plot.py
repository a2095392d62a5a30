"""The burden over time, in Slicer's plot view. It is redrawn from the result, and not saved."""

from datetime import date

import numpy as np
import slicer

from neuroonc.reporting import curves
from neuroonc.reporting.course import SeriesResult, call_name
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_unsaved

Series = slicer.vtkMRMLPlotSeriesNode
STYLES = {  # line and marker
    curves.ALL: (Series.LineStyleDot, Series.MarkerStyleCross),
    curves.TARGETS: (Series.LineStyleSolid, Series.MarkerStyleNone),
    curves.PROGRESSION: (Series.LineStyleDash, Series.MarkerStylePlus),
    curves.RESPONSE: (Series.LineStyleDash, Series.MarkerStylePlus),
    curves.NADIR: (Series.LineStyleNone, Series.MarkerStyleSquare),
}


class Plot:
    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}

    def show(self, view: Node, result: SeriesResult, nadir: date | None) -> None:
        columns = curves.curves(result, nadir)
        weeks = [(visit.date - result.visits[0].date).days / 7 for visit in result.visits]
        # A series of one row cannot be drawn, so the table ends in an empty one.
        values = np.array([[*weeks, None], *([*column, None] for column in columns.values())], np.float64).T
        table, chart = self._node("vtkMRMLTableNode", "Burden"), self._node("vtkMRMLPlotChartNode", "Course")
        chart.RemoveAllPlotSeriesNodeIDs()
        slicer.util.updateTableFromArray(table, values, ["Weeks", *columns])
        for name in columns:
            line, marker = STYLES.get(name, (Series.LineStyleNone, Series.MarkerStyleCircle))
            series = self._node("vtkMRMLPlotSeriesNode", name if name in STYLES else call_name(name))
            series.SetPlotType(Series.PlotTypeScatter)
            series.SetXColumnName("Weeks")
            series.SetYColumnName(name)
            series.SetAndObserveTableNodeID(table.GetID())
            series.SetColor(curves.COLOURS[name])
            series.SetLineStyle(line)
            series.SetMarkerStyle(marker)
            series.SetMarkerSize(19 if name == curves.NADIR else 7 if name in STYLES else 12)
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
