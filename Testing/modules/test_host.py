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
PLOT_LAYOUT = f"""<layout type="vertical">
<item><layout type="horizontal">{SLICE.format("HostLeft")}{SLICE.format("HostRight")}</layout></item>
<item><view class="vtkMRMLPlotViewNode" singletontag="HostPlot"/></item></layout>"""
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
def chart(manager):
    """Shown below the slice views, with both axes from 0 to 10."""
    manager.layoutLogic().GetLayoutNode().AddLayoutDescription(LAYOUT_ID + 1, PLOT_LAYOUT)
    manager.setLayout(LAYOUT_ID + 1)
    node = scene.AddNewNodeByClass("vtkMRMLPlotChartNode")
    node.LegendVisibilityOff()
    node.XAxisRangeAutoOff()
    node.YAxisRangeAutoOff()
    node.SetXAxisRange(0, 10)
    node.SetYAxisRange(0, 10)
    scene.GetSingletonNode("HostPlot", "vtkMRMLPlotViewNode").SetPlotChartNodeID(node.GetID())
    return node


@pytest.fixture
def line():
    """From the origin 40 mm to the right, once its parent transform has brought it down to that level."""
    lowering = vtk.vtkTransform()
    lowering.Translate(0, 0, -30)
    parent = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(lowering.GetMatrix())
    node = scene.AddNewNodeByClass("vtkMRMLMarkupsLineNode", "Long")
    node.SetAndObserveTransformNodeID(parent.GetID())
    util.updateMarkupsControlPointsFromArray(node, np.array([[0.0, 0, 30], [40, 0, 30]]))
    node.GetDisplayNode().SetSelectedColor(1, 0, 0)
    return node


@pytest.fixture
def red_pixels(tmp_path):
    def find():
        """The x and y of a screenshot's red pixels, as shares of its size from the top left."""
        host.screenshot(path := tmp_path / "views.png")
        picture = sitk.GetArrayFromImage(sitk.ReadImage(path)).astype(int)
        y, x = np.nonzero(picture[..., 0] > picture[..., 1:3].max(-1) + 150)
        return x / picture.shape[1], y / picture.shape[0]

    return find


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


def add_red_series(chart, points):
    table, series = map(scene.AddNewNodeByClass, ("vtkMRMLTableNode", "vtkMRMLPlotSeriesNode"))
    util.updateTableFromArray(table, np.array(points, float), ["x", "y"])
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(series.PlotTypeScatter)
    series.SetXColumnName("x")
    series.SetYColumnName("y")
    series.SetColor(1, 0, 0)
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return series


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


def test_a_selector_lists_sequences_but_not_their_frames(selector, volume):
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", "Visits")
    sequence.SetDataNodeAtValue(volume, "60")
    selector.nodeTypes = ["vtkMRMLSequenceNode", "vtkMRMLScalarVolumeNode"]
    host.choose(selector, "Visits")
    assert (selector.nodeCount(), selector.currentNode()) == (2, sequence)


def test_a_study_keeps_its_volumes_and_dicom_attributes_in_a_saved_scene(volume, tmp_path):
    date = slicer.vtkMRMLSubjectHierarchyConstants.GetDICOMStudyDateAttributeName()
    tree = scene.GetSubjectHierarchyNode()
    study = tree.CreateStudyItem(tree.CreateSubjectItem(tree.GetSceneItemID(), "Patient"), "Study")
    tree.SetItemAttribute(study, date, "20240131")
    tree.SetItemParent(tree.GetItemByDataNode(volume), study)
    util.saveScene(str(tmp_path / "scene.mrb"))
    scene.Clear(0)
    util.loadScene(tmp_path / "scene.mrb")
    tree = scene.GetSubjectHierarchyNode()
    study = tree.GetItemParent(tree.GetItemByDataNode(util.getNode("Scan")))
    assert (tree.GetItemLevel(study), tree.GetItemAttribute(study, date)) == ("Study", "20240131")


@pytest.mark.parametrize("path", [Path("course.json"), ""])
def test_a_file_dialog_returns_only_a_string(path):
    host.answer(path)
    assert qt.QFileDialog.getOpenFileName(None, "Open", "", "Courses (*.json)") == str(path)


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


def test_a_plot_follows_its_series_and_axis_ranges(chart, red_pixels):
    series = add_red_series(chart, [(1, 9), (4, 9)])
    x, y = red_pixels()
    assert 0.1 < x.min() < 0.2 and 0.35 < x.max() < 0.5 and 0.5 < y.min() < y.max() < 0.65
    series.SetLineStyle(series.LineStyleDash)
    dashed = len(red_pixels()[0])
    series.SetLineStyle(series.LineStyleNone)
    assert 0 < len(red_pixels()[0]) < dashed < len(x)
    chart.SetYAxisRange(8, 18)
    assert red_pixels()[1].min() > 0.85
    series.SetYColumnName("absent")
    assert not red_pixels()[0].size


def test_nan_breaks_a_plotted_line(chart, red_pixels):
    add_red_series(chart, [(1, 5), (3, 5), (5, np.nan), (9, 5)])
    x, _ = red_pixels()
    assert (x < 0.4).any() and (x > 0.8).any() and not ((x > 0.4) & (x < 0.8)).any()


