"""A layout's views. Every method does nothing where there are none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import qt
import slicer

from neuroonc.imaging.volume import Volume, transform_points
from NeuroOncSlicer.layouts import Layout
from NeuroOncSlicer.scan_nodes import ScanNodes
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import nearest_voxel, to_world

HEAD_MM = 220  # across a view that shows the whole head
CLOSEST_MM = 80  # across the closest view, which still shows where a small lesion lies
LESIONS_ACROSS = 2  # how many times a lesion fits into a view that is zoomed to it


class SliceViews:
    """Views are known by their names in the layout. Their headings change with what they show."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def node(self, name: str) -> Node | None:
        widget = self._widget(name)
        return widget.mrmlSliceNode() if widget else None

    @property
    def other(self) -> Node | None:
        """The 3D view or the plot."""
        layout = self.layout
        return slicer.mrmlScene.GetSingletonNode(layout.tag(layout.other_name), layout.other_class)

    def open(self, planes: Iterable[str], *, linked: bool = False, one_study: bool = False) -> None:
        """Switches to the layout, and gives each slice view its plane, such as "Axial".

        Linked views scroll together. Slicer also moves the views of one group to a point that is clicked,
        so views of several studies share a group only while they are linked.
        """
        if not self.layout.show():
            return
        for place, (name, plane) in enumerate(zip(self.layout.slices, planes, strict=False)):
            widget = self._widget(name)
            _make_room_for_heading(widget)
            layers, view = widget.mrmlSliceCompositeNode(), widget.mrmlSliceNode()
            layers.SetLinkedControl(linked)
            layers.SetHotLinkedControl(linked)
            layers.SetDoPropagateVolumeSelection(False)  # or a later volume would appear under the outlines
            view.SetViewGroup(10 * self.layout.number + (0 if linked or one_study else place))
            view.SetOrientation(plane)
        for name in self.layout.slices:
            self.zoom_to_head(name)
        if (other := self.other) and other.IsA("vtkMRMLViewNode"):
            _darken(other)

    def show(self, visits: Mapping[str, ScanNodes], everyone: Iterable[ScanNodes], scan: str) -> None:
        """Shows a visit in each named view. Its outlines appear in its own views and nowhere else."""
        for name in self.layout.slices:
            self.show_scan(name, visits[name].scan(scan) if name in visits else None)
        for nodes in everyone:
            own = [self.node(name) for name in visits if visits[name] is nodes]
            show_only_in(nodes.node("segmentation"), own)

    def show_scan(self, name: str, scan: Node | None) -> None:
        if widget := self._widget(name):
            layers = widget.mrmlSliceCompositeNode()
            layers.SetBackgroundVolumeID(scan.GetID() if scan else None)
            layers.SetForegroundVolumeID(None)
            layers.SetLabelVolumeID(None)

    def head(self, name: str, scan: Node | None, *parts: object) -> None:
        """Heads the view with the known parts, or by name if the reader has put another volume in it."""
        if widget := self._widget(name):
            shown = widget.sliceLogic().GetBackgroundLayer().GetVolumeNode()
            if shown is not scan:
                parts = (shown.GetName() if shown else "No scan",)
            widget.mrmlSliceNode().SetLayoutLabel(" · ".join(str(part) for part in parts if part))

    @property
    def layers(self) -> list[Node]:
        """The nodes that say which volumes the views show."""
        return [widget.mrmlSliceCompositeNode() for widget in map(self._widget, self.layout.slices) if widget]

    def align(self, name: str, visit: ScanNodes) -> None:
        """Turns the view to a slice of this visit's scan: on any other plane, a brush paints stripes."""
        for view in self._moving_with(name):
            view.RotateToVolumePlane(visit.scan())
            name_orientation(view)
            middle = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:3, 3]
            view.JumpSliceByOffsetting(*nearest_voxel(visit.scan(), middle).tolist())

    def jump(self, name: str, visit: ScanNodes, point_ras: np.ndarray, *, centred: bool = False) -> None:
        """Goes to the voxel at a point of the visit's own frame. Between two slices, Draw would fill both."""
        world = nearest_voxel(visit.scan(), transform_points(to_world(visit.scan()), point_ras)).tolist()
        for view in self._moving_with(name):
            x, y, *_ = np.linalg.solve(slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()), [*world, 1])
            in_sight = (np.abs([x, y]) < 0.4 * np.array(view.GetFieldOfView()[:2])).all()
            (view.JumpSliceByOffsetting if in_sight and not centred else view.JumpSliceByCentering)(*world)

    def zoom(self, name: str, across_mm: float) -> None:
        """Makes the view's shorter side span so many millimetres.

        All take the first view's shape for that: one that has just appeared may not have its size yet, and
        visits side by side must have one scale.
        """
        if not (first := self.node(next(iter(self.layout.slices)))):
            return
        width, height, _ = first.GetDimensions()
        height_mm = across_mm * max(height / width, 1)
        for view in self._moving_with(name):
            width, height, _ = view.GetDimensions()
            view.SetFieldOfView(height_mm * width / height, height_mm, view.GetFieldOfView()[2])

    def zoom_to_head(self, name: str) -> None:
        self.zoom(name, HEAD_MM)

    def zoom_to_lesion(self, name: str, diameter_mm: float) -> None:
        self.zoom(name, min(max(LESIONS_ACROSS * diameter_mm, CLOSEST_MM), HEAD_MM))

    def frame(self, model: Node) -> None:
        """Points the 3D view at a model, from the front."""
        if not (view := self.other):
            return
        bounds = world_bounds(model)
        centre, size = bounds.mean(1), np.ptp(bounds, axis=1).max()
        if camera := slicer.modules.cameras.logic().GetViewActiveCameraNode(view):
            camera.SetFocalPoint(centre.tolist())
            camera.SetPosition((centre + max(size, 30) * np.array([0, 2.5, 0.6])).tolist())
            camera.SetViewUp([0, 0, 1])
            camera.ResetClippingRange()

    def _widget(self, name: str) -> Any:
        manager = slicer.app.layoutManager()
        return manager.sliceWidget(self.layout.tag(name)) if manager else None

    def _moving_with(self, name: str) -> list[Node]:
        """The view and those linked to it. Slicer passes on only the user's own moves."""
        widget = self._widget(name)
        if widget and widget.mrmlSliceCompositeNode().GetLinkedControl():
            return [self.node(each) for each in self.layout.slices]
        return [widget.mrmlSliceNode()] if widget else []


