"""The test host refuses what Slicer refuses, and does what Slicer does."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import host  # isort: skip
import ctk
import numpy as np
import pytest
import qt
import SimpleITK as sitk
import slicer
import slicer.packaging
import vtk
from PySide6.QtGui import QImage

scene, util = slicer.mrmlScene, slicer.util

LAYOUT_ID = 9731
SLICE = """<item><view class="vtkMRMLSliceNode" singletontag="{0}">
<property name="orientation" action="default">Axial</property>
<property name="viewlabel" action="default">{0}</property>
<property name="viewgroup" action="default">97</property></view></item>"""
LAYOUT = f"""<layout type="vertical">
<item><layout type="horizontal">{SLICE.format("HostLeft")}{SLICE.format("HostRight")}</layout></item>
<item><view class="vtkMRMLViewNode" singletontag="Host3D"/></item></layout>"""
VIEWS = ("HostLeft", "HostRight")
SHAPE = (10, 20, 20)


@pytest.fixture(autouse=True)
def empty_scene():
    host.modules.module_manager.select(None)
    scene.Clear(0)
    yield
    scene.Clear(0)
    errors = host.errors.copy()
    host.errors.clear()
    host.dialogs.clear()
    assert not errors


@pytest.fixture
def manager():
    manager = slicer.app.layoutManager()
    previous = manager.layout
    manager.layoutLogic().GetLayoutNode().AddLayoutDescription(LAYOUT_ID, LAYOUT)
    manager.setLayout(LAYOUT_ID)
    yield manager
    manager.setLayout(previous)


@pytest.fixture
def volume():
    return util.addVolumeFromArray(np.full(SHAPE, 100, np.int16), name="Scan")


@pytest.fixture
def segmentation(volume):
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Labels")
    node.CreateDefaultDisplayNodes()
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.GetSegmentation().AddEmptySegment("lesion", "Lesion", (1, 0, 0))
    return node


@pytest.fixture
def editor():
    editor = shown(slicer.qMRMLSegmentEditorWidget())
    editor.setMRMLScene(scene)
    editor.setMRMLSegmentEditorNode(scene.AddNewNodeByClass("vtkMRMLSegmentEditorNode"))
    yield editor
    editor.setMRMLSegmentEditorNode(None)
    editor.setMRMLScene(None)


@pytest.fixture
def selector():
    selector = shown(slicer.qMRMLNodeComboBox())
    selector.nodeTypes = ["vtkMRMLScalarVolumeNode"]
    selector.noneEnabled, selector.showChildNodeTypes = True, False
    selector.setMRMLScene(scene)
    yield selector
    selector.setMRMLScene(None)


def shown(widget):
    widget.show()
    return widget


def record(sender, signal):
    calls = []
    sender.connect(signal, lambda *args: calls.append(args))
    return calls


def take_error():
    assert len(host.errors) == 1
    return host.errors.pop()


@pytest.mark.parametrize(
    "mistake",
    [
        "qt.QLabel().text()",
        "qt.QTableWidget().rowCount()",
        "qt.QLabel().cache = 1",
        "qt.QLabel(text='x')",
        "qt.QVBoxLayout().addWidget(qt.QLabel(), stretch=1)",
        "qt.QTimer().singleShot = True",
        "qt.QPushButton().connect('click()', print)",
        "qt.QCheckBox().connect('checkStateChanged(Qt::CheckState)', print)",
        "qt.QFormLayout().setRowVisible",
        "qt.QProcess().startCommand",
        "qt.Qt.AlignmentFlag.AlignLeft",
        "slicer.qMRMLNodeComboBox().setNodeTypes([])",
        "slicer.qMRMLNodeComboBox().nodes()",
        "slicer.qMRMLNodeComboBox().currentNodeID()",
        "slicer.qMRMLSegmentEditorWidget().logic",
        "slicer.app.testing",
        "slicer.app.layoutManager().layout()",
        "slicer.app.layoutManager().sliceWidget('Red').sliceNode()",
        "slicer.getNode",
        "slicer.util.saveScene(Path('scene.mrb'))",
        "slicer.packaging.pip_check(('numpy', 'scipy'))",
        "import matplotlib",
    ],
)
def test_refuses_what_fails_in_slicer(mistake):
    with pytest.raises((AttributeError, TypeError, ValueError, ImportError)):
        exec(mistake)


def test_a_python_subclass_may_grow_attributes():
    label = type("Label", (qt.QLabel,), {})()
    label.last_value = 1
    assert label.last_value == 1


def test_slots_get_as_many_arguments_as_they_declare():
    button, seen = shown(qt.QPushButton()), []
    button.connect("clicked(bool)", lambda index=7: seen.append(index))
    button.connect("clicked()", lambda index=7: seen.append(index))
    host.click(button)
    assert sorted(seen) == [False, 7]


def test_failures_in_slots_observers_and_vtk_are_gathered(volume):
    qt.QTimer.singleShot(0, lambda: 1 / 0)
    host.wait_until(lambda: host.errors)
    assert isinstance(take_error(), ZeroDivisionError)
    tag = volume.AddObserver("ModifiedEvent", lambda *_: {}["key"])
    volume.Modified()
    volume.RemoveObserver(tag)
    assert isinstance(take_error(), KeyError)
    scene.AddNewNodeByClass("Unknown")
    assert "Unknown" in take_error()


def test_waiting_times_out():
    with pytest.raises(AssertionError, match="still waiting"):
        host.wait_until(lambda: False, 0.01)


def test_a_collapsed_section_is_out_of_reach():
    section = ctk.ctkCollapsibleButton()
    section.collapsed = True
    column, box, withdrawn = qt.QVBoxLayout(section), qt.QCheckBox("A"), qt.QLabel("B")
    column.addWidget(box)
    column.addWidget(withdrawn)
    shown(section).resize(400, 100)
    withdrawn.visible = False
    with pytest.raises(AssertionError, match="hidden"):
        host.click(box)
    host.click(section)
    host.click(box)
    assert (section.collapsed, box.checked, withdrawn.visible) == (False, True, False)


def test_a_table_takes_clicks():
    table, item, button = shown(qt.QTableWidget(2, 2)), qt.QTableWidgetItem("x"), qt.QPushButton()
    table.selectionBehavior = qt.QAbstractItemView.SelectRows
    table.editTriggers = qt.QAbstractItemView.NoEditTriggers
    table.setHorizontalHeaderLabels(["A", "B"])
    table.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.Stretch)
    item.setFlags(item.flags() & ~qt.Qt.ItemIsEditable)
    item.setTextAlignment(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
    item.setForeground(qt.QBrush(qt.QColor("red")))
    table.setItem(1, 0, item)
    table.setCellWidget(0, 1, button)
    cells, presses = record(table, "cellClicked(int,int)"), record(button, "clicked()")
    host.click_cell(table, 1, 0)
    assert table.selectedItems() == (item,)
    host.click_cell(table, 0, 1)
    assert (cells, presses) == ([(1, 0)], [()])


def test_typing_replaces_the_text_and_finishes_editing():
    edit = shown(qt.QLineEdit("old"))
    finished = record(edit, "editingFinished()")
    host.type_text(edit, "Zoë 1")
    assert (edit.text, finished) == ("Zoë 1", [()])


def test_a_selector_follows_the_scene(selector, volume):
    scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    other = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    assert (selector.nodeCount(), selector.currentNode()) == (2, None)
    volume.SetName("Renamed")
    host.choose(selector, "Renamed")
    assert selector.currentNode() is volume
    scene.RemoveNode(volume)
    assert selector.currentNode() is other


def test_a_selector_is_activated_by_any_choice_and_by_setting_a_node(selector, volume):
    activated = record(selector, "nodeActivated(vtkMRMLNode*)")
    host.choose(selector, None)
    selector.setCurrentNode(volume)
    selector.setCurrentNode(volume)
    selector.setCurrentNode(None)
    assert activated == [(None,), (volume,)]


def test_dialogs_take_queued_answers(tmp_path):
    for value in (True, False, tmp_path):
        host.answer(value)
    assert util.confirmYesNoDisplay("One?")
    assert not util.confirmOkCancelDisplay("Two?")
    assert qt.QFileDialog.getExistingDirectory(None, "Three?") == str(tmp_path)
    util.errorDisplay("Four.")
    assert "unexpected dialog" in str(take_error())
    assert host.dialogs == ["One?", "Two?", "Three?", "Four."]


def test_missing_packages_need_consent():
    assert slicer.packaging.pip_check("numpy>=2 scipy")
    host.answer(False)
    with pytest.raises(RuntimeError, match="declined"):
        slicer.packaging.pip_ensure(["numpy>=999"], requester="Test")


def test_python_slicer_is_this_interpreter():
    process = qt.QProcess()
    finished = record(process, "finished(int,QProcess::ExitStatus)")
    process.start(shutil.which("PythonSlicer"), ["-c", "import sys; print(sys.prefix, end='')"])
    host.wait_until(lambda: finished)
    assert finished == [(0, qt.QProcess.NormalExit)]
    assert process.readAllStandardOutput().data().decode() == sys.prefix


def test_without_a_main_window_there_is_no_layout():
    with host.no_main_window():
        assert slicer.app.layoutManager() is None
        assert util.mainWindow() is None
    assert slicer.app.layoutManager()


def test_linked_views_scroll_together_within_their_group(manager):
    def offsets():
        return [manager.sliceWidget(name).sliceLogic().GetSliceOffset() for name in (*VIEWS, "Red")]

    host.scroll("HostLeft", 2)
    assert offsets() == [2, 0, 0]
    manager.sliceWidget("HostLeft").mrmlSliceCompositeNode().SetLinkedControl(True)
    host.scroll("HostLeft", 3)
    assert offsets() == [5, 5, 0]


def test_files_load_under_their_names(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(np.ones(SHAPE, np.uint8)), path := tmp_path / "t1.post.nii.gz")
    volume = util.loadVolume(path)
    red = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceCompositeNode()
    assert (volume.GetName(), red.GetBackgroundVolumeID()) == ("t1", volume.GetID())
    assert util.loadLabelVolume(path).GetName() == "t1_1"
    assert util.loadSegmentation(path).GetSegmentation().GetNumberOfSegments() == 1
    with pytest.raises(RuntimeError):
        util.loadVolume(tmp_path / "absent.nrrd")
    assert Path(util.tempDirectory()).is_dir()


def test_a_saved_scene_returns_with_its_layout(manager, volume):
    manager.sliceWidget("HostRight").mrmlSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
    path = f"{util.tempDirectory()}/scene.mrb"
    assert util.saveScene(path)
    scene.Clear(0)
    assert manager.layout == LAYOUT_ID
    manager.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    util.loadScene(path)
    assert manager.layout == LAYOUT_ID
    assert (
        manager.sliceWidget("HostRight").sliceLogic().GetBackgroundLayer().GetVolumeNode().GetName() == "Scan"
    )
    assert slicer.modules.cameras.logic().GetViewActiveCameraNode(
        scene.GetSingletonNode("Host3D", "vtkMRMLViewNode")
    )


def test_strokes_can_be_undone_and_redone(editor, segmentation, volume):
    def voxels():
        return util.arrayFromSegmentBinaryLabelmap(segmentation, "lesion", volume).sum()

    mask = np.zeros(SHAPE, bool)
    mask[2:4, 5:10, 5:10] = True
    editor.setSegmentationNode(segmentation)
    host.click(util.findChild(editor, "Paint"))
    host.stroke(editor, mask)
    editor.setActiveEffectByName("Erase")
    mask[2] = False
    host.stroke(editor, mask)
    assert voxels() == 25
    host.click(util.findChild(editor, "UndoButton"))
    assert voxels() == 50
    host.click(util.findChild(editor, "RedoButton"))
    assert voxels() == 25
    editor.setSegmentationNode(scene.AddNewNodeByClass("vtkMRMLSegmentationNode"))
    editor.setSegmentationNode(segmentation)
    assert not util.findChild(editor, "UndoButton").enabled


@pytest.mark.parametrize("auto_show", [True, False])
def test_the_editor_shows_its_source_unless_told_not_to(editor, segmentation, auto_show):
    editor.autoShowSourceVolumeNode = auto_show
    editor.setSegmentationNode(segmentation)
    red = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceCompositeNode()
    assert bool(red.GetBackgroundVolumeID()) == auto_show


@pytest.mark.parametrize("reopened", [False, True])
def test_views_draw_what_is_assigned_to_them(manager, segmentation, volume, tmp_path, reopened):
    right_anterior = np.zeros(SHAPE, np.uint8)
    right_anterior[:, 10:, 10:] = 1
    util.updateSegmentBinaryLabelmapFromArray(right_anterior, segmentation, "lesion", volume)
    segmentation.GetDisplayNode().AddViewNodeID(manager.sliceWidget("HostLeft").mrmlSliceNode().GetID())
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevel(100, 50)
    util.setSliceViewerLayers(volume, fit=True)
    sphere = vtk.vtkSphereSource(radius=40)
    slicer.modules.models.logic().AddModel(sphere.GetOutputPort()).GetDisplayNode().SetColor(1, 0, 0)
    if reopened:
        util.saveScene(str(tmp_path / "scene.mrb"))
        scene.Clear(0)
        util.loadScene(tmp_path / "scene.mrb")
    host.screenshot(path := tmp_path / "views.png")
    picture = QImage(str(path))

    def is_red(x, y):
        colour = picture.pixelColor(int(x * picture.width()), int(y * picture.height()))
        return colour.red() > colour.blue() + 50

    assert is_red(0.15, 0.15), "the patient's right is on the left, and anterior is up"
    assert picture.pixelColor(picture.width() // 6, picture.height() // 6).blue() > 50, (
        "the scan shows through"
    )
    assert not any(is_red(*point) for point in [(0.35, 0.15), (0.15, 0.4), (0.65, 0.15)])
    assert is_red(0.5, 0.76)


MODULE = """
    import slicer
    from slicer.ScriptedLoadableModule import *

    class Sample(ScriptedLoadableModule):
        def __init__(self, parent):
            super().__init__(parent)
            parent.dependencies = ["Segmentations"]
            slicer.app.connect("startupCompleted()", lambda: print("started"))

    class SampleWidget(ScriptedLoadableModuleWidget):
        def enter(self):
            print("entered")

        def cleanup(self):
            print("cleaned")

    class SampleTest(ScriptedLoadableModuleTest):
        def test_it(self):
            import host
            slicer.util.selectModule("Sample")
            host.screenshot(slicer.app.temporaryPath + "/sample.png")
            host.discard_widget("Sample")
            {ending}
"""


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("slicer.mrmlScene.AddNewNodeByClass('X')", 1)])
def test_a_self_test_sets_the_exit_status(tmp_path, ending, status):
    shutil.copytree(Path(host.__file__).parent, tmp_path / "Testing/host")
    (tmp_path / "Sample").mkdir()
    (tmp_path / "Sample/Sample.py").write_text(inspect.cleandoc(MODULE.format(ending=ending)))
    run = subprocess.run(
        [sys.executable, "-m", "host", "Sample"],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "Testing")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == status, run.stderr
    assert run.stdout.split()[:3] == ["started", "entered", "cleaned"]
