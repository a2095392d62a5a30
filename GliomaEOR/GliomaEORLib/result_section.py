"""The panel's Result section."""

from typing import Any

from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.clinical.resection import Basis
from neuroonc.measurement.visit import Visit
from neuroonc.reporting import resection
from NeuroOncSlicer.widgets import fill_table, prepare_table, show_lines

BASES = {
    None: "Automatic",
    Basis.ENHANCING: "Enhancing tumour",
    Basis.CORE: "Core (enhancing and non-enhancing)",
    Basis.FLAIR: "FLAIR abnormality",
}
NOT_OPERATED = (
    "For the extent of resection, choose the scans from after surgery under Inputs and run again. "
    "This outline and your ticks are kept."
)


class ResultSection:
    def __init__(self, ui: Any, logic: GliomaEORLogic) -> None:
        self._ui = ui
        prepare_table(ui.extents, resection.TABLE_HEADER)
        ui.basis.addItems(list(BASES.values()))
        ui.basis.connect("activated(int)", lambda index: logic.set_facts(basis=list(BASES)[index]))
        ui.none_left.connect("clicked(bool)", lambda ticked: logic.set_facts(non_enhancing_outlined=ticked))

    def refresh(self, result: resection.Assessment) -> None:
        ui = self._ui
        ui.headline.text = resection.headline(result)
        show_lines(ui.verdict, resection.verdict_lines(result))
        show_lines(ui.caveats, resection.caveat_lines(result))
        fill_table(ui.extents, resection.table_rows(result), len(Basis))
        ui.basis.currentIndex = list(BASES).index(result.facts.basis)
        ui.none_left.visible = result.verdict.resect_class in ("1", "1 or 2A", "2A")
        ui.none_left.checked = result.facts.non_enhancing_outlined

    def refresh_before(self, visit: Visit, basis: Basis, chosen: Basis | None) -> None:
        """With no scans from after surgery."""
        ui = self._ui
        ui.headline.text = resection.before_headline(visit, basis)
        spread = resection.range_lines([visit], visit.amounts[basis.region].range_ml)
        show_lines(ui.verdict, [*spread, NOT_OPERATED])
        show_lines(ui.caveats, [])
        fill_table(ui.extents, resection.before_rows(visit), len(Basis))
        ui.basis.currentIndex = list(BASES).index(chosen)
        ui.none_left.visible = False

    def release(self) -> None:
        ui = self._ui
        ui.verdict.text = ""
        fill_table(ui.extents, [], len(Basis))
