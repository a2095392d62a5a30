"""The combo box that chooses which sequence the views show."""

from typing import Any

from neuroonc.imaging.sequences import Sequence
from NeuroOncSlicer.logic import ModuleLogic
from NeuroOncSlicer.scan_nodes import SCANS


class ScanChoice:
    def __init__(self, combo: Any, logic: ModuleLogic) -> None:
        self._combo, self._logic = combo, logic
        self._offered: list[str] = []
        combo.connect("activated(int)", lambda index: logic.state.set("scan", self._offered[index]))

    def refresh(self) -> str:
        """Offers what any visit has, and returns the choice."""
        scans = [name for name in SCANS if any(nodes.node(name) for nodes in self._logic.stored_visits)]
        if scans != self._offered:
            self._offered = scans
            self._combo.clear()
            self._combo.addItems([SCANS[name] for name in scans])
        wanted = self._logic.state.get("scan")
        self._combo.currentIndex = scans.index(wanted) if wanted in scans else 0
        return wanted if wanted in scans else Sequence.T1C
