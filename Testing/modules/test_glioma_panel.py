"""GliomaEOR's settings and faults. Masks stand in for the network, so that a run takes a second or two."""

import shutil
from datetime import date

import numpy as np
import pytest
import slicer
import slicer.packaging

import host
from neuroonc.imaging.files import read_volume, write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.patient import synthetic_patient
from support.dicom import write_series
from support.geometry import motion
from support.panel import GliomaPanel, leftovers, replayed, upper_half
from support.real import write_study


@pytest.fixture(scope="module")
def patient(synthetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("Prüfung 脑")
    for key, visit in zip(("pre", "post"), synthetic_patient(), strict=True):
        write_study(
            {name: synthetic[key][name] for name in ("t1c", "t1")[: 1 + (key == "post")]}, folder / key
        )
        write_volume(Volume.from_sitk(visit.truth), folder / f"{key}.nrrd")
    return folder


@pytest.fixture
def ready(panel, patient):
    panel.load(patient / "pre", patient / "post")
    panel.unfold(panel.ui.advanced_section)
    panel.choose(panel.ui.pre_labels, slicer.util.loadLabelVolume(str(patient / "pre.nrrd")))
    panel.choose(panel.ui.post_labels, slicer.util.loadSegmentation(str(patient / "post.nrrd")))
    return panel


@pytest.fixture
def done(ready, patient):
    with replayed(patient / "run.pickle"):
        ready.run()
    assert ready.ui.message.text == ""
    return ready


@pytest.fixture
def edited(done):
    done.brush("Erase", "enhancing", upper_half(done.segment("post", "enhancing")))
    done.unfold(done.ui.inputs_section)
    return done


def rerun_fails(panel):
    """Returns the message, after checking that the edited result is as it was."""
    headline, remnant, nodes = (
        panel.ui.headline.text,
        panel.segment("post", "enhancing"),
        slicer.mrmlScene.GetNumberOfNodes(),
    )
    host.answer(True)
    panel.run()
    assert panel.ui.headline.text == headline
    assert panel.ui.run.enabled and not leftovers() and slicer.mrmlScene.GetNumberOfNodes() == nodes
    assert np.array_equal(panel.segment("post", "enhancing"), remnant)
    return panel.ui.message.text


def test_bad_scans_give_one_message_and_the_edits_survive(edited, synthetic):
    ui, scan = edited.ui, synthetic["post"]["t1c"]
    noise = np.random.default_rng(0).integers(0, 900, scan.values.shape, np.int16)
    for values, cause in (
        (0 * noise, "is blank"),
        (noise, "Registration failed"),
        (scan.values, "the same scan"),
    ):
        edited.choose(ui.post_flair, slicer.util.addVolumeFromArray(values, scan.affine))
        assert "inputs have changed" in ui.hint.text
        message = rerun_fails(edited)
        assert message.startswith("After surgery") and cause in message
    edited.screenshot("failed-run.png")
    t1c = ui.post_t1c.currentNode()
    for selector in (ui.post_flair, ui.post_t1c):
        edited.choose(selector, t1c)
    assert not ui.run.enabled and "chosen twice" in ui.hint.text
    edited.choose(ui.post_flair, None)
    edited.choose(ui.post_t1c, None)
    assert not ui.run.enabled and "T1c or a FLAIR from after surgery" in ui.hint.text


def test_running_again_asks_and_keeps_the_corrections(edited):
    ui, corrected = edited.ui, edited.residual_ml
    old = edited.logic.visits["post"].node("segmentation")
    host.answer(False)
    edited.click(ui.run)
    assert not edited.logic.running and edited.residual_ml == corrected
    host.answer(True)
    edited.run()
    assert edited.residual_ml > corrected and "earlier corrections" in old.GetName()
    edited.choose(ui.post_labels, old)
    edited.run()
    assert edited.residual_ml == corrected and ui.hint.text == ""
    nodes = slicer.mrmlScene.GetNumberOfNodes()
    edited.run()
    assert slicer.mrmlScene.GetNumberOfNodes() == nodes


def test_the_readers_statements(done):
    ui = done.ui
    done.choose(ui.basis, "FLAIR abnormality")
    assert "FLAIR" in ui.headline.text and done.residual_ml == float(done.rows(ui.extents)[2][2])
    done.choose(ui.basis, "Automatic")
    done.unfold(ui.inputs_section)
    host.type_text(ui.gtr_limit_ml, "3")
    done.settle()
    assert "Gross total resection: yes (limit 3 ml" in ui.verdict.text

    done.act_on(0)
    done.act_on(0)
    assert done.residual_ml == 0 and "1 or 2A" in ui.verdict.text
    done.click(ui.none_left)
    assert "class: 1 (" in ui.verdict.text
    flair = done.rows(ui.extents)[2]
    done.brush("Paint", "non_enhancing", done.segment("post", "oedema"))
    assert "class: 2A" in ui.verdict.text and done.rows(ui.extents)[2] == flair

    done.click(ui.confirm)
    host.type_text(ui.surgery_date, "1.3.2026")
    done.settle()
    assert "year first" in ui.hint.text and not ui.run.enabled
    host.type_text(ui.surgery_date, "2026-03-01")
    host.type_text(ui.scan_date, "2026-03-06")
    done.settle()
    assert (
        "more than 72 hours" in ui.caveats.text
        and ui.review_status.text == "Not reviewed, edited, provisional"
    )
    done.click(ui.biopsy)
    assert "class: 4" in ui.verdict.text
    done.screenshot("all-sections.png")


def test_the_scans_date_comes_from_dicom_and_stays_with_its_scans(panel, patient, synthetic, tmp_path):
    def add(name, day):
        files = write_series(synthetic["post"]["t1c"], tmp_path / name, day=day)
        panel.choose(ui.post_t1c, host.load_dicom(files))

    def typed(edit, text):
        host.type_text(edit, text)
        panel.settle()

    ui, logic = panel.ui, panel.logic
    add("late", date(2026, 6, 1))
    logic.inputs.choose("post", "labels", slicer.util.loadLabelVolume(str(patient / "post.nrrd")))
    typed(ui.surgery_date, "2026-03-01")
    assert ui.scan_date.placeholderText.startswith("2026-06-01 ")
    panel.run()
    assert logic.visits["post"].visit().record.stage == "follow-up" and not logic.inputs_changed
    assert "made more than 72 hours" in ui.caveats.text
    logic.export(tmp_path / "result")

    panel.unfold(ui.inputs_section)
    typed(ui.surgery_date, "2026-07-01")
    assert "dated before the surgery" in ui.hint.text and not ui.run.enabled and not ui.headline.text
    typed(ui.scan_date, "2026-07-02")
    assert "72 hours" not in ui.caveats.text and ui.headline.text and ui.run.enabled and logic.inputs_changed

    slicer.mrmlScene.Clear(0)
    panel.settle()
    assert ui.scan_date.placeholderText == "YYYY-MM-DD HH:MM"
    logic.open_result(tmp_path / "result")
    panel.finish()
    shutil.rmtree(tmp_path / "late")
    assert logic.facts.scan_date is None and not logic.inputs_changed
    panel.unfold(ui.inputs_section)
    add("early", date(2026, 3, 2))
    assert ui.scan_date.placeholderText.startswith("2026-03-02 ")
    assert logic.assessment().facts.scan_date.startswith("2026-06-01 ")


def test_correcting_the_moved_visit_and_restoring_after_a_switch(done):
    ui, first = done.ui, done.ui.headline.text
    done.act_on(0)
    done.click(ui.edit_pre)
    tumour = done.segment("pre", "enhancing")
    done.brush("Erase", "enhancing", upper_half(tumour))
    assert float(done.rows(ui.extents)[0][1]) == pytest.approx(
        (tumour & ~upper_half(tumour)).sum() / 1000, abs=0.005
    )
    done.click(done.tool("UndoButton"))
    done.click(ui.edit_post)
    done.act_on([row[2] for row in done.rows(ui.lesions)].index("Restore"))
    assert ui.headline.text == first and not done.logic.edited


def test_edits_made_elsewhere_count_and_the_inputs_can_go(done):
    ui = done.ui
    done.click(ui.confirm)
    slicer.util.selectModule("Data")
    done.logic.visits["post"].node("segmentation").GetSegmentation().RemoveSegment("enhancing")
    slicer.mrmlScene.RemoveNode(ui.post_t1c.currentNode())
    slicer.util.selectModule("GliomaEOR")
    done.settle()
    assert done.residual_ml == 0 and not ui.confirm.checked and ui.post_t1c.currentNode() is None
    slicer.mrmlScene.RemoveNode(done.logic.visits["pre"].node("segmentation"))
    done.settle()
    assert ui.headline.text == "" and "removed from the scene" in ui.message.text


def test_a_volume_under_a_transform_is_taken_where_it_is_shown(ready):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, motion(np.random.default_rng(0), 60, 20))
    for selector in (ready.ui.post_t1c, ready.ui.post_labels):
        selector.currentNode().SetAndObserveTransformNodeID(transform.GetID())
    ready.run()
    truth = Volume.from_sitk(synthetic_patient()[1].truth)
    assert np.array_equal(ready.segment("post", "enhancing"), truth.values == 3)


