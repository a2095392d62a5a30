"""What every module's panel does: follow the scene, run jobs, and show or withhold the result."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import qt
import slicer
from slicer.util import VTKObservationMixin

from neuroonc.errors import InputError, unless_damaged
from neuroonc.workflows.progress import Progress
from NeuroOncSlicer.editor import EmbeddedEditor
from NeuroOncSlicer.folders import Folders
from NeuroOncSlicer.headers import HeaderReader
from NeuroOncSlicer.layouts import Layout, leave_our_layouts
from NeuroOncSlicer.logic import Done
from NeuroOncSlicer.model_chooser import ModelChooser
from NeuroOncSlicer.outline_guard import OutlineGuard
from NeuroOncSlicer.segments import EDIT_EVENTS
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.views import InputViews, SliceViews
from NeuroOncSlicer.volumes import hide_orphans, share_voxels
from NeuroOncSlicer.widgets import show_lines
from NeuroOncSlicer.workers import workers

SETTLE_MS = 5  # one brush stroke sends several events
CAVEATS_SHARE = 0.12  # of the panel's height, at most
CARD_MARGINS = 14  # pixels
ORPHANED = "The scene that was opened has replaced a result. Its segmentations are still there, hidden."
INTERRUPTED = "Opening a scene has stopped the job that was running. Start it again."
DAMAGED = "What this module stored in the scene is damaged, or from a newer NeuroOnc. Close the scene."
READING = "Reading the DICOM headers…"


class ModulePanel(VTKObservationMixin):
    """It drives the widgets that every module's form has under the same names.

    Messages go into labels, not Slicer's dialogs, which copy their text into the log.
    """

    layouts: Sequence[Layout]

    def __init__(self, ui: Any, logic: Any) -> None:
        super().__init__()
        self.ui, self.logic = ui, logic
        self.editor = EmbeddedEditor(ui, logic.moduleName)
        self.message: str | None = None
        self._entered = self._unfolded = False
        self._input_views: InputViews | None = None
        self._viewed: tuple | None = None  # what the views were opened on; None makes them open again
        self._outlines = OutlineGuard()
        self._unproven = bool(logic.getParameterNode().GetParameterCount())  # from a file, and not yet shown
        self._watched: list[tuple[Node, Any]] = []
        self._headers = HeaderReader(self.changed)
        self._timer, self._details = _timer(self.refresh), _timer(self._show_details)
        ui.example.connect("clicked()", lambda: self.start(logic.load_example))
        ui.run.connect("clicked()", self._on_run)
        ui.cancel.connect("clicked()", self._on_cancel)
        ui.reset_views.connect("clicked()", self.open_views_soon)
        ui.confirm.connect("clicked(bool)", logic.confirm)
        self.folders, self.model = Folders(self), ModelChooser(self)
        self.addObserver(self.editor.settings(), "ModifiedEvent", self.editor.refresh)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._on_scene_going)
        self.addObserver(scene, scene.StartImportEvent, self._on_scene_coming)
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndCloseEvent):
            self.addObserver(scene, event, self.changed)
        self.addObserver(scene, scene.EndImportEvent, self._on_import)

    def show_inputs(self) -> tuple[str | None, str | None, list[str]]:
        """Returns what is mistyped, what else stands in the way of a run, and hints."""
        raise NotImplementedError

    def show_result(self) -> list[str]:
        """Returns words for its status, such as "provisional"."""
        raise NotImplementedError

    def show_details(self) -> None:
        """What can wait until the result's numbers are on the screen."""

    def input_views(self) -> InputViews | None:
        """The chosen scans, if the views should show those rather than a result."""
        raise NotImplementedError

    def open_views(self) -> None:
        """Switches to the result's layout, and looks at what matters most."""
        raise NotImplementedError

    def release(self) -> None:
        """Clear the result from the panel."""
        raise NotImplementedError

    def forget_inputs(self) -> None:
        """Clear what was typed and not yet stored."""
        raise NotImplementedError

    def on_run(self) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        self._entered = True
        if not any(layout.showing for layout in self.layouts):
            self._viewed = None
        workers().expect(self.logic.moduleName, True)
        self.refresh()

    def exit(self) -> None:
        self._entered = False
        self.editor.exit()
        workers().expect(self.logic.moduleName, False)

    def cleanup(self) -> None:
        self._entered = False
        self._timer.stop()
        self.removeObservers()
        workers().expect(self.logic.moduleName, False)
        self._headers.cancel()
        self.logic.forget()

    @property
    def updating(self) -> bool:
        """Whether what it shows is about to change, other than by a job of the reader's."""
        return self._timer.active or self._details.active or self._headers.reading

    def changed(self, *_: Any) -> None:
        self._timer.start()

    def on(self, widget: Any, signal: str, action: Callable[..., Any]) -> None:
        """Connect so that a refusal is shown in the panel. As in Qt, the action may take fewer arguments."""
        count = len(inspect.signature(action).parameters)
        widget.connect(signal, lambda *arguments: self.attempt(lambda: action(*arguments[:count])))

    def attempt(self, action: Callable[[], Any]) -> None:
        self.message = None
        try:
            action()
        except InputError as error:
            self.message = str(error)
        self.changed()

    def start(self, job: Callable[[Progress, Done], None], *, opens_views: bool = False) -> None:
        had_result = self.logic.has_result  # a run that fails part way can leave a first result

        def done(error: InputError | None) -> None:
            self.message = str(error) if error else None
            if opens_views and not (error and had_result):
                self.ui.exported.text = ""
                self._viewed = None
            self.refresh()

        self.show_progress("Starting", 0)
        self.editor.put_down()
        self.attempt(lambda: job(self.show_progress, done))
        self.refresh()

    def refresh(self) -> None:
        if not self._entered or slicer.mrmlScene.IsBatchProcessing():
            return
        try:
            with unless_damaged(DAMAGED) if self._unproven else nullcontext():
                self._show()
            self._unproven = False
        except InputError as error:
            self._release()
            self.ui.run.enabled = self.ui.export_button.enabled = self.folders.save.enabled = False
            self.ui.card.visible = False
            show_lines(self.ui.message, [str(error)])
            self._timer.stop()

    def _show(self) -> None:
        ui, running = self.ui, self.logic.running
        mistyped, missing, hints = self._show_inputs_once_read()
        shown, problem = self._try_result()
        self._watch()
        if self._input_views:
            self._input_views.head()
        self.show_sections(shown, running)
        self._fit_caveats()
        self.editor.offer_keys()
        ui.run.enabled = not (running or mistyped or missing)
        ui.confirm.enabled = not mistyped
        self.folders.refresh(can_export=not mistyped)
        ui.example.enabled = not running
        ui.cancel.visible = ui.progress.visible = ui.step.visible = running
        show_lines(ui.hint, [line for line in (mistyped or missing, *hints, *self.model.refresh()) if line])
        show_lines(ui.message, [line for line in (self.message, problem) if line])

    def _show_inputs_once_read(self) -> tuple[str | None, str | None, list[str]]:
        if self._headers.busy_with_new():
            return None, READING, []
        findings = self.show_inputs()
        self._input_views = self.input_views()
        return findings

    def show_sections(self, has_result: bool, running: bool) -> None:
        ui = self.ui
        ui.card.visible = ui.export_section.visible = has_result
        for section in (ui.review_section, ui.result_section, ui.card, ui.export_section):
            section.enabled = has_result and not running  # an edit made now would be replaced unasked
        if self._unfolded != has_result:
            self._unfolded = ui.inputs_section.collapsed = has_result
            ui.review_section.collapsed = ui.result_section.collapsed = not has_result

    def _fit_caveats(self) -> None:
        """They stand above the confirmation, and scroll where they would crowd out the tools."""
        ui = self.ui
        ui.caveat_area.visible = bool(ui.caveats.text)
        needed = ui.caveats.heightForWidth(ui.work.width - CARD_MARGINS)
        ui.caveat_area.setFixedHeight(max(min(needed, round(CAVEATS_SHARE * ui.frame.height)), 0))

    def _try_result(self) -> tuple[bool, str | None]:
        """Whether there is one to show, and if a stored one cannot be shown, why."""
        try:
            self._open_views_if_due()
            if not self.logic.has_result:
                self._release()
                return False, None
            self._outlines.restore()
            remarks, confirmed = self.show_result(), self.logic.confirmed
        except InputError as error:
            self._release()
            self._timer.stop()  # showing and releasing both change the scene, and would take turns for ever
            return False, str(error)
        status = ["Confirmed by the reader" if confirmed else "Not reviewed", *["edited"] * self.logic.edited]
        self.ui.review_status.text, self.ui.confirm.checked = ", ".join(status + remarks), confirmed
        self._details.start()
        return True, None

    def _open_views_if_due(self) -> None:
        subject = self._input_views, self.logic.has_result
        if subject == self._viewed:
            return
        self._viewed = subject
        if self._input_views:
            self._input_views.show()
        elif self.logic.has_result:
            self.open_views()
        else:
            leave_our_layouts()

    def _show_details(self) -> None:
        if self._entered and not self._timer.active:  # or the refresh that is due will ask again
            self.show_details()

    def _release(self) -> None:
        self._details.stop()
        self.editor.release()
        self.release()
        for label in ("headline", "live", "review_status", "caveats", "exported"):
            getattr(self.ui, label).text = ""
        self.ui.confirm.checked = False

    def _watch(self) -> None:
        segmentations = [nodes.node("segmentation") for nodes in self.logic.stored_visits]
        watched = [(self.logic.getParameterNode(), "ModifiedEvent")]
        watched += [(node, event) for node in segmentations if node for event in EDIT_EVENTS]
        layers = dict.fromkeys(node for layout in self.layouts for node in SliceViews(layout).layers)
        watched += [(node, "ModifiedEvent") for node in layers]
        if watched != self._watched:
            self.removeObservers(self._on_edit)
            self._watched = watched
            for node, event in watched:
                self.addObserver(node, event, self._on_edit)

    def _on_edit(self, *_: Any) -> None:
        """Apart from `changed`, so that the nodes' observers can be removed without the scene's."""
        self.changed()

    def _on_scene_going(self, *_: Any) -> None:
        self.removeObservers(self._on_edit)
        self._watched = []
        self._outlines.forget()
        self.message = self._input_views = None
        self._viewed = None
        self._headers.cancel()
        with suppress(InputError), unless_damaged(DAMAGED):
            self.logic.forget()
        self.forget_inputs()
        self.model.forget()
        self._release()

    def _on_scene_coming(self, *_: Any) -> None:
        interrupted = self.logic.running and not self.logic.saving
        self._on_scene_going()
        self.message = INTERRUPTED if interrupted else self.message

    def _on_import(self, *_: Any) -> None:
        self.editor.put_down()  # the scene has brought back the effect that was in hand
        self._unproven = True
        share_voxels()
        self.message = ORPHANED if hide_orphans(self.logic.getParameterNode()) else self.message
        self.changed()

    def open_views_soon(self) -> None:
        self._viewed = None
        self.changed()

    def show_progress(self, step: str, share: float) -> None:
        self.ui.step.text, self.ui.progress.value = step, round(100 * share)

    def _on_run(self) -> None:
        """Clicks that were queued while Slicer was busy arrive before the button has been disabled."""
        self.refresh()
        if self.ui.run.enabled:
            self.on_run()

    def _on_cancel(self) -> None:
        self.logic.cancel()
        self.message = None
        self.refresh()


def _timer(action: Callable[[], None]) -> Any:
    timer = qt.QTimer()
    timer.setSingleShot(True)
    timer.setInterval(SETTLE_MS)
    timer.connect("timeout()", action)
    return timer
