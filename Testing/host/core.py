"""The scene and its logics, wired as the application wires them, in a temporary home folder."""

import sys
import tempfile
from pathlib import Path

import slicer
import vtk
from PySide6 import QtCore, QtWidgets

LOGIC_CLASSES = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Cameras": slicer.vtkSlicerCamerasModuleLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Sequences": slicer.vtkSlicerSequencesLogic,
}


def print_qt_message(kind, context, text):
    if "propagateSizeHints" not in text:  # the offscreen platform says this for every window
        print(text, file=sys.stderr)


def start_qt():
    QtCore.qInstallMessageHandler(print_qt_message)
    QtCore.QSettings.setDefaultFormat(QtCore.QSettings.IniFormat)
    QtCore.QSettings.setPath(QtCore.QSettings.IniFormat, QtCore.QSettings.UserScope, str(home))
    return QtWidgets.QApplication(["Slicer", "-style", "Fusion"])


def write_colour_table():
    """slicer-core has no colour files, and label maps need this one."""
    path = home / "share/ColorFiles/GenericColors.txt"
    path.parent.mkdir(parents=True)
    rows = [f"{n} {n} {n * 97 % 256} {n * 173 % 256} {n * 59 % 256} 255\n" for n in range(1, 256)]
    path.write_text("0 Background 0 0 0 0\n" + "".join(rows))


def start_application_logic():
    write_colour_table()
    scene.SetDataIOManager(slicer.vtkDataIOManager(cache_manager=slicer.vtkCacheManager()))
    scene.GetDataIOManager().GetCacheManager().SetRemoteCacheDirectory(
        str(home / "cache")
    )  # .mrb unpacks here
    logic = slicer.vtkSlicerApplicationLogic()
    logic.SetHomeDirectory(str(home))
    logic.SetShareDirectory("share")
    logic.SetMRMLScene(scene)
    logic.SetSliceLogics(vtk.vtkCollection())
    return logic


def attach(logic):
    logic.SetMRMLApplicationLogic(app_logic)
    logic.SetMRMLScene(scene)
    return logic


def start_module_logics():
    logics = {}
    for name, cls in LOGIC_CLASSES.items():
        logics[name] = attach(cls())
        app_logic.SetModuleLogic(name, logics[name])
    app_logic.SetColorLogic(logics["Colors"])
    return logics


@vtk.calldata_type(vtk.VTK_OBJECT)
def join_subject_hierarchy(caller, event, node):
    """In Slicer, Qt plugins keep the subject hierarchy in step with the scene."""
    listed = node.IsA("vtkMRMLDisplayableNode") and not node.GetHideFromEditors()
    if listed and not scene.IsImporting() and not scene.IsClosing():
        tree = scene.GetSubjectHierarchyNode()
        tree.CreateItem(tree.GetSceneItemID(), node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def leave_subject_hierarchy(caller, event, node):
    if node.IsA("vtkMRMLDisplayableNode") and not scene.IsClosing():
        tree = scene.GetSubjectHierarchyNode()
        if item := tree.GetItemByDataNode(node):
            tree.RemoveItem(item, False, False)


def renew_subject_hierarchy(*_):
    """Closing can leave a hierarchy with unresolved items, which would spoil the next scene's."""
    slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene)


home_folder = tempfile.TemporaryDirectory(prefix="slicer-host-")
home = Path(home_folder.name)
qt_application = start_qt()
scene = slicer.vtkMRMLScene()
app_logic = start_application_logic()
module_logics = start_module_logics()
scene.AddObserver(scene.NodeAddedEvent, join_subject_hierarchy)
scene.AddObserver(scene.NodeAboutToBeRemovedEvent, leave_subject_hierarchy)
scene.AddObserver(scene.EndCloseEvent, renew_subject_hierarchy)
