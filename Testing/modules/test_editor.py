"""The embedded editor, against what Slicer's widget does by itself."""

import host  # isort: skip
import numpy as np
import pytest
import slicer

from neuroonc.imaging.volume import Volume
from NeuroOncSlicer.editor import EmbeddedEditor
from NeuroOncSlicer.entry import load_form
from NeuroOncSlicer.segments import add_segmentation
from NeuroOncSlicer.volumes import add_volume


@pytest.fixture
def editing():
    scan = add_volume(Volume(np.ones((4, 4, 4)), np.eye(4)), "T1c")
    ui = slicer.util.childWidgetVariables(load_form("editor"))
    widget, editor = ui.editor, EmbeddedEditor(ui, "Test")
    add_segmentation("The user's own", scan, ["enhancing"])
    editor.edit(add_segmentation("Ours", scan, ["enhancing"]), scan)
    yield widget, editor
    editor.exit()
    widget.setMRMLScene(None)
    slicer.mrmlScene.Clear(0)
    assert not host.errors


def test_it_does_not_take_up_another_segmentation(editing):
    widget, _ = editing
    slicer.mrmlScene.RemoveNode(widget.segmentationNode())
    assert widget.segmentationNode() is None


def test_its_keys_work_only_while_it_is_enabled(editing):
    widget, editor = editing
    for enabled in (True, False, True):
        widget.enabled = enabled
        editor.put_down()
        editor.offer_keys()
        host.press("1")
        assert bool(widget.activeEffect()) == enabled
