import host  # isort: skip
import pytest
import slicer

from support.panel import GliomaPanel


@pytest.fixture
def panel():
    """GliomaEOR on an empty scene. Slicer would only log an error in a slot; here it fails the test."""
    host.load_extension()
    slicer.mrmlScene.Clear(0)
    slicer.util.selectModule("GliomaEOR")
    yield GliomaPanel()
    slicer.mrmlScene.Clear(0)
    host.discard_widget("GliomaEOR")
    errors, unused = host.errors.copy(), list(host.answers)
    for record in (host.errors, host.dialogs, host.answers):
        record.clear()
    assert not errors and not unused
