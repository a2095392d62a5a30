"""The Resectability section, from five ticks to the achieved resection. Masks stand in for the networks."""

import json

import numpy as np
import pytest
import qt
import slicer

import host
from neuroonc.clinical.resectability import FEATURES, ResectabilityModel
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.patient import synthetic_patient
from support.geometry import reordered
from support.panel import upper_half
from support.real import write_study


@pytest.fixture(scope="module")
def patient(synthetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resectability")
    truths = dict(zip(("pre", "post"), (Volume.from_sitk(v.truth) for v in synthetic_patient()), strict=True))
    for key, truth in truths.items():
        write_study({"t1c": synthetic[key]["t1c"]}, folder / key)
        write_volume(truth, folder / f"{key}.nrrd")
    write_study({"t1c": reordered(synthetic["pre"]["t1c"], "RAI")}, folder / "other")
    return folder


def give(panel, key, patient, study=None):
    ui = panel.ui
    panel.unfold(ui.inputs_section, ui.advanced_section)
    panel.choose(getattr(ui, f"{key}_t1c"), slicer.util.loadVolume(str(patient / (study or key) / "t1c.nii")))
    panel.choose(getattr(ui, f"{key}_labels"), slicer.util.loadLabelVolume(str(patient / f"{key}.nrrd")))


def screen(panel):
    ui = panel.ui
    rows = [(getattr(ui, name).checkState(), getattr(ui, f"{name}_text").text) for name in FEATURES]
    return ui.chance.text, ui.grade.text, ui.apart.text, ui.dominant.currentText, rows


def reopen(panel, path):
    assert slicer.util.saveScene(str(path))
    slicer.mrmlScene.Clear(0)
    panel.settle()
    assert panel.ui.chance.text.startswith("With no tick") and not slicer.util.getNodes("Resectability *")
    slicer.util.loadScene(str(path))
    panel.settle()


def drawn_line(panel):
    """Its length, after checking that the evidence view holds both of its ends."""
    ends = slicer.util.arrayFromMarkupsControlPoints(slicer.util.getNode("Resectability line"), True)
    to_ras = slicer.util.arrayFromVTKMatrix(panel.view("Evidence").mrmlSliceNode().GetSliceToRAS())
    assert [np.linalg.solve(to_ras, [*end, 1])[2] for end in ends] == pytest.approx([0, 0], abs=0.01)
    assert to_ras[0, 0] < 0  # the patient's left stays on the right of the screen
    return np.linalg.norm(ends[1] - ends[0])


def shown_mm(panel, name):
    return pytest.approx(float(getattr(panel.ui, f"{name}_text").text.split()[0]), abs=0.051)


def test_five_ticks_with_no_images(panel, tmp_path):
    ui = panel.ui
    panel.unfold(ui.resectability_section)
    panel.click(ui.oedema)
    assert ui.chance.text == "74.9% chance of complete resection" and "ticks alone" in ui.grade.text
    for name in ("oedema", "periventricular", "large", "eloquent"):
        panel.click(getattr(ui, name))
    assert ui.chance.text.startswith("5.7%") and "3 of 5 points: moderate" in ui.grade.text

    model, path = (
        ResectabilityModel("Ward 7", tuple(n / 100 for n in range(32)), 80, 20),
        tmp_path / "model.json",
    )
    for change, shown in (({"kind": "meningioma"}, "5.7%"), ({}, "13.0%")):
        path.write_text(json.dumps(model.to_json() | change))
        host.answer(str(path))
        panel.click(ui.load_model)
        assert ui.chance.text.startswith(shown) and ("a meningioma model" in ui.message.text) == bool(change)
    path.unlink()
    saved = screen(panel)
    reopen(panel, tmp_path / "ticks.mrb")
    assert screen(panel) == saved and "Ward 7" in ui.grade.text
    panel.click(ui.published_model)
    assert ui.chance.text.startswith("5.7%")


def test_from_before_surgery_to_after(panel, patient, tmp_path):
    ui = panel.ui
    panel.unfold(ui.resectability_section)
    panel.click(ui.bilateral)
    give(panel, "pre", patient)
    panel.click(ui.advanced_section)
    panel.run()
    assert ui.message.text == "" and not panel.logic.scoring.overrides and not ui.edit_post.enabled
    assert ui.large.checked and "stands in for T1 hypointensity" in ui.oedema_text.text
    assert "thalamus" in ui.apart.text and "not been validated against surgeons" in ui.cautions.text
    for name in FEATURES[::-1]:
        panel.click(getattr(ui, f"{name}_show"))
        assert drawn_line(panel) == shown_mm(panel, name)
        structure = slicer.util.getNode("Resectability structure")
        assert structure.GetDisplayVisibility() == (name not in ("large", "oedema"))
    panel.screenshot("glioma-resectability.png")

    panel.click(ui.large_show)
    first, tumour = screen(panel), panel.segment("pre", "enhancing")
    panel.brush("Erase", "enhancing", tumour & ~upper_half(upper_half(upper_half(tumour))))
    assert (
        not ui.large.checked
        and drawn_line(panel) == shown_mm(panel, "large")
        and ui.live.text == ui.chance.text
    )
    panel.click(panel.tool("UndoButton"))
    assert screen(panel) == first

    panel.brush("Erase", "enhancing", upper_half(upper_half(tumour)))
    panel.click(ui.confirm)
    measured = screen(panel)
    panel.click(ui.large)
    assert "Set by you, against" in ui.large_text.text and ui.chance.text != measured[0]
    assert ui.review_status.text == "Not reviewed, edited"
    panel.click(ui.large_release)
    assert screen(panel) == measured
    panel.click(ui.large)
    panel.choose(ui.dominant, "Right")
    panel.click(ui.confirm)
    saved, outline = screen(panel), panel.segment("pre", "enhancing")
    reopen(panel, tmp_path / "before.mrb")
    assert screen(panel) == saved and ui.confirm.checked and drawn_line(panel) == shown_mm(panel, "large")
    host.answer(str(tmp_path / "export"))
    panel.click(ui.export_button)
    before = json.loads((tmp_path / "export/result.json").read_text())
    assert before["edited"] and before["confirmed"] and before["settings"]["overrides"] == {"large": False}
    assert ui.chance.text.startswith(f"{before['probability']:.1%}")

    give(panel, "post", patient)
    panel.run()
    assert screen(panel) == saved and np.array_equal(panel.segment("pre", "enhancing"), outline)
    assert f"Predicted: {saved[0]}" in ui.verdict.text and "Achieved: not complete" in ui.verdict.text
    assert not ui.confirm.checked and not slicer.util.getNodes("*earlier corrections*")
    assert (
        slicer.app.layoutManager().layout == 73501
        and panel.logic.visits["pre"].scan().GetParentTransformNode()
    )
    panel.unfold(ui.resectability_section)
    panel.click(ui.periventricular_show)
    assert drawn_line(panel) == shown_mm(panel, "periventricular") and ui.edit_pre.checked
    panel.click(ui.edit_post)
    assert slicer.app.layoutManager().layout == 73501 and not slicer.util.getNodes("Resectability *")
    panel.logic.export(tmp_path / "both")
    both = json.loads((tmp_path / "both/result.json").read_text())["resectability"]
    assert both["evidence"] == before["evidence"] and both["complete"] is False


def test_overrides_stay_with_their_patient(panel, patient):
    ui = panel.ui
    give(panel, "pre", patient)
    panel.run()
    measured = screen(panel)
    panel.click(ui.large)
    panel.run()
    assert not ui.large.checked
    panel.choose(ui.dominant, "Right")
    give(panel, "pre", patient, "other")
    host.answer(True)  # to replacing the review
    host.answer(False)  # to keeping the dominant side
    panel.run()
    assert screen(panel) == measured

    panel.click(ui.large)
    panel.brush("Erase", "enhancing", panel.segment("pre", "enhancing"))
    assert ui.chance.text == "Outside the model's scope" and "No enhancing" in ui.grade.text


def test_a_scene_from_before_the_anatomy_map(panel, patient, tmp_path):
    ui, logic = panel.ui, panel.logic
    for key in ("pre", "post"):
        give(panel, key, patient)
    panel.run()
    panel.click(ui.edit_pre)
    panel.brush("Erase", "enhancing", upper_half(panel.segment("pre", "enhancing")))
    measured, headline = screen(panel), ui.headline.text
    logic.state.remove_node("pre.anatomy")
    logic.state.set("pre", logic.state.get("pre") | {"maps": []})
    logic.state.parameter_node().UnsetParameter("scoring")
    logic.state.set("confirmed", [logic.state.get("facts"), *(n.visit().digest for n in logic.stored_visits)])
    reopen(panel, tmp_path / "old.mrb")
    assert ui.headline.text == headline and ui.confirm.checked and "press Map the anatomy" in ui.verdict.text
    panel.unfold(ui.resectability_section)
    assert ui.eloquent.checkState() == qt.Qt.PartiallyChecked and ui.large_text.text == measured[-1][3][1]
    panel.click(ui.map_anatomy)
    panel.finish()
    assert screen(panel) == measured and ui.headline.text == headline and not ui.map_anatomy.visible
