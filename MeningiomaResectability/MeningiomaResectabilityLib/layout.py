from NeuroOncSlicer.layouts import Layout

_PLANES = {"Axial": "#F34A33", "Coronal": "#6EB04B", "Sagittal": "#EDD54C"}

LAYOUT = Layout(73503, _PLANES, "vtkMRMLViewNode", "Head", in_lower_row=2)
LAYOUTS = (LAYOUT,)
