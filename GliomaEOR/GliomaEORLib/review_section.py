"""The panel's Review section: the views, the lesion list and the Segment Editor."""

from collections.abc import Callable
from typing import Any

import qt

from GliomaEORLib import views
from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.measurement.case import POST, PRE
from neuroonc.measurement.lesions import Flag, Lesion, find_set_aside
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.editor import EmbeddedEditor
from NeuroOncSlicer.scan_choice import ScanChoice
from NeuroOncSlicer.widgets import fill_table, prepare_table

ACTION_COLUMN = 2
VISIBLE_LESIONS = 4


class ReviewSection:
    def __init__(
        self, ui: Any, logic: GliomaEORLogic, editor: EmbeddedEditor, open_views: Callable[[], None]
    ) -> None:
        self._ui, self._logic, self.editor = ui, logic, editor
        self._open_views = open_views
        self._lesions: list[Lesion] = []
        self._scan = ScanChoice(ui.scan, logic)
        self._listed: tuple | None = None
        self._shown: tuple | None = None
        prepare_table(ui.lesions, ("Volume", "Lesion", ""), stretched=1)
        ui.lesions.connect("cellClicked(int,int)", self._on_lesion)
        ui.edit_pre.connect("clicked()", lambda: self._edit(PRE))
        ui.edit_post.connect("clicked()", lambda: self._edit(POST))
        ui.disagreement.connect("clicked(bool)", lambda ticked: logic.state.set("disagreement", ticked))

    @property
    def _key(self) -> str:
        """The visit under review."""
        if self._logic.planning:
            return PRE
        return self._logic.state.get("editing", POST) if self._logic.visits[PRE].stored else POST

    def open_views(self) -> None:
        views.open_views(self._logic)
        views.align(self._logic, self._key)
        self._shown = None

    def refresh(self) -> None:
        ui, logic, key, region = self._ui, self._logic, self._key, self._logic.basis.region
        ui.edit_pre.enabled, ui.edit_post.enabled = logic.visits[PRE].stored, logic.visits[POST].stored
        (ui.edit_pre if key == PRE else ui.edit_post).checked = True
        scan = self._scan.refresh()
        shown = (scan, logic.planning, *(nodes.node("segmentation") for nodes in logic.visits.values()))
        if self._shown != shown:  # otherwise what the reader has set in the views stays
            self._shown = shown
            views.show_scans(logic, scan)
        views.head_views(logic, scan)
        self.editor.edit(logic.visits[key].node("segmentation"), logic.visits[key].scan(scan))
        visits = [nodes.visit() for nodes in logic.stored_visits]
        ui.disagreement.enabled = any(visit.evidence.votes for visit in visits)
        ui.disagreement.checked = logic.state.get("disagreement", False)
        views.show_disagreement(logic, region, ui.disagreement.checked)

    def refresh_details(self) -> None:
        logic, key, region = self._logic, self._key, self._logic.basis.region
        visits = [nodes.visit() for nodes in logic.stored_visits]
        views.draw_surfaces(logic, region)
        if self._listed != (visits, region, key):
            self._listed = visits, region, key
            self._list_lesions(key)

    def release(self) -> None:
        self._lesions, self._listed, self._shown = [], None, None
        fill_table(self._ui.lesions, [], VISIBLE_LESIONS)

    def _list_lesions(self, key: str) -> None:
        visit = self._logic.visits[key].visit()
        self._lesions = self._logic.lesions(key) + find_set_aside(visit.outline)
        noun = self._logic.basis.noun
        rows = [
            (
                f"{lesion.mask.ml:.2f} ml",
                _describe(lesion, noun, visit.record.members),
                "Restore" if lesion.aside else "Reject",
            )
            for lesion in self._lesions
        ]
        fill_table(self._ui.lesions, rows, VISIBLE_LESIONS)
        self._ui.lesions.clearSelection()
        link = qt.QFont()
        link.setUnderline(True)
        for row in range(len(rows)):
            self._ui.lesions.item(row, ACTION_COLUMN).setFont(link)

    def _on_lesion(self, row: int, column: int) -> None:
        lesion, key = self._lesions[row], self._key
        views.jump(self._logic, key, lesion.point_ras)
        if column == ACTION_COLUMN:
            self.editor.checkpoint()
            (self._logic.restore if lesion.aside else self._logic.reject)(key, lesion)

    def _edit(self, key: str) -> None:
        self._logic.state.set("editing", key)
        if key == POST and self._logic.evidence:
            self._logic.show_evidence(None)
            self._open_views()
        elif not self._logic.planning:
            views.align(self._logic, key)
            self.refresh()


def _describe(lesion: Lesion, noun: str, members: int) -> str:
    if lesion.aside:
        return STYLES[lesion.aside.name.lower()].name
    found_by = f"found by {lesion.members_agreeing} of {members} networks"
    text = "; ".join(found_by if flag is Flag.DISPUTED else flag for flag in lesion.flags)
    return f"Check: {text}" if text else noun[0].upper() + noun[1:]
