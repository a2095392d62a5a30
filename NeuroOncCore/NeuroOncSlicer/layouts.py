"""Custom view layouts. Modules import this at Slicer's start, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

import qt
import slicer

NUMBERS = range(73500, 73600)  # ours, among Slicer's layouts

_SLICE = """<view class="vtkMRMLSliceNode" singletontag="{}">
  <property name="orientation" action="default">Axial</property>
  <property name="viewcolor" action="default">{}</property>
</view>"""
_OTHER = """<view class="{}" singletontag="{}">
  <property name="viewlabel" action="default">{}</property>
</view>"""
_ROWS = """<layout type="vertical" split="true">
<item splitSize="600"><layout type="horizontal">{}</layout></item>
<item splitSize="400"><layout type="horizontal">{}</layout></item>
</layout>"""


@dataclass(frozen=True)
class Layout:
    """Two rows of views: slice views, and last of all one other view."""

    number: int
    slices: dict[str, str]  # each view's name and colour
    other_class: str
    other_name: str
    in_lower_row: int = 1  # how many views

    @staticmethod
    def tag(name: str) -> str:
        return f"NeuroOnc{name}"

    def register(self) -> None:
        """Tells Slicer of it. A scene stores only the number, so this must happen before one is opened."""
        if (node := _layout_node()) and not node.IsLayoutDescription(self.number):
            views = [_SLICE.format(self.tag(name), colour) for name, colour in self.slices.items()]
            views.append(_OTHER.format(self.other_class, self.tag(self.other_name), self.other_name))
            items = [f"<item>{view}</item>" for view in views]
            upper, lower = items[: -self.in_lower_row], items[-self.in_lower_row :]
            node.AddLayoutDescription(self.number, _ROWS.format("".join(upper), "".join(lower)))

    @property
    def showing(self) -> bool:
        return bool((node := _layout_node()) and node.GetViewArrangement() == self.number)

    def show(self) -> bool:
        """Switches to it. Returns False where Slicer runs without a main window."""
        self.register()
        if node := _layout_node():
            node.SetViewArrangement(self.number)
            # A new slice view takes its size, and goes to 0 mm, through queued signals. Have those first.
            qt.QCoreApplication.sendPostedEvents()
        return bool(node)


def leave_our_layouts() -> None:
    """Goes back to Slicer's own views, which show whatever is loaded next."""
    if (node := _layout_node()) and node.GetViewArrangement() in NUMBERS:
        node.SetViewArrangement(node.SlicerLayoutFourUpView)


def _layout_node() -> Any:
    manager = slicer.app.layoutManager()
    return manager.layoutLogic().GetLayoutNode() if manager else None
