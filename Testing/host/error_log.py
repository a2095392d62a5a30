"""What Slicer only logs, and a test must fail on."""

import sys

import vtk

errors = []


def log_exception(kind, exception, traceback):
    errors.append(exception)
    sys.__excepthook__(kind, exception, traceback)


@vtk.calldata_type(vtk.VTK_STRING)
def log_vtk_error(caller, event, text):
    errors.append(text)


sys.excepthook = log_exception  # VTK reports exceptions in observers through it
vtk.vtkOutputWindow.GetInstance().AddObserver("ErrorEvent", log_vtk_error)
