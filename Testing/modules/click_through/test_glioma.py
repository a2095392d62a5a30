"""From loaded scans to a reopened scene and its report, with the real worker and models."""

import csv
import json

import nibabel
import numpy as np
import pytest
import slicer

from support.panel import report_text, upper_half
from support.real import AFTER, BEFORE, needs_scans
from support.sight import off_plane_mm, point_in, shows_scan, shows_tumour
from support.user import user


@needs_scans
def test_real_study(panel, tmp_path):
    ui = panel.ui
    assert not ui.run.enabled and "T1c or a FLAIR" in ui.hint.text
    panel.load(BEFORE, AFTER)
    assert [ui.pre_t1c.currentNode().GetName(), ui.post_t1c.currentNode().GetName()] == ["t1c", "t1c_1"]
    assert ui.post_flair.currentNode().GetName() == "flair_1" and ui.post_t2.currentNode() is None
    panel.screenshot("real-inputs.png")

    panel.click(ui.run)
    assert ui.cancel.visible and not ui.run.enabled
    user.wait_until(lambda: "network 2 of 5" in ui.step.text, 120)
    assert 0 < ui.progress.value < 100
    panel.finish()
    assert all(map(shows_tumour, panel.views))
    remnant, first = panel.segment("post", "enhancing"), ui.headline.text
    assert panel.residual_ml == pytest.approx(remnant.sum() / 1000, abs=0.005)
    assert float(panel.rows(ui.extents)[0][3].rstrip("%")) == pytest.approx(90.2, abs=5)
    assert ui.review_status.text == "Not reviewed"
    panel.screenshot("real-result.png")

    lesion_ml = float(panel.rows(ui.lesions)[0][0].split()[0])
    panel.act_on(0)
    assert panel.residual_ml == pytest.approx(remnant.sum() / 1000 - lesion_ml, abs=0.011)
    assert ["Rejected enhancement", "Restore"] in [row[1:] for row in panel.rows(ui.lesions)]
    panel.click(panel.tool("UndoButton"))
    assert ui.headline.text == first and ui.review_status.text == "Not reviewed"

    after = panel.view("After")
    panel.trace("Paint", after, [point_in(after, right, 25) for right in (-10, 0, 10)])
    painted = panel.segment("post", "enhancing")
    assert painted.sum() > remnant.sum() and np.ptp((painted & ~remnant).nonzero()[0]) == 0
    assert panel.residual_ml == pytest.approx(painted.sum() / 1000, abs=0.005)
    user.press("z")
    panel.settle()
    assert ui.headline.text == first

    panel.brush("Erase", "enhancing", upper_half(remnant))
    left_ml = (remnant & ~upper_half(remnant)).sum() / 1000
    assert panel.residual_ml == pytest.approx(left_ml, abs=0.005)
    panel.click(panel.tool("UndoButton"))
    assert ui.headline.text == first
    panel.click(panel.tool("RedoButton"))
    panel.click(ui.confirm)
    assert ui.review_status.text == "Confirmed by the reader, edited"

    def screen():
        texts = [label.text for label in (ui.headline, ui.verdict, ui.caveats, ui.review_status, ui.hint)]
        layers = [panel.view(name).mrmlSliceCompositeNode() for name in ("Before", "After")]
        shown = [slicer.mrmlScene.GetNodeByID(each.GetBackgroundVolumeID()).GetName() for each in layers]
        inputs = [ui.pre_t1c.currentNode().GetName(), ui.post_t1.currentNode().GetName()]
        return texts, panel.rows(ui.extents), panel.rows(ui.lesions), shown, inputs

    saved = screen()
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    assert screen() == saved
    slicer.mrmlScene.Clear(0)
    panel.settle()
    assert ui.headline.text == "" and not panel.rows(ui.lesions) and not ui.run.enabled
    assert not [
        node for node in slicer.util.getNodesByClass("vtkMRMLStorableNode") if "surgery" in node.GetName()
    ]
    slicer.util.loadScene(str(tmp_path / "scene.mrb"))
    panel.settle()
    assert screen() == saved
    assert all(map(shows_tumour, panel.views))
    panel.screenshot("real-reopened.png")

    panel.export(tmp_path / "export", "report")
    panel.screenshot("real-exported.png")
    assert f"{left_ml:.2f} ml residual" in report_text(tmp_path / "export")
    result = json.loads((tmp_path / "export/result.json").read_text())
    assert (
        result["residual_ml"] == pytest.approx(left_ml, rel=1e-4) and result["edited"] and result["confirmed"]
    )
    with (tmp_path / "export/resection.csv").open() as file:
        assert float(next(csv.DictReader(file))["residual_ml"]) == pytest.approx(left_ml, abs=1e-3)
    for key, study in (("pre", BEFORE), ("post", AFTER)):
        labels, scan = (
            nibabel.load(tmp_path / "export" / key / "labels.nii.gz"),
            nibabel.load(study / "t1c.nii.gz"),
        )
        assert labels.shape == scan.shape and np.allclose(labels.affine, scan.affine, atol=1e-3)
        assert np.array_equal(labels.get_fdata().T == 3, panel.segment(key, "enhancing"))

    panel.brush("Paint", "enhancing", upper_half(remnant))
    assert ui.review_status.text == "Not reviewed" and ui.headline.text == first


