from NeuroOncSlicer.layouts import Layout

LAYOUT = Layout(73501, {"Before": "#E1A15A", "After": "#5AA9E1"}, "vtkMRMLViewNode", "3D")
