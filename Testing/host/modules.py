"""Finding, loading and entering modules."""

import importlib
import sys
from graphlib import TopologicalSorter
from types import ModuleType

from PySide6 import QtCore, QtWidgets

from .core import module_logics, qt_application, scene
from .facade import deliver, emit, wrap
from .widgets import qMRMLWidget

PANEL_WIDTH = 480
MODULES_WITHOUT_LOGIC = {"Data", "DICOM", "SegmentEditor", "SubjectHierarchy", "Terminologies"}

namespace = ModuleType("slicer.modules")


class qSlicerScriptedLoadableModuleWidget(qMRMLWidget):
    isEntered = False

    def __init__(self, name, cls):
        super().__init__()
        self.moduleName = name
        QtWidgets.QVBoxLayout(self).setContentsMargins(4, 4, 4, 4)
        self.setMRMLScene(scene)
        self.scripted = cls(wrap(self))

    def self(self):
        return self.scripted

    def set_entered(self, entered):
        self.isEntered = entered
        self.setVisible(entered)
        if hook := getattr(self.scripted, "enter" if entered else "exit", None):
            deliver(hook)

    def fit(self, least_height):
        """Take the size that the scroll area around the panel would give."""
        qt_application.processEvents()
        width = max(PANEL_WIDTH, self.minimumSizeHint().width())
        height = self.heightForWidth(width) if self.hasHeightForWidth() else self.sizeHint().height()
        self.resize(width, max(height, least_height))
        qt_application.processEvents()
        return self.size()


class qSlicerLoadableModule(QtCore.QObject):
    def __init__(self, name, logic):
        super().__init__()
        self.name, self.logic = name, lambda: logic


class qSlicerScriptedLoadableModule(QtCore.QObject):
    hidden = False
    dependencies = ()

    def __init__(self, path):
        super().__init__()
        self.name, self.path, self.panel = path.stem, str(path), None
        self.source = importlib.import_module(self.name)
        setattr(namespace, f"{self.name}Instance", getattr(self.source, self.name)(wrap(self)))

    def widgetRepresentation(self):
        cls = getattr(self.source, f"{self.name}Widget", None)
        if cls and not self.panel:
            self.panel = qSlicerScriptedLoadableModuleWidget(self.name, cls)
            setattr(namespace, f"{self.name}Widget", self.panel.scripted)
            self.panel.scripted.setup()
        return self.panel


class qSlicerModuleManager(QtCore.QObject):
    def __init__(self):
        super().__init__()
        self.modules, self.entered = {}, None
        for name, logic in module_logics.items():
            self.register(qSlicerLoadableModule(name, logic))

    def module(self, name):
        return self.modules.get(name)

    def register(self, module):
        self.modules[module.name] = module
        setattr(namespace, module.name.lower(), wrap(module))

    def load(self, folders):
        """Slicer instantiates every top-level script by name, and only then orders them by dependency."""
        sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
        paths = sorted(
            (path for folder in folders for path in folder.glob("*.py")), key=lambda path: path.name
        )
        found = {p.stem: qSlicerScriptedLoadableModule(p) for p in paths if p.stem not in self.modules}
        for name in TopologicalSorter({name: m.dependencies for name, m in found.items()}).static_order():
            if name in found:
                self.register(found[name])
            elif name not in self.modules and name not in MODULES_WITHOUT_LOGIC:
                raise ImportError(f"a module depends on {name}, which is not available")
        return bool(found)

    def select(self, name):
        """Slicer's own modules have no panel here: selecting one only leaves the current module."""
        module = self.modules[name] if name and name not in MODULES_WITHOUT_LOGIC else None
        panel = module.widgetRepresentation() if isinstance(module, qSlicerScriptedLoadableModule) else None
        if panel is self.entered:
            return
        previous, self.entered = self.entered, panel
        if previous:
            previous.set_entered(False)
        if panel:
            panel.set_entered(True)
            panel.fit(0)


module_manager = qSlicerModuleManager()


def discard_widget(name):
    """Leave the module and clean up its widget, as on quitting. The next use builds a new one."""
    module = module_manager.modules[name]
    if not module.panel:
        return
    if module.panel is module_manager.entered:
        module_manager.select(None)
    emit(module_manager, "moduleAboutToBeUnloaded(QString)", name)
    for child in module.panel.findChildren(qMRMLWidget):
        child.blockSignals(True)
        child.setMRMLScene(None)
    module.panel = None
    delattr(namespace, f"{name}Widget")
