"""What the modules' entry files share. Slicer imports those at every start, so this imports nothing heavy."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from NeuroOncSlicer.layouts import Layout


def describe(module: Any, title: str, help_text: str, source: str, layout: Layout) -> None:
    module.title, module.categories = title, ["NeuroOnc"]
    module.dependencies = ["NeuroOncCore", "Segmentations", "SegmentEditor"]
    module.contributors = ["The NeuroOnc developers"]
    module.helpText = f"{help_text} Research software, not a medical device."
    module.acknowledgementText = f"After {source}. The models are for non-commercial research only."
    slicer.app.connect("startupCompleted()", layout.register)


class ModuleWidget(ScriptedLoadableModuleWidget):
    def mount(self, logic: Any, panel_class: type) -> None:
        root = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        self.layout.addWidget(root)
        self.ui, self.logic = slicer.util.childWidgetVariables(root), logic
        self.panel = panel_class(self.ui, logic)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.cleanup()
