"""What the modules' entry files share. Slicer imports those at every start, so this imports nothing heavy."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from NeuroOncSlicer.layouts import Layout


def describe(module: Any, title: str, help_text: str, source: str, layouts: Iterable[Layout]) -> None:
    module.title, module.categories = title, ["NeuroOnc"]
    module.dependencies = ["NeuroOncCore", "Segmentations", "SegmentEditor"]
    module.contributors = ["The NeuroOnc developers"]
    module.helpText = f"{help_text} Research software, not a medical device."
    module.acknowledgementText = f"After {source}. The models are for non-commercial research only."
    for layout in layouts:
        slicer.app.connect("startupCompleted()", layout.register)


def load_form(name: str) -> Any:
    return slicer.util.loadUI(str(Path(__file__).with_name(f"{name}.ui")))


class ModuleWidget(ScriptedLoadableModuleWidget):
    _folded: Iterable[Any] = ()

    def mount(self, logic: Any, panel_class: type) -> None:
        """Builds the panel: the module's own form scrolls inside the frame, and holds the editor."""
        frame, editor = (load_form(name) for name in ("frame", "editor"))
        own = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        slicer.util.findChild(own, "editor_area").layout().addWidget(editor)
        slicer.util.findChild(frame, "work").setWidget(own)
        self.layout.addWidget(frame)
        self.ui = slicer.util.childWidgetVariables(frame)
        self.logic = logic
        self.panel = panel_class(self.ui, logic)

    def enter(self) -> None:
        # Slicer's Data Probe takes a quarter of a laptop's panel, so it is folded while this module is open.
        window = slicer.util.mainWindow()
        probes = window.findChildren("ctkCollapsibleButton", "DataProbeCollapsibleWidget") if window else []
        self._folded = [probe for probe in probes if not probe.collapsed]
        for probe in self._folded:
            probe.collapsed = True
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()
        for probe in self._folded:
            probe.collapsed = False

    def cleanup(self) -> None:
        self.panel.cleanup()
