"""Volume nodes to library volumes and back."""

from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from neuroonc.errors import InputError
from neuroonc.imaging.files import refuse_shear
from neuroonc.imaging.volume import Volume, translation
from NeuroOncSlicer.state import Node

OURS = "NeuroOnc.Derived"  # an attribute of the nodes that a run makes


def to_world(node: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    parent = node.GetParentTransformNode()
    if parent and not parent.IsTransformToWorldLinear():
        raise InputError(f"{node.GetName()} is under a non-linear transform. Harden or remove it first.")
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(parent, None, matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def from_image(image: vtk.vtkImageData, ijk_to_ras: vtk.vtkMatrix4x4) -> Volume:
    """A view of the image's memory."""
    values = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    affine = slicer.util.arrayFromVTKMatrix(ijk_to_ras) @ translation(image.GetExtent()[::2])
    return Volume(values.reshape(image.GetDimensions()[::-1]), affine)


def local_volume(node: Node) -> Volume:
    """A copy, without the parent transforms."""
    image, matrix = node.GetImageData(), vtk.vtkMatrix4x4()
    if not image or not image.GetNumberOfPoints() or image.GetNumberOfScalarComponents() != 1:
        raise InputError(f"{node.GetName()} holds no grey-scale image.")
    node.GetIJKToRASMatrix(matrix)
    volume = from_image(image, matrix)
    return volume.with_values(volume.values.copy())


def world_volume(node: Node) -> Volume:
    """A copy, where the views show it."""
    volume = local_volume(node).moved(to_world(node))
    refuse_shear(volume.grid, node.GetName())
    return volume


def to_image(values: np.ndarray, image: vtk.vtkImageData) -> vtk.vtkImageData:
    image.SetDimensions(values.shape[::-1])
    flat = values.astype(np.uint8).ravel() if values.dtype == bool else values.ravel()
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(flat, deep=True))
    return image


def add_node(class_name: str, name: str, *, derived: bool = True, hidden: bool = False) -> Node:
    node = getattr(slicer, class_name)()
    node.SetName(
        slicer.mrmlScene.GenerateUniqueName(name) if slicer.mrmlScene.GetFirstNodeByName(name) else name
    )
    node.SetHideFromEditors(hidden)
    if derived:
        node.SetAttribute(OURS, "1")
    return slicer.mrmlScene.AddNode(node)


def add_volume(volume: Volume, name: str, *, derived: bool = True, hidden: bool = False) -> Node:
    node = add_node("vtkMRMLScalarVolumeNode", name, derived=derived, hidden=hidden)
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(volume.affine))
    node.SetAndObserveImageData(to_image(volume.values, vtk.vtkImageData()))
    if not hidden:
        node.CreateDefaultDisplayNodes()
    return node


def set_window(node: Node, low: float, high: float) -> None:
    display = node.GetDisplayNode()
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(float(low), float(high))


def loaded_scans() -> list[Node]:
    """The grey-scale volumes that the user brought."""
    nodes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    plain = [node for node in nodes if node.GetClassName() == "vtkMRMLScalarVolumeNode"]
    return [node for node in plain if not node.GetHideFromEditors() and not node.GetAttribute(OURS)]


def source_file(node: Node) -> Path | None:
    storage = node.GetStorageNode()
    return Path(storage.GetFileName()) if storage and storage.GetFileName() else None
