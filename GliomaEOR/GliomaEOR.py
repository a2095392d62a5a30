"""The module's entry. Slicer imports it at every start, so the library is imported only on use."""

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from GliomaEORLib.layout import LAYOUTS
from NeuroOncSlicer.entry import ModuleWidget, describe


class GliomaEOR(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        purpose = "Segments a glioma, for its resectability before surgery and the extent of resection after."
        source = "Zanier et al., Acta Neurochir 2023, and Marcus et al., Sci Rep 2020"
        describe(parent, "Glioma EOR", purpose, source, LAYOUTS)


class GliomaEORWidget(ModuleWidget):
    def setup(self) -> None:
        from GliomaEORLib.logic import GliomaEORLogic
        from GliomaEORLib.widget import Panel

        super().setup()
        self.mount(GliomaEORLogic(), Panel)


class GliomaEORTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_ticks_alone()
        self.test_synthetic_patient()

    def test_ticks_alone(self) -> None:
        """The paper's example of oedema alone."""
        from GliomaEORLib.logic import GliomaEORLogic

        slicer.mrmlScene.Clear(0)
        logic = GliomaEORLogic()
        logic.override("oedema", True)
        self.assertAlmostEqual(logic.prediction().score.probability, 0.749, places=3)

    def test_synthetic_patient(self) -> None:
        """The real worker and models, against the tumour that the generator drew."""
        from GliomaEORLib.logic import GliomaEORLogic
        from neuroonc.imaging.volume import Volume
        from neuroonc.labels import Label
        from neuroonc.measurement.case import POST
        from neuroonc.measurement.resectability_surfaces import Shell
        from neuroonc.synthetic.patient import synthetic_patient

        slicer.mrmlScene.Clear(0)
        logic = GliomaEORLogic()
        logic.load_example()
        logic.wait()
        logic.run()
        logic.wait()
        truths = [Volume.from_sitk(visit.truth) for visit in synthetic_patient()]
        before_ml, after_ml = (t.with_values(t.values == Label.ENHANCING).ml for t in truths)
        found = logic.assessment()
        extent, lesion = found.verdict.headline, found.remnants[-1]
        self.assertAlmostEqual(extent.percent, 100 * (1 - after_ml / before_ml), delta=5)

        drawn = Shell.of(truths[0].with_values(truths[0].values == Label.ENHANCING)).caliper()
        prediction = logic.prediction()
        self.assertAlmostEqual(prediction.findings["large"].evidence["diameter_mm"], drawn.mm, delta=2)
        self.assertEqual(prediction.score.unknown, [])
        self.assertIs(found.achieved[0], False)

        logic.reject(POST, lesion)
        left_ml = logic.assessment().verdict.headline.after.counted_ml
        self.assertAlmostEqual(left_ml, extent.after.counted_ml - lesion.mask.ml)
        logic.restore(POST, lesion)
        self.assertFalse(logic.edited)
        self.delayDisplay("GliomaEOR passed its self-test.")
