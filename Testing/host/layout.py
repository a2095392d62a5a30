"""The stand-in for the layout manager, on Slicer's own layout logic."""

import xml.etree.ElementTree as ET

import slicer
import vtk
from PySide6 import QtCore

from .core import app_logic, attach, scene
from .facade import emit
from .plot import qMRMLPlotWidget
from .views import qMRMLSliceWidget, qMRMLThreeDWidget

VIEWPORT = QtCore.QRect(0, 0, 1100, 900)
TITLE_HEIGHT = 20
GAP = 2
VIEW_CLASSES = {
    "vtkMRMLSliceNode": qMRMLSliceWidget,
    "vtkMRMLViewNode": qMRMLThreeDWidget,
    "vtkMRMLPlotViewNode": qMRMLPlotWidget,
}


def cells(element, area):
    """Each view element of a layout description, with its share of the area."""
    if element.tag == "view":
        yield element, area
        return
    items = element.findall("item")
    if element.get("type") == "tab":
        items = items[:1]
    weights = [float(item.get("splitSize", 1)) for item in items]
    horizontal = element.get("type") == "horizontal"
    length, start = (area.width() if horizontal else area.height()) + GAP, 0
    for count, item in enumerate(items, 1):
        end = round(length * sum(weights[:count]) / sum(weights))
        margins = (start, 0, end - length, 0) if horizontal else (0, start, 0, end - length)
        yield from cells(item[0], area.adjusted(*margins))
        start = end


class qSlicerLayoutManager(QtCore.QObject):
    def __init__(self):
        super().__init__()
        self.views = {}  # view nodes are singletons, so they outlive every scene
        self.logic = attach(slicer.vtkMRMLLayoutLogic())
        self.node = self.logic.GetLayoutNode()
        self.node.AddObserver("ModifiedEvent", self.update)
        scene.AddObserver(scene.NodeAddedEvent, self.on_node_added)
        scene.AddObserver(scene.EndBatchProcessEvent, self.update)
        self.setLayout(self.node.SlicerLayoutFourUpView)

    @property
    def layout(self):
        return self.node.GetViewArrangement()

    @layout.setter
    def layout(self, layout):
        self.setLayout(layout)

    def setLayout(self, layout):
        if layout != self.layout:
            known = self.node.IsLayoutDescription(layout)
            self.node.SetViewArrangement(layout if known else self.node.SlicerLayoutConventionalView)

    def layoutLogic(self):
        return self.logic

    def mrmlSliceLogics(self):
        return app_logic.GetSliceLogics()

    def named(self, cls):
        return {node.GetLayoutName(): view for node, view in self.views.items() if isinstance(view, cls)}

    def sliceViewNames(self):
        return list(self.named(qMRMLSliceWidget))

    def sliceWidget(self, name):
        return self.named(qMRMLSliceWidget).get(name)

    def viewWidget(self, node):
        return self.views[node]

    def resetSliceViews(self):
        for logic in self.mrmlSliceLogics():
            logic.FitSliceToBackground()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def on_node_added(self, caller, event, node):
        if node.GetClassName() in VIEW_CLASSES and not scene.IsBatchProcessing():
            self.create_views()

    def create_views(self):
        for class_name, cls in VIEW_CLASSES.items():
            for node in [node for node in scene.GetNodes() if node.IsA(class_name)]:
                if node not in self.views:
                    self.views[node] = cls(node)

    def update(self, *_):
        if not scene.IsBatchProcessing():
            self.create_views()
            self.arrange(VIEWPORT)
            emit(self, "layoutChanged(int)", self.layout)

    def arrange(self, area):
        """Size the current layout's views to fill the area; return each with its cell, title included."""
        description = self.node.GetCurrentLayoutDescription()
        placed = []
        for element, cell in cells(ET.fromstring(description.strip()), area) if description else ():
            if view := self.views.get(
                scene.GetSingletonNode(element.get("singletontag"), element.get("class"))
            ):
                view.resize(cell.width(), cell.height() - TITLE_HEIGHT)
                placed.append((view, cell))
        return placed


layout_manager = qSlicerLayoutManager()
