"""The panel's Result section."""

from typing import Any

from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.clinical.resection import Basis
from neuroonc.reporting import resection
from NeuroOncSlicer.widgets import fill_table, prepare_table, show_lines

BASES = {
    None: "Automatic",
    Basis.ENHANCING: "Enhancing tumour",
    Basis.CORE: "Core (enhancing and non-enhancing)",
    Basis.FLAIR: "FLAIR abnormality",
}


class ResultSection:
    def __init__(self, ui: Any, logic: GliomaEORLogic) -> None:
        self._ui = ui
        prepare_table(ui.extents, resection.TABLE_HEADER)
        ui.basis.addItems(list(BASES.values()))
        ui.basis.connect("activated(int)", lambda index: logic.set_facts(basis=list(BASES)[index]))
        ui.none_left.connect("clicked(bool)", lambda ticked: logic.set_facts(non_enhancing_outlined=ticked))

    def refresh(self, result: resection.Assessment) -> None:
        ui = self._ui
        ui.headline.text = ui.live.text = resection.headline(result)
        show_lines(ui.verdict, resection.verdict_lines(result))
        show_lines(ui.caveats, resection.caveat_lines(result))
        fill_table(ui.extents, resection.table_rows(result), len(Basis))
        ui.basis.currentIndex = list(BASES).index(result.facts.basis)
        ui.none_left.visible = result.verdict.resect_class in ("1", "1 or 2A", "2A")
        ui.none_left.checked = result.facts.non_enhancing_outlined

    def release(self) -> None:
        ui = self._ui
        ui.verdict.text = ui.caveats.text = ""
        fill_table(ui.extents, [], len(Basis))
