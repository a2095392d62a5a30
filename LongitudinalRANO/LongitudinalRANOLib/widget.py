"""The panel, made of its sections."""

from functools import partial
from typing import Any

import slicer

from LongitudinalRANOLib.forms import SettingsForm
from LongitudinalRANOLib.inputs_section import InputsSection
from LongitudinalRANOLib.layout import LAYOUTS
from LongitudinalRANOLib.logic import LongitudinalRANOLogic
from LongitudinalRANOLib.review_section import ReviewSection
from neuroonc.reporting import course
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.training_set import TrainingSet
from NeuroOncSlicer.views import InputViews
from NeuroOncSlicer.widgets import fill_table, prepare_table, show_lines

REPLACE_CORRECTED = (
    "The scans, the stage or the model of {} visit(s) that you corrected have changed. Segment them again? "
    "Your corrected segmentations stay in the scene, hidden. With No, only the other visits are segmented."
)
VISIBLE_CALLS = 8


class Panel(ModulePanel):
    layouts = LAYOUTS

    def __init__(self, ui: Any, logic: LongitudinalRANOLogic) -> None:
        super().__init__(ui, logic)
        self._inputs, self._settings, self.review = (
            InputsSection(self),
            SettingsForm(self),
            ReviewSection(self),
        )
        self.training_set = TrainingSet(self)
        ui.confirm.text = "I have reviewed the outlines and confirm these calls"
        ui.inputs_section.connect("contentsCollapsed(bool)", self.changed)
        self.on(ui.calls, "cellClicked(int,int)", lambda row: self.review.select(row))

    def show_inputs(self) -> tuple[str | None, str | None, list[str]]:
        self._inputs.refresh()
        self._settings.refresh()
        segmenter = self.logic.segmenter
        self.ui.inputs_section.enabled = not self.logic.running
        waiting = len(segmenter.pending)
        hints = [f"{waiting} visit(s) still to be segmented."] if waiting and self.logic.has_result else []
        idle = not waiting and not self.ui.inputs_section.collapsed  # which holds the Run button
        return None, segmenter.missing or ("Every visit is segmented." if idle else None), hints

    def show_result(self) -> list[str]:
        ui, result, current = self.ui, self.logic.assessment(), self.review.current
        self.review.refresh(result)
        ui.headline.text = course.headline(current)
        ui.reason.text = current.call.reason
        show_lines(ui.caveats, current.notes)
        show_lines(ui.episodes, course.episode_lines(result))
        prepare_table(ui.calls, course.table_header(result), stretched=4)
        fill_table(ui.calls, course.table_rows(result), min(len(result.visits), VISIBLE_CALLS))
        ui.calls.selectRow(result.visits.index(current))
        elsewhere = sum(bool(visit.notes) for visit in result.visits if visit is not current)
        remarks = ["imaging only"] * current.call.imaging_only + ["incomplete"] * bool(
            self.logic.segmenter.pending
        )
        return remarks + [f"notes at {elsewhere} other visit(s)"] * bool(elsewhere)

    def show_sections(self, has_result: bool, running: bool) -> None:
        super().show_sections(has_result, running)
        self.training_set.refresh(has_result)

    def input_views(self) -> InputViews | None:
        return None if self.logic.has_result else self._inputs.input_views()

    def open_views(self) -> None:
        self.review.open_views()

    def release(self) -> None:
        self.review.release()
        self.ui.reason.text = self.ui.episodes.text = ""
        fill_table(self.ui.calls, [], 1)

    def forget_inputs(self) -> None:
        self._inputs.forget()

    def on_run(self) -> None:
        corrected = len(self.logic.corrected_and_pending)
        replace = bool(corrected and slicer.util.confirmYesNoDisplay(REPLACE_CORRECTED.format(corrected)))
        self.start(partial(self.logic.run, replace_corrected=replace), opens_views=True)
