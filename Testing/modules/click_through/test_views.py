"""What the views show, and that they belong to the result beside them."""

import numpy as np
import pytest
import slicer

from support import record
from support.panel import desktop_only
from support.real import AFTER, BEFORE, DATA, needs_scans, unpack, write_study
from support.sight import background, off_plane_mm, shows_line, shows_scan, shows_tumour
from support.user import user


def three_d_view():
    manager = slicer.app.layoutManager()
    (node,) = (node for node in manager.layoutLogic().GetViewNodes() if node.IsA("vtkMRMLViewNode"))
    return manager.viewWidget(node)


def test_the_first_result_shows_the_tumour(resected):
    assert [shows_tumour(view) for view in resected.views] == [True, True]


def test_the_3d_view_shows_the_remnant_until_it_is_rejected(resected):
    assert shows_tumour(three_d_view())
    while "Reject" in (actions := [row[2] for row in resected.rows(resected.ui.lesions)]):
        resected.act_on(actions.index("Reject"))
    assert not shows_tumour(three_d_view())


@desktop_only
@needs_scans
def test_the_3d_view_is_never_stale(panel):
    panel.load(BEFORE, AFTER)
    for button in (panel.ui.run, panel.ui.large_show, panel.ui.large_show, panel.ui.eloquent_show):
        panel.click(button)
        panel.finish()
        shown = user.picture(three_d_view())
        three_d_view().threeDView().forceRender()
        assert (user.picture(three_d_view()) != shown).mean() < 0.002


def test_the_first_evidence_has_its_line_in_view(resected):
    resected.click(resected.ui.large_show)
    line = slicer.util.getNode("Resectability line")
    for end in slicer.util.arrayFromMarkupsControlPoints(line, world=True):
        assert off_plane_mm(resected.view("Evidence"), end) < 0.01
    assert shows_line(resected.view("Evidence")) and shows_tumour(resected.view("Tumour"))


@pytest.mark.parametrize("module", ["panel", "rano", "wizard"])
def test_the_example_is_seen_once_it_is_loaded(module, request):
    panel = request.getfixturevalue(module)
    panel.click(panel.ui.example)
    panel.finish()
    assert panel.views and all(map(shows_scan, panel.views))


def test_outlines_show_in_a_scene_that_is_opened_after_another(panel, tmp_path):
    panel.click(panel.ui.example)
    panel.finish()
    panel.run()
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    panel.click(panel.ui.disagreement)
    panel.close_scene()
    panel.open_scene(tmp_path / "scene.mrb")
    for nodes in panel.logic.stored_visits:
        node = nodes.node("segmentation")
        assert all(map(node.GetDisplayNode().GetSegmentVisibility, node.GetSegmentation().GetSegmentIDs()))
    assert all(map(shows_tumour, panel.views))


def test_each_module_brings_back_its_own_views(rano, panel, request):
    request.getfixturevalue("resected")
    rano.enter()
    glioma_scans = [nodes.scan() for nodes in panel.logic.stored_visits]
    assert not any(background(view) in glioma_scans for view in rano.views)
    request.getfixturevalue("followed")
    for each in (panel, rano):
        each.enter()
        own = [nodes.scan() for nodes in each.logic.stored_visits]
        assert all(background(view) in own and shows_tumour(view) for view in each.views)


def test_each_view_is_headed_by_what_it_shows(followed):
    """The lesion is smallest at the third visit."""
    for visit, expected in {
        3: ["Baseline · 2026-01-05", "Nadir · 2026-05-11", "Current · 2026-07-13"],
        2: ["Baseline · 2026-01-05", "Nadir · 2026-03-09", "Current · 2026-05-11"],
        1: ["Baseline, nadir · 2026-01-05", "Current · 2026-03-09"],
        0: ["Baseline · 2026-01-05"],
    }.items():
        followed.select("A", visit)
        assert followed.headings == [f"{heading} · T1c" for heading in expected]
        for heading, view in zip(expected, followed.views, strict=True):
            assert background(view).GetName().startswith(heading[-10:]) and shows_line(view)


def test_a_view_that_is_given_another_scan_says_so(resected):
    layers = resected.view("After").mrmlSliceCompositeNode()
    layers.SetBackgroundVolumeID(slicer.util.getNode("pre t1").GetID())
    resected.settle()
    assert resected.headings == ["Before surgery · T1c", "pre t1"]


def test_the_views_follow_the_measuring_plane(followed):
    followed.choose(followed.ui.plane, "Coronal")
    for view in followed.views:
        assert abs(view.mrmlSliceNode().GetSliceToRAS().GetElement(1, 2)) > 0.9 and shows_line(view)


def test_an_outline_is_not_left_over_another_patients_scan(outlined):
    nodes = outlined.logic.nodes
    slicer.mrmlScene.RemoveNode(nodes.scan())
    outlined.settle()
    assert outlined.step == 1 and not nodes.node("segmentation").GetDisplayVisibility()


@needs_scans
def test_an_experts_ragged_mask_opens_on_its_target(rano, tmp_path):
    scans, labels, _ = unpack(DATA / "corpus/brats/Brats18_TCIA02_606_1.npz")
    days = "2026-01-05", "2026-03-09"
    for day in days:
        write_study({"t1c": scans["t1c"], "labels": labels}, tmp_path / day)
    rows = "".join(f"{day},{day},labels.nii\n" for day in days)
    (tmp_path / "visits.csv").write_text(f"date,study,labels\n{rows}")
    record.answer(str(tmp_path / "visits.csv"))
    rano.click(rano.ui.from_table)
    rano.finish()
    assert rano.ui.message.text == ""
    rano.run()
    assert rano.ui.message.text == ""
    lesions = rano.logic.assessment().visits[-1].lesions
    largest = max(lesions.values(), key=lambda lesion: lesion.volume_ml)
    listed = [row[0] for row in rano.rows(rano.ui.lesions)]
    assert len(listed) == sum(each.volume_ml >= 0.5 for each in lesions.values()) < len(lesions) - 3
    assert listed[0] == f"{largest.name}, target"
    assert rano.ui.lesions.currentRow() == 0 and len(rano.views) == 2
    for view in rano.views:
        assert off_plane_mm(view, largest.point_ras) < 0.01 and shows_line(view)
        width_mm = np.ptp(largest.main.mask.points(), axis=0).max()
        assert width_mm < min(view.mrmlSliceNode().GetFieldOfView()[:2]) < 2.5 * width_mm
    rano.screenshot("rano-ragged.png")
    rano.click(rano.ui.specks)
    assert rano.ui.lesions.rowCount == len(lesions)
