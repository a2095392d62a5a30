"""The plot view: a chart node drawn by VTK's own chart, which is built afresh for every picture."""

import slicer
import vtk

from .views import Canvas

Series = slicer.vtkMRMLPlotSeriesNode
LINES = {
    Series.LineStyleSolid: vtk.vtkPen.SOLID_LINE,
    Series.LineStyleDash: vtk.vtkPen.DASH_LINE,
    Series.LineStyleDot: vtk.vtkPen.DOT_LINE,
    Series.LineStyleDashDot: vtk.vtkPen.DASH_DOT_LINE,
    Series.LineStyleDashDotDot: vtk.vtkPen.DASH_DOT_DOT_LINE,
}
MARKERS = {
    Series.MarkerStyleCross: vtk.vtkPlotPoints.CROSS,
    Series.MarkerStylePlus: vtk.vtkPlotPoints.PLUS,
    Series.MarkerStyleSquare: vtk.vtkPlotPoints.SQUARE,
    Series.MarkerStyleCircle: vtk.vtkPlotPoints.CIRCLE,
    Series.MarkerStyleDiamond: vtk.vtkPlotPoints.DIAMOND,
}
PAPER = 255, 253, 246, 255


class qMRMLPlotWidget(Canvas):
    def __init__(self, node):
        super().__init__(node)
        self.renderer.SetBackground(1, 1, 1)
        self.actor = vtk.vtkContextActor()
        self.actor.GetScene().SetRenderer(self.renderer)
        self.renderer.AddViewProp(self.actor)

    def image(self):
        self.actor.GetScene().ClearItems()
        if chart_node := self.node.GetPlotChartNode():
            self.actor.GetScene().AddItem(build_chart(chart_node))
        return super().image()


def build_chart(node):
    chart = vtk.vtkChartXY(show_legend=node.GetLegendVisibility())
    chart.GetBackgroundBrush().SetColor(*PAPER)
    chart.SetTitle((node.GetTitleVisibility() and node.GetTitle()) or "")
    chart.GetTitleProperties().SetFontSize(node.GetTitleFontSize())
    chart.GetLegend().SetLabelSize(node.GetLegendFontSize())
    for series in map(node.GetNthPlotSeriesNode, range(node.GetNumberOfPlotSeriesNodes())):
        if series and has_numbers(series):
            chart.AddPlot(build_plot(series))
    set_up_axis(chart.GetAxis(vtk.vtkAxis.BOTTOM), node, "X")
    set_up_axis(chart.GetAxis(vtk.vtkAxis.LEFT), node, "Y")
    return chart


def has_numbers(series):
    """Slicer leaves out a series, even from the legend, if one of its columns is missing or holds text."""
    if series.GetPlotType() != Series.PlotTypeScatter:
        raise NotImplementedError("the test host draws only scatter series")
    if not series.GetTableNode():
        return False
    names = series.GetXColumnName(), series.GetYColumnName()
    columns = map(series.GetTableNode().GetTable().GetColumnByName, names)
    return all(c is not None and c.GetDataType() not in (vtk.VTK_STRING, vtk.VTK_BIT) for c in columns)


def build_plot(series):
    plot = vtk.vtkPlotLine(width=series.GetLineWidth(), marker_size=series.GetMarkerSize())
    plot.SetInputData(series.GetTableNode().GetTable(), series.GetXColumnName(), series.GetYColumnName())
    plot.SetLabel(series.GetName())
    plot.SetColorF(*series.GetColor())
    plot.GetPen().SetOpacityF(series.GetOpacity())
    plot.GetPen().SetLineType(LINES.get(series.GetLineStyle(), vtk.vtkPen.NO_PEN))
    plot.SetMarkerStyle(MARKERS.get(series.GetMarkerStyle(), vtk.vtkPlotPoints.NONE))
    return plot


def set_up_axis(axis, node, letter):
    def setting(name):
        return getattr(node, f"Get{letter}Axis{name}")()

    if setting("LogScale"):
        raise NotImplementedError("the test host draws only linear axes")
    axis.SetTitle((setting("TitleVisibility") and setting("Title")) or "")
    axis.SetGridVisible(node.GetGridVisibility())
    axis.GetTitleProperties().BoldOff()
    axis.GetTitleProperties().SetFontSize(node.GetAxisTitleFontSize())
    axis.GetLabelProperties().SetFontSize(node.GetAxisLabelFontSize())
    if not setting("RangeAuto"):
        axis.SetBehavior(vtk.vtkAxis.FIXED)
        axis.SetUnscaledRange(*setting("Range"))
