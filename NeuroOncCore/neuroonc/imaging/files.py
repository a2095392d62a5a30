"""Reading one image, be it a file or a DICOM series, and writing one."""

import gzip
import math
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Series, Source
from neuroonc.imaging.dicom.sniff import is_dicom
from neuroonc.imaging.volume import MAX_VOXELS, Grid, Volume

if TYPE_CHECKING:
    from neuroonc.imaging.dicom.seg import Segmentation

SUFFIXES = {
    ".nii.gz": "Nifti",
    ".nii": "Nifti",
    ".nrrd": "Nrrd",
    ".nhdr": "Nrrd",
    ".mha": "Meta",
    ".mhd": "Meta",
}


def image_stem(path: Path) -> str | None:
    """The name without its image suffix; None for other files."""
    return next((path.name[: -len(s)] for s in SUFFIXES if path.name.lower().endswith(s)), None)


def read_volume(source: Source) -> Volume:
    if isinstance(source, Series):
        from neuroonc.imaging.dicom.pixels import read_voxels

        return read_voxels(source)
    return found.volume if (found := segmentation_at(source)) else _read_file(source)


def segmentation_at(path: Path) -> "Segmentation | None":
    """None unless it is a DICOM file."""
    if image_stem(path) or not is_dicom(path):
        return None
    from neuroonc.imaging.dicom.seg import read_segmentation

    return read_segmentation(path)


def _read_file(path: Path) -> Volume:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    if image_stem(path) is None:
        raise InputError(f"{path} is not a NIfTI, NRRD or MetaImage file ({', '.join(SUFFIXES)}), nor DICOM.")
    try:
        reader = _open(path)
        _check_size(path, reader)
        nifti = reader.GetImageIO() == "NiftiImageIO"
        if nifti:
            _check_length(path, reader)
        volume = Volume.from_sitk(reader.Execute())
    except PermissionError as error:
        raise InputError(f"{path} may not be read.") from error
    except (RuntimeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged. Copy or convert it again.") from error
    volume = _placed_by_sform(volume, path, reader) if nifti else volume
    refuse_shear(volume.grid, str(path))
    if volume.values.dtype.kind == "f":
        np.nan_to_num(volume.values, copy=False, posinf=0, neginf=0)
    return volume


def write_volume(volume: Volume, path: Path) -> None:
    sitk.WriteImage(volume.to_sitk(), str(path), useCompression=path.suffix == ".gz")


def refuse_shear(grid: Grid, name: str) -> None:
    """ITK cannot write labels for such a grid."""
    if grid.sheared:
        raise InputError(f"{name} has sheared voxel axes. Resample it onto a rectangular grid.")


def _open(path: Path) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(
        next(f"{io}ImageIO" for suffix, io in SUFFIXES.items() if path.name.lower().endswith(suffix))
    )
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        if "orthonormal" not in str(error):
            raise
        # ITK refuses even rounding noise in an sform. Real shear is refused later.
        os.environ["ITK_NIFTI_SFORM_PERMISSIVE"] = "1"
        reader.ReadImageInformation()
    return reader


def _check_size(path: Path, reader: sitk.ImageFileReader) -> None:
    size = reader.GetSize()
    sides = " × ".join(map(str, size))
    if len(size) != 3 or reader.GetNumberOfComponents() != 1:
        raise InputError(f"{path} is not a single 3D grey-scale volume ({sides} voxels).")
    if math.prod(size) > MAX_VOXELS:
        raise InputError(f"{path} has {sides} voxels; the limit is {MAX_VOXELS // 10**6} million.")


def _check_length(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK fills the missing part of a short NIfTI file with zeros, and says nothing."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        length = file.seek(0, os.SEEK_END)
    voxel_bytes = int(reader.GetMetaData("bitpix")) // 8
    if length < float(reader.GetMetaData("vox_offset")) + math.prod(reader.GetSize()) * voxel_bytes:
        raise EOFError


def _placed_by_sform(volume: Volume, path: Path, reader: sitk.ImageFileReader) -> Volume:
    """ITK hides shear: it falls back on the qform, or mends the sform into quite another orientation."""
    if reader.GetMetaData("sform_code") == "0":
        return volume
    sform = np.array([reader.GetMetaData(f"srow_{axis}").split() for axis in "xyz"], float)
    refuse_shear(Grid(volume.values.shape, sform), str(path))
    if reader.GetMetaData("ITK_sform_corrected") != "YES":
        return volume
    affine, lengths = volume.affine.copy(), np.linalg.norm(sform[:, :3], axis=0)
    left, _, right = np.linalg.svd(sform[:, :3] / lengths)
    affine[:3, :3] = left @ right * volume.grid.spacing[::-1]
    return Volume(volume.values, affine)
