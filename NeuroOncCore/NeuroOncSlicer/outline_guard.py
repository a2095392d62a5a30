"""Keeps Slicer's slice controllers from hiding our outlines.

Each controller has a selector that remembers which segments of one segmentation are shown. When it takes up
another segmentation, as one comes or goes, it hides a segment that the last one lacked.
"""

import slicer

from NeuroOncSlicer.state import OURS, Node


class OutlineGuard:
    def __init__(self) -> None:
        self._segmentations: list[Node] = []

    def restore(self) -> None:
        """Shows all our segments, if the scene's segmentations have changed since the last call."""
        segmentations = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
        if segmentations != self._segmentations:
            self._segmentations = segmentations
            for node in segmentations:
                if node.GetAttribute(OURS) and node.GetDisplayNode():
                    node.GetDisplayNode().SetAllSegmentsVisibility(True)

    def forget(self) -> None:
        self._segmentations = []


def _silence_selectors(silent: bool) -> None:
    """For while the scene closes, when Slicer would log an error for each segment that they hide."""
    manager = slicer.app.layoutManager()
    for name in manager.sliceViewNames() if manager else ():
        for selector in slicer.util.findChildren(manager.sliceWidget(name), "SegmentSelectorWidget"):
            selector.blockSignals(silent)


slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, lambda *_: _silence_selectors(True))
slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndCloseEvent, lambda *_: _silence_selectors(False))