def test_export_asks_before_replacing(done, tmp_path):
    host.answer(str(tmp_path))
    done.click(done.ui.export_button)
    first = (tmp_path / "result.json").read_bytes()
    done.act_on(0)
    for replace in (False, True):
        host.answer(str(tmp_path))
        host.answer(replace)
        done.click(done.ui.export_button)
        assert ((tmp_path / "result.json").read_bytes() != first) == replace


def test_nothing_is_installed_without_consent(ready, monkeypatch):
    def declined(*arguments, **options):
        raise RuntimeError

    monkeypatch.setattr("NeuroOncSlicer.dependencies.find_spec", lambda name: None)
    monkeypatch.setattr(slicer.packaging, "pip_check", lambda requirement: False)
    monkeypatch.setattr(slicer.packaging, "pip_ensure", declined)
    ready.run()
    assert "declined" in ready.ui.message.text and ready.ui.run.enabled and not leftovers()


def test_the_panel_works_without_a_main_window(ready):
    host.discard_widget("GliomaEOR")
    with host.no_main_window():
        widget = slicer.util.getModuleWidget("GliomaEOR")
        widget.enter()
        widget.ui.run.click()
        GliomaPanel().finish()
        assert GliomaPanel().residual_ml > 0


def test_slicers_own_files_of_a_result_are_valid_masks(edited, tmp_path):
    edited.act_on(1)
    node, left = edited.logic.visits["post"].node("segmentation"), edited.segment("post", "enhancing")
    scan = edited.logic.visits["post"].scan()
    exported = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    slicer.vtkSlicerSegmentationsModuleLogic.ExportSegmentsToLabelmapNode(
        node, list(node.GetSegmentation().GetSegmentIDs()), exported, scan
    )
    assert np.array_equal(slicer.util.arrayFromVolume(exported) == 3, left)
    storage = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
    storage.SetFileName(str(tmp_path / "saved.seg.nrrd"))
    assert storage.WriteData(node)
    assert np.array_equal(read_volume(tmp_path / "saved.seg.nrrd").values == 3, left)


