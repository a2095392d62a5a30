from NeuroOncSlicer.layouts import Layout

_BASELINE, _NADIR, _CURRENT = {"Baseline": "#E1A15A"}, {"Nadir": "#7FBF7F"}, {"Current": "#5AA9E1"}

LAYOUTS = (  # for one, two and three visits
    Layout(73522, _CURRENT, "vtkMRMLPlotViewNode", "Plot"),
    Layout(73512, _BASELINE | _CURRENT, "vtkMRMLPlotViewNode", "Plot"),
    Layout(73502, _BASELINE | _NADIR | _CURRENT, "vtkMRMLPlotViewNode", "Plot"),
)
