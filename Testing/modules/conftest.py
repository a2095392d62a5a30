import host  # isort: skip
import pytest
import slicer

from support.panel import GliomaPanel, MeningiomaPanel, RanoPanel


def opened(kind):
    """A module on an empty scene. Slicer would only log an error in a slot; here it fails the test."""
    host.load_extension()
    slicer.mrmlScene.Clear(0)
    slicer.util.selectModule(kind.module)
    yield kind()
    slicer.mrmlScene.Clear(0)
    host.discard_widget(kind.module)
    errors, unused = host.errors.copy(), list(host.answers)
    for record in (host.errors, host.dialogs, host.answers):
        record.clear()
    assert not errors and not unused


@pytest.fixture
def panel():
    yield from opened(GliomaPanel)


@pytest.fixture
def rano():
    yield from opened(RanoPanel)


@pytest.fixture
def wizard():
    yield from opened(MeningiomaPanel)
    host.discard_widget(RanoPanel.module)  # which it may have handed a tumour to
