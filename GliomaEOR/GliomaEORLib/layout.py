"""Before and after side by side, above a 3D view."""

import slicer

LAYOUT_ID = 73501
SLICE_TAGS = {"pre": "NeuroOncBefore", "post": "NeuroOncAfter"}
THREE_D_TAG = "NeuroOnc3D"

# A view group of their own, so that linking them leaves Slicer's other views alone.
_SLICE = """<item><view class="vtkMRMLSliceNode" singletontag="{}">
  <property name="orientation" action="default">Axial</property>
  <property name="viewlabel" action="default">{}</property>
  <property name="viewcolor" action="default">{}</property>
  <property name="viewgroup" action="default">735</property>
</view></item>"""
_LAYOUT = f"""<layout type="vertical" split="true">
<item splitSize="620"><layout type="horizontal">
{_SLICE.format(SLICE_TAGS["pre"], "Before", "#E1A15A")}
{_SLICE.format(SLICE_TAGS["post"], "After", "#5AA9E1")}
</layout></item>
<item splitSize="380"><view class="vtkMRMLViewNode" singletontag="{THREE_D_TAG}">
  <property name="viewlabel" action="default">3D</property>
</view></item>
</layout>"""


def register_layout() -> None:
    manager = slicer.app.layoutManager()
    if manager and not (node := manager.layoutLogic().GetLayoutNode()).IsLayoutDescription(LAYOUT_ID):
        node.AddLayoutDescription(LAYOUT_ID, _LAYOUT)


def show_layout() -> bool:
    """False where Slicer runs without a main window."""
    register_layout()
    if manager := slicer.app.layoutManager():
        manager.layoutLogic().GetLayoutNode().SetViewArrangement(LAYOUT_ID)
    return bool(manager)
