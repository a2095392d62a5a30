"""What the views show."""

from typing import Any

import numpy as np
import slicer

from GliomaEORLib.layout import SLICE_TAGS, THREE_D_TAG, show_layout
from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.labels import Region
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting.resection import Assessment
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import to_world

SURFACES = {PRE: ([0.9, 0.82, 0.65], 0.3), POST: (STYLES["enhancing"].colour, 1.0)}  # colour and opacity
FIELD_OF_VIEW_MM = 200


def open_views(logic: GliomaEORLogic, result: Assessment) -> None:
    """Switch to the module's layout, and look at the largest remnant, or else at the tumour."""
    if not show_layout():
        return
    linked = result.case.registration is not None
    for key in SLICE_TAGS:
        layers = _slice_widget(key).mrmlSliceCompositeNode()
        layers.SetLinkedControl(linked)
        layers.SetHotLinkedControl(linked)
        layers.SetDoPropagateVolumeSelection(
            False
        )  # a volume loaded later must not appear under the outlines
        view = _slice_widget(key).mrmlSliceNode()
        view.SetOrientationToAxial()
        width, height, _ = view.GetDimensions()
        scale = FIELD_OF_VIEW_MM / min(width, height)
        view.SetFieldOfView(width * scale, height * scale, view.GetFieldOfView()[2])
    align_views(logic, POST)
    for key in result.case.visits:
        grid = result.case.visits[key].record.grid
        jump(logic, key, grid.corners().mean(0), centred=True)
        if lesions := result.lesions(key):
            jump(logic, key, max(lesions, key=lambda lesion: lesion.mask.ml).point_ras)
    draw_surfaces(logic, result.verdict.basis.region)
    _frame_three_d(logic)


def show_scans(logic: GliomaEORLogic, scan: str) -> None:
    """A visit that lacks this scan shows its reference."""
    for key, nodes in logic.visits.items():
        if widget := _slice_widget(key):
            background = logic.scan_node(key, scan) if nodes.stored else None
            layers = widget.mrmlSliceCompositeNode()
            layers.SetBackgroundVolumeID(background.GetID() if background else None)
            layers.SetForegroundVolumeID(None)
            layers.SetLabelVolumeID(None)
            _show_only_in(nodes.node("segmentation"), widget.mrmlSliceNode())


def show_disagreement(logic: GliomaEORLogic, region: Region, shown: bool) -> None:
    for key, nodes in logic.visits.items():
        node = nodes.disagreement(region) if shown and nodes.stored else nodes.node("disagreement")
        if node and (widget := _slice_widget(key)):
            _show_only_in(node, widget.mrmlSliceNode())
            node.SetDisplayVisibility(shown)


def draw_surfaces(logic: GliomaEORLogic, region: Region) -> None:
    for key, nodes in logic.visits.items():
        if nodes.stored and (view := _three_d_view()):
            _show_only_in(nodes.surface(region, *SURFACES[key]), view)


def align_views(logic: GliomaEORLogic, key: str) -> None:
    """To the slices of this visit's scan: on any other plane, a brush paints stripes."""
    if reference := logic.scan_node(key):
        for widget in _moving_with(key):
            widget.mrmlSliceNode().RotateToVolumePlane(reference)


def jump(logic: GliomaEORLogic, key: str, point_ras: np.ndarray, *, centred: bool = False) -> None:
    world = (to_world(logic.visits[key].node("segmentation")) @ [*point_ras, 1])[:3].tolist()
    for widget in _moving_with(key):
        view = widget.mrmlSliceNode()
        x, y, *_ = np.linalg.solve(slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()), [*world, 1])
        in_sight = (np.abs([x, y]) < 0.45 * np.array(view.GetFieldOfView()[:2])).all()
        (view.JumpSliceByOffsetting if in_sight and not centred else view.JumpSliceByCentering)(*world)


def _slice_widget(key: str) -> Any:
    manager = slicer.app.layoutManager()
    return manager.sliceWidget(SLICE_TAGS[key]) if manager else None


def _moving_with(key: str) -> list[Any]:
    """Slicer passes on only the user's own moves to linked views."""
    widget = _slice_widget(key)
    if widget and widget.mrmlSliceCompositeNode().GetLinkedControl():
        return [_slice_widget(each) for each in SLICE_TAGS]
    return [widget] if widget else []


def _three_d_view() -> Node | None:
    return slicer.mrmlScene.GetSingletonNode(THREE_D_TAG, "vtkMRMLViewNode")


def _show_only_in(node: Node | None, view: Node) -> None:
    if node and node.GetDisplayNode().GetViewNodeIDs() != (view.GetID(),):
        node.GetDisplayNode().SetViewNodeIDs([view.GetID()])


def _frame_three_d(logic: GliomaEORLogic) -> None:
    view = _three_d_view()
    models = [nodes.node("surface") for nodes in logic.visits.values()]
    model = next((model for model in models if model and model.GetPolyData().GetNumberOfPoints()), None)
    if not view or not model:
        return
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    view.SetBackgroundColor(0.08, 0.09, 0.12)
    view.SetBackgroundColor2(0.2, 0.22, 0.28)
    view.SetOrientationMarkerType(view.OrientationMarkerTypeAxes)
    bounds = [0.0] * 6
    model.GetRASBounds(bounds)
    centre, size = np.reshape(bounds, (3, 2)).mean(1), np.ptp(np.reshape(bounds, (3, 2)), axis=1).max()
    if camera := slicer.modules.cameras.logic().GetViewActiveCameraNode(view):
        camera.SetFocalPoint(centre.tolist())
        camera.SetPosition((centre + max(size, 30) * np.array([0, 2.5, 0.6])).tolist())
        camera.SetViewUp([0, 0, 1])
        camera.ResetClippingRange()
