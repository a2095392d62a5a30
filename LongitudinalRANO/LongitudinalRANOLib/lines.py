"""Diameters as markup lines that the reader can drag. They are redrawn from the result, and not saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import slicer

from neuroonc.measurement.diameters.result import Diameters
from NeuroOncSlicer.markups import LINE_COLOUR, add_line, remove_markup
from NeuroOncSlicer.state import Node

COLOURS = {False: LINE_COLOUR, True: (0.2, 0.9, 1.0)}  # measured, and dragged
MOVED_MM = 0.01  # a plain click also ends an interaction


@dataclass(frozen=True)
class Drawn:
    name: str
    day: date
    diameters: Diameters
    dragged: bool
    transform_id: str | None


class Lines:
    def __init__(
        self, on_drag: Callable[[str, date, Diameters], None], on_cleared: Callable[[], None]
    ) -> None:
        """`on_cleared` should lead to `show`, which draws again what the reader has cleared or deleted."""
        self._on_drag = on_drag
        self._on_cleared = on_cleared
        self._pairs: dict[tuple[Node, str], tuple[Node, Node]] = {}  # by view and lesion
        self._drawn: dict[tuple[Node, str], Drawn] = {}

    def pair(self, view: Node, name: str) -> tuple[Node, Node]:
        return self._pairs[view, name]

    def show(self, wanted: Mapping[tuple[Node, str], Drawn]) -> None:
        for place, pair in list(self._pairs.items()):
            if place not in wanted or not all(line.GetScene() for line in pair):
                for line in self._pairs.pop(place):
                    remove_markup(line)
        earlier, self._drawn = self._drawn, dict(wanted)
        for place, drawn in wanted.items():
            if place not in self._pairs:
                self._pairs[place] = self._add(place, labelled=True), self._add(place, labelled=False)
            elif drawn == earlier.get(place) and all(map(_is_whole, self._pairs[place])):
                continue  # the reader may be dragging it
            for line, ends in zip(
                self._pairs[place], (drawn.diameters.longest, drawn.diameters.perpendicular), strict=True
            ):
                line.SetAndObserveTransformNodeID(drawn.transform_id)
                line.GetDisplayNode().SetSelectedColor(COLOURS[drawn.dragged])
                if not _is_whole(line) or not np.allclose(_ends(line), ends, atol=MOVED_MM):
                    slicer.util.updateMarkupsControlPointsFromArray(line, ends)

    def _add(self, place: tuple[Node, str], *, labelled: bool) -> Node:
        view, name = place
        line = add_line(name, [view])
        line.GetDisplayNode().SetPointLabelsVisibility(labelled)
        line.SetNthControlPointLabel(0, name)
        line.SetNthControlPointLabel(1, "")
        line.SetFixedNumberOfControlPoints(True)
        line.AddObserver(line.PointEndInteractionEvent, lambda *_: self._released(place))
        line.AddObserver(line.PointPositionUndefinedEvent, lambda *_: self._on_cleared())
        return line

    def _released(self, place: tuple[Node, str]) -> None:
        drawn, found = self._drawn[place], Diameters(*map(_ends, self._pairs[place]))
        was = np.array([drawn.diameters.longest, drawn.diameters.perpendicular])
        if not np.allclose([found.longest, found.perpendicular], was, atol=MOVED_MM):
            if found.perpendicular_mm > found.longest_mm:
                found = Diameters(found.perpendicular, found.longest)
            self._on_drag(drawn.name, drawn.day, found)


def _is_whole(line: Node) -> bool:
    return line.GetNumberOfDefinedControlPoints() == 2


def _ends(line: Node) -> np.ndarray:
    return slicer.util.arrayFromMarkupsControlPoints(line)
