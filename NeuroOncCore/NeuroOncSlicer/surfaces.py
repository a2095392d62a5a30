"""Masks as 3D models. They are for the eye only: no figure is measured on them."""

import slicer
import vtk

from neuroonc.imaging.volume import Volume
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import to_image


def show_surface(model: Node, mask: Volume, colour: list[float], opacity: float, voxel_mm: float = 1) -> None:
    mask = mask.cropped()
    mask = mask.on(mask.grid.upright(voxel_mm).padded(2 * voxel_mm + mask.grid.spacing.max()))
    model.SetAndObservePolyData(_surface(mask) if mask.values.any() else vtk.vtkPolyData())
    model.CreateDefaultDisplayNodes()
    model.GetDisplayNode().SetColor(colour)
    model.GetDisplayNode().SetOpacity(opacity)


def _surface(mask: Volume) -> vtk.vtkPolyData:
    blur, contour = vtk.vtkImageGaussianSmooth(), vtk.vtkFlyingEdges3D()
    blur.SetInputData(to_image(mask.values.astype("f4"), vtk.vtkImageData()))
    blur.SetStandardDeviation(0.7)
    contour.SetInputConnection(blur.GetOutputPort())
    contour.SetValue(0, 0.4)  # below a half, so that a thin rim survives the blur
    contour.ComputeScalarsOff()
    to_ras, placed = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
    to_ras.SetMatrix(slicer.util.vtkMatrixFromArray(mask.affine))
    placed.SetTransform(to_ras)
    placed.SetInputConnection(contour.GetOutputPort())
    placed.Update()
    return placed.GetOutput()
