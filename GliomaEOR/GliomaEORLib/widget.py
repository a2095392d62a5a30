"""The panel, made of its sections."""

from functools import partial
from typing import Any

import slicer

from GliomaEORLib.inputs_section import InputsSection
from GliomaEORLib.logic import GliomaEORLogic
from GliomaEORLib.result_section import ResultSection
from GliomaEORLib.review_section import ReviewSection
from NeuroOncSlicer.panel import ModulePanel

REPLACE_REVIEW = (
    "Running again replaces the result that you have reviewed. Your corrected segmentation stays in the "
    "scene, hidden, and can be chosen as a mask under Advanced. Run again?"
)
KEEP_STATEMENTS = (
    "These are other scans than before. Do the dates and the biopsy tick under Inputs apply to them?"
)


class Panel(ModulePanel):
    def __init__(self, ui: Any, logic: GliomaEORLogic) -> None:
        super().__init__(ui, logic)
        self._inputs = InputsSection(self)
        self._review = ReviewSection(ui, logic, self.editor)
        self._result = ResultSection(ui, logic)

    def show_inputs(self) -> tuple[str | None, str | None, list[str]]:
        self._inputs.refresh()
        hints = [f"Loaded but not used: {', '.join(unused)}."] if (unused := self.logic.inputs.unused) else []
        if self.logic.inputs_changed:
            hints.append("The inputs have changed since this result. Run again to use them.")
        return self._inputs.date_error, self.logic.inputs.missing, hints

    def show_result(self) -> list[str]:
        result = self.logic.assessment()
        self._result.refresh(result)
        self._review.refresh(result)
        return ["provisional"] * bool(result.doubts) + ["of the earlier inputs"] * self.logic.inputs_changed

    def open_views(self) -> None:
        self._review.open_views()

    def release(self) -> None:
        self._review.release()
        self._result.release()

    def forget_inputs(self) -> None:
        self._inputs.forget()

    def on_run(self) -> None:
        logic = self.logic
        if (logic.edited or logic.state.get("confirmed")) and not slicer.util.confirmOkCancelDisplay(
            REPLACE_REVIEW
        ):
            return
        keep = not logic.statements_may_be_stale or slicer.util.confirmYesNoDisplay(KEEP_STATEMENTS)
        self.start(partial(logic.run, keep_statements=keep), opens_views=True)
