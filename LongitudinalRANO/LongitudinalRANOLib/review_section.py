"""The panel's Review section: the lesion-by-visit table, the decisions, and the Segment Editor."""

from collections.abc import Callable
from datetime import date
from typing import Any

from LongitudinalRANOLib.forms import findings_form
from LongitudinalRANOLib.views import CourseViews
from neuroonc.clinical.course import Findings
from neuroonc.labels import Region
from neuroonc.measurement.tracked import TrackedLesion
from neuroonc.reporting.course import SeriesResult, VisitResult
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.scan_choice import ScanChoice
from NeuroOncSlicer.widgets import fill_table, prepare_table

VISIBLE_LESIONS = 4


class ReviewSection:
    def __init__(self, panel: ModulePanel) -> None:
        ui, logic = self._ui, self._logic = panel.ui, panel.logic
        self._editor, self.views, self._scan = panel.editor, CourseViews(logic), ScanChoice(ui.scan, logic)
        self._names: list[str] = []
        self._listed: SeriesResult | None = None
        self._findings = findings_form(
            panel, lambda **changes: logic.plan.set_findings(logic.plan.key_on(self.current.date), **changes)
        )
        panel.on(
            ui.lesions, "cellClicked(int,int)", lambda row, column: self.select(column - 1, self._names[row])
        )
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
        names, chosen = _doubtful_first(self._logic.assessment()), self._logic.state.get("lesion")
        return chosen if chosen in names else next(iter(names), None)

    @property
    def _place(self) -> tuple[str | None, date]:
        return self._lesion, self.current.date

    def select(self, visit: int, lesion: str | None = None) -> None:
        """A negative index keeps the visit."""
        logic = self._logic
        if visit >= 0:
            logic.state.set("current", logic.plan.key_on(logic.assessment().visits[visit].date))
        logic.state.set("lesion", lesion or self._lesion)
        self.views.look_at(logic.assessment(), self.current, self._lesion)

    def open_views(self) -> None:
        self.views.open(self._logic.assessment(), self.current, self._lesion)

    def refresh(self, result: SeriesResult) -> None:
        ui, current, name, scan = self._ui, self.current, self._lesion, self._scan.refresh()
        if name != self._logic.state.get(
            "lesion"
        ):  # or a decision that reorders the list would move the selection
            self._logic.state.set("lesion", name)
        self.views.refresh(result, current, name, scan)
        nodes = self._logic.nodes_on(current.date)
        segment = "enhancing" if result.reading.regions[0] is Region.ENHANCING else "oedema"
        self._editor.edit(nodes.node("segmentation"), nodes.scan(scan), segment)
        if self._listed is not result:
            self._listed, self._names = result, _doubtful_first(result)
            prepare_table(ui.lesions, ["Lesion", *(str(visit.date) for visit in result.visits)], fitted=True)
            fill_table(ui.lesions, [_row(result, each) for each in self._names], VISIBLE_LESIONS)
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

    def _offer(self, result: SeriesResult, current: VisitResult, name: str | None) -> None:
        ui, lesion = self._ui, current.lesions.get(name or "") or TrackedLesion("", True)
        baseline = result.visit(current.call.baseline_date)
        at_baseline = baseline.lesions.get(name or "") if baseline else None
        ui.lesion.text = (
            f"Lesion {name} on {current.date}: {_describe(lesion)}" if name else "No lesion was found."
        )
        ui.accept_lesion.enabled, ui.accept_lesion.checked = lesion.new, lesion.new and not lesion.proposal
        ui.target.enabled = bool(at_baseline and at_baseline.parts)
        ui.target.checked = ui.target.enabled and name in current.call.targets
        ui.release_lines.enabled = bool(lesion.dragged)
        ui.reject_here.enabled, ui.restore.enabled = bool(lesion.parts), bool(lesion.rejected)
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


def _doubtful_first(result: SeriesResult) -> list[str]:
    def doubt(name: str) -> tuple[bool, bool]:
        course = [visit.lesions[name] for visit in result.visits if name in visit.lesions]
        return any(each.proposal for each in course), any(
            part.flags for each in course for part in each.parts
        )

    return sorted(result.names, key=doubt, reverse=True)


def _row(result: SeriesResult, name: str) -> list[str]:
    target = any(
        name in visit.call.targets for visit in result.visits if visit.call.baseline_date == visit.date
    )
    by_volume = result.reading.criteria.by_volume
    return [
        f"{name}, target" if target else name,
        *(_cell(visit.lesions.get(name), by_volume) for visit in result.visits),
    ]


def _cell(lesion: TrackedLesion | None, by_volume: bool) -> str:
    if not lesion or not lesion.parts:
        return "–" if not lesion else f"in {lesion.merged_into}" if lesion.merged_into else "rejected"
    lines = lesion.diameters
    size = (
        f"{lesion.volume_ml:.2f} ml" if by_volume else f"{lines.longest_mm:.0f}×{lines.perpendicular_mm:.0f}"
    )
    return size + (" new?" if lesion.proposal else " new" if lesion.new else " rim" if lesion.rim else "")


def _describe(lesion: TrackedLesion) -> str:
    if not lesion.parts:
        return (
            f"merged with {lesion.merged_into}."
            if lesion.merged_into
            else "rejected."
            if lesion.rejected
            else "absent."
        )
    lines = lesion.diameters
    words = [f"{lines.longest_mm:.1f} × {lines.perpendicular_mm:.1f} mm"]
    words += [f"{lesion.volume_ml:.2f} ml", *[f"{len(lesion.parts)} fragments"] * (len(lesion.parts) > 1)]
    words += [f"counted as {lesion.product_mm2:.0f} mm²"] * (abs(lesion.product_mm2 - lines.product_mm2) > 1)
    words += ["by your lines"] * bool(lesion.dragged) + ["a cavity's rim"] * lesion.rim
    words += sorted({flag for part in lesion.parts for flag in part.flags})
    return ", ".join(words) + (". A proposal: it counts once you accept it." if lesion.proposal else ".")
