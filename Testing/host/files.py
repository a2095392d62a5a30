"""The stand-in for the IO manager behind `slicer.util.loadVolume`, `saveScene` and their like."""

from pathlib import Path

from PySide6 import QtCore

from .core import app_logic, module_logics, scene

VOLUME_OPTIONS = ("labelmap", "center", "singleFile", "autoWindowLevel", "discardOrientation")  # in bit order


def read_volume(path, properties, messages):
    """Slicer names the node after the file, up to its first dot."""
    name = properties.get("name", Path(path).name.split(".")[0])
    options = sum(1 << bit for bit, option in enumerate(VOLUME_OPTIONS) if properties.get(option))
    node = module_logics["Volumes"].AddArchetypeVolume(path, name, options)
    if node and properties.get("show", True):
        selection = app_logic.GetSelectionNode()
        select = (
            selection.SetActiveLabelVolumeID if properties.get("labelmap") else selection.SetActiveVolumeID
        )
        select(node.GetID())
        app_logic.PropagateVolumeSelection()
    return node and [node]


def read_segmentation(path, properties, messages):
    node = module_logics["Segmentations"].LoadSegmentationFromFile(
        path, properties.get("autoOpacities", True), properties.get("name", ""), None, messages
    )
    return node and [node]


def read_scene(path, properties, messages):
    before = set(scene.GetNodes())
    if not scene.ReadFromMRB(bundle(path), properties.get("clear", False), messages):
        return None
    return [node for node in scene.GetNodes() if node not in before]


def bundle(path):
    if Path(path).suffix != ".mrb":
        raise NotImplementedError("the test host keeps scenes only as .mrb")
    return str(Path(path).absolute())


READERS = {"VolumeFile": read_volume, "SegmentationFile": read_segmentation, "SceneFile": read_scene}


class qSlicerCoreIOManager(QtCore.QObject):
    def loadNodes(self, file_type, properties, loaded, messages):
        if file_type not in READERS:
            raise NotImplementedError(f"the test host cannot read a {file_type}")
        path = properties["fileName"]
        nodes = READERS[file_type](path, properties, messages) if Path(path).is_file() else None
        for node in nodes or ():
            loaded.AddItem(node)
        return nodes is not None

    def saveNodes(self, file_type, properties, messages):
        if file_type != "SceneFile":
            raise NotImplementedError(f"the test host cannot write a {file_type}")
        if not isinstance(properties["fileName"], str):  # unlike the loaders, saveScene does not convert it
            raise TypeError("Slicer needs the file name as a str")
        return scene.WriteToMRB(bundle(properties["fileName"]), None, messages)
