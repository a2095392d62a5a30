"""The panel: it follows the scene, runs jobs and keeps its sections up to date."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.util import VTKObservationMixin

from GliomaEORLib.inputs_section import InputsSection
from GliomaEORLib.logic import Done, GliomaEORLogic
from GliomaEORLib.result_section import ResultSection
from GliomaEORLib.review_section import ReviewSection
from neuroonc.errors import InputError, WouldOverwriteError
from neuroonc.reporting.folder import RESULT
from neuroonc.workflows.progress import Progress
from NeuroOncSlicer.segments import EDIT_EVENTS
from NeuroOncSlicer.widgets import show_lines

SETTLE_MS = 30  # one brush stroke sends several events
REPLACE_REVIEW = (
    "Running again replaces the result that you have reviewed. Your corrected segmentation stays in the "
    "scene, hidden, and can be chosen as a mask under Advanced. Run again?"
)


class Panel(VTKObservationMixin):
    """Messages go into labels, not Slicer's dialogs, which copy their text into the log."""

    def __init__(self, ui: Any, logic: GliomaEORLogic) -> None:
        super().__init__()
        self._ui, self._logic = ui, logic
        self._entered = False
        self._message: str | None = None
        self._watched: list = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(SETTLE_MS)
        self._timer.connect("timeout()", self.refresh)
        self._inputs = InputsSection(ui, logic, self._changed)
        self._review = ReviewSection(ui, logic)
        self._result = ResultSection(ui, logic)
        ui.example.connect("clicked()", lambda: self._start(logic.load_example, self._finished))
        ui.run.connect("clicked()", self._on_run)
        ui.cancel.connect("clicked()", self._on_cancel)
        ui.export_button.connect("clicked()", self._on_export)
        scene = slicer.mrmlScene
        for event in (scene.StartCloseEvent, scene.StartImportEvent):
            self.addObserver(scene, event, self._on_scene_going)
        for event in (
            scene.NodeAddedEvent,
            scene.NodeRemovedEvent,
            scene.EndCloseEvent,
            scene.EndImportEvent,
        ):
            self.addObserver(scene, event, self._changed)

    def enter(self) -> None:
        self._entered = True
        self._review.editor.enter()
        self.refresh()

    def exit(self) -> None:
        self._entered = False
        self._review.editor.exit()

    def cleanup(self) -> None:
        self._entered = False
        self._timer.stop()
        self.removeObservers()
        self._logic.forget()

    def refresh(self) -> None:
        if not self._entered or slicer.mrmlScene.IsBatchProcessing():
            return
        ui, logic = self._ui, self._logic
        self._watch()
        self._inputs.refresh()
        problem = self._show_result()
        obstacle = self._inputs.date_error or logic.inputs.missing
        ui.run.enabled = not logic.running and not obstacle
        ui.example.enabled = not logic.running
        ui.cancel.visible = ui.progress.visible = ui.step.visible = logic.running
        stale = (
            "The inputs have changed since this result. Run again to use them."
            if logic.inputs_changed
            else None
        )
        show_lines(ui.hint, [line for line in (obstacle, stale) if line])
        show_lines(ui.message, [line for line in (self._message, problem) if line])

    def _show_result(self) -> str | None:
        """Returns why a stored result cannot be shown."""
        ui, result, problem = self._ui, None, None
        try:
            if self._logic.has_result:
                result = self._logic.assessment()
                self._result.refresh(result)
                self._review.refresh(result)
        except InputError as error:
            result, problem = None, str(error)
        if not result:
            self._result.release()
            self._review.release()
        for section in (ui.review_section, ui.result_section, ui.export_section):
            if section.enabled != bool(result):
                section.enabled, section.collapsed = bool(result), not result
                ui.inputs_section.collapsed = bool(result)
        return problem

    def _watch(self) -> None:
        segmentations = [nodes.node("segmentation") for nodes in self._logic.visits.values()]
        watched = [(self._logic.getParameterNode(), "ModifiedEvent")]
        watched += [(node, event) for node in segmentations if node for event in EDIT_EVENTS]
        if watched != self._watched:
            self.removeObservers(self._on_edit)
            self._watched = watched
            for node, event in watched:
                self.addObserver(node, event, self._on_edit)

    def _changed(self, *_: Any) -> None:
        self._timer.start()

    def _on_edit(self, *_: Any) -> None:
        """Apart from `_changed`, so that the nodes' observers can be removed without the scene's."""
        self._changed()

    def _on_scene_going(self, *_: Any) -> None:
        self.removeObservers(self._on_edit)
        self._watched, self._message = [], None
        self._logic.forget()
        self._inputs.forget()
        self._review.release()
        self._result.release()
        self._ui.exported.text = ""

    def _on_run(self) -> None:
        reviewed = self._logic.edited or self._logic.state.get("confirmed")
        if not reviewed or slicer.util.confirmOkCancelDisplay(REPLACE_REVIEW):
            self._start(self._logic.run, self._segmented)

    def _start(self, job: Callable[[Progress, Done], None], done: Done) -> None:
        self._message = None
        self._on_progress("Starting", 0)
        try:
            job(self._on_progress, done)
        except InputError as error:
            self._message = str(error)
        self.refresh()

    def _on_progress(self, step: str, share: float) -> None:
        self._ui.step.text, self._ui.progress.value = step, round(100 * share)

    def _on_cancel(self) -> None:
        self._logic.cancel()
        self.refresh()

    def _finished(self, error: InputError | None) -> None:
        self._message = str(error) if error else None
        self.refresh()

    def _segmented(self, error: InputError | None) -> None:
        self._finished(error)
        if not error:
            self._ui.exported.text = ""
            if self._entered:
                self._review.open_views()

    def _on_export(self) -> None:
        folder = qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), "Export into a folder")
        if not folder:
            return
        try:
            try:
                if Path(folder, RESULT).exists():
                    raise WouldOverwriteError
                self._logic.export(folder)
            except WouldOverwriteError:
                if not slicer.util.confirmOkCancelDisplay("This folder already holds a result. Replace it?"):
                    return
                self._logic.export(folder, overwrite=True)
            self._ui.exported.text = f"Exported to {folder}"
        except InputError as error:
            self._ui.exported.text = str(error)
