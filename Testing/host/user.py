"""What a person does. Each action fails on a widget that they could not reach."""

import time

import numpy as np
import slicer
import vtk
from PySide6 import QtCore, QtWidgets
from PySide6.QtTest import QTest

from .core import app_logic, qt_application, scene
from .editor import listening
from .facade import unwrap
from .layout import layout_manager
from .node_combo import qMRMLNodeComboBox
from .widgets import ctkCollapsibleButton

Qt = QtCore.Qt


def reach(widget):
    qt_application.processEvents()
    raw = unwrap(widget)
    assert raw.isVisible(), f"{raw.objectName() or type(raw).__name__} is hidden"
    assert raw.isEnabled(), f"{raw.objectName() or type(raw).__name__} is disabled"
    return raw


def click(widget):
    raw = reach(widget)
    point = raw.rect().center()
    if isinstance(raw, ctkCollapsibleButton):
        point = raw.header().center()
    elif isinstance(raw, QtWidgets.QCheckBox | QtWidgets.QRadioButton):
        point.setX(6)  # on the indicator: the space beyond the text is dead
    QTest.mouseClick(raw, Qt.LeftButton, pos=point)


def click_cell(table, row, column):
    """A cell's own widget, if it has one, takes the click."""
    raw = reach(table)
    index = raw.model().index(row, column)
    assert index.isValid(), f"the table has no cell ({row}, {column})"
    raw.scrollTo(index)
    if widget := raw.cellWidget(row, column):
        click(widget)
    else:
        QTest.mouseClick(raw.viewport(), Qt.LeftButton, pos=raw.visualRect(index).center())


def choose(combo, node_or_text):
    """Pick an item by its text, or in a node selector also by its node or None."""
    raw = reach(combo)
    box = raw.box if isinstance(raw, qMRMLNodeComboBox) else raw
    if isinstance(node_or_text, str):
        index = box.findText(node_or_text)
    else:
        index = box.findData(node_or_text.GetID() if node_or_text else "")
    assert index >= 0, f"the choices are {[box.itemText(row) for row in range(box.count())]}"
    box.setCurrentIndex(index)
    box.activated.emit(index)
    box.textActivated.emit(box.itemText(index))


def type_text(edit, text):
    """Replace the text of a line edit or spin box, then press Enter."""
    raw = reach(edit)
    raw.selectAll()
    QTest.keyClick(raw, Qt.Key_Delete)
    for character in text:
        QTest.sendKeyEvent(QTest.Click, raw, Qt.Key_unknown, character, Qt.NoModifier)
    QTest.keyClick(raw, Qt.Key_Return)


def scroll(view_name, mm):
    """Move a slice along its normal; linked views follow."""
    logic = layout_manager.sliceWidget(view_name).sliceLogic()
    logic.StartSliceOffsetInteraction()
    logic.SetSliceOffset(logic.GetSliceOffset() + mm)
    logic.EndSliceOffsetInteraction()


def stroke(editor, mask):
    """Brush over a boolean [k, j, i] array on the reference grid with the active Paint or Erase effect."""
    raw = reach(editor)
    effect = raw.activeEffect()
    assert effect, "no effect is active"
    assert raw.effect_buttons[effect.name].isEnabled(), f"{effect.name} is disabled"
    effect.apply_brush(mask)


def trace(editor, view, points_ras):
    """Brush in a slice view, over the voxels at these points."""
    segmentation, to_ijk = editor.segmentationNode(), vtk.vtkMatrix4x4()
    scan = segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())
    scan.GetRASToIJKMatrix(to_ijk)
    mask = np.zeros(slicer.util.arrayFromVolume(scan).shape, bool)
    for point in points_ras:
        local = [0.0] * 3
        scan.TransformPointFromWorld(point, local)
        i, j, k, _ = np.rint(to_ijk.MultiplyPoint([*local, 1])).astype(int)
        mask[k, j - 2 : j + 3, i - 2 : i + 3] = True
    stroke(editor, mask)


def drag(markup, index, world_ras):
    """Press on a control point, move it and let go. Observers may read its index from the attribute."""
    display, name = markup.GetDisplayNode(), markup.GetName()
    assert 0 <= index < markup.GetNumberOfControlPoints(), f"{name} has no point {index}"
    assert not markup.GetLocked() and not markup.GetNthControlPointLocked(index), f"{name} is locked"
    assert display and display.GetVisibility(), f"{name} is hidden"
    assert markup.GetNthControlPointVisibility(index), f"point {index} of {name} is hidden"

    def note_moving(text):
        was_disabled = markup.GetDisableModifiedEvent()
        markup.DisableModifiedEventOn()
        markup.SetAttribute(display.GetMovingMarkupIndexAttributeName(), text)
        markup.SetDisableModifiedEvent(was_disabled)

    note_moving(str(index))
    markup.InvokeCustomModifiedEvent(markup.PointStartInteractionEvent)
    halfway = (np.array(markup.GetNthControlPointPositionWorld(index)) + world_ras) / 2
    for position in (halfway, world_ras):  # a real drag reports every position on the way
        markup.SetNthControlPointPositionWorld(index, *position)
        qt_application.processEvents()
    markup.InvokeCustomModifiedEvent(markup.PointEndInteractionEvent)
    note_moving("")


def hover(world_ras, status=slicer.vtkMRMLMarkupsNode.PositionPreview):
    """Move the mouse over a view while in place mode: a preview point follows it. Returns the markup."""
    interaction = app_logic.GetInteractionNode()
    assert interaction.GetCurrentInteractionMode() == interaction.Place, "the mouse is not placing points"
    markup = scene.GetNodeByID(app_logic.GetSelectionNode().GetActivePlaceNodeID())
    assert markup.GetClassName() == app_logic.GetSelectionNode().GetActivePlaceNodeClassName()
    count, event = markup.GetNumberOfControlPoints(), slicer.vtkMRMLInteractionEventData()
    previewed = count and markup.GetNthControlPointPositionStatus(count - 1) == markup.PositionPreview
    event.SetWorldPosition(np.array(world_ras, float))
    markup.GetDisplayNode().UpdateActiveControlPointWorld(
        count - previewed, event, np.eye(3).ravel().tolist(), "", "", status
    )
    return markup


def place(world_ras):
    """Click in a view while in place mode."""
    markup = hover(world_ras)
    hover(world_ras, markup.PositionDefined)
    if markup.GetNumberOfControlPoints() >= markup.GetRequiredNumberOfControlPoints():
        app_logic.GetInteractionNode().SwitchToViewTransformMode()


def press(key):
    """One of the Segment Editor's shortcuts: a digit, q, w, y or z."""
    for editor in list(listening):
        editor.on_key(key)


def slide(slider, value):
    reach(slider).setValue(value)


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while True:
        qt_application.processEvents()
        qt_application.sendPostedEvents(None, QtCore.QEvent.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.005)
