from NeuroOncSlicer.layouts import Layout

LAYOUT = Layout(73501, {"Before": "#E1A15A", "After": "#5AA9E1"}, "vtkMRMLViewNode", "3D")
PLANNING = Layout(73511, {"Tumour": "#E1A15A", "Evidence": "#E1D15A"}, "vtkMRMLViewNode", "3D")
LAYOUTS = LAYOUT, PLANNING
