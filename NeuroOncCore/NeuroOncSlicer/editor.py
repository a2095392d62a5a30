"""Slicer's Segment Editor, embedded in a module's panel as one row of tools."""

from typing import Any

import qt
import slicer

from NeuroOncSlicer.state import Node

# None of these adds a segment.
EFFECTS = ["Paint", "Erase", "Draw", "Scissors", "Level tracing", "Threshold", "Smoothing"]
UNDO_STATES = 20
BUTTON_PIXELS = 26
ICON_PIXELS = 21
SWATCH_PIXELS = 12


class EmbeddedEditor:
    """It drives the widgets of `editor.ui`."""

    def __init__(self, ui: Any, tag: str) -> None:
        self._ui = ui
        self._tag = tag
        self._segmentation: Node | None = None  # the widget's own comes back with a scene, as does its effect
        self._listed: list[tuple] = []  # each segment's ID, name and colour
        self._keys = False
        widget = self._widget = ui.editor
        widget.autoShowSourceVolumeNode = False
        widget.maximumNumberOfUndoStates = UNDO_STATES
        widget.setEffectNameOrder(EFFECTS)
        widget.unorderedEffectsVisible = False
        # The figures come from these segments on this grid, so nothing here may change either.
        widget.segmentationNodeSelectorVisible = widget.sourceVolumeNodeSelectorVisible = False
        widget.addRemoveSegmentButtonsVisible = widget.specifyGeometryButtonVisible = False
        widget.switchToSegmentationsButtonVisible = widget.show3DButtonVisible = False
        # Hidden or not, it would take up another segmentation when this one is deleted.
        slicer.util.findChild(widget, "SegmentationNodeComboBox").blockSignals(True)
        widget.setMRMLScene(slicer.mrmlScene)
        self._line_up_tools()
        ui.segment.connect("activated(int)", lambda row: widget.setCurrentSegmentID(self._listed[row][0]))

    def offer_keys(self) -> None:
        """Only while it is enabled: they belong to the main window, and would paint or undo unseen."""
        if self._keys != (enabled := self._widget.enabled):
            self._keys = enabled
            (self._widget.installKeyboardShortcuts if enabled else self._widget.uninstallKeyboardShortcuts)()

    def put_down(self) -> None:
        self._widget.setActiveEffect(None)

    def exit(self) -> None:
        self.put_down()
        self._keys = False
        self._widget.uninstallKeyboardShortcuts()
        self._widget.removeViewObservations()

    def edit(self, segmentation: Node, source: Node, segment_id: str = "enhancing") -> None:
        self._widget.setMRMLSegmentEditorNode(self.settings())  # first, or the two below are dropped
        earlier_source = self._widget.sourceVolumeNode()
        if segmentation is not self._segmentation or segmentation is not self._widget.segmentationNode():
            self._segmentation = segmentation
            self._widget.setSegmentationNode(segmentation)
            self.put_down()
            if segmentation.GetSegmentation().GetSegment(segment_id):
                self._widget.setCurrentSegmentID(segment_id)
        if source is not earlier_source:
            self.settings().SetSourceVolumeIntensityMask(False)  # its range means nothing on another scan
        self._widget.setSourceVolumeNode(source)
        self.refresh()

    def refresh(self, *_: Any) -> None:
        """Shows the segment and the tool in hand, which the editor's keys can change too."""
        combo, node = self._ui.segment, self._segmentation
        listed = _segments_of(node) if node else []
        if listed != self._listed:
            self._listed = listed
            combo.clear()
            for _key, name, colour in listed:
                swatch = qt.QPixmap(SWATCH_PIXELS, SWATCH_PIXELS)
                swatch.fill(qt.QColor.fromRgbF(*colour))
                combo.addItem(qt.QIcon(swatch), name)
            combo.view().minimumWidth = max(combo.view().sizeHintForColumn(0), 0)  # the box itself is narrow
        keys = [key for key, *_ in listed]
        in_hand = self._widget.currentSegmentID() if keys else None
        combo.currentIndex = keys.index(in_hand) if in_hand in keys else -1
        combo.toolTip = combo.currentText
        tool_in_hand = bool(keys and self.settings().GetActiveEffectName())
        self._widget.visible = tool_in_hand or self._ui.segment_list.checked

    def release(self) -> None:
        self._segmentation = None
        if self._widget.mrmlSegmentEditorNode():
            self._widget.setSegmentationNode(None)
        self._widget.removeViewObservations()
        self.forget_history()  # it holds the patient's segments
        self.refresh()

    def forget_history(self) -> None:
        self._widget.undoEnabled = True  # the widget's one way to empty it

    def checkpoint(self) -> None:
        """Makes the next change to the segmentation a step that Undo takes back."""
        self._widget.saveStateForUndo()

    def settings(self) -> Node:
        node = slicer.mrmlScene.GetSingletonNode(self._tag, "vtkMRMLSegmentEditorNode")
        if not node:
            node = slicer.vtkMRMLSegmentEditorNode()
            node.SetSingletonTag(self._tag)
            node = slicer.mrmlScene.AddNode(node)
        return node

    def _line_up_tools(self) -> None:
        """Moves the editor's buttons out of their column into the row. A tool's options unfold below it."""
        ui, widget = self._ui, self._widget
        widget.effectColumnCount = len(EFFECTS) + 1  # with the one for no tool
        widget.layout().setContentsMargins(0, 0, 0, 0)
        for name in ("EffectsGroupBox", "UndoRedoGroupBox"):
            group = slicer.util.findChild(widget, name)
            group.frameShape = qt.QFrame.NoFrame
            group.layout().setContentsMargins(0, 0, 0, 0)
            group.layout().setSpacing(1)
            ui.tools.layout().addWidget(group)
        for name in ("NULL", *EFFECTS, "UndoButton", "RedoButton"):
            button = slicer.util.findChild(ui.tools, name)
            button.iconSize = qt.QSize(ICON_PIXELS, ICON_PIXELS)
            button.setFixedSize(BUTTON_PIXELS, BUTTON_PIXELS)
        table = slicer.util.findChild(widget, "SegmentsTableResizableFrame")
        table.visible = False
        ui.segment_list.connect("toggled(bool)", table.setVisible)
        ui.segment_list.connect("toggled(bool)", self.refresh)


def _segments_of(node: Node) -> list[tuple]:
    segments = {key: node.GetSegmentation().GetSegment(key) for key in node.GetSegmentation().GetSegmentIDs()}
    return [(key, segment.GetName(), segment.GetColor()) for key, segment in segments.items()]
