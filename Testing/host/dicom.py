"""The stand-in for `slicer.dicomDatabase`, and loading from it as the DICOM module does."""

from pathlib import Path

import pydicom
import SimpleITK as sitk
import slicer
from PySide6 import QtCore


class ctkDICOMDatabase(QtCore.QObject):
    isOpen = True

    def __init__(self):
        super().__init__()
        self.files = {}

    def fileForInstance(self, uid):
        return self.files.get(uid, "")


database = ctkDICOMDatabase()


def load_dicom(files):
    """Import one series, given in slice order, and load it. ITK reads the voxels, as in Slicer."""
    headers = [pydicom.dcmread(file, stop_before_pixels=True) for file in files]
    database.files |= {header.SOPInstanceUID: str(file) for header, file in zip(headers, files, strict=True)}
    image = sitk.ReadImage(list(map(str, files)) if files[1:] else str(files[0]), imageIO="GDCMImageIO")
    sitk.WriteImage(image, path := Path(slicer.app.temporaryPath, "dicom.nrrd"))
    node = slicer.util.loadVolume(str(path))
    node.SetName(f"{headers[0].SeriesNumber}: {headers[0].SeriesDescription}")
    node.GetStorageNode().SetFileName(str(files[0]))
    node.SetAttribute("DICOM.instanceUIDs", " ".join(header.SOPInstanceUID for header in headers))
    return node
