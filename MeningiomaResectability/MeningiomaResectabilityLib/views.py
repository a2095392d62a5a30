"""What the views show."""

from datetime import date

import numpy as np

from MeningiomaResectabilityLib.head_nodes import HeadNodes
from MeningiomaResectabilityLib.layout import LAYOUT
from neuroonc.measurement.diameters.result import Diameters
from neuroonc.measurement.meningioma import Mass
from NeuroOncSlicer.markups import add_line, remove_markup
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.views import SliceViews, extent_mm, show_only_in


class Views(SliceViews):
    """Each is named after its plane."""

    def __init__(self, nodes: HeadNodes) -> None:
        super().__init__(LAYOUT)
        self._nodes = nodes
        self._lines: list[Node] = []
        self._shown: tuple | None = None
        self._measured: Diameters | None = None

    @property
    def slices(self) -> list[Node]:
        return [node for node in map(self.node, LAYOUT.slices) if node]

    def open_on_head(self) -> None:
        self.open(LAYOUT.slices, one_study=True)
        for plane in LAYOUT.slices:
            self.align(plane, self._nodes)
        self.look_at(self._nodes.prepared().anatomy.brain.points(8).mean(0), centred=True)
        self.frame(self._nodes.surfaces()[0])
        self._shown = None

    def zoom_out(self) -> None:
        for plane in LAYOUT.slices:
            self.zoom_to_head(plane)

    def look_at_tumour(self, mass: Mass) -> None:
        self.look_at(mass.diameters.longest.mean(0), centred=True)
        for plane in LAYOUT.slices:
            self.zoom_to_lesion(plane, extent_mm(mass.mask))

    def look_at(self, point_ras: np.ndarray, *, centred: bool = False) -> None:
        for plane in LAYOUT.slices:
            self.jump(plane, self._nodes, point_ras, centred=centred)

    def refresh(self, scan: str, day: date | None, preview: Node | None, diameters: Diameters | None) -> None:
        shown = (scan, self._nodes.node("segmentation"), *self.slices)
        if shown != self._shown:  # otherwise what the reader has set in the views stays
            self._shown = shown
            self.show(dict.fromkeys(LAYOUT.slices, self._nodes), [self._nodes], scan)
        for plane in LAYOUT.slices:
            self.head(plane, self._nodes.scan(scan), plane, day, self._nodes.scan_name(scan))
        show_only_in(preview, self.slices)
        if self.other:
            for model in self._nodes.surfaces():
                show_only_in(model, [self.other])
        if diameters is not self._measured or not all(line.GetScene() for line in self._lines):
            self._draw(diameters)

    def hide_result(self) -> None:
        """For as long as other scans are shown, which may be another patient's."""
        self.release()
        for role in self._nodes.derived:
            show_only_in(self._nodes.node(role), [])

    def release(self) -> None:
        self._draw(None)
        self._shown = None

    def _draw(self, diameters: Diameters | None) -> None:
        while self._lines:
            remove_markup(self._lines.pop())
        self._measured = diameters
        for ends in (diameters.longest, diameters.perpendicular) if diameters and self.slices else ():
            line = add_line("Meningioma diameter", self.slices[:1], ends)
            line.SetLocked(True)
            self._lines.append(line)
