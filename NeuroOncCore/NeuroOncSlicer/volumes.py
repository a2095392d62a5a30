"""Volume nodes to library volumes and back."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Source
from neuroonc.imaging.file_header import refuse_shear
from neuroonc.imaging.sorting import LooseScan
from neuroonc.imaging.volume import Volume, transform_points, translation
from NeuroOncSlicer.dicom import dicom_series
from NeuroOncSlicer.state import OURS, Node

WINDOW_SAMPLES = 200_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A scan where the views show it now. It shares the voxels' memory, and outlives the node."""

    image: vtk.vtkImageData
    affine: np.ndarray
    source: Source | None = None

    @classmethod
    def of(cls, node: Node, source: Source | None = None) -> "Snapshot":
        image = vtk.vtkImageData()
        image.ShallowCopy(node.GetImageData())
        return cls(image, to_world(node) @ _ijk_to_ras(node), source)


def to_world(node: Node, *, strict: bool = True) -> np.ndarray:
    """Unless strict, a non-linear transform gives zeros."""
    matrix = vtk.vtkMatrix4x4()
    parent = node.GetParentTransformNode()
    if parent and not parent.IsTransformToWorldLinear():
        if not strict:
            return np.zeros((4, 4))
        raise InputError(f"{node.GetName()} is under a non-linear transform. Harden or remove it first.")
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(parent, None, matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def _ijk_to_ras(node: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def nearest_voxel(node: Node, world_ras: np.ndarray) -> np.ndarray:
    """The centre of the volume's voxel that holds the point, where the views show it."""
    affine = to_world(node) @ _ijk_to_ras(node)
    return transform_points(affine, np.rint(transform_points(np.linalg.inv(affine), world_ras)))


def from_image(image: vtk.vtkImageData, ijk_to_ras: np.ndarray) -> Volume:
    """A view of the image's memory."""
    values = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    affine = ijk_to_ras @ translation(image.GetExtent()[::2])
    return Volume(values.reshape(image.GetDimensions()[::-1]), affine)


def has_image(node: Node) -> bool:
    image = node.GetImageData()
    return bool(image and image.GetNumberOfPoints() and image.GetNumberOfScalarComponents() == 1)


def local_volume(node: Node) -> Volume:
    """A view of the node's memory, without the parent transforms."""
    if not has_image(node):
        raise InputError(f"{node.GetName()} holds no grey-scale image.")
    return from_image(node.GetImageData(), _ijk_to_ras(node))


def world_volume(node: Node) -> Volume:
    """Where the views show it."""
    volume = local_volume(node).moved(to_world(node))
    refuse_shear(volume.grid, node.GetName())
    return volume


def to_image(values: np.ndarray, image: vtk.vtkImageData) -> vtk.vtkImageData:
    image.SetDimensions(values.shape[::-1])
    flat = values.astype(np.uint8).ravel() if values.dtype == bool else values.ravel()
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(flat, deep=True))
    return image


def add_node(class_name: str, name: str, *, hidden: bool = False) -> Node:
    scene, node = slicer.mrmlScene, getattr(slicer, class_name)()
    node.SetName(scene.GenerateUniqueName(name) if scene.GetFirstNodeByName(name) else name)
    node.SetHideFromEditors(hidden)
    return scene.AddNode(node)


def add_unsaved(class_name: str, name: str) -> Node:
    """For what is drawn again from the result whenever the scene opens."""
    node = getattr(slicer, class_name)()
    node.SetName(name)
    node.SetSaveWithScene(False)
    return slicer.mrmlScene.AddNode(node)


def add_volume(
    volume: Volume | Snapshot, name: str, *, hidden: bool = False, window: tuple[float, float] | None = None
) -> Node:
    node = add_node("vtkMRMLScalarVolumeNode", name, hidden=hidden)
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(volume.affine))
    image = volume.image if isinstance(volume, Snapshot) else to_image(volume.values, vtk.vtkImageData())
    if not hidden:  # before it has voxels, or Slicer would count them all for a window of its own
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().AutoWindowLevelOff()
    node.SetAndObserveImageData(image)
    if not hidden and has_image(node):
        node.GetDisplayNode().SetWindowLevelMinMax(*window or _window(local_volume(node).values))
    return node


def hide_orphans(parameter_node: Node) -> bool:
    """Hide what a module made and no longer refers to. Returns whether any of it was showing."""
    roles: list[str] = []
    parameter_node.GetNodeReferenceRoles(roles)
    kept, module = [parameter_node.GetNodeReference(role) for role in roles], parameter_node.GetSingletonTag()
    nodes = [
        n for n in slicer.util.getNodesByClass("vtkMRMLDisplayableNode") if n.GetAttribute(OURS) == module
    ]
    orphans = [
        n for n in nodes if n not in kept and not n.IsA("vtkMRMLVolumeNode") and n.GetDisplayVisibility()
    ]
    for node in orphans:
        node.SetDisplayVisibility(False)
    return bool(orphans)


def share_voxels() -> None:
    """A module's copies of the user's scans share their memory, until a saved scene reads each on its own."""
    nodes = filter(has_image, slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"))
    ours = {node: local_volume(node).values for node in nodes if node.GetAttribute(OURS)}
    theirs = {_sample(local_volume(node).values): node for node in loaded_scans() if has_image(node)}
    for node, values in ours.items():
        if (twin := theirs.get(_sample(values))) and np.array_equal(values, local_volume(twin).values):
            node.GetImageData().GetPointData().SetScalars(twin.GetImageData().GetPointData().GetScalars())


def _sample(values: np.ndarray) -> tuple:
    return values.shape, values.dtype, values[::16, ::16, ::16].tobytes()


def _window(values: np.ndarray) -> tuple[float, float]:
    step = max(round((values.size / WINDOW_SAMPLES) ** (1 / 3)), 1)
    low, high = np.percentile(np.nan_to_num(values[::step, ::step, ::step]), [0.1, 99.9]).tolist()
    return low, high if high > low else low + 1  # a mask is nearly all background


def loaded_scans() -> list[Node]:
    """The grey-scale volumes that the user brought."""
    nodes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    plain = [node for node in nodes if node.GetClassName() == "vtkMRMLScalarVolumeNode"]
    return [node for node in plain if not node.GetHideFromEditors() and not node.GetAttribute(OURS)]


def loose_scan(node: Node) -> LooseScan:
    storage = node.GetStorageNode()
    file = storage.GetFileName() if storage else None
    return LooseScan(node.GetName(), Path(file).parent if file else None, dicom_series(node))
