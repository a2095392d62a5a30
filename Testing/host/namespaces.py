"""Gives `slicer`, `qt`, `ctk`, imports and the search path the contents that they have in the application."""

import builtins
import os
import shlex
import sys
import traceback
from pathlib import Path
from types import ModuleType

import slicer
import vtk
from PySide6 import QtCore, QtGui, QtWidgets

from support import record

from . import modules
from .application import app
from .core import home, scene
from .dicom import database
from .facade import QT_CLASSES, deliver, facade, wrap
from .ui_loader import STAND_INS, QUiLoader


def install():
    provide_qt()
    provide_slicer()
    provide_python_slicer()
    hide_matplotlib()
    record.answer_dialogs(sys.modules["qt"], slicer)
    sys.excepthook = record.log_exception
    vtk.vtkOutputWindow.GetInstance().AddObserver("ErrorEvent", log_vtk_error)


@vtk.calldata_type(vtk.VTK_STRING)
def log_vtk_error(caller, event, text):
    record.log_error(text)


def provide_qt():
    qt = sys.modules["qt"] = ModuleType("qt")
    for kit in (QtCore, QtGui, QtWidgets):
        vars(qt).update({name: facade(getattr(kit, name)) for name in QT_CLASSES if hasattr(kit, name)})
    qt.QUiLoader = facade(QUiLoader)
    qt.QTimer.singleShot = staticmethod(lambda ms, slot: QtCore.QTimer.singleShot(ms, lambda: deliver(slot)))


def provide_slicer():
    for name in slicer.util.__all__:  # slicer-core also offers slicer.getNode and so on; Slicer does not
        vars(slicer).pop(name, None)
    ctk = sys.modules["ctk"] = ModuleType("ctk")
    for cls in (
        *STAND_INS.values(),
        modules.qSlicerScriptedLoadableModule,
        modules.qSlicerScriptedLoadableModuleWidget,
    ):
        setattr(ctk if cls.__name__.startswith("ctk") else slicer, cls.__name__, facade(cls))
    slicer.app, slicer.mrmlScene, slicer.modules, slicer.selfTests = wrap(app), scene, modules.namespace, {}
    slicer.dicomDatabase = wrap(database)
    slicer.__path__.append(str(Path(__file__).with_name("slicer_modules")))


def provide_python_slicer():
    """A script, because a link to the interpreter would lose its virtual environment."""
    launcher = home / "bin/PythonSlicer"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"


def hide_matplotlib():
    """pip's vtk installs it and Slicer does not. Library tests in the same process may still import it."""
    ordinary_import = builtins.__import__

    def strict_import(name, *args, **kwargs):
        if name.partition(".")[0] == "matplotlib" and called_from_slicer_code():
            raise ModuleNotFoundError("Slicer has no matplotlib", name=name)
        return ordinary_import(name, *args, **kwargs)

    builtins.__import__ = strict_import


def called_from_slicer_code():
    callers = (frame.f_globals for frame, _ in traceback.walk_stack(None))
    return any(names.get("slicer") is slicer and names is not globals() for names in callers)
