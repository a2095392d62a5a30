"""The current tumour's points and box as markups. They are redrawn from its hints, and not saved."""

from collections.abc import Callable

import numpy as np
import slicer

from neuroonc.segmentation.meningioma.hints import Hints
from NeuroOncSlicer.markups import add_markup, remove_markup
from NeuroOncSlicer.state import Node

INCLUDE, EXCLUDE, BOX = "include", "exclude", "box"
COLOURS = {INCLUDE: (0.2, 0.95, 0.3), EXCLUDE: (0.2, 0.7, 1.0), BOX: (1.0, 0.92, 0.1)}


class Marks:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._nodes: dict[str, Node] = {}
        self._shown: Hints | None = None
        self._drawing = False

    def node(self, kind: str) -> Node:
        return self._nodes[kind]

    def show(self, hints: Hints, views: list[Node]) -> None:
        if hints == self._shown and all(node.GetScene() for node in self._nodes.values()):
            return
        self.clear()
        self._shown, self._drawing = hints, True
        for kind in COLOURS:
            node = self._nodes[kind] = self._add(kind, views)
            for point in () if kind == BOX else getattr(hints, kind):
                node.AddControlPointWorld(point)
        if hints.box:
            self._nodes[BOX].SetCenterWorld(np.mean(hints.box, axis=0))
            self._nodes[BOX].SetSizeWorld(np.ptp(hints.box, axis=0))
        self._drawing = False

    def clear(self) -> None:
        self.stop_placing()
        nodes, self._nodes, self._shown = self._nodes, {}, None
        for node in nodes.values():
            remove_markup(node)

    def read(self) -> Hints | None:
        """What the reader has made of them; None if that is what was drawn. Half a box is no box."""
        if not self._nodes or not all(node.GetScene() for node in self._nodes.values()):
            return None
        box, bounds = self._nodes[BOX], [0.0] * 6
        box.GetRASBounds(bounds)
        placed = 0 < len(_points(box)) == box.GetNumberOfControlPoints() and min(box.GetSize()) > 0
        corners = _rounded(np.reshape(bounds, (3, 2)).T) if placed else None
        hints = Hints(_points(self._nodes[INCLUDE]), _points(self._nodes[EXCLUDE]), corners)
        earlier, self._shown = self._shown, hints
        return None if hints == earlier else hints

    def place(self, kind: str) -> None:
        """The next click in a view places a point, or starts the box."""
        node, application = self._nodes[kind], slicer.app.applicationLogic()
        if kind == BOX:
            node.RemoveAllControlPoints()
        application.GetSelectionNode().SetReferenceActivePlaceNodeClassName(node.GetClassName())
        application.GetSelectionNode().SetActivePlaceNodeID(node.GetID())
        application.GetInteractionNode().SwitchToSinglePlaceMode()

    @property
    def placing(self) -> str | None:
        """The kind that the next click in a view places."""
        application = slicer.app.applicationLogic()
        mouse, active = (
            application.GetInteractionNode(),
            application.GetSelectionNode().GetActivePlaceNodeID(),
        )
        if mouse.GetCurrentInteractionMode() != mouse.Place:
            return None
        return next((kind for kind, node in self._nodes.items() if node.GetID() == active), None)

    def toggle(self, kind: str) -> None:
        if kind == self.placing:
            self.stop_placing()
        else:
            self.place(kind)

    def stop_placing(self) -> None:
        if self.placing:
            slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()

    def _add(self, kind: str, views: list[Node]) -> Node:
        node = add_markup(
            "vtkMRMLMarkupsROINode" if kind == BOX else "vtkMRMLMarkupsFiducialNode",
            f"Meningioma {kind}",
            views,
        )
        display = node.GetDisplayNode()
        display.SetSelectedColor(COLOURS[kind])
        display.SetPointLabelsVisibility(False)
        display.SetFillVisibility(False)
        for event in (node.PointPositionDefinedEvent, node.PointEndInteractionEvent, node.PointRemovedEvent):
            node.AddObserver(event, lambda *_: self._drawing or self._on_change())
        return node


def _points(node: Node) -> tuple:
    """Without the one that follows the mouse while placing."""
    count = node.GetNumberOfControlPoints()
    defined = (n for n in range(count) if node.GetNthControlPointPositionStatus(n) == node.PositionDefined)
    return _rounded(np.array([node.GetNthControlPointPositionWorld(n) for n in defined]))


def _rounded(points: np.ndarray) -> tuple:
    return tuple(map(tuple, points.round(2).tolist()))
