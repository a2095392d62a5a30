"""Moving between the steps, and the pages that lead to an outline."""

from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np
import slicer

from MeningiomaResectabilityLib.head_nodes import segment_id
from MeningiomaResectabilityLib.inputs import STUDY
from MeningiomaResectabilityLib.layout import LAYOUT
from MeningiomaResectabilityLib.marks import BOX, EXCLUDE, INCLUDE, Marks
from MeningiomaResectabilityLib.steps import Step, preparation_lines
from MeningiomaResectabilityLib.views import Views
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.measurement import radiomics
from neuroonc.segmentation.meningioma.hints import Hints
from neuroonc.workflows.progress import Progress
from NeuroOncSlicer.dicom import dicom_series
from NeuroOncSlicer.logic import Done
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.scan_choice import ScanChoice
from NeuroOncSlicer.scan_nodes import SUBTRACTION
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.views import InputView, InputViews
from NeuroOncSlicer.widgets import quietly, show_lines

START_AFRESH = (
    "These scans start a new result. Your outlines stay in the scene, hidden, and can be chosen as a mask "
    "under Advanced. Your answers are cleared. Go on?"
)
REPLACE_OUTLINE = "This replaces the outline that you corrected or gave. Replace it?"
REMOVE = "Remove this tumour, with its outline and your answers?"