@dataclass(frozen=True)
class InputView:
    """One of the user's volumes, as a view shows it until there is a result."""

    scan: Node
    heading: tuple
    plane: str = "Axial"


@dataclass(frozen=True)
class InputViews:
    """The scans that a run would take, one for each slice view of the layout."""

    layout: Layout
    views: tuple[InputView, ...]

    def show(self) -> None:
        slices = SliceViews(self.layout)
        slices.open([each.plane for each in self.views])
        for name, each in zip(self.layout.slices, self.views, strict=True):
            slices.show_scan(name, each.scan)
            if view := slices.node(name):
                view.JumpSliceByCentering(*world_bounds(each.scan).mean(1).tolist())

    def head(self) -> None:
        for name, each in zip(self.layout.slices, self.views, strict=True):
            SliceViews(self.layout).head(name, each.scan, *each.heading)


def _darken(view: Node) -> None:
    """Gives the 3D view a background like the slices', and axes in place of Slicer's box."""
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    view.SetBackgroundColor(0.08, 0.09, 0.12)
    view.SetBackgroundColor2(0.2, 0.22, 0.28)
    view.SetOrientationMarkerType(view.OrientationMarkerTypeAxes)


def _make_room_for_heading(slice_widget: Any) -> None:
    """Moves the slider from the title bar to the view's side. In the bar, three of them widen the window."""
    slice_widget.sliceOffsetSliderOrientation = qt.Qt.Vertical
    for offset in slicer.util.findChildren(slice_widget, "SliceOffsetSlider"):
        offset.visible = False


def extent_mm(mask: Volume) -> float:
    """The longest side of the box around a mask."""
    grid = mask.cropped().grid
    return float((grid.spacing * grid.shape).max())


def world_bounds(node: Node) -> np.ndarray:
    """The least and the greatest value on each RAS axis."""
    bounds = [0.0] * 6
    node.GetRASBounds(bounds)
    return np.reshape(bounds, (3, 2))


def name_orientation(view: Node) -> None:
    """Names an oblique view's orientation: Slicer logs an error on opening a scene where one has none."""
    if view.GetOrientation() == view.GetReformatOrientationName():
        axes = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:3, :3]
        view.AddSliceOrientationPreset("Oblique", slicer.util.vtkMatrixFromArray(axes))
        view.Modified()


def show_only_in(node: Node | None, views: Iterable[Node | None]) -> None:
    """To Slicer, no views means all views, so such a node is hidden instead."""
    if node:
        ids, display = [view.GetID() for view in views if view], node.GetDisplayNode()
        display.SetVisibility(bool(ids))
        if ids and list(display.GetViewNodeIDs()) != ids:
            display.SetViewNodeIDs(ids)