def test_a_series_needs_two_rows_of_which_one_may_be_nan(chart, red_pixels):
    add_red_series(chart, [(5, 5), (5, np.nan)])
    assert red_pixels()[0].size and not host.errors
    add_red_series(chart, [(5, 5)])
    red_pixels()
    assert "<2 points" in take_error()


def test_a_line_is_drawn_with_its_length_on_its_slice_of_its_view(manager, line, red_pixels):
    line.GetDisplayNode().AddViewNodeID(manager.sliceWidget("HostRight").mrmlSliceNode().GetID())
    labelled, _ = red_pixels()
    assert labelled.min() > 0.5 and "40.00" in line.GetPropertiesLabelText()
    line.GetDisplayNode().PropertiesLabelVisibilityOff()
    assert 0 < red_pixels()[0].size < labelled.size
    host.scroll("HostRight", 3)
    assert not red_pixels()[0].size


def test_a_drag_moves_a_point_in_the_world_between_two_events(line):
    seen = []
    for name in ("StartInteraction", "Modified", "EndInteraction"):
        line.AddObserver(
            getattr(line, f"Point{name}Event"),
            lambda node, _, name=name: seen.append((name, node.GetAttribute("Markups.MovingMarkupIndex"))),
        )
    host.drag(line, 1, (0, 25, 0))
    assert seen == [(name, "1") for name in ("StartInteraction", "Modified", "Modified", "EndInteraction")]
    assert (line.GetNthControlPointPosition(1), line.GetLineLengthWorld()) == ((0, 25, 30), 25)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda line: line.SetLocked(True), "locked"),
        (lambda line: line.SetNthControlPointLocked(1, True), "locked"),
        (lambda line: line.SetDisplayVisibility(False), "hidden"),
        (lambda line: line.SetNthControlPointVisibility(1, False), "hidden"),
        (lambda line: line.RemoveNthControlPoint(1), "no point"),
    ],
)
def test_a_point_out_of_reach_cannot_be_dragged(line, change, reason):
    change(line)
    with pytest.raises(AssertionError, match=reason):
        host.drag(line, 1, (0, 0, 0))


def test_a_scene_with_a_dragged_line_reopens(manager, volume, line, tmp_path):
    host.drag(line, 1, (0, 25, 0))
    util.saveScene(str(tmp_path / "scene.mrb"))
    scene.Clear(0)
    util.loadScene(tmp_path / "scene.mrb")
    assert util.getNode("Long").GetLineLengthWorld() == 25


MODULE = """
    from types import SimpleNamespace as Names

    import qt, slicer
    from slicer.ScriptedLoadableModule import *

    class Sample(ScriptedLoadableModule):
        def __init__(self, parent):
            super().__init__(parent)
            parent.dependencies = ["Segmentations"]
            slicer.app.connect("startupCompleted()", lambda: print("started"))

    class SampleWidget(ScriptedLoadableModuleWidget):
        ui = Names(headline=Names(text="1 ml"), message=Names(text=""))
        panel = Names(open_views=list, refresh=list, show_details=list, ui=ui)

        def enter(self):
            print("entered")

        def cleanup(self):
            print("cleaned")

    class SampleTest(ScriptedLoadableModuleTest):
        def test_it(self):
            import host
            host.screenshot(slicer.app.temporaryPath + "/sample.png")
            host.discard_widget("Sample")
            {ending}
"""


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("import listed", ""),
        ("slicer.mrmlScene.AddNewNodeByClass('X')", "Slicer would have logged"),
        ("qt.QTimer.singleShot(0, lambda: __import__('unlisted'))", "Self-tests failed: Sample"),
    ],
)
def test_a_self_test_sets_the_exit_status(tmp_path, ending, complaint):
    for package in ("host", "support"):
        shutil.copytree(Path(host.__file__).parents[1] / package, tmp_path / "Testing" / package)
    shutil.copy(Path(host.__file__).parents[1] / "self_tests.py", tmp_path / "Testing")
    files = {
        "CMakeLists.txt": "add_subdirectory(Sample)",
        "Sample/CMakeLists.txt": "    Sample.py\n    listed/__init__.py",
        "Sample/Sample.py": inspect.cleandoc(MODULE.format(ending=ending)),
        "Sample/listed/__init__.py": "",
        "Sample/unlisted/__init__.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    run = subprocess.run(
        [sys.executable, "-m", "host", "--installed", "Sample"],
        env={**os.environ, "PYTHONPATH": f"{tmp_path / 'Testing'}:{tmp_path / 'Sample'}"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == bool(complaint) and complaint in run.stderr, run.stderr
    assert run.stdout.split()[:3] == ["started", "entered", "cleaned"]


def test_a_form_saved_by_qt_6_is_refused(tmp_path):
    (form := tmp_path / "form.ui").write_text(
        """<ui version="4.0"><widget class="QSlider" name="slider"><property name="orientation">
        <enum>Qt::Orientation::Horizontal</enum></property></widget></ui>"""
    )
    with pytest.raises(ValueError, match="cannot read"):
        util.loadUI(str(form))
