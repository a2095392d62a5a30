"""Segmentation nodes to outlines and back."""

import numpy as np
import slicer
import vtk

from neuroonc.errors import InputError
from neuroonc.imaging.volume import Grid, Volume
from neuroonc.labels import Label
from neuroonc.measurement.outline import Aside, Outline
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_node, from_image, to_image, to_world

LABELMAP = slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName()
NON_ENHANCING = "non_enhancing"
UNMEASURED = "NeuroOnc.Unmeasured"  # an attribute, so that a mask in our scheme says what it lacks
# Where a reader lets segments overlap, the later one counts.
LABELS = {
    label.name.lower(): label for label in (Label.OEDEMA, Label.CAVITY, Label.NECROSIS, Label.ENHANCING)
}
ASIDES = {kind.name.lower(): kind for kind in Aside}
EDIT_EVENTS = (  # undo sends only the second, and painting may send only the first
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
)


def add_segmentation(name: str, reference: Node, segment_ids: list[str]) -> Node:
    node = add_node("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.SetAndObserveTransformNodeID(reference.GetTransformNodeID())  # first, or the grid is moved twice
    node.SetReferenceImageGeometryParameterFromVolumeNode(reference)
    display = node.GetDisplayNode()
    display.SetVisibility3D(False)
    display.SetOpacity2DFill(0.2)
    for segment_id in segment_ids:
        _add_segment(node, segment_id)
    return node


def fill_segmentation(node: Node, outline: Outline, grid: Grid) -> None:
    """One shared labelmap with our own label values, so that a file saved from Slicer is a valid mask."""
    image, nothing = _labelmap(outline.labels, grid), np.zeros_like(outline.aside)
    for key, label in LABELS.items():
        if segment := node.GetSegmentation().GetSegment(key):
            segment.SetLabelValue(label.value)
            segment.AddRepresentation(LABELMAP, image)
    if segment := node.GetSegmentation().GetSegment(NON_ENHANCING):
        segment.SetLabelValue(len(Label))
        segment.AddRepresentation(LABELMAP, image)
    write_outline(node, outline, grid, Outline(outline.labels, nothing, nothing > 0))


def revision(node: Node) -> tuple:
    """Changes whenever any segment's voxels may have changed."""
    return tuple((segment_id, value, layer, layer.GetMTime()) for segment_id, value, layer in _segments(node))


def read_masks(node: Node) -> dict[str, Volume]:
    """Each segment that has voxels, without the parent transforms."""
    masks, layers = {}, {}
    for segment_id, value, layer in _segments(node):
        if layer.IsEmpty() or not layer.GetPointData().GetScalars():
            continue
        if layer not in layers:
            matrix = vtk.vtkMatrix4x4()
            layer.GetImageToWorldMatrix(matrix)
            layers[layer] = from_image(layer, slicer.util.arrayFromVTKMatrix(matrix)).cropped()
        mask = layers[layer].with_values(layers[layer].values == value).cropped()
        if mask.values.any():
            masks[segment_id] = mask
    return masks


def read_outline(node: Node, grid: Grid) -> Outline:
    masks = read_masks(node)
    labels = _painted(masks, {segment_id: label.value for segment_id, label in LABELS.items()}, grid)
    aside = _painted(masks, {segment_id: kind.code for segment_id, kind in ASIDES.items()}, grid)
    return Outline.of(labels, aside, _painted(masks, {NON_ENHANCING: 1}, grid))


def write_outline(node: Node, outline: Outline, grid: Grid, earlier: Outline) -> None:
    """Only the segments that differ from `earlier`, which must have the same box."""
    before = _segment_masks(earlier)
    for segment_id, mask in _segment_masks(outline).items():
        if (mask != before[segment_id]).any():
            write_mask(node, segment_id, outline.labels.with_values(mask), grid)


def write_mask(node: Node, segment_id: str, mask: Volume, grid: Grid) -> None:
    _add_segment(node, segment_id)
    if not mask.values.any():
        node.GetSegmentation().ClearSegment(segment_id)
        return
    image = _labelmap(mask, grid)
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    logic.SetBinaryLabelmapToSegment(image, node, segment_id, logic.MODE_REPLACE, image.GetExtent())


def is_ours(node: Node) -> bool:
    return all(node.GetSegmentation().GetSegment(key) for key in ("necrosis", "oedema")) or bool(
        node.GetAttribute(UNMEASURED)
    )


def our_maps(node: Node, matrix: np.ndarray) -> dict[str, Volume]:
    """One of our own segmentations, moved: "labels" and, if outlined, "non_enhancing"."""
    masks = read_masks(node)
    values = {NON_ENHANCING: Label.OEDEMA.value} | {key: label.value for key, label in LABELS.items()}
    maps = {"labels": _moved(masks, values, matrix)}
    return maps | (
        {NON_ENHANCING: _moved(masks, {NON_ENHANCING: 1}, matrix)} if NON_ENHANCING in masks else {}
    )


def as_label_map(node: Node) -> Volume:
    """Any segmentation in world space, with its segments' own label values."""
    masks, values = read_masks(node), {segment_id: value for segment_id, value, _ in _segments(node)}
    if not values:
        raise InputError(f"{node.GetName()} has no segments with a binary labelmap.")
    if len({values[segment_id] for segment_id in masks}) < len(masks):
        raise InputError(f"Segments of {node.GetName()} share a label value. Export it to a labelmap first.")
    return _moved(masks, values, to_world(node))


def _moved(masks: dict[str, Volume], values: dict[str, int], matrix: np.ndarray) -> Volume:
    grid = next(iter(masks.values())).grid if masks else Grid((1, 1, 1), np.eye(4))
    labels = _painted(masks, values, grid)
    return labels.on(labels.grid.padded(2)).moved(matrix)


def _labelmap(volume: Volume, grid: Grid) -> Node:
    box = grid.around(volume.cropped().grid)
    start = np.rint(grid.indices(box.points(np.zeros(3)))).astype(int)
    image = to_image(volume.on(box).values, slicer.vtkOrientedImageData())
    image.SetExtent(np.stack([start, start + box.shape - 1], axis=1)[::-1].ravel().tolist())
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(grid.affine))
    return image


