"""The stand-in for the Segment Editor widget, on Slicer's own editor logic."""

import slicer
from PySide6 import QtCore, QtGui, QtWidgets
from vtk.util.numpy_support import vtk_to_numpy

from .core import app_logic
from .facade import emit, wrap
from .node_combo import qMRMLNodeComboBox
from .widgets import qMRMLWidget

EFFECT_NAMES = (
    *("Threshold", "Paint", "Draw", "Erase", "Level tracing", "Grow from seeds", "Fill between slices"),
    *("Margin", "Hollow", "Smoothing", "Scissors", "Islands", "Logical operators", "Mask volume"),
)

listening = set()  # the editors whose keyboard shortcuts are installed


class qSlicerSegmentEditorAbstractEffect(QtCore.QObject):
    def __init__(self, name, logic):
        super().__init__()
        self.name, self.logic = name, logic

    def parameter(self, name):
        node = self.logic.GetSegmentEditorNode()
        return node.GetAttribute(f"{self.name}.{name}") or node.GetAttribute(name) or ""

    def setParameter(self, name, value):
        self.setCommonParameter(f"{self.name}.{name}", value)

    def setCommonParameter(self, name, value):
        self.logic.GetSegmentEditorNode().SetAttribute(name, str(value))

    def apply_brush(self, mask):
        logic = self.logic
        if self.name == "Paint":
            mode = logic.ModificationModeAdd
        elif self.name == "Erase":
            erase_all = self.parameter("EraseAllSegments") == "1"
            mode = logic.ModificationModeRemoveAll if erase_all else logic.ModificationModeRemove
        else:
            raise NotImplementedError(f"{self.name} exists in Slicer but not in the test host")
        assert logic.ResetModifierLabelmapToDefault(), "the segmentation has no reference geometry"
        brush = logic.GetModifierLabelmap()
        shape = brush.GetDimensions()[::-1]
        assert mask.shape == shape, f"the mask is {mask.shape} but the reference grid is {shape}"
        vtk_to_numpy(brush.GetPointData().GetScalars())[:] = mask.ravel()
        brush.Modified()
        logic.SaveStateForUndo()
        logic.ModifySegmentByLabelmap(
            logic.GetSegmentationNode(), logic.GetCurrentSegmentID(), brush, mode, True, False
        )