class Wizard:
    def __init__(self, panel: ModulePanel) -> None:
        self._panel = panel
        ui, logic = self._ui, self._logic = panel.ui, panel.logic
        self.views, self.marks = Views(logic.nodes), Marks(self._on_marks)
        self._scan, self._marks_moved, self._editing = ScanChoice(ui.scan, logic), False, False
        panel.on(ui.back, "clicked()", self.back)
        for kind in (INCLUDE, EXCLUDE, BOX):
            panel.on(getattr(ui, f"place_{kind}"), "clicked()", partial(self.marks.toggle, kind))
        panel.on(ui.clear_points, "clicked()", self._clear_points)
        panel.on(ui.draw_instead, "clicked()", lambda: self.go(Step.REVIEW))
        panel.on(ui.threshold, "valueChanged(int)", lambda value: logic.outliner.set_threshold(value))
        panel.on(ui.automatic, "clicked()", lambda: logic.outliner.set_threshold(None))
        panel.on(ui.tumour, "activated(int)", lambda index: self._select(logic.tumours.entries[index].number))
        panel.on(ui.add_tumour, "clicked()", self._add_tumour)
        panel.on(ui.remove_tumour, "clicked()", self._remove_tumour)
        self._segment = ""
        self._click_due = True  # on arriving at step 3, the next click in a view places a point
        mouse = slicer.app.applicationLogic().GetInteractionNode()
        panel.addObserver(mouse, mouse.InteractionModeChangedEvent, panel.changed)
        panel.addObserver(panel.editor.settings(), "ModifiedEvent", self._on_segment)

    @property
    def step(self) -> Step:
        """A step that has lost what it needs, as after reopening a scene, gives way to an earlier one."""
        logic = self._logic
        step = Step(logic.state.get("step", Step.SCANS))
        try:
            masses = logic.nodes.masses() if logic.nodes.intact else None
        except InputError:
            masses = None
        if masses is None:
            return Step.SCANS
        if step is Step.THRESHOLD and not logic.outliner.survey:
            return Step.POINT
        return Step.REVIEW if step is Step.RESULT and logic.tumours.current.number not in masses else step

    @property
    def missing(self) -> str | None:
        """What stands in the way of the next step."""
        logic, step = self._logic, self.step
        if step is Step.SCANS:
            return logic.inputs.missing if self._needs_preparing else None
        if step is Step.POINT and not (logic.outliner.has_hints or self._outlined):
            return "Click once inside the tumour, in any slice view."
        if step is Step.REVIEW and not self._outlined:
            return "This tumour has no outline yet. Paint it, go back and click in it, or remove it."
        return None

    def next(self) -> None:
        logic, step = self._logic, self.step
        if step is Step.SCANS and self._needs_preparing:
            if not logic.nodes.edited or slicer.util.confirmOkCancelDisplay(START_AFRESH):
                self._panel.start(
                    self._then(logic.prepare, lambda: self.go(Step.SUBTRACTION)), opens_views=True
                )
        elif step is Step.SUBTRACTION and self._outlined and not logic.outliner.has_hints:
            self.go(Step.REVIEW)
        elif step is Step.POINT and not logic.outliner.survey:
            if logic.outliner.has_hints:
                self._panel.start(self._then(logic.survey, lambda: self.go(Step.THRESHOLD)))
            else:
                self.go(Step.REVIEW)
        elif step is Step.THRESHOLD:
            if not logic.outliner.would_lose_work or slicer.util.confirmOkCancelDisplay(REPLACE_OUTLINE):
                if logic.outliner.changes_outline:
                    self._forget_strokes()
                logic.outliner.accept(replace_corrected=True)
                self.go(Step.REVIEW)
        elif step < Step.RESULT:
            self.go(Step(step + 1))

    def back(self) -> None:
        self._logic.cancel()
        self.go(Step(max(self.step - 1, Step.SCANS)))

    def go(self, step: Step) -> None:
        logic = self._logic
        self._panel.editor.put_down()
        self._ui.exported.text = ""
        logic.state.set("step", step)
        logic.state.set("scan", SUBTRACTION if step is Step.SUBTRACTION else Sequence.T1C)
        if step is Step.REVIEW:
            logic.nodes.add_segment(logic.tumours.current.number)
        self.leave_step()
        if step is Step.POINT and not (logic.outliner.has_hints or self._outlined):
            self.views.zoom_out()
        if step >= Step.REVIEW:
            self.look_at_tumour()
        if step is Step.RESULT and radiomics.installed() and logic.features_due and not logic.running:
            self._panel.start(logic.compute_features)

    def look_at_tumour(self) -> None:
        if mass := self._logic.nodes.masses().get(self._logic.tumours.current.number):
            self.views.look_at_tumour(mass)

    def input_views(self) -> InputViews | None:
        """The chosen T1c, while it is still to be prepared."""
        if not (scan := self._unprepared):
            return None
        heading = _day(scan), Sequence.T1C.display_name
        return InputViews(LAYOUT, tuple(InputView(scan, (plane, *heading), plane) for plane in LAYOUT.slices))

    def leave_step(self) -> None:
        """Stops the mouse from placing points, until the reader is at step 3 again."""
        self.marks.stop_placing()
        self._click_due = True

    def take_marks(self) -> None:
        """Once the markups' own events are over: Slicer is still placing the point while it sends them."""
        moved, self._marks_moved = self._marks_moved, False
        if moved and (hints := self.marks.read()) is not None:
            logic = self._logic
            logic.cancel()
            logic.outliner.set_hints(hints)
            if logic.outliner.has_hints:
                self._panel.start(self._then(logic.survey, self._look_at_click, self._forget_lone_click))

    def refresh(self) -> None:
        ui, logic, step, entry = self._ui, self._logic, self.step, self._logic.tumours.current
        show_lines(ui.preparation, preparation_lines(logic.nodes.evidence().record))
        self._list_tumours()
        previewing, mass = step in (Step.POINT, Step.THRESHOLD), logic.nodes.masses().get(entry.number)
        preview = logic.outliner.preview() if previewing else None
        if previewing:
            self.marks.show(entry.hints, self.views.slices)
        else:
            self.marks.clear()
        if step is Step.POINT and self._click_due:
            self._click_due = False
            self.marks.place(INCLUDE)
        for kind in (INCLUDE, EXCLUDE, BOX):
            getattr(ui, f"place_{kind}").checked = kind == self.marks.placing
        scan, lines = self._scan.refresh(), mass.diameters if mass and step is Step.RESULT else None
        if not self._unprepared:
            day = _day(logic.inputs.used(STUDY).get(Sequence.T1C))
            self.views.refresh(scan, day, logic.nodes.show_preview(preview), lines)
        if step >= Step.REVIEW:
            self._edit(entry.number, scan)
        if found := logic.outliner.survey:
            with quietly(ui.threshold) as slider:
                slider.setRange(*map(round, found.limits))
                slider.value = round(found.threshold if entry.threshold is None else entry.threshold)
            ui.threshold_value.text, ui.automatic.enabled = (
                f"{ui.threshold.value}%",
                entry.threshold is not None,
            )
        show_lines(ui.preview, [f"Preview: {preview.ml:.2f} ml", *found.doubts] if preview else [])

    def release(self) -> None:
        self.marks.clear()
        self.views.release()
        self._marks_moved, self._editing = False, False
        self._click_due = True
        self._ui.preparation.text = self._ui.preview.text = ""

    @property
    def _unprepared(self) -> Node | None:
        scan = self._logic.inputs.node(STUDY, Sequence.T1C)
        return scan if self.step is Step.SCANS and self._needs_preparing else None

    @property
    def _outlined(self) -> bool:
        return self._logic.tumours.current.number in self._logic.nodes.masses()

    @property
    def _needs_preparing(self) -> bool:
        try:
            return (
                not (self._logic.nodes.intact and self._logic.nodes.prepared()) or self._logic.inputs_changed
            )
        except InputError:
            return True

    def _then(
        self,
        job: Callable[[Progress, Done], None],
        action: Callable[[], None],
        if_refused: Callable[[], None] = lambda: None,
    ) -> Callable[[Progress, Done], None]:
        """The job, followed by the action if it succeeds."""

        def start(progress: Progress, done: Done) -> None:
            def finished(error: InputError | None) -> None:
                try:
                    (if_refused if error else action)()
                except InputError as refusal:  # a node that it needs was deleted meanwhile
                    error = refusal
                done(error)

            job(progress, finished)

        return start

    def _look_at_click(self) -> None:
        hints = self._logic.tumours.current.hints
        if len(hints.include) < 2 and not hints.exclude and (points := hints.include or hints.box):
            self.views.look_at(np.mean(points, axis=0))

    def _forget_lone_click(self) -> None:
        """A first click that found no tumour makes way for the next."""
        hints = self._logic.tumours.current.hints
        if hints == Hints(include=hints.include[:1]):
            self._logic.outliner.set_hints(Hints())
            self._click_due = True

    def _list_tumours(self) -> None:
        tumours, masses, combo = self._logic.tumours, self._logic.nodes.masses(), self._ui.tumour
        names = [
            f"Tumour {each.number}: "
            + (f"{masses[each.number].mask.ml:.2f} ml" if each.number in masses else "no outline yet")
            for each in tumours.entries
        ]
        if names != [combo.itemText(index) for index in range(combo.count)]:
            combo.clear()
            combo.addItems(names)
        combo.currentIndex = tumours.entries.index(tumours.current)

    def _edit(self, number: int, scan: str) -> None:
        nodes = self._logic.nodes
        self._editing = False  # the editor picks a segment of its own when it gets a segmentation
        nodes.add_segment(number)
        self._panel.editor.edit(nodes.node("segmentation"), nodes.scan(scan))
        self._ui.editor.setCurrentSegmentID(segment_id(number))
        self._editing = True

    def _forget_strokes(self) -> None:
        """Undo restores all segments at once: it would drop a tumour outlined since, or revive one."""
        self._panel.editor.forget_history()

    def _on_segment(self, *_: object) -> None:
        """The editor's own signal would miss the keys that choose a segment."""
        earlier, self._segment = self._segment, self._ui.editor.currentSegmentID()
        if self._segment != earlier and self._editing and self.step >= Step.REVIEW:
            for entry in self._logic.tumours.entries:
                if self._segment == segment_id(entry.number):
                    self._logic.tumours.select(entry.number)
                    self.look_at_tumour()

    def _on_marks(self) -> None:
        self._marks_moved = True
        self._panel.changed()

    def _clear_points(self) -> None:
        self._logic.cancel()
        self._logic.outliner.set_hints(Hints())
        self.go(Step.POINT)

    def _select(self, number: int) -> None:
        self._logic.tumours.select(number)
        self.go(self.step if self._outlined else Step.POINT)

    def _add_tumour(self) -> None:
        self._logic.tumours.add()
        self.go(Step.POINT)

    def _remove_tumour(self) -> None:
        if not self._outlined or slicer.util.confirmOkCancelDisplay(REMOVE):
            self._logic.cancel()
            self._forget_strokes()
            self._logic.remove_tumour()
            self.go(Step.REVIEW if self._outlined else Step.POINT)


def _day(scan: Node | None) -> date | None:
    series = dicom_series(scan) if scan else None
    return series.day if series else None
