"""What a person does in desktop Slicer. The mouse and keys are X11's own, moved by xdotool.

It offers what `host` offers to the click-through tests, and a few things that only the desktop has.
"""

import subprocess
import sys
import time
from pathlib import Path

import ctk
import numpy as np
import qt
import slicer
from DICOMLib import DICOMUtils
from PIL import ImageGrab
from vtk.util import numpy_support

from support import record

NODE_ID_ROLE = qt.Qt.UserRole + 1  # qMRMLSceneModel::UIDRole
LEVELS = ctk.ctkErrorLogLevel


def load_extension():
    """Slicer has loaded it already. This prepares the window, and starts to listen to the log."""
    record.answer_dialogs(qt, slicer)
    sys.excepthook = record.log_exception
    slicer.app.errorLogModel().connect("entryAdded(ctkErrorLogLevel::LogLevel)", on_log_entry)
    slicer.app.doubleClickInterval = 1  # two of our clicks in one place are never a double click
    resize(1366, 768)


def on_log_entry(level):
    log = slicer.app.errorLogModel()
    if level in (LEVELS.Error, LEVELS.Critical, LEVELS.Fatal):
        record.log_error(log.logEntryDescription(log.logEntryCount() - 1))


def discard_widget(name):
    """Each test has a Slicer of its own, so it is enough to leave the module."""
    slicer.util.selectModule("Data")
    pause()


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while True:
        slicer.app.processEvents()
        if condition():
            return
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.005)


def pause(rounds=12):
    """Lets X11's events arrive and Slicer draw. It counts rounds, as one may take long on a busy machine."""
    for _ in range(rounds):
        time.sleep(0.01)
        slicer.app.processEvents()


def send(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True, env=slicer.util.startupEnvironment())


def xdotool(*arguments):
    send(*arguments)
    pause(6)


def move_to(widget, point):
    place = widget.mapToGlobal(point)
    xdotool("mousemove", place.x(), place.y())


def click_at(widget, point, button=1):
    move_to(widget, point)
    xdotool("click", button)


def resize(width, height):
    window = slicer.util.mainWindow()
    window.setGeometry(0, 0, width, height)
    window.activateWindow()
    pause(30)


def choose_theme(name):
    """As Edit > Application Settings > Appearance does."""
    slicer.app.setStyle(name)
    slicer.app.installEventFilter(slicer.app.style())
    slicer.app.setPalette(slicer.app.style().standardPalette())


def ancestors(widget):
    while widget := widget.parentWidget():
        yield widget


def in_view(widget):
    """Whether all of it is on the screen without scrolling."""
    return widget.visible and all(
        each.rect.contains(qt.QRect(widget.mapTo(each, qt.QPoint(0, 0)), widget.size))
        for each in ancestors(widget)
    )


def reach(widget):
    pause(3)
    assert widget.visible, f"{widget.objectName} is hidden"
    assert widget.enabled, f"{widget.objectName} is disabled"
    for area in ancestors(widget):
        if area.inherits("QScrollArea") and not in_view(widget):
            area.ensureWidgetVisible(widget, 0, 0)
            pause(3)
    return widget


def click(widget):
    point = reach(widget).rect.center()
    if widget.inherits("ctkCollapsibleButton"):
        point.setY(10)
    elif widget.inherits("QCheckBox") or widget.inherits("QRadioButton"):
        point.setX(8)
    click_at(widget, point)


def click_item(view, index):
    assert index.isValid(), "there is no such item"
    view.scrollTo(index)
    pause(3)
    click_at(view.viewport(), view.visualRect(index).intersected(view.viewport().rect).center())


def click_cell(table, row, column):
    click_item(reach(table), table.model().index(row, column))


def choose(combo, node_or_text):
    """Pick an item by its text, or in a node selector also by its node."""
    box = combo if combo.inherits("QComboBox") else combo.findChild(qt.QComboBox)
    if isinstance(node_or_text, str):
        row = box.findText(node_or_text)
    else:
        row = box.findData(node_or_text.GetID(), NODE_ID_ROLE)
    click(box)
    wait_until(lambda: box.view().visible)
    click_item(box.view(), box.model().index(row, 0, box.rootModelIndex()))
    wait_until(lambda: not box.view().visible)


def type_text(edit, text):
    click(edit)
    xdotool("key", "ctrl+a", "type", text + "\n")


def press(key):
    xdotool("key", key)


def slide(slider, value):
    """Drags the handle to an end, or else steps it with the arrow keys."""
    if value in (slider.minimum, slider.maximum):
        share = (slider.value - slider.minimum) / (slider.maximum - slider.minimum)
        middle = reach(slider).height // 2
        handle = qt.QPoint(round(8 + share * (slider.width - 16)), middle)
        drag_through(slider, [handle, qt.QPoint(slider.width * (value == slider.maximum), middle)])
    else:
        reach(slider).setFocus()
        xdotool("key", "--repeat", abs(value - slider.value), "Right" if value > slider.value else "Left")


