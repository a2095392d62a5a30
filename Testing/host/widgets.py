"""Stand-ins for Slicer's plain containers. Module code sees only the members in `real_api.json`."""

from PySide6 import QtCore, QtGui, QtWidgets

from .facade import emit

Qt, QEvent = QtCore.Qt, QtCore.QEvent


class qMRMLWidget(QtWidgets.QWidget):
    scene = None

    def mrmlScene(self):
        return self.scene

    def setMRMLScene(self, scene):
        if scene is not self.scene:
            self.scene = scene
            emit(self, "mrmlSceneChanged(vtkMRMLScene*)", scene)


class ctkCollapsibleButton(QtWidgets.QAbstractButton):
    HEADER_HEIGHT = 22

    def __init__(self, parent=None):
        super().__init__(parent)
        self.folded = set()  # the children to show again on expanding
        self.setCheckable(True)
        self.setChecked(True)
        self.setContentsMargins(0, self.HEADER_HEIGHT, 0, 0)
        self.toggled.connect(self.on_toggled)

    @property
    def collapsed(self):
        return not self.isChecked()

    @collapsed.setter
    def collapsed(self, collapsed):
        self.setChecked(not collapsed)

    def on_toggled(self):
        if self.collapsed:
            self.setMaximumHeight(self.HEADER_HEIGHT)
            for child in self.findChildren(QtWidgets.QWidget, options=Qt.FindDirectChildrenOnly):
                if not (child.isHidden() and child.testAttribute(Qt.WA_WState_ExplicitShowHide)):
                    self.fold(child)
        else:
            self.setMaximumHeight(2**24 - 1)  # Qt's "no limit"
            while self.folded:
                self.folded.pop().show()
        emit(self, "contentsCollapsed(bool)", self.collapsed)

    def fold(self, child):
        child.installEventFilter(self)
        child.hide()
        child.setAttribute(Qt.WA_WState_ExplicitShowHide, False)  # or Qt would skip the module's own hide()
        self.folded.add(child)

    def childEvent(self, event):
        if event.polished() and event.child().isWidgetType():
            event.child().installEventFilter(self)

    def eventFilter(self, child, event):
        """A child shown or hidden while collapsed takes that state on expanding."""
        if event.type() == QEvent.ShowToParent and self.collapsed:
            self.fold(child)
        elif event.type() == QEvent.HideToParent:
            self.folded.discard(child)
        return False

    def header(self):
        return QtCore.QRect(0, 0, self.width(), self.HEADER_HEIGHT)

    def hitButton(self, position):
        return self.header().contains(position)

    def minimumSizeHint(self):
        return super().minimumSizeHint().expandedTo(QtCore.QSize(0, self.HEADER_HEIGHT))

    def paintEvent(self, event):
        painter = QtGui.QPainter(self)
        painter.setPen(self.palette().mid().color())
        painter.setBrush(self.palette().window().color().darker(106))
        painter.drawRect(self.header().adjusted(0, 0, -1, -1))
        painter.setPen(self.palette().buttonText().color())
        title = f"  {'▸' if self.collapsed else '▾'}  {self.text()}"
        painter.drawText(self.header(), Qt.AlignVCenter | Qt.TextHideMnemonic, title)
