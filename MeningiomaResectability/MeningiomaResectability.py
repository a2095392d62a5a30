"""The module's entry. Slicer imports it at every start, so the library is imported only on use."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from MeningiomaResectabilityLib.layout import LAYOUTS
from NeuroOncSlicer.entry import ModuleWidget, describe


class MeningiomaResectability(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        purpose = "Outlines a meningioma from one click, and gives the chance of its gross total resection."
        describe(parent, "Meningioma Resectability", purpose, "Musigmann et al., Sci Rep 2022", LAYOUTS)


class MeningiomaResectabilityWidget(ModuleWidget):
    def setup(self) -> None:
        from MeningiomaResectabilityLib.logic import MeningiomaResectabilityLogic
        from MeningiomaResectabilityLib.widget import Panel

        super().setup()
        self.mount(MeningiomaResectabilityLogic(), Panel)


class MeningiomaResectabilityTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_synthetic_patient()

    def test_synthetic_patient(self) -> None:
        """The real worker and models, against the tumour that the generator drew."""
        from MeningiomaResectabilityLib.logic import MeningiomaResectabilityLogic
        from MeningiomaResectabilityLib.steps import Step
        from neuroonc.segmentation.meningioma.hints import Hints
        from neuroonc.workflows.demo import meningioma_example

        slicer.mrmlScene.Clear(0)
        logic, example = MeningiomaResectabilityLogic(), meningioma_example()
        logic.add_example(example)
        logic.prepare()
        logic.wait()
        logic.outliner.set_hints(Hints(include=(example.click,)))
        logic.survey()
        logic.wait()
        logic.outliner.accept()
        logic.tumours.answer(shape="regular")
        (found,) = logic.assessment().tumours
        self.assertAlmostEqual(found.tumour.mass.mask.ml / example.truth.ml, 1, delta=0.15)
        self.assertEqual(found.site, "skull-base")
        self.assertEqual(
            [(group.gross_total, group.patients) for group in found.prediction.groups], [(37, 47)]
        )
        logic.state.set("step", Step.RESULT)
        self.delayDisplay("MeningiomaResectability passed its self-test.")
