"""Every step of the wizard, forwards and back, with the real worker, models and PyRadiomics."""

import csv
import json

import numpy as np
import pytest
import slicer

from neuroonc.imaging.sequences import Sequence
from support import record
from support.panel import report_text, upper_half
from support.real import needs_scans
from support.sight import point_in, shows_scan, shows_tumour
from support.user import user


def test_a_whole_reading(wizard, meningioma, tmp_path):
    ui, truth = wizard.ui, meningioma.truth.on(meningioma.scans[Sequence.T1C].grid).values > 0
    assert (
        wizard.step == 1 and not ui.run.enabled and not ui.back.enabled and "Choose the T1c" in ui.hint.text
    )
    wizard.click(ui.example)
    wizard.finish()
    wizard.screenshot("meningioma-scans.png")
    wizard.run()
    assert (
        wizard.step == 2 and "and subtracted" in ui.preparation.text and ui.scan.currentText == "T1c minus T1"
    )
    wizard.screenshot("meningioma-subtraction.png")

    wizard.run()
    assert wizard.step == 3 and not ui.run.enabled
    wizard.place(meningioma.click)
    assert float(ui.preview.text.split()[1]) == pytest.approx(meningioma.truth.ml, rel=0.12)
    wizard.screenshot("meningioma-point.png")

    wizard.run()
    automatic = ui.preview.text
    user.slide(ui.threshold, ui.threshold.maximum)
    wizard.settle()
    assert wizard.step == 4 and float(ui.preview.text.split()[1]) < 0.9 * float(automatic.split()[1])
    wizard.click(ui.automatic)
    assert ui.preview.text == automatic
    wizard.screenshot("meningioma-threshold.png")

    wizard.run()
    outline = wizard.segment()
    assert wizard.step == 5 and 2 * (outline & truth).sum() / (outline.sum() + truth.sum()) > 0.9
    cap = upper_half(upper_half(upper_half(outline)))
    wizard.brush("Erase", "tumour1", cap)
    corrected = outline & ~cap
    assert ui.live.text.startswith(f"{corrected.sum() / 1000:.2f} ml")
    wizard.screenshot("meningioma-review.png")

    for step in (4, 3, 2, 1):
        wizard.back()
        assert wizard.step == step
    for step in (2, 3, 4, 5, 6):
        wizard.run()
        assert wizard.step == step
    assert (wizard.segment() == corrected).all() and not record.dialogs

    assert "59% (95% interval 47% to 69%)" in ui.headline.text and "provisional" in ui.review_status.text
    assert "If regular: 78%" in ui.basis.text and "If irregular: 26%" in ui.basis.text
    assert "reconstructed from one centre" in ui.basis.text and len(wizard.rows(ui.features)) == 107
    wizard.screenshot("meningioma-unanswered.png")
    wizard.click(ui.accept_site)
    wizard.choose(ui.shape, "Regular")
    wizard.choose(ui.recurrent, "No")
    wizard.choose(ui.invasion, "Yes")
    assert "%" not in ui.headline.text and "invasion" in ui.headline.text and "37 of 47" in ui.basis.text
    wizard.choose(ui.invasion, "No")
    assert "78% (95% interval 65% to 88%)" in ui.headline.text and "provisional" not in ui.review_status.text
    wizard.screenshot("meningioma.png")
    wizard.click(ui.confirm)

    def screen():
        labels = (
            ui.title,
            ui.headline,
            ui.basis,
            ui.live,
            ui.review_status,
            ui.site_evidence,
            ui.hint,
            ui.message,
        )
        return [label.text for label in labels], wizard.rows(ui.features)

    saved = screen()
    assert ui.review_status.text == "Confirmed by the reader, edited"
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    wizard.settle()
    assert wizard.step == 1 and not any(screen()[0][1:6]) and not screen()[1]
    slicer.util.loadScene(str(tmp_path / "scene.mrb"))
    wizard.settle()
    assert screen() == saved
    wizard.screenshot("meningioma-reopened.png")

    wizard.export(tmp_path / "export")
    result = json.loads((tmp_path / "export/result.json").read_text())
    assert result["gtr_probability"] == pytest.approx(0.78125) and result["confirmed"] and result["edited"]
    assert result["volume_ml"] == pytest.approx(corrected.sum() / 1000)
    with (tmp_path / "export/features.csv").open(encoding="utf-8") as file:
        assert float(next(csv.DictReader(file))["original_shape_VoxelVolume"]) == pytest.approx(
            corrected.sum(), rel=0.1
        )

    # A reopened scene has no survey, so Back leads to the points. A new threshold asks before it replaces.
    wizard.back()
    wizard.back()
    assert wizard.step == 3
    wizard.run()
    user.slide(ui.threshold, ui.threshold.value + 3)
    record.answer(False)
    wizard.run()
    assert wizard.step == 4 and (wizard.segment() == corrected).all()
    record.answer(True)
    wizard.run()
    assert wizard.step == 5 and np.count_nonzero(wizard.segment() & cap) > cap.sum() / 2
    wizard.click(ui.run)
    assert ui.review_status.text == "Not reviewed"
    wizard.finish()


@needs_scans
def test_a_real_series_from_the_dicom_database(wizard, remind, tmp_path):
    """Its nodule is no meningioma, and too thin to be found by a click, so the reader paints it."""
    ui, (scan, nodule) = wizard.ui, remind
    wizard.settle()
    assert ui.t1c.currentNode() is scan and all(map(shows_scan, wizard.views))
    wizard.run()
    assert all(map(shows_scan, wizard.views))
    wizard.run()
    points = nodule.points()
    middle = points[np.linalg.norm(points - points.mean(0), axis=1).argmin()]
    wizard.click(ui.draw_instead)
    axial = wizard.view("Axial")
    axial.mrmlSliceNode().JumpSliceByCentering(*middle)
    for _ in range(4):
        user.scroll("NeuroOncAxial", 1)
        wizard.trace("Paint", axial, [point_in(axial, 0, up) for up in (-4, 0, 4)])
    wizard.screenshot("remind-review.png")
    corrected = wizard.segment()
    assert len(np.unique(corrected.nonzero()[0])) == 4
    corrected_ml = corrected.sum() * np.prod(scan.GetSpacing()) / 1000
    wizard.run()
    assert all(map(shows_tumour, wizard.views))
    assert ui.live.text.startswith(f"{corrected_ml:.2f} ml") and len(wizard.rows(ui.features)) == 107
    wizard.click(ui.confirm)
    wizard.screenshot("remind-result.png")

    saved = ui.headline.text, ui.live.text, ui.review_status.text, wizard.headings
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    wizard.close_scene()
    wizard.open_scene(tmp_path / "scene.mrb")
    assert (ui.headline.text, ui.live.text, ui.review_status.text, wizard.headings) == saved
    assert all(map(shows_tumour, wizard.views))
    wizard.export(tmp_path / "export", "report", "dicom")
    assert f"{corrected_ml:.2f} ml" in report_text(tmp_path / "export")
    assert list((tmp_path / "export").rglob("*.dcm"))
