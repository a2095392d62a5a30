import json
from datetime import date

import numpy as np
import pytest
import slicer

import host
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.measurement import radiomics
from neuroonc.synthetic.meningioma import synthetic_meningioma
from NeuroOncSlicer.volumes import add_volume
from support import baselines
from support.centre import centre_model
from support.geometry import motion
from support.panel import RanoPanel, upper_half
from support.real import needs_scans
from support.sight import point_in


def preview_ml(wizard):
    return float(wizard.ui.preview.text.split()[1])


def test_points_a_box_and_a_second_tumour(wizard, monkeypatch, tmp_path):
    monkeypatch.setattr(radiomics, "installed", lambda: False)
    visit, ui = synthetic_meningioma("convexity", second="falx"), wizard.ui
    wizard.add({"T1 post gad": Volume.from_sitk(visit.scans["t1c"])})
    wizard.run()
    assert "no plain T1" in ui.preparation.text
    wizard.run()
    wizard.place((0, 0, 95))
    assert ui.message.text and not ui.preview.visible
    wizard.place(visit.click)
    assert len(wizard.logic.tumours.current.hints.include) == 1
    whole = preview_ml(wizard)
    assert not ui.message.text

    wizard.click(ui.place_box)
    host.place(np.add(visit.click, (-30, -30, -30)))
    host.hover(np.add(visit.click, (-29, -29, -30)))
    wizard.settle()
    assert not wizard.logic.tumours.current.hints.box  # its second corner still follows the mouse
    wizard.place(np.add(visit.click, (30, 3, 30)))
    assert 0.4 < preview_ml(wizard) / whole < 0.8
    wizard.run()
    wizard.run()
    wizard.brush("Erase", "tumour1", upper_half(upper_half(upper_half(wizard.segment(1)))))
    first = wizard.segment(1)

    wizard.click(ui.add_tumour)
    assert wizard.step == 3 and not ui.preview.visible
    wizard.place(visit.second_click)
    for _ in range(2):
        wizard.run()
    assert not wizard.tool("UndoButton").enabled  # it would drop the second tumour
    for key, number in (("q", 1), ("w", 2)):
        host.press(key)
        wizard.settle()
        assert ui.tumour.currentIndex == number - 1 and ui.editor.currentSegmentID() == f"tumour{number}"
        middle = wizard.logic.nodes.masses()[number].diameters.longest.mean(0)
        assert np.linalg.norm(point_in(wizard.view("Axial")) - middle) < 1
    second = wizard.segment(2)
    wizard.brush("Erase", "tumour2", upper_half(second))
    wizard.back()
    for key in "z1":  # the editor is out of sight now
        host.press(key)
    assert wizard.segment(2).sum() < second.sum() and not ui.editor.activeEffect()
    wizard.run()
    host.press("z")
    assert (wizard.segment(2) == second).all()
    wizard.run()
    assert (
        wizard.step == 6 and "Suggested: falx" in ui.site_evidence.text and (wizard.segment(1) == first).all()
    )
    wizard.choose(ui.location, "Another site")
    assert ui.headline.text.startswith("No probability")
    wizard.choose(ui.tumour, ui.tumour.itemText(0))
    assert "99%" in ui.headline.text and ui.location.currentText == "Not confirmed"

    assert "not installed" in ui.features_status.text

    (tmp_path / "model.json").write_text(json.dumps(centre_model({"age": -0.05}, 3)))
    wizard.unfold(ui.model_section)
    host.answer(str(tmp_path / "model.json"))
    wizard.click(ui.choose_model)
    wizard.choose(ui.location, "Falx")
    assert "needs a value for age" in ui.headline.text
    host.type_text(ui.value, "60")
    wizard.settle()
    assert "50%" in ui.headline.text and "40 of 45" in ui.basis.text

    host.answer(True)
    wizard.click(ui.remove_tumour)
    assert [each.tumour.number for each in wizard.logic.assessment().tumours] == [2]

    wizard.back()
    wizard.back()
    host.drag(wizard.widget.panel.wizard.marks.node("include"), 0, visit.click)
    wizard.settle()
    wizard.finish()
    assert wizard.logic.tumours.current.answers.location == "other"
    wizard.run()
    wizard.run()
    assert wizard.step == 5 and wizard.logic.tumours.current.answers.location is None

    slicer.mrmlScene.RemoveNode(wizard.logic.nodes.scan())
    wizard.settle()
    assert wizard.step == 1 and "removed from the scene" in ui.message.text


def test_a_tumour_goes_on_to_rano_which_follows_it(wizard):
    ui, small, grown = wizard.ui, *(synthetic_meningioma("convexity", scale=scale) for scale in (0.8, 1))
    wizard.add({"2025-01-10 T1c": Volume.from_sitk(small.scans["t1c"])})
    wizard.unfold(ui.advanced_section)
    wizard.choose(ui.labels, add_volume(Volume.from_sitk(small.truth), "mask"))
    for step in (2, 5, 6):
        wizard.run()
        assert wizard.step == step
    wizard.click(ui.to_rano)

    rano = RanoPanel()
    add_volume(
        Volume.from_sitk(grown.scans["t1c"]).moved(motion(np.random.default_rng(0), 8, 6)), "2025-07-10 T1c"
    )
    rano.click(rano.ui.from_volumes)
    rano.click(rano.ui.no_recent_radiotherapy)
    rano.run()
    assert rano.calls == ["BASELINE", "PD"] and rano.ui.criteria.currentText == "RANO meningioma"
    assert rano.segment(1, "enhancing").sum() / 1000 == pytest.approx(
        Volume.from_sitk(grown.truth).ml, rel=0.12
    )
    assert "outline of 2025-01-10" in rano.ui.caveats.text
    rano.screenshot("meningioma-rano.png")

    slicer.util.selectModule(wizard.module)
    rano.logic.plan.choose(rano.logic.plan.key_on(date(2025, 1, 10)), Sequence.T1C, None)
    wizard.click(ui.to_rano)
    assert "another patient's" in ui.message.text

    for _ in range(4):
        wizard.back()
    wizard.choose(ui.t1c, "2025-07-10 T1c")
    assert not ui.labels.currentNode()  # folded away, the mask would pass to the next patient unseen


@needs_scans
def test_pyradiomics_baselines_under_a_transform(wizard, tmp_path):
    ui, (text, expected) = wizard.ui, baselines.all_classes("brain1_resampling")
    (tmp_path / "settings.json").write_text(text)
    scan, mask = (
        slicer.util.loadVolume(str(baselines.IMAGE)),
        slicer.util.loadLabelVolume(str(baselines.MASK)),
    )
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, motion(np.random.default_rng(0), 30, 25))
    wizard.unfold(ui.advanced_section)
    for selector, node in ((ui.t1c, scan), (ui.labels, mask)):
        node.SetAndObserveTransformNodeID(transform.GetID())
        wizard.choose(selector, node)
    for _ in range(3):
        wizard.run()
    wizard.unfold(ui.model_section)
    host.answer(str(tmp_path / "settings.json"))
    wizard.click(ui.choose_settings)
    assert not wizard.rows(ui.features)
    wizard.click(ui.compute_features)
    wizard.finish()
    wizard.logic.export(tmp_path / "out")
    assert baselines.read_features(tmp_path / "out") == [pytest.approx(expected, rel=1e-6)]