def _segments(node: Node) -> list[tuple[str, int, Node]]:
    segmentation = node.GetSegmentation()
    segments = {
        segment_id: segmentation.GetSegment(segment_id) for segment_id in segmentation.GetSegmentIDs()
    }
    layers = [
        (key, segment.GetLabelValue(), segment.GetRepresentation(LABELMAP))
        for key, segment in segments.items()
    ]
    return [entry for entry in layers if entry[2]]


def _painted(masks: dict[str, Volume], values: dict[str, int], grid: Grid) -> Volume:
    used = [segment_id for segment_id in values if segment_id in masks]
    box = grid.around(*(masks[key].grid for key in used)) if used else grid.part((slice(0, 1),) * 3)
    painted = np.zeros(box.shape, np.uint8)
    for segment_id in used:
        np.copyto(painted, values[segment_id], where=masks[segment_id].on(box).values)
    return Volume(painted, box.affine)


def _segment_masks(outline: Outline) -> dict[str, np.ndarray]:
    masks = {segment_id: outline.label(label).values for segment_id, label in LABELS.items()}
    masks["oedema"] &= ~outline.non_enhancing
    masks[NON_ENHANCING] = outline.non_enhancing
    return masks | {segment_id: outline.aside_as(kind).values for segment_id, kind in ASIDES.items()}


def _add_segment(node: Node, segment_id: str) -> None:
    if not node.GetSegmentation().GetSegment(segment_id):
        node.GetSegmentation().AddEmptySegment(segment_id, *STYLES[segment_id])
    if segment_id in ASIDES:
        node.GetDisplayNode().SetSegmentVisibility2DFill(segment_id, False)