def drag_through(widget, points):
    move_to(widget, points[0] + qt.QPoint(1, 0))  # a markup notices the mouse only when it moves
    move_to(widget, points[0])
    xdotool("mousedown", 1)
    for point in points[1:]:
        move_to(widget, point)
    xdotool("mouseup", 1)


def slice_views():
    manager = slicer.app.layoutManager()
    return [view for view in map(manager.sliceWidget, manager.sliceViewNames()) if view.visible]


def pixel_of(view, point_ras):
    to_ras = slicer.util.arrayFromVTKMatrix(view.mrmlSliceNode().GetXYToRAS())
    x, y, _, _ = np.linalg.solve(to_ras, [*point_ras, 1])
    point = qt.QPoint(round(x), view.sliceView().height - 1 - round(y))
    assert view.sliceView().rect.contains(point), f"{point_ras} is outside the view"
    return point


def scroll(view_name, mm):
    """Turns the wheel over a view, one slice for each millimetre."""
    canvas = slicer.app.layoutManager().sliceWidget(view_name).sliceView()
    move_to(canvas, qt.QPoint(20, canvas.height // 2))
    for _ in range(abs(mm)):
        xdotool("click", 4 if mm > 0 else 5)


def trace(editor, view, points_ras):
    """Moves the mouse through these points of a slice view, with its button down."""
    drag_through(view.sliceView(), [pixel_of(view, point) for point in points_ras])


def right_click(view, point_ras):
    move_to(view.sliceView(), pixel_of(view, point_ras) + qt.QPoint(1, 0))
    click_at(view.sliceView(), pixel_of(view, point_ras), button=3)


def from_menu(view, point_ras, command):
    """Chooses from the menu that a right click opens. It blocks, so a timer has to do the choosing."""
    chosen = []

    def choose_command():
        if menu := qt.QApplication.activePopupWidget():
            timer.stop()
            chosen.extend(each for each in menu.actions() if each.text == command and each.visible)
            if not chosen:
                menu.close()
                return
            place = menu.mapToGlobal(menu.actionGeometry(chosen[0]).center())
            send("mousemove", place.x(), place.y(), "sleep", 0.1, "click", 1)

    timer = qt.QTimer()
    timer.connect("timeout()", choose_command)
    timer.start(200)
    right_click(view, point_ras)
    wait_until(lambda: not timer.active)
    assert chosen, f"the menu has no {command}"
    pause()


def stroke(editor, mask):
    """Many strokes at once, by the active Paint or Erase effect. The mask is [k, j, i] on the scan's grid."""
    effect = editor.activeEffect()
    brush = effect.defaultModifierLabelmap()
    numpy_support.vtk_to_numpy(brush.GetPointData().GetScalars())[:] = mask.ravel()
    brush.Modified()
    effect.saveStateForUndo()
    mode = effect.ModificationModeAdd if effect.name == "Paint" else effect.ModificationModeRemove
    effect.modifySelectedSegmentByLabelmap(brush, mode)


def drag(markup, index, world_ras):
    display = markup.GetDisplayNode()
    view = next(each for each in slice_views() if display.IsDisplayableInView(each.mrmlSliceNode().GetID()))
    start = np.array(markup.GetNthControlPointPositionWorld(index))
    trace(None, view, [start] if np.allclose(start, world_ras) else np.linspace(start, world_ras, 4))


def place(world_ras):
    """Goes to the point's slice in the first view, and clicks there."""
    view = slice_views()[0]
    view.mrmlSliceNode().JumpSliceByOffsetting(*world_ras)
    pause()
    trace(None, view, [world_ras])


def load_dicom(files):
    """Imports one series into a new DICOM database, and loads it as the DICOM module does."""
    folder = Path(files[0]).parent
    DICOMUtils.openTemporaryDatabase(str(folder.with_name("database")))
    DICOMUtils.importDicom(str(folder))
    series = slicer.dicomDatabase.seriesForFile(str(files[0]))
    return slicer.mrmlScene.GetNodeByID(DICOMUtils.loadSeriesByUID([series])[0])


def grab(widget):
    """From the screen, so that a view which Slicer has not redrawn is seen stale."""
    pause(40)
    corner = widget.mapToGlobal(qt.QPoint(0, 0))
    return ImageGrab.grab((corner.x(), corner.y(), corner.x() + widget.width, corner.y() + widget.height))


def picture(view):
    """One view's pixels, as [row, column, RGB]."""
    return np.asarray(grab(view.viewWidget()))


def screenshot(path):
    grab(slicer.util.mainWindow()).save(path)
