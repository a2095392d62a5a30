"""The mouse in the views: strokes, clicks and lines."""

import numpy as np
import pytest
import slicer

from NeuroOncSlicer.volumes import local_volume
from support import record
from support.panel import desktop_only
from support.sight import point_in, shows_line
from support.user import user


@pytest.fixture
def cube(outlined):
    """The wizard, looking at a tumour of 20 voxels a side, whose middle lies between voxels."""
    scan = local_volume(outlined.logic.nodes.scan())
    mask = np.zeros(scan.values.shape, bool)
    mask[70:90, 50:70, 80:100] = True
    outlined.logic.nodes.write(1, scan.with_values(mask))
    outlined.click(outlined.ui.reset_views)
    return outlined


def test_the_wizards_views_lie_on_voxels(cube):
    grid = local_volume(cube.logic.nodes.scan()).grid
    for across, view in enumerate(cube.views):
        index = grid.indices(point_in(view))[across]
        assert index == pytest.approx(round(index), abs=0.01)


@desktop_only
def test_draw_fills_one_slice(cube):
    corners = [(-25, -25), (25, -25), (25, 25), (-25, 25), (-25, -24)]
    for across, view in enumerate(cube.views):
        before = cube.segment()
        cube.trace("Draw", view, [point_in(view, *corner) for corner in corners])
        user.right_click(view, point_in(view, *corners[-1]))
        cube.settle()
        added = np.argwhere(cube.segment() & ~before)
        assert len(added) > 500 and np.ptp(added[:, across]) == 0


@pytest.mark.parametrize("change", ["Show", "Correct"])
def test_an_intensity_mask_stays_with_its_scan(resected, change):
    ui = resected.ui
    settings = ui.editor.mrmlSegmentEditorNode()
    settings.SetSourceVolumeIntensityMaskRange(1e4, 2e4)
    settings.SetSourceVolumeIntensityMask(True)
    if change == "Show":
        key, view = "post", resected.view("After")
        resected.choose(ui.scan, "T1c minus T1")
    else:
        key, view = "pre", resected.view("Before")
        resected.click(ui.edit_pre)
    before = resected.segment(key, "enhancing").sum()
    resected.trace("Paint", view, [point_in(view, 35, up) for up in (-10, 0, 10)])
    assert resected.segment(key, "enhancing").sum() > before


@pytest.mark.parametrize("away", ["to the next step", "to another module"])
def test_a_click_counts_after_a_return_to_step_3(clicked, meningioma, away):
    if away == "to the next step":
        clicked.run()
        clicked.back()
    else:
        slicer.util.selectModule("Data")
        clicked.enter()
    clicked.place(np.add(meningioma.click, (7, 0, 0)))
    assert len(clicked.logic.tumours.current.hints.include) == 2


def longest_line(rano):
    return rano.widget.panel.review.views.lines.pair(rano.view("Current").mrmlSliceNode(), "A")[0]


def ends(line):
    return slicer.util.arrayFromMarkupsControlPoints(line, world=True)


@desktop_only
def test_a_click_on_a_diameters_end_moves_no_view(followed):
    followed.select("A", 3)
    before, line = [point_in(view) for view in followed.views], longest_line(followed)
    user.drag(line, 0, ends(line)[0])
    followed.settle()
    assert np.allclose([point_in(view) for view in followed.views], before, atol=0.01)
    assert "by your lines" not in followed.ui.lesion.text


@pytest.mark.parametrize("how", [pytest.param("cleared", marks=desktop_only), "deleted"])
def test_a_line_that_counts_cannot_be_taken_out_of_view(followed, how):
    followed.select("A", 3)
    view, before = followed.view("Current"), ends(longest_line(followed))
    if how == "cleared":
        user.from_menu(view, before[0], "Clear control point position")
    else:
        slicer.mrmlScene.RemoveNode(longest_line(followed))
    followed.settle()
    line = longest_line(followed)
    assert line.GetScene() and line.GetNumberOfDefinedControlPoints() == 2
    assert np.allclose(ends(line), before) and shows_line(view)


def test_lines_are_removed_without_an_error(followed):
    def count():
        return len(slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode"))

    slicer.util.selectModule("Data")  # its tree follows the markups from then on
    followed.enter()
    followed.select("A", 3)
    before = count()
    followed.select("A", 0)
    assert count() < before and not record.errors
