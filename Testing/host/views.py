"""Slice and 3D views: Slicer's own logics and displayable managers, drawing into offscreen windows."""

import slicer
import vtk
from PySide6 import QtCore, QtGui

from .core import app_logic, attach


def factory(cls, *managers):
    instance = cls.GetInstance()
    instance.SetMRMLApplicationLogic(app_logic)
    for name in managers:
        instance.RegisterDisplayableManager(f"vtkMRML{name}")
    return instance


SHARED_MANAGERS = (
    "MarkupsDisplayableManager",
    "OrientationMarkerDisplayableManager",
    "RulerDisplayableManager",
)
slice_factory = factory(
    slicer.vtkMRMLSliceViewDisplayableManagerFactory,
    "ModelSliceDisplayableManager",
    "SegmentationsDisplayableManager2D",
    *SHARED_MANAGERS,
)
three_d_factory = factory(
    slicer.vtkMRMLThreeDViewDisplayableManagerFactory,
    "CameraDisplayableManager",
    "ViewDisplayableManager",
    "ModelDisplayableManager",
    "SegmentationsDisplayableManager3D",
    *SHARED_MANAGERS,
)


class Canvas(QtCore.QObject):
    def __init__(self, node):
        super().__init__()
        self.node, self.renderer = node, vtk.vtkRenderer()
        self.window = vtk.vtkRenderWindow(off_screen_rendering=1, multi_samples=0)
        self.window.AddRenderer(self.renderer)

    def resize(self, width, height):
        self.window.SetSize(width, height)

    def image(self):
        self.window.Render()
        (width, height), pixels = self.window.GetSize(), vtk.vtkUnsignedCharArray()
        self.window.GetPixelData(0, 0, width - 1, height - 1, 0, pixels, 0)
        bottom_up = QtGui.QImage(bytes(pixels), width, height, 3 * width, QtGui.QImage.Format_RGB888)
        return bottom_up.flipped()


class View(Canvas):
    def __init__(self, node, factory, underlay=None):
        super().__init__(node)
        if underlay:  # 2D actors are drawn in the order added
            self.renderer.AddViewProp(underlay)
        self.interactor = vtk.vtkGenericRenderWindowInteractor(render_window=self.window, enable_render=False)
        self.managers = factory.InstantiateDisplayableManagers(self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def image(self):
        self.node.Modified()  # displayable managers put off their work after a scene load until prompted
        return super().image()


class qMRMLSliceWidget(View):
    def __init__(self, node):
        self.slice_logic = attach(slicer.vtkMRMLSliceLogic())
        self.slice_logic.SetSliceNode(node)
        app_logic.GetSliceLogics().AddItem(self.slice_logic)
        self.mapper = vtk.vtkImageMapper(color_window=255, color_level=127.5)
        self.actor = vtk.vtkActor2D(mapper=self.mapper)
        super().__init__(node, slice_factory, underlay=self.actor)

    def mrmlSliceNode(self):
        return self.node

    def mrmlSliceCompositeNode(self):
        return self.slice_logic.GetSliceCompositeNode()

    def sliceLogic(self):
        return self.slice_logic

    def resize(self, width, height):
        super().resize(width, height)
        self.slice_logic.ResizeSliceNode(width, height)

    def image(self):
        connection = self.slice_logic.GetImageDataConnection()
        self.mapper.SetInputConnection(connection)
        self.actor.SetVisibility(connection is not None)
        return super().image()


class qMRMLThreeDWidget(View):
    def __init__(self, node):
        super().__init__(node, three_d_factory)

    def mrmlViewNode(self):
        return self.node

    def image(self):
        self.renderer.SetUseDepthPeeling(self.node.GetUseDepthPeeling())
        self.renderer.ResetCameraClippingRange()
        return super().image()
