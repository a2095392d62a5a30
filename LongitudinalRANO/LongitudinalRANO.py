"""The module's entry. Slicer imports it at every start, so the library is imported only on use."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from LongitudinalRANOLib.layout import LAYOUTS
from NeuroOncSlicer.entry import ModuleWidget, describe


class LongitudinalRANO(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        purpose = (
            "Measures and tracks lesions over a patient's visits, with calls that follow your corrections."
        )
        describe(parent, "Longitudinal RANO", purpose, "Suter et al., Front Radiol 2023", LAYOUTS)


class LongitudinalRANOWidget(ModuleWidget):
    def setup(self) -> None:
        from LongitudinalRANOLib.logic import LongitudinalRANOLogic
        from LongitudinalRANOLib.widget import Panel

        super().setup()
        self.mount(LongitudinalRANOLogic(), Panel)


class LongitudinalRANOTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_synthetic_course()

    def test_synthetic_course(self) -> None:
        """The generator draws a stable lesion, and a new one at the last visit."""
        from LongitudinalRANOLib.logic import LongitudinalRANOLogic

        slicer.mrmlScene.Clear(0)
        logic = LongitudinalRANOLogic()
        for job in (logic.load_example, logic.run):
            job()
            logic.wait()

        def calls() -> list:
            return [visit.call.call for visit in logic.assessment().visits]

        self.assertEqual(calls(), ["BASELINE", "SD", "SD", "SD"])
        last = logic.assessment().visits[-1]
        logic.accept("B", last.date)
        self.assertEqual(calls()[-1], "PD")
        logic.reject("B", last.date)
        self.assertEqual(calls()[-1], "SD")
        self.delayDisplay("LongitudinalRANO passed its self-test.")
