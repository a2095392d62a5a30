"""Markups that a module draws from its own state. They are not saved with the scene."""

from collections.abc import Iterable

import slicer

from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_unsaved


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


def remove_markup(markup: Node) -> None:
    for node in (markup.GetDisplayNode(), markup):
        if node and node.GetScene():
            slicer.mrmlScene.RemoveNode(node)
