"""Reading and writing one NIfTI, NRRD or MetaImage file."""

import gzip
import math
import os
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from neuroonc.errors import InputError
from neuroonc.imaging.volume import Grid, Volume

SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd")
MAX_VOXELS = 300_000_000


def image_stem(path: Path) -> str | None:
    """The name without its image suffix; None for other files."""
    return next((path.name[: -len(s)] for s in SUFFIXES if path.name.lower().endswith(s)), None)


def read_volume(path: Path) -> Volume:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    if image_stem(path) is None:
        raise InputError(f"{path} is not a NIfTI, NRRD or MetaImage file ({', '.join(SUFFIXES)}).")
    try:
        reader = _open(path)
        _check_size(path, reader)
        if reader.HasMetaDataKey("nifti_type"):
            _check_nifti(path, reader)
        volume = Volume.from_sitk(reader.Execute())
    except PermissionError as error:
        raise InputError(f"{path} may not be read.") from error
    except (RuntimeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged. Copy or convert it again.") from error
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
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        if "orthonormal" not in str(error):
            raise
        # ITK refuses even rounding noise in an sform. This lets it through; _check_nifti refuses real shear.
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


def _check_nifti(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK fills the missing part of a short NIfTI file with zeros, and says nothing."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        length = file.seek(0, os.SEEK_END)
    voxel_bytes = int(reader.GetMetaData("bitpix")) // 8
    if length < float(reader.GetMetaData("vox_offset")) + math.prod(reader.GetSize()) * voxel_bytes:
        raise EOFError
    if reader.GetMetaData("sform_code") != "0":
        sform = np.array([reader.GetMetaData(f"srow_{axis}").split() for axis in "xyz"], float)
        refuse_shear(Grid(reader.GetSize(), sform), str(path))
