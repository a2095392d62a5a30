from NeuroOncSlicer.layouts import Layout

LAYOUT = Layout(
    73503, {"Axial": "#F34A33", "Coronal": "#6EB04B", "Sagittal": "#EDD54C"}, "vtkMRMLViewNode", "Head"
)
