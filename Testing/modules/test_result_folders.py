"""A result folder of the command opens in its module, and saving updates it."""

import json
from datetime import date

import numpy as np
import pydicom
import pypdfium2
import pytest
import slicer

import host
from neuroonc.imaging.files import read_volume, write_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.reporting.folder import STAMP, origin_of, read_result
from neuroonc.synthetic.patient import synthetic_patient
from NeuroOncSlicer.provenance import study_files
from support.command import refused, run
from support.dicom import write_series
from support.geometry import balls, centred_grid
from support.panel import upper_half
from support.real import write_study

SAVED = {"saved_by_reader": True}


def stored(folder):
    return json.loads((folder / "result.json").read_text(), parse_float=lambda text: round(float(text), 6))


def open_in(panel, folder):
    host.answer(str(folder))
    panel.click(panel.ui.open_result)
    panel.finish()


def save(panel):
    panel.click(panel.widget.panel.folders.save)
    panel.finish()


def test_a_resection_is_corrected_and_no_rerun_overwrites_it(panel, synthetic, tmp_path, capsys):
    out, job = (
        tmp_path / "out",
        ["eor", tmp_path / "pre", tmp_path / "post", "--gtr-limit-ml", "0.3", "--absent", "large"],
    )
    for (key, scans), visit in zip(synthetic.items(), synthetic_patient(), strict=True):
        write_study({"t1c": scans[Sequence.T1C], "labels": Volume.from_sitk(visit.truth)}, tmp_path / key)
        job += [f"--{key}-labels", tmp_path / key / "labels.nii"]
    run(out, *job)
    before = stored(out)
    open_in(panel, out)
    assert panel.residual_ml == round(before["residual_ml"], 2) and not panel.logic.inputs_changed
    save(panel)
    assert stored(out) == before | SAVED

    inputs, outline = panel.logic.inputs, panel.logic.visits["pre"].node("segmentation")
    inputs.assign("pre", "labels", outline)  # as a mask, it lies where its scan does, not where it is shown
    mask, truth = (
        read_volume(path) for path in (inputs.take("pre", tmp_path, None, []).files.labels, job[-3])
    )
    assert np.array_equal(mask.on(truth.grid).values, truth.values)
    inputs.assign("pre", "labels", None)

    remnant = panel.segment("post", "enhancing")
    panel.brush("Erase", "enhancing", upper_half(remnant))
    panel.click(panel.widget.panel.folders.ticks["report"])
    save(panel)
    panel.screenshot("glioma-opened.png")
    left_ml = (remnant & ~upper_half(remnant)).sum() / 1000
    assert stored(out)["residual_ml"] == pytest.approx(left_ml) and stored(out)["edited"]
    assert (
        f"{left_ml:.2f} ml residual"
        in pypdfium2.PdfDocument((out / "report.pdf").read_bytes())[0].get_textpage().get_text_range()
    )
    assert "edited" in refused(capsys, out, *job)

    (out / "lesions.csv").write_text("somebody else's")
    host.answer(False)
    save(panel)
    assert (out / "lesions.csv").read_text() == "somebody else's"

    scan = synthetic["post"][Sequence.T1C]
    write_volume(scan.with_values(scan.values + 5), tmp_path / "post/t1c.nii")
    panel.unfold(panel.ui.inputs_section)
    host.answer(str(out))
    host.answer(True)
    panel.click(panel.ui.open_result)
    panel.finish()
    assert "no longer the scan that was outlined" in panel.ui.message.text and not panel.logic.has_result


