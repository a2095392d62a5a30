"""The panel, made of its sections."""

from functools import partial
from typing import Any

import slicer

from GliomaEORLib import views
from GliomaEORLib.inputs_section import InputsSection
from GliomaEORLib.layout import LAYOUTS
from GliomaEORLib.logic import GliomaEORLogic
from GliomaEORLib.resectability_section import ResectabilitySection
from GliomaEORLib.result_section import ResultSection
from GliomaEORLib.review_section import ReviewSection
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting import resectability
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.training_set import TrainingSet
from NeuroOncSlicer.views import InputViews
from NeuroOncSlicer.widgets import show_lines

REPLACE_REVIEW = (
    "Running again replaces the result that you have reviewed. Your corrected segmentation stays in the "
    "scene, hidden, and can be chosen as a mask under Advanced. Your ticks stay only with the same scans. "
    "Run again?"
)
KEEP_STATEMENTS = (
    "These are other scans than before. Do the dates, the biopsy tick and the dominant side apply to them?"
)


class Panel(ModulePanel):
    layouts = LAYOUTS

    def __init__(self, ui: Any, logic: GliomaEORLogic) -> None:
        super().__init__(ui, logic)
        self._inputs = InputsSection(self)
        self._review = ReviewSection(ui, logic, self.editor, self.open_views_soon)
        self._resectability = ResectabilitySection(self, self.open_views_soon)
        self._result, self.training_set = ResultSection(ui, logic), TrainingSet(self)

    def show_inputs(self) -> tuple[str | None, str | None, list[str]]:
        self._inputs.refresh()
        hints = [f"Loaded but not used: {', '.join(unused)}."] if (unused := self.logic.inputs.unused) else []
        if self.logic.inputs_changed:
            hints.append("The inputs have changed since this result. Run again to use them.")
        return self._inputs.date_error, self.logic.inputs.missing or self.logic.date_conflict, hints

    def show_result(self) -> list[str]:
        logic = self.logic
        prediction = logic.prediction()
        if logic.visits[POST].stored:
            self._result.refresh(result := logic.assessment())
            doubts = result.doubts
        else:
            self._result.refresh_before(logic.visits[PRE].visit(), logic.basis, logic.facts.basis)
            doubts = prediction.doubts
        show_lines(self.ui.live, [resectability.headline(prediction)] if logic.planning else [])
        self._review.refresh()
        return ["provisional"] * bool(doubts) + ["of the earlier inputs"] * logic.inputs_changed

    def show_details(self) -> None:
        self._review.refresh_details()

    def show_sections(self, has_result: bool, running: bool) -> None:
        super().show_sections(has_result, running)
        self._resectability.refresh(running)
        self.training_set.refresh(has_result)

    def input_views(self) -> InputViews | None:
        return None if self.logic.has_result else views.input_views(self.logic)

    def open_views(self) -> None:
        self._review.open_views()
        self._resectability.views_opened()

    def release(self) -> None:
        self._review.release()
        self._resectability.release()
        self._result.release()

    def forget_inputs(self) -> None:
        self._inputs.forget()

    def on_run(self) -> None:
        logic = self.logic
        if logic.run_replaces_review and not slicer.util.confirmOkCancelDisplay(REPLACE_REVIEW):
            return
        keep = not logic.statements_may_be_stale or slicer.util.confirmYesNoDisplay(KEEP_STATEMENTS)
        self.start(partial(logic.run, keep_statements=keep), opens_views=True)
