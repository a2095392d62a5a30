"""Markups that a module draws from its own state. They are not saved with the scene."""

from collections.abc import Iterable

import numpy as np
import slicer

from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_unsaved

LINE_COLOUR = (1.0, 0.92, 0.1)


def add_markup(class_name: str, name: str, views: Iterable[Node]) -> Node:
    selection = slicer.app.applicationLogic().GetSelectionNode()
    placing = selection.GetActivePlaceNodeID()
    node = add_unsaved(class_name, name)
    selection.SetActivePlaceNodeID(placing)  # Slicer makes each new markup the one that the mouse places
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetSaveWithScene(False)
    display.SetViewNodeIDs([view.GetID() for view in views])
    display.SetPropertiesLabelVisibility(False)
    display.SetGlyphScale(2)
    return node


def add_line(name: str, views: Iterable[Node], ends: np.ndarray | None = None) -> Node:
    """Without `ends`, it has two points still, so that they can be labelled before they are placed."""
    line = add_markup("vtkMRMLMarkupsLineNode", name, views)
    slicer.util.updateMarkupsControlPointsFromArray(line, np.eye(2, 3) if ends is None else ends)
    line.GetDisplayNode().SetSelectedColor(LINE_COLOUR)
    line.GetDisplayNode().SetTextScale(3.5)
    return line


def remove_markup(markup: Node) -> None:
    """Its display node goes last: Slicer logs an error for a markup that has none."""
    for node in (markup, markup.GetDisplayNode()):
        if node and node.GetScene():
            slicer.mrmlScene.RemoveNode(node)
