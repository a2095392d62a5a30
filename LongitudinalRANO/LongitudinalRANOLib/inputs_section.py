"""The panel's Inputs section: the visit table, the selected visit's scans, and the events."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer

from LongitudinalRANOLib import sources
from LongitudinalRANOLib.layout import LAYOUTS
from neuroonc.clinical.course import Event, EventKind
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.tables.dates import parse_dates
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.study_nodes import LABELS, ROLES
from NeuroOncSlicer.views import InputView, InputViews
from NeuroOncSlicer.widgets import fill_table, prepare_table, quietly

EVENTS = {
    EventKind.SURGERY: "Surgery",
    EventKind.RADIOTHERAPY_END: "End of radiotherapy",
    EventKind.NEW_TREATMENT: "New treatment",
}
REMOVE_VISIT = (
    "Remove this visit and its result? A segmentation that you corrected stays in the scene, hidden."
)
VISIBLE_VISITS = 5


class InputsSection:
    def __init__(self, panel: ModulePanel) -> None:
        ui = self._ui = panel.ui
        self._panel, self._logic, self._plan = panel, panel.logic, panel.logic.plan
        prepare_table(ui.visits, ("Date", "Scans", "State"), stretched=1)
        prepare_table(ui.events, ("Date", "Event", ""), stretched=1)
        ui.event_kind.addItems(list(EVENTS.values()))
        ui.sequence.setMRMLScene(slicer.mrmlScene)
        for role in ROLES:
            getattr(ui, role).setMRMLScene(slicer.mrmlScene)
            getattr(ui, role).connect("nodeActivated(vtkMRMLNode*)", self._chooser(role))
        panel.on(ui.from_volumes, "clicked()", lambda: sources.add_loaded_volumes(self._plan))
        panel.on(
            ui.sequence,
            "nodeActivated(vtkMRMLNode*)",
            lambda node: sources.add_sequence(self._plan, node) if node else None,
        )
        ui.from_folder.connect(
            "clicked()", lambda: self._load(qt.QFileDialog.getExistingDirectory, "A folder of studies")
        )
        ui.from_table.connect(
            "clicked()", lambda: self._load(qt.QFileDialog.getOpenFileName, "A visits table")
        )
        panel.on(ui.add_visit, "clicked()", lambda: self._logic.state.set("selected", self._plan.add()))
        panel.on(ui.remove_visit, "clicked()", self._remove_visit)
        ui.visits.connect(
            "cellClicked(int,int)", lambda row: self._logic.state.set("selected", self._plan.entries[row].key)
        )
        panel.on(ui.date, "editingFinished()", self._set_date)
        panel.on(ui.add_event, "clicked()", self._add_event)
        panel.on(ui.events, "cellClicked(int,int)", self._remove_event)

    @property
    def _key(self) -> str | None:
        keys = [entry.key for entry in self._plan.entries]
        selected = self._logic.state.get("selected")
        return selected if selected in keys else next(iter(keys), None)

    def input_views(self) -> InputViews | None:
        """The scans of the first, the selected and the last visit."""
        views = {}
        for entry in self._plan.entries:
            if sequence := self._plan.reference(entry.key):
                heading = entry.date or "No date", sequence.display_name
                views[entry.key] = InputView(self._plan.node(entry.key, sequence), heading)
        if not (keys := list(views)):
            return None
        shown = tuple(view for key, view in views.items() if key in (keys[0], self._key, keys[-1]))
        return InputViews(LAYOUTS[len(shown) - 1], shown)

    def refresh(self) -> None:
        ui, plan, key, segmenter = self._ui, self._plan, self._key, self._logic.segmenter
        entries, pending = plan.entries, segmenter.pending
        rows = []
        for entry in entries:
            nodes = plan.nodes(entry.key)
            scans = [sequence.display_name for sequence in Sequence if sequence in nodes] + ["mask"] * (
                LABELS in nodes
            )
            state = (
                "done" if entry not in pending else "changed" if segmenter.nodes(entry).stored else "to do"
            )
            rows.append((str(entry.date or "no date"), ", ".join(scans), state))
        fill_table(ui.visits, rows, VISIBLE_VISITS)
        ui.selected_visit.enabled = ui.remove_visit.enabled = key is not None
        if key:
            ui.visits.selectRow([entry.key for entry in entries].index(key))
        if not ui.date.modified:
            ui.date.text = str(plan.entry(key).date or "") if key else ""
        for name in (*ROLES, "sequence"):
            with quietly(getattr(ui, name)) as selector:
                selector.setCurrentNode(plan.node(key, name) if key else None)
        events = [(str(event.date), EVENTS[event.kind], "Remove") for event in plan.events]
        fill_table(ui.events, events, min(len(events), VISIBLE_VISITS))
        ui.events.visible = bool(events)

    def forget(self) -> None:
        self._ui.date.text = self._ui.event_date.text = ""

    def _chooser(self, role: str) -> Callable[[Any], None]:
        return lambda node: self._plan.choose(self._key, role, node)

    def _load(self, ask: Callable[..., str], title: str) -> None:
        if source := ask(slicer.util.mainWindow(), title):
            self._panel.start(partial(self._logic.load, source))

    def _remove_visit(self) -> None:
        key = self._key
        if not self._logic.segmenter.nodes(
            self._plan.entry(key)
        ).stored or slicer.util.confirmOkCancelDisplay(REMOVE_VISIT):
            self._logic.remove_visit(key)

    def _set_date(self) -> None:
        """A date that is refused leaves the field, so that what it shows is always what counts."""
        key, text, self._ui.date.modified = self._key, self._ui.date.text, False
        if key and text.strip():
            self._logic.state.set("selected", key)  # the row moves with its date
            self._plan.set_date(key, _date(text))

    def _add_event(self) -> None:
        event = Event(list(EVENTS)[self._ui.event_kind.currentIndex], _date(self._ui.event_date.text))
        self._plan.set_events({*self._plan.events, event})
        self._ui.event_date.text = ""

    def _remove_event(self, row: int, column: int) -> None:
        if column == 2:
            self._plan.set_events({*self._plan.events} - {self._plan.events[row]})


def _date(text: str) -> Any:
    try:
        return parse_dates([text])[0]
    except InputError as error:
        raise InputError("Write the date year first, as 2026-03-31.") from error
