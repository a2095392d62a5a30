"""Enough of the Slicer application to run scripted modules in tests. Import it before `slicer` and `qt`.

Real, from slicer-core: the scene and its nodes, module logics, `slicer.util`, reading and writing files,
layouts, slice linking, slice and 3D rendering, and the Segment Editor's masking, overwriting and undo.

Imitated, on PySide6: `qt`, `ctk`, the `qMRML` widgets, `slicer.app`, module loading, dialogs, scatter plots
and `slicer.packaging`. They follow PythonQt's rules on Qt 5.15: a name that the real class lacks raises
AttributeError, and a real one that is not imitated raises NotImplementedError. `real_api.json` lists both.

Missing: effects other than Paint and Erase, mouse input in views, table views, the DICOM browser,
CLI modules, colour and terminology files, overridden Qt virtuals and PythonQt's object lifetimes.

Slicer only logs exceptions in slots and observers, and VTK errors. They gather in `errors`: assert that it
is empty after every test.
"""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")

from support.record import answer, answers, dialogs, errors

from . import namespaces
from .application import load_extension, no_main_window
from .dicom import load_dicom
from .modules import discard_widget
from .picture import picture, screenshot
from .user import (
    choose,
    click,
    click_cell,
    drag,
    hover,
    place,
    press,
    scroll,
    slide,
    stroke,
    trace,
    type_text,
    wait_until,
)

__all__ = [
    "answer",
    "answers",
    "choose",
    "click",
    "click_cell",
    "dialogs",
    "discard_widget",
    "drag",
    "errors",
    "hover",
    "load_dicom",
    "load_extension",
    "no_main_window",
    "picture",
    "place",
    "press",
    "screenshot",
    "scroll",
    "slide",
    "stroke",
    "trace",
    "type_text",
    "wait_until",
]

namespaces.install()
