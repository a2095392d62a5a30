from NeuroOncSlicer.layouts import Layout

LAYOUT = Layout(
    73502, {"Baseline": "#E1A15A", "Nadir": "#7FBF7F", "Current": "#5AA9E1"}, "vtkMRMLPlotViewNode", "Plot"
)
