"""One picture of the application: the module panel beside the current layout's views."""

import numpy as np
from PySide6 import QtCore, QtGui

from .core import qt_application
from .facade import unwrap
from .layout import TITLE_HEIGHT, VIEWPORT, layout_manager
from .modules import module_manager


def screenshot(path):
    """The panel grows to hold its content, so one that is too wide for Slicer looks too wide here."""
    qt_application.processEvents()
    panel = module_manager.entered
    size = panel.fit(VIEWPORT.height()) if panel else QtCore.QSize(0, VIEWPORT.height())
    area = QtCore.QRect(size.width(), 0, VIEWPORT.width(), size.height())
    picture = QtGui.QImage(area.right() + 1, area.height(), QtGui.QImage.Format_RGB32)
    picture.fill(qt_application.palette().window().color())
    with QtGui.QPainter(picture) as painter:
        if panel:
            painter.drawPixmap(0, 0, panel.grab())
        for view, cell in layout_manager.arrange(area):
            draw_view(painter, view, cell)
    layout_manager.arrange(VIEWPORT)
    if not picture.save(str(path)):
        raise OSError(f"cannot write {path}")


def picture(view):
    """One view's pixels, as [row, column, RGB]."""
    image = unwrap(view).image().convertToFormat(QtGui.QImage.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def draw_view(painter, view, cell):
    title = QtCore.QRect(cell.x(), cell.y(), cell.width(), TITLE_HEIGHT)
    painter.fillRect(title, QtGui.QColor.fromRgbF(*view.node.GetLayoutColor()))
    painter.drawText(title.adjusted(8, 0, 0, 0), QtCore.Qt.AlignVCenter, view.node.GetLayoutLabel() or "")
    painter.drawImage(cell.x(), cell.y() + TITLE_HEIGHT, view.image())