class qMRMLSegmentEditorWidget(qMRMLWidget):
    autoShowSourceVolumeNode = undo_enabled = unorderedEffectsVisible = True
    segmentationNodeSelectorVisible = sourceVolumeNodeSelectorVisible = addRemoveSegmentButtonsVisible = True
    # These parts are not drawn.
    maskingSectionVisible = show3DButtonVisible = True
    specifyGeometryButtonVisible = switchToSegmentationsButtonVisible = True
    readOnly = False
    effectColumnCount = 2

    def __init__(self, parent=None):
        super().__init__(parent)
        logic = self.logic = slicer.vtkSlicerSegmentEditorLogic()
        logic.SetMRMLApplicationLogic(app_logic)
        logic.SetVerbose(True)  # calls made in the wrong order become VTK errors
        logic.AddObserver(logic.SegmentationHistoryChangedEvent, self.update_undo_buttons)
        self.mrmlSegmentEditorNode, self.segmentationNode = (
            logic.GetSegmentEditorNode,
            logic.GetSegmentationNode,
        )
        self.setSourceVolumeNode, self.sourceVolumeNode = logic.SetSourceVolumeNode, logic.GetSourceVolumeNode
        self.saveStateForUndo, self.undo, self.redo = logic.SaveStateForUndo, logic.Undo, logic.Redo
        self.installKeyboardShortcuts = lambda: listening.add(self)
        self.uninstallKeyboardShortcuts = lambda: listening.discard(self)
        self.setupViewObservations = self.removeViewObservations = lambda: None
        self.effects = {name: qSlicerSegmentEditorAbstractEffect(name, logic) for name in EFFECT_NAMES}
        self.effect_order = EFFECT_NAMES
        self.segmentation = self.source = None  # as last announced
        self.observers = {}
        self.build()
        self.refresh()

    def build(self):
        """Buttons have their object names in Slicer, so `slicer.util.findChild` works in both."""
        self.segmentation_label, self.source_label = QtWidgets.QLabel(), QtWidgets.QLabel()
        self.add_button = self.button("AddSegmentButton", "Add", lambda: self.logic.AddEmptySegment("", -1))
        self.remove_button = self.button("RemoveSegmentButton", "Remove", self.logic.RemoveSelectedSegment)
        self.undo_button = self.button("UndoButton", "Undo", self.undo)
        self.redo_button = self.button("RedoButton", "Redo", self.redo)
        self.effect_buttons = {name: self.effect_button(name) for name in ("NULL", *EFFECT_NAMES)}
        self.effect_grid = QtWidgets.QGridLayout(spacing=3)
        self.segments = QtWidgets.QListWidget()
        self.segments.itemClicked.connect(lambda item: self.on_segment_clicked(item.data(QtCore.Qt.UserRole)))
        self.selector = qMRMLNodeComboBox(self)  # not drawn, but it picks a removed node's neighbour
        self.selector.setObjectName("SegmentationNodeComboBox")
        self.selector.nodeTypes, self.selector.picks_first = ["vtkMRMLSegmentationNode"], False
        self.selector.hide()
        wrap(self.selector).connect("currentNodeChanged(vtkMRMLNode*)", self.on_selector)
        self.segments.setObjectName("SegmentsTableResizableFrame")
        effects = QtWidgets.QFrame(objectName="EffectsGroupBox")
        effects.setLayout(self.effect_grid)
        for button in self.effect_buttons.values():
            button.setParent(effects)
        history = QtWidgets.QFrame(objectName="UndoRedoGroupBox")
        row = QtWidgets.QHBoxLayout(history, spacing=3)
        for button in (self.add_button, self.remove_button, self.undo_button, self.redo_button):
            row.addWidget(button)
        column = QtWidgets.QVBoxLayout(self)
        for widget in (self.segmentation_label, self.source_label, self.segments, effects, history):
            column.addWidget(widget)

    def button(self, name, text, action):
        button = QtWidgets.QToolButton(self, objectName=name, text=text, minimumWidth=60)
        button.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
        button.clicked.connect(lambda: action())
        return button

    def effect_button(self, name):
        def toggle():
            effect = self.effectByName(name)
            self.setActiveEffect(None if effect is self.activeEffect() else effect)
            self.refresh()

        button = self.button(name, "None" if name == "NULL" else name, toggle)
        button.setCheckable(True)
        return button

    def on_segment_clicked(self, segment_id):
        """Slicer sends this signal for nothing else."""
        if segment_id != self.currentSegmentID():
            self.setCurrentSegmentID(segment_id)
            emit(self, "currentSegmentIDChanged(QString)", segment_id)

    def on_selector(self, node):
        if self.scene and not self.scene.IsBatchProcessing():
            self.setSegmentationNode(node)

    def on_key(self, key):
        """The shortcuts belong to the main window, so they work while the editor is hidden or disabled."""
        if key.isdigit():
            self.setActiveEffectByName(self.effect_order[int(key) - 1])
        elif key in "qw":
            self.logic.SelectSegmentAtOffset(1 if key == "w" else -1, True)
        else:
            {"z": self.undo, "y": self.redo}[key]()

    @property
    def maximumNumberOfUndoStates(self):
        return self.logic.GetMaximumNumberOfUndoStates()

    @maximumNumberOfUndoStates.setter
    def maximumNumberOfUndoStates(self, count):
        self.logic.SetMaximumNumberOfUndoStates(count)

    @property
    def undoEnabled(self):
        return self.undo_enabled

    @undoEnabled.setter
    def undoEnabled(self, enabled):
        self.undo_enabled = enabled
        if enabled:
            self.logic.ClearUndoState()

    def observe(self, role, subject, *events):
        previous, tags = self.observers.get(role, (None, ()))
        for tag in tags:
            previous.RemoveObserver(tag)
        self.observers[role] = subject, [subject.AddObserver(e, self.refresh) for e in events if subject]

    def setMRMLScene(self, scene):
        self.logic.SetMRMLScene(scene)
        with QtCore.QSignalBlocker(self.selector):
            self.selector.setMRMLScene(scene)
        super().setMRMLScene(scene)
        if not scene:  # the widget is going; in Slicer its observers go with it
            self.logic.RemoveObservers(self.logic.SegmentationHistoryChangedEvent)
            for role in list(self.observers):
                self.observe(role, None)
        self.observe("scene", scene, slicer.vtkMRMLScene.EndBatchProcessEvent)
        self.refresh()

    def setMRMLSegmentEditorNode(self, node):
        self.logic.SetSegmentEditorNode(node)
        self.observe("settings", node, "ModifiedEvent")
        self.refresh()

    def setSegmentationNode(self, node):
        if node is not self.segmentationNode():
            self.logic.SetSegmentationNode(node)
            self.setActiveEffect(None)

    def currentSegmentID(self):
        node = self.mrmlSegmentEditorNode()
        return (node and node.GetSelectedSegmentID()) or ""

    def setCurrentSegmentID(self, segment_id):
        if node := self.mrmlSegmentEditorNode():
            node.SetSelectedSegmentID(segment_id)

    def availableEffectNames(self):
        return EFFECT_NAMES

    def effectNameOrder(self):
        return self.effect_order

    def setEffectNameOrder(self, names):
        self.effect_order = tuple(names)
        self.refresh()

    def effectByName(self, name):
        return self.effects.get(name)

    def activeEffect(self):
        node = self.mrmlSegmentEditorNode()
        return node and self.effectByName(node.GetActiveEffectName())

    def setActiveEffect(self, effect):
        if node := self.mrmlSegmentEditorNode():
            node.SetActiveEffectName(effect.name if effect else "")

    def setActiveEffectByName(self, name):
        self.setActiveEffect(self.effectByName(name))

    def layers_showing_segmentation(self):
        return [
            logic.GetSliceCompositeNode()
            for logic in app_logic.GetSliceLogics()
            if self.logic.IsSegmentationDisplayableInView(logic.GetSliceNode())
        ]

    def refresh(self, *_):
        if self.scene and self.scene.IsBatchProcessing():
            return
        if self.scene and self.mrmlSegmentEditorNode():
            self.follow_segmentation()
            self.follow_source()
        self.update_header()
        self.update_segment_list()
        self.update_effect_buttons()
        self.update_undo_buttons()

    def follow_segmentation(self):
        node, events = self.segmentationNode(), slicer.vtkSegmentation
        with QtCore.QSignalBlocker(self.selector):
            self.selector.setCurrentNode(node)
        if node is self.segmentation:
            return
        self.segmentation = node
        self.observe("segmentation", node, events.SegmentAdded, events.SegmentRemoved, events.SegmentModified)
        if node:
            node.CreateDefaultDisplayNodes()
            self.setSourceVolumeNode(node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole()))
            if segment_ids := node.GetSegmentation().GetSegmentIDs():
                self.setCurrentSegmentID(segment_ids[0])
            for layers in self.layers_showing_segmentation():
                layers.SetLabelVolumeID(None)
        emit(self, "segmentationNodeChanged(vtkMRMLSegmentationNode*)", node)

    def follow_source(self):
        source = self.sourceVolumeNode()
        if not self.segmentation or source is self.source:
            return
        self.source = source
        if source and self.autoShowSourceVolumeNode:
            for layers in self.layers_showing_segmentation():
                if source.GetID() not in (layers.GetBackgroundVolumeID(), layers.GetForegroundVolumeID()):
                    layers.SetBackgroundVolumeID(source.GetID())
                    layers.SetForegroundVolumeID(None)
                    layers.SetLabelVolumeID(None)
        emit(self, "sourceVolumeNodeChanged(vtkMRMLVolumeNode*)", source)

    def update_header(self):
        for label, title, node, visible in (
            (
                self.segmentation_label,
                "Segmentation",
                self.segmentation,
                self.segmentationNodeSelectorVisible,
            ),
            (self.source_label, "Source volume", self.source, self.sourceVolumeNodeSelectorVisible),
        ):
            label.setText(f"{title}: {node.GetName() if node else 'None'}")
            label.setVisible(visible)
        for button in (self.add_button, self.remove_button):
            button.setVisible(self.addRemoveSegmentButtonsVisible)
            button.setEnabled(self.segmentation is not None and not self.readOnly)

    def update_segment_list(self):
        self.segments.clear()
        segmentation = self.segmentation and self.segmentation.GetSegmentation()
        for segment_id in segmentation.GetSegmentIDs() if segmentation else ():
            segment, swatch = segmentation.GetSegment(segment_id), QtGui.QPixmap(12, 12)
            swatch.fill(QtGui.QColor.fromRgbF(*segment.GetColor()))
            icon = QtGui.QIcon(swatch)
            icon.addPixmap(swatch, QtGui.QIcon.Selected)  # untinted
            item = QtWidgets.QListWidgetItem(icon, segment.GetName(), self.segments)
            item.setData(QtCore.Qt.UserRole, segment_id)
            item.setSizeHint(QtCore.QSize(0, 19))
            item.setSelected(segment_id == self.currentSegmentID())
        self.segments.setFixedHeight(19 * max(self.segments.count(), 2) + 4)

    def update_effect_buttons(self):
        names = ["NULL", *(name for name in self.effect_order if name in self.effects)]
        if self.unorderedEffectsVisible:
            names += [name for name in EFFECT_NAMES if name not in names]
        active = self.activeEffect()
        editable = bool(self.segmentation and self.sourceVolumeNode() and self.currentSegmentID())
        for name, button in self.effect_buttons.items():
            self.effect_grid.removeWidget(button)
            if name in names:
                self.effect_grid.addWidget(button, *divmod(names.index(name), self.effectColumnCount))
            button.setVisible(name in names)
            button.setEnabled(editable and not self.readOnly)
            button.setChecked(name == (active.name if active else "NULL"))

    def update_undo_buttons(self, *_):
        for button, possible in (
            (self.undo_button, self.logic.CanUndo),
            (self.redo_button, self.logic.CanRedo),
        ):
            button.setVisible(self.undoEnabled)
            button.setEnabled(possible() and not self.readOnly)
