from support.user import user  # isort: skip
import pytest
import slicer

from support import record
from support.panel import GliomaPanel, MeningiomaPanel, RanoPanel


def opened(kind):
    """A module on an empty scene. Slicer would only log an error in a slot; here it fails the test."""
    user.load_extension()
    slicer.mrmlScene.Clear(0)
    slicer.util.selectModule(kind.module)
    yield kind()
    slicer.mrmlScene.Clear(0)
    user.discard_widget(kind.module)
    errors, unused = record.errors.copy(), list(record.answers)
    for heard in (record.errors, record.dialogs, record.answers):
        heard.clear()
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
    user.discard_widget(RanoPanel.module)  # which it may have handed a tumour to
