"""The stand-in for `slicer.app`."""

import atexit
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from PySide6 import QtCore

from .core import app_logic, home, qt_application, scene
from .facade import emit
from .files import qSlicerCoreIOManager
from .layout import layout_manager
from .modules import module_manager

REPOSITORY = Path(__file__).resolve().parents[2]

main_window = SimpleNamespace(
    objectName="qSlicerMainWindow",
    moduleSelector=lambda: SimpleNamespace(selectModule=module_manager.select),
    statusBar=lambda: None,
    findChildren=lambda *_: [],
)


class qSlicerApplication(QtCore.QObject):
    applicationName = "Slicer"
    majorVersion, minorVersion = 5, 12
    temporaryPath = str(home / "temporary")
    cachePath = str(home / "cache")
    defaultScenePath = str(home)

    def __init__(self):
        super().__init__()
        Path(self.temporaryPath).mkdir()
        self.testing, self.has_main_window = False, True
        io_manager = qSlicerCoreIOManager(self)
        self.coreIOManager = lambda: io_manager
        self.applicationLogic, self.mrmlScene = lambda: app_logic, lambda: scene
        self.moduleManager = lambda: module_manager
        self.processEvents = qt_application.processEvents
        self.setOverrideCursor = qt_application.setOverrideCursor
        self.restoreOverrideCursor = qt_application.restoreOverrideCursor
        self.pauseRender = self.resumeRender = lambda: None

    def testingEnabled(self):
        return self.testing

    def layoutManager(self):
        return layout_manager if self.has_main_window else None

    def topLevelWidgets(self):
        return [main_window] if self.has_main_window else []


app = qSlicerApplication()
atexit.register(emit, app, "aboutToQuit()")


@contextmanager
def no_main_window():
    """As under `Slicer --no-main-window`, where Slicer's generic tests build every module's widget."""
    app.has_main_window = False
    try:
        yield
    finally:
        app.has_main_window = True


def load_extension(root=REPOSITORY):
    """Start up with each `X` that holds `X/X.py` in "Additional module paths". Repeating it does nothing."""
    start(sorted(folder for folder in Path(root).iterdir() if (folder / f"{folder.name}.py").is_file()))


def start(folders):
    if module_manager.load(folders):
        emit(app, "startupCompleted()")
