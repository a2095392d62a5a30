"""The panels on a laptop's screen."""

import subprocess

import pytest
import slicer
import slicer.packaging

from support import record
from support.panel import LAPTOP, OUTPUT, desktop_only
from support.real import AFTER, BEFORE, needs_scans
from support.user import user

pytestmark = desktop_only
TITLE_AND_TASK_BARS = 70  # pixels that the system keeps
TOOLS = ("Paint", "Erase", "Draw", "Scissors", "Level tracing", "Threshold", "Smoothing", "UndoButton")


@pytest.mark.parametrize("module", ["resected", "followed", "outlined"])
def test_headline_tools_and_confirmation_are_in_view_together(module, request):
    panel = request.getfixturevalue(module)
    if module == "outlined":
        panel.run()
    ui, window = panel.ui, slicer.util.mainWindow()
    size = LAPTOP[0], LAPTOP[1] - TITLE_AND_TASK_BARS
    for theme in ("Light", "Dark"):
        user.choose_theme(f"{theme} Slicer")
        panel.screenshot(f"{panel.module}-{theme.lower()}.png")
        user.resize(*size)
        assert (window.width, window.height) == size
        for painting in (True, False):
            panel.click(panel.tool("Paint" if painting else "NULL"))
            wanted = [ui.headline, ui.review_status, ui.confirm, *map(panel.tool, TOOLS)]
            assert not ui.work.horizontalScrollBar().visible
            assert [each.objectName for each in wanted if not user.in_view(each)] == []
            if painting:
                user.screenshot(OUTPUT / f"{panel.module}-{theme.lower()}-painting.png")


@needs_scans
def test_the_editors_buttons_keep_their_size(panel):
    def heights():
        user.pause()
        return [panel.tool(name).height for name in TOOLS]

    panel.load(BEFORE, AFTER)
    panel.run()
    before = heights()
    slicer.util.selectModule("SegmentEditor")
    user.pause()
    panel.enter()
    user.pause()
    panel.click(panel.ui.resectability_section)
    assert heights() == before and min(before) >= 24


def test_pyradiomics_is_offered_where_there_is_no_extensions_manager(outlined, monkeypatch):
    class Application:
        def __getattr__(self, name, real=slicer.app):
            if name == "extensionsManagerModel":
                raise AttributeError(name)
            return getattr(real, name)

    monkeypatch.setattr(slicer, "app", Application())
    monkeypatch.setattr("neuroonc.measurement.radiomics.installed", lambda: False)
    monkeypatch.setattr(slicer.packaging, "pip_check", lambda requirement: False)

    def pip_install(*arguments, **options):
        raise subprocess.CalledProcessError(1, "pip install")

    monkeypatch.setattr(slicer.packaging, "pip_install", pip_install)
    outlined.run()
    record.answer(True)
    outlined.click(outlined.ui.install_radiomics)
    assert "C compiler" in outlined.ui.message.text and "extension package" in outlined.ui.message.text
