"""Custom view layouts. Modules import this at Slicer's start, so it imports nothing heavy."""

from dataclasses import dataclass

import slicer

# A view group of their own, so that linking them leaves Slicer's other views alone.
_SLICE = """<item><view class="vtkMRMLSliceNode" singletontag="{}">
  <property name="orientation" action="default">Axial</property>
  <property name="viewlabel" action="default">{}</property>
  <property name="viewcolor" action="default">{}</property>
  <property name="viewgroup" action="default">{}</property>
</view></item>"""
_LAYOUT = """<layout type="vertical" split="true">
<item splitSize="600"><layout type="horizontal">{}</layout></item>
<item splitSize="400"><view class="{}" singletontag="{}">
  <property name="viewlabel" action="default">{}</property>
</view></item>
</layout>"""


@dataclass(frozen=True)
class Layout:
    """Slice views side by side, above one other view."""

    number: int
    slices: dict[str, str]  # each view's label and colour
    lower_class: str
    lower_label: str

    def tag(self, label: str) -> str:
        return f"NeuroOnc{label}"

    def register(self) -> None:
        """A scene stores only the number, so this must happen before one is opened."""
        manager = slicer.app.layoutManager()
        if manager and not (node := manager.layoutLogic().GetLayoutNode()).IsLayoutDescription(self.number):
            views = "".join(
                _SLICE.format(self.tag(n), n, colour, self.number) for n, colour in self.slices.items()
            )
            lower = (self.lower_class, self.tag(self.lower_label), self.lower_label)
            node.AddLayoutDescription(self.number, _LAYOUT.format(views, *lower))

    def show(self) -> bool:
        """False where Slicer runs without a main window."""
        self.register()
        if manager := slicer.app.layoutManager():
            manager.layoutLogic().GetLayoutNode().SetViewArrangement(self.number)
        return bool(manager)