def test_a_series_keeps_its_findings_and_decisions(rano, synthetic, tmp_path):
    scan, rows = (
        synthetic["post"][Sequence.T1C],
        ["date,study,labels,steroids,event", "2024-06-01,,,,end of radiotherapy"],
    )
    box = scan.grid.around(balls(scan.grid.upright(8), (1, (0, 0, 20), 45)).cropped().grid)
    for month, lesions in ((1, []), (4, [(3, (-25, 10, 25), 8)])):
        write_volume(balls(box, (3, (25, 0, 20), 12), *lesions), tmp_path / f"{month}.nii")
        write_study({"t1c": scan}, tmp_path / str(month))
        rows.append(f"2025-0{month}-01,{month},{month}.nii,{month},")
    (tmp_path / "visits.csv").write_text("\n".join(rows))
    out = tmp_path / "out"
    run(
        out,
        "rano",
        tmp_path / "visits.csv",
        "--criteria",
        "rano2010",
        "--plane",
        "coronal",
        "--no-register-visits",
    )
    before = stored(out)
    open_in(rano, out)
    assert (
        rano.calls == ["BASELINE", "NE (PD if new lesion B is accepted)"] and not rano.logic.segmenter.pending
    )
    save(rano)
    assert stored(out) == before | SAVED

    day, lesion = date(2025, 4, 1), rano.logic.assessment().visits[1].lesions["A"]
    rano.logic.accept("B", day)
    rano.logic.set_lines(
        "A", day, type(lesion.diameters)(lesion.diameters.longest * 1.1, lesion.diameters.perpendicular)
    )
    rano.settle()
    rano.click(rano.ui.confirm)
    shown = rano.rows(rano.ui.calls), rano.ui.review_status.text
    save(rano)
    slicer.mrmlScene.Clear(0)
    rano.settle()
    stamp = {"inputs": "a cohort's"}
    (out / "result.json").write_text(json.dumps(read_result(out) | {STAMP: stamp}))
    open_in(rano, out)
    save(rano)
    assert origin_of(stored(out)) == stamp and STAMP not in stored(out)
    assert (rano.rows(rano.ui.calls), rano.ui.review_status.text) == shown and rano.calls[1].startswith("PD")
    rano.screenshot("rano-opened.png")


def test_a_volume_from_slicers_database_is_known_by_its_series_until_it_is_moved(wizard, tmp_path):
    scan = balls(centred_grid(side_mm=12), (9, (0, 0, 0), 4))
    files = write_series(scan, tmp_path, shuffle=False)
    node = host.load_dicom(files)
    assert set(study_files({"t1c": node}, {}).scans["t1c"].files) == set(files)
    node.SetAndObserveTransformNodeID(
        slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode").GetID()
    )
    assert study_files({"t1c": node}, {}) is None


def test_a_meningioma_from_dicom_goes_back_as_dicom(wizard, meningioma, tmp_path, capsys):
    write_series(meningioma.scans[Sequence.T1C], tmp_path / "export", description="t1 mprage post gad")
    write_volume(meningioma.truth, tmp_path / "mask.nii")
    out = tmp_path / "out"
    job = ["meningioma", tmp_path / "export", "--mask", tmp_path / "mask.nii", "--shape", "regular"]
    run(out, *job)
    before = stored(out)
    open_in(wizard, out)
    assert wizard.step == 5
    wizard.run()
    save(wizard)
    assert stored(out) == before | SAVED and len(wizard.rows(wizard.ui.features)) == 107

    wizard.choose(wizard.ui.location, "Falx")
    wizard.click(wizard.widget.panel.folders.ticks["dicom"])
    slicer.mrmlScene.RemoveNode(wizard.logic.inputs.node("study", "t1c"))
    wizard.click(wizard.widget.panel.folders.save)
    assert not wizard.ui.back.enabled  # it would cancel the saving
    wizard.finish()
    assert (out / "inputs.json").exists() and "a reader has saved" in refused(capsys, out, *job)
    assert stored(out)["gtr_probability"] > 0.99, wizard.ui.exported.text
    assert pydicom.dcmread(out / "seg.dcm").pixel_array.sum() == np.count_nonzero(meningioma.truth.values)
    wizard.screenshot("meningioma-opened.png")

    for _ in range(4):
        wizard.back()
    open_in(wizard, tmp_path)
    assert "holds no NeuroOnc result" in wizard.ui.message.text and wizard.logic.has_result