def test_corrections_reused_as_a_mask_keep_everything(done):
    ui, node = done.ui, done.logic.visits["post"].node("segmentation")
    done.brush("Paint", "non_enhancing", upper_half(done.segment("post", "oedema")))
    node.GetSegmentation().AddEmptySegment("", "Mine")
    done.settle()
    assert 'The added segment "Mine" is not counted' in ui.caveats.text
    rows, outlined = done.rows(ui.extents), done.segment("post", "non_enhancing")
    done.unfold(ui.inputs_section)
    done.choose(ui.post_labels, node)
    host.answer(True)
    done.click(ui.run)
    assert not ui.editor.enabled
    done.finish()
    assert done.rows(ui.extents) == rows and np.array_equal(done.segment("post", "non_enhancing"), outlined)


def test_a_second_patient_is_never_mixed_with_the_first(done, patient, tmp_path):
    ui, first = done.ui, done.logic.visits["post"].node("segmentation")
    slicer.util.saveScene(str(tmp_path / "other.mrb"))
    slicer.util.loadScene(str(tmp_path / "other.mrb"))
    done.settle()
    assert "replaced a result" in ui.message.text and not first.GetDisplayVisibility()
    inputs = done.logic.inputs
    assert all(inputs.nodes(key) == inputs.used(key) for key in ("pre", "post"))
    assert "Loaded but not used" in ui.hint.text and "have changed" not in ui.hint.text


def test_statements_do_not_pass_to_other_scans_unasked(done, patient):
    ui = done.ui
    done.unfold(ui.inputs_section)
    done.click(ui.biopsy)
    for selector in (ui.pre_t1c, ui.post_t1c, ui.post_t1):
        slicer.mrmlScene.RemoveNode(done.logic.inputs.node(*selector.name.split("_")))
    done.load(patient / "pre", patient / "post")
    assert "of the earlier inputs" in ui.review_status.text
    host.answer(False)
    done.run()
    assert "class: 3A" in ui.verdict.text and not ui.biopsy.checked


def test_a_second_candidate_undoes_the_assignment(ready, patient):
    ready.load(patient / "post")
    assert ready.ui.post_t1c.currentNode() is None and "Loaded but not used" in ready.ui.hint.text


def test_a_run_that_ends_in_another_module_opens_its_views_on_return(ready):
    slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    host.click(ready.ui.run)
    slicer.util.selectModule("Data")
    ready.finish()
    slicer.util.selectModule("GliomaEOR")
    display = ready.logic.visits["post"].node("segmentation").GetDisplayNode()
    assert slicer.app.layoutManager().layout == 73501
    assert display.GetViewNodeIDs() == (ready.view("After").mrmlSliceNode().GetID(),)
