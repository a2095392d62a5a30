"""What Slicer only logs, and a test must fail on."""

import sys

import vtk

errors = []
# Slicer logs this itself when it reads any scene with an oblique view, and restores the view anyway.
HARMLESS = "invalid orientation preset name: Reformat"


def log_exception(kind, exception, traceback):
    errors.append(exception)
    sys.__excepthook__(kind, exception, traceback)


@vtk.calldata_type(vtk.VTK_STRING)
def log_vtk_error(caller, event, text):
    if HARMLESS not in text:
        errors.append(text)


sys.excepthook = log_exception  # VTK reports exceptions in observers through it
vtk.vtkOutputWindow.GetInstance().AddObserver("ErrorEvent", log_vtk_error)
