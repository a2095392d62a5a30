"""The panel's Review section: the lesion-by-visit table, the decisions, and the Segment Editor."""

from collections.abc import Callable
from datetime import date
from typing import Any

from LongitudinalRANOLib import lesion_table
from LongitudinalRANOLib.forms import findings_form
from LongitudinalRANOLib.lines import Lines
from LongitudinalRANOLib.views import CourseViews
from neuroonc.clinical.course import Findings
from neuroonc.labels import Region
from neuroonc.measurement.tracked import TrackedLesion
from neuroonc.reporting.course import SeriesResult, VisitResult
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.scan_choice import ScanChoice
from NeuroOncSlicer.widgets import fill_table, prepare_table

VISIBLE_LESIONS = 3


class ReviewSection:
    def __init__(self, panel: ModulePanel) -> None:
        ui, logic = self._ui, self._logic = panel.ui, panel.logic
        self._editor = panel.editor
        self._scan = ScanChoice(ui.scan, logic)
        self.views = CourseViews(logic, Lines(logic.set_lines, panel.changed))
        self._names: list[str] = []
        self._listed: tuple | None = None
        self._findings = findings_form(
            panel, lambda **changes: logic.plan.set_findings(logic.plan.key_on(self.current.date), **changes)
        )
        panel.on(
            ui.lesions, "cellClicked(int,int)", lambda row, column: self.select(column - 1, self._names[row])
        )
        panel.on(ui.specks, "clicked(bool)", lambda ticked: logic.state.set("specks", ticked))
        panel.on(ui.linked, "clicked(bool)", self._link)
        panel.on(ui.accept_lesion, "clicked(bool)", lambda ticked: logic.accept(*self._place, ticked))
        panel.on(ui.target, "clicked(bool)", lambda ticked: logic.set_target(*self._place, ticked))
        panel.on(ui.release_lines, "clicked()", lambda: logic.set_lines(*self._place, None))
        panel.on(ui.reject_here, "clicked()", self._editing(lambda: logic.reject(*self._place)))
        panel.on(ui.reject_everywhere, "clicked()", self._editing(lambda: logic.reject(self._lesion)))
        panel.on(ui.restore, "clicked()", self._editing(lambda: logic.restore(*self._place)))
        panel.on(ui.undo, "clicked()", self._editing(logic.undo))

    @property
    def current(self) -> VisitResult:
        visits, key = self._logic.assessment().visits, self._logic.state.get("current")
        day = next((entry.date for entry in self._logic.plan.entries if entry.key == key), None)
        return next((visit for visit in visits if visit.date == day), visits[-1])

    @property
    def _lesion(self) -> str | None:
        result, chosen = self._logic.assessment(), self._logic.state.get("selected_lesion")
        if chosen in result.names:
            return chosen
        specks = lesion_table.specks(result)
        return min(lesion_table.in_order(result), key=lambda name: name in specks, default=None)

    @property
    def _place(self) -> tuple[str | None, date]:
        return self._lesion, self.current.date

    def select(self, visit: int, lesion: str | None = None) -> None:
        """A negative index keeps the visit."""
        logic = self._logic
        if visit >= 0:
            logic.state.set("current", logic.plan.key_on(logic.assessment().visits[visit].date))
        logic.state.set("selected_lesion", lesion or self._lesion)
        self.open_views()

    def open_views(self) -> None:
        self.views.open(self._logic.assessment(), self.current, self._lesion)

    def refresh(self, result: SeriesResult) -> None:
        ui, current, name, scan = self._ui, self.current, self._lesion, self._scan.refresh()
        self._logic.state.set("selected_lesion", name)  # or reordering the list would move the selection
        self.views.refresh(result, current, name, scan)
        nodes = self._logic.nodes_on(current.date)
        segment = "enhancing" if result.reading.regions[0] is Region.ENHANCING else "oedema"
        self._editor.edit(nodes.node("segmentation"), nodes.scan(scan), segment)
        ui.specks.checked = self._logic.state.get("specks", False)
        if self._listed != (listed := (result, name, ui.specks.checked)):
            self._listed = listed
            self._list_lesions(result, name)
        if name:
            ui.lesions.setCurrentCell(self._names.index(name), result.visits.index(current) + 1)
        ui.linked.checked = self._logic.state.get("linked", False)
        ui.findings_section.text = f"Findings and override on {current.date}"
        self._findings.show(result.reading.findings.get(current.date, Findings()))
        self._offer(result, current, name)

    def release(self) -> None:
        self.views.release()
        self._names, self._listed = [], None
        prepare_table(self._ui.lesions, ["Lesion"])
        fill_table(self._ui.lesions, [], VISIBLE_LESIONS)
        self._ui.lesion.text, self._ui.findings_section.text = "", "Findings and override"
        self._ui.override_reason.text = ""
        self._findings.show(Findings())

    def _list_lesions(self, result: SeriesResult, selected: str | None) -> None:
        ui, specks = self._ui, lesion_table.specks(result)
        folded = set() if ui.specks.checked else set(specks) - {selected}
        self._names = [name for name in lesion_table.in_order(result) if name not in folded]
        prepare_table(ui.lesions, ["Lesion", *(str(visit.date) for visit in result.visits)], fitted=True)
        fill_table(ui.lesions, [lesion_table.row(result, name) for name in self._names], VISIBLE_LESIONS)
        ui.specks.visible, ui.specks.text = bool(specks), lesion_table.specks_text(result, specks)

    def _offer(self, result: SeriesResult, current: VisitResult, name: str | None) -> None:
        ui, lesion = self._ui, current.lesions.get(name or "") or TrackedLesion("", True)
        baseline = result.visit(current.call.baseline_date)
        at_baseline = baseline.lesions.get(name or "") if baseline else None
        ui.lesion.text = (
            f"Lesion {name} on {current.date}: {lesion_table.describe(lesion)}"
            if name
            else "No lesion was found."
        )
        can_be_target = bool(at_baseline and at_baseline.parts)
        for control, applies in (
            (ui.accept_lesion, lesion.new),
            (ui.target, can_be_target),
            (ui.release_lines, bool(lesion.dragged)),
            (ui.reject_here, bool(lesion.parts)),
            (ui.restore, bool(lesion.rejected)),
        ):
            control.visible = applies  # those that do fit into one row
        ui.accept_lesion.checked = lesion.new and not lesion.proposal
        ui.target.checked = can_be_target and name in current.call.targets
        ui.reject_everywhere.enabled = any(name in v.lesions and v.lesions[name].parts for v in result.visits)
        ui.undo.enabled = self._logic.can_undo

    def _editing(self, action: Callable[[], Any]) -> Callable[[], None]:
        """Otherwise the editor's next Undo would take this change back along with a stroke."""

        def edit() -> None:
            self._editor.checkpoint()
            action()

        return edit

    def _link(self, linked: bool) -> None:
        self._logic.state.set("linked", linked)
        self.open_views()