@needs_scans
def test_a_real_series_from_the_dicom_database(panel, remind, tmp_path):
    ui, (scan, nodule) = panel.ui, remind
    panel.settle()
    panel.choose(ui.pre_t1c, scan)
    assert all(map(shows_scan, panel.views))
    panel.run()
    assert panel.headings == ["Before surgery · 1982-12-25 · T1c"] * 2
    panel.screenshot("remind-glioma.png")
    panel.choose(ui.basis, "Enhancing tumour")
    panel.click(ui.reset_views)
    axial, found = panel.view("Tumour"), panel.segment("pre", "enhancing")
    assert all(map(shows_tumour, panel.views)) and off_plane_mm(axial, nodule.points().mean(0)) < 6

    panel.trace("Paint", axial, [point_in(axial, right) for right in (0, 4, 8)])
    corrected = panel.segment("pre", "enhancing")
    assert corrected.sum() > found.sum() and np.ptp((corrected & ~found).nonzero()[0]) == 0
    volume = f"{corrected.sum() * np.prod(scan.GetSpacing()) / 1000:.2f}"
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    panel.close_scene()
    panel.open_scene(tmp_path / "scene.mrb")
    assert f"{volume} ml" in ui.headline.text and all(map(shows_tumour, panel.views))
    panel.export(tmp_path / "export", "report")
    assert volume in report_text(tmp_path / "export")


def test_example_and_its_views(panel):
    ui = panel.ui
    panel.click(ui.example)
    panel.finish()
    panel.screenshot("glioma-inputs.png")
    panel.run()
    assert ui.message.text == "" and len(ui.pre_t1c.currentNode().GetName()) > 0
    panel.screenshot("glioma-eor.png")

    def offsets():
        return [panel.view(name).mrmlSliceNode().GetSliceOffset() for name in ("Before", "After")]

    start = offsets()
    user.scroll("NeuroOncAfter", 7)
    assert offsets() == pytest.approx([start[1] + 7] * 2)

    user.click_cell(ui.lesions, 1, 1)
    lesion = panel.logic.assessment().remnants[1]
    for name in ("Before", "After"):
        to_ras = slicer.util.arrayFromVTKMatrix(panel.view(name).mrmlSliceNode().GetSliceToRAS())
        assert np.linalg.solve(to_ras, [*lesion.point_ras, 1])[2] == pytest.approx(0, abs=0.01)

    def remnant_points():
        return panel.logic.visits["post"].node("surface").GetPolyData().GetNumberOfPoints()

    both = remnant_points()
    panel.act_on(1)
    assert 0 < remnant_points() < both

    panel.choose(ui.scan, "T1c minus T1")
    background = slicer.mrmlScene.GetNodeByID(
        panel.view("After").mrmlSliceCompositeNode().GetBackgroundVolumeID()
    )
    assert background.GetName() == "After surgery subtraction"
    panel.click(ui.disagreement)
    overlay = panel.logic.visits["post"].node("disagreement")
    assert (
        overlay.GetDisplayVisibility()
        and slicer.util.arrayFromSegmentBinaryLabelmap(overlay, "disagreement").any()
    )
    panel.screenshot("example-disagreement.png")
    panel.click(ui.disagreement)
    assert not overlay.GetDisplayVisibility()

    panel.choose(ui.scan, "T1c")
    panel.click(ui.eloquent_show)
    panel.screenshot("glioma-resectability.png")
