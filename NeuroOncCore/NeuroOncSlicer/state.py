"""A module's saved state: JSON values and node references in its parameter node."""

import json
from collections.abc import Callable
from typing import Any

import slicer

Node = Any  # Slicer's wrapped classes have no type information
OURS = "NeuroOnc.Derived"  # an attribute of the nodes that a module makes; it names the module


class State:
    def __init__(self, parameter_node: Callable[[], Node]) -> None:
        self.parameter_node = parameter_node

    def text(self, name: str) -> str:
        return self.parameter_node().GetParameter(name)

    def get(self, name: str, default: Any = None) -> Any:
        text = self.text(name)
        return json.loads(text) if text else default

    def set(self, name: str, value: Any) -> None:
        self.parameter_node().SetParameter(name, json.dumps(value))

    def node(self, role: str) -> Node | None:
        return self.parameter_node().GetNodeReference(role)

    def set_node(self, role: str, node: Node | None) -> None:
        if node is not self.node(role):
            self.parameter_node().SetNodeReferenceID(role, node.GetID() if node else None)

    def own(self, role: str, node: Node) -> Node:
        """Refer to a node that this module made, and mark it as such."""
        node.SetAttribute(OURS, self.parameter_node().GetSingletonTag())
        self.set_node(role, node)
        return node

    def remove_node(self, role: str) -> None:
        """From the scene too, with its display and storage nodes."""
        if node := self.node(role):
            self.set_node(role, None)
            helpers = [node.GetDisplayNode()] if node.IsA("vtkMRMLDisplayableNode") else []
            for each in (node, node.GetStorageNode(), *helpers):
                if each and each.GetScene():
                    slicer.mrmlScene.RemoveNode(each)
