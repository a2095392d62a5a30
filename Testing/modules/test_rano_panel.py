"""LongitudinalRANO's sources, decisions and faults. Masks stand in for the network."""

import numpy as np
import pytest
import slicer

import host
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.course import synthetic_course
from support.panel import replayed, upper_half
from support.real import write_study

DATES = ["2026-01-05", "2026-03-09", "2026-05-11", "2026-07-13"]


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patient")
    for day, visit in zip(DATES, synthetic_course(), strict=True):
        study = write_study({"t1c": Volume.from_sitk(visit.scans["t1c"])}, folder / day)
        write_volume(Volume.from_sitk(visit.truth), study / "labels.nii")
    for name, days in {"all": DATES, "later": DATES[1:3]}.items():
        (folder / f"{name}.csv").write_text(
            "date,study,labels\n" + "".join(f"{d},{d},labels.nii\n" for d in days)
        )
    return folder


def load(rano, button, source):
    rano.unfold(rano.ui.inputs_section)
    host.answer(str(source))
    rano.click(button)
    rano.finish()


@pytest.fixture
def done(rano, patient):
    with replayed(patient / "load.pickle"):
        load(rano, rano.ui.from_table, patient / "all.csv")
    rano.click(rano.ui.no_recent_radiotherapy)
    with replayed(patient / "run.pickle"):
        rano.run()
    assert rano.ui.message.text == ""
    return rano


def listed(rano):
    return [row[:2] for row in rano.rows(rano.ui.visits)]


def test_visits_from_a_folder_and_from_loaded_volumes(rano, patient):
    load(rano, rano.ui.from_folder, patient)
    assert listed(rano) == [[day, "T1c"] for day in DATES]
    slicer.mrmlScene.Clear(0)
    rano.load(*(patient / day for day in reversed(DATES)))
    rano.click(rano.ui.from_volumes)
    assert listed(rano) == [[day, "T1c"] for day in DATES] and rano.ui.t1c.currentNode().GetName() == "t1c_3"


def small_volume(name):
    return slicer.util.addVolumeFromArray(np.ones((4, 4, 4), np.int16), name=name)


def test_visits_from_dicom_dates(rano):
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    subject = tree.CreateSubjectItem(tree.GetSceneItemID(), "Patient")
    for day, names in {
        "20260309": ["5: AX T1 +C", "6: AX FLAIR"],
        "20260105": ["3: T1 gd", "4: T1 gd repeat", "7: FLAIR"],
    }.items():
        study = tree.CreateStudyItem(subject, "Study")
        tree.SetItemAttribute(study, "DICOM.StudyDate", day)
        for name in names:
            tree.SetItemParent(tree.GetItemByDataNode(small_volume(name)), study)
    rano.click(rano.ui.from_volumes)
    assert listed(rano) == [["2026-01-05", "FLAIR"], ["2026-03-09", "T1c, FLAIR"]]


def test_visits_from_sequences_and_by_hand(rano):
    ui = rano.ui
    for name in ("T1c over time", "FLAIR over time"):
        sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", name)
        for index in ("0", "1"):
            sequence.SetDataNodeAtValue(small_volume("frame"), index)
        rano.choose(ui.sequence, sequence)
    assert listed(rano) == [["no date", "T1c, FLAIR"]] * 2 and "Give every visit its date" in ui.hint.text
    host.type_text(ui.date, "01/02/2026")
    rano.settle()
    assert "year first" in ui.message.text and ui.date.text == ""
    host.type_text(ui.date, "2026-02-01")
    rano.settle()
    host.click_cell(ui.visits, 1, 0)
    rano.settle()
    host.type_text(ui.date, "2026-02-01")
    rano.settle()
    assert "on 2026-02-01 already" in ui.message.text
    host.type_text(ui.date, "2026-01-01")
    rano.settle()
    assert ui.run.enabled and ui.t1c.currentNode().GetName().endswith("2")
    rano.click(ui.add_visit)
    assert not ui.run.enabled
    rano.click(ui.remove_visit)
    assert [row[0] for row in listed(rano)] == ["2026-01-01", "2026-02-01"]


def test_visits_added_later_leave_the_others_and_their_edits_alone(rano, patient):
    load(rano, rano.ui.from_table, patient / "later.csv")
    rano.run()
    rano.select("A", 1)
    rano.brush("Erase", "enhancing", upper_half(rano.segment(1, "enhancing")))
    kept = [(nodes.node("segmentation"), nodes.visit().digest) for nodes in rano.logic.stored_visits]
    load(rano, rano.ui.from_table, patient / "all.csv")
    assert [row[2] for row in rano.rows(rano.ui.visits)] == ["to do", "done", "done", "to do"]
    assert "incomplete" in rano.ui.review_status.text
    rano.run()
    assert [
        (nodes.node("segmentation"), nodes.visit().digest) for nodes in rano.logic.stored_visits[1:3]
    ] == kept
    assert {row[0]: row[1:].count("–") for row in rano.rows(rano.ui.lesions)} == {"A, target": 0, "B": 3}


def test_a_failed_visit_keeps_those_before_it(rano, patient):
    load(rano, rano.ui.from_table, patient / "later.csv")
    slicer.util.arrayFromVolume(rano.logic.plan.node(rano.logic.plan.entries[1].key, "t1c"))[:] = 0
    rano.run()
    assert rano.ui.message.text.startswith(f"{DATES[2]}: The T1c is blank") and rano.calls == ["BASELINE"]


def test_findings_overrides_baselines_and_criteria(done):
    ui = done.ui
    done.select("A", 2)
    done.unfold(ui.findings_section, ui.inputs_section, ui.advanced_section)
    assert "imaging only" in ui.review_status.text
    done.choose(ui.clinical, "Worse, from the tumour")
    assert done.calls[2:] == ["PD", "PD"]
    done.choose(ui.override, "Not evaluable")
    assert "reason first" in ui.message.text and ui.override.currentIndex == 0
    host.type_text(ui.override_reason, "Motion")
    done.choose(ui.override, "Not evaluable")
    assert done.calls[2] == "NE (overridden, was PD)" and done.calls[3].startswith("SD")
    done.screenshot("rano-all-sections.png")
    done.choose(ui.override, "No override")
    done.choose(ui.clinical, "Unknown")
    host.type_text(ui.steroid_mg, "4")
    done.click(ui.new_baseline)
    assert done.calls[2] == "BASELINE" and done.logic.plan.entries[2].findings.steroid_mg == 4
    done.click(ui.new_baseline)

    done.choose(ui.criteria, "Plain thresholds (volume, non-standard)")
    assert done.calls[1] == "SD" and ui.response_percent.value == 65
    host.type_text(ui.response_percent, "30")
    done.settle()
    assert done.calls[1] == "PR"
    done.choose(ui.criteria, "Macdonald")
    assert not ui.thresholds.visible
    done.choose(ui.tumour, "Mixed")
    assert "does not cover mixed" in ui.message.text and ui.tumour.currentIndex == 0
    axial = done.rows(ui.calls)
    done.choose(ui.plane, "Coronal")
    assert [row[3] for row in done.rows(ui.calls)] == [row[3] for row in axial] and done.rows(
        ui.calls
    ) != axial


def test_a_surgery_closes_the_episode(done):
    ui = done.ui
    done.unfold(ui.inputs_section)
    for kind, day in (("End of radiotherapy", "2025-06-01"), ("Surgery", "2026-04-01")):
        done.choose(ui.event_kind, kind)
        host.type_text(ui.event_date, day)
        done.click(ui.add_event)
    assert done.calls[:3] == ["BASELINE", "SD", "BASELINE"]
    host.click_cell(ui.events, 1, 2)
    done.settle()
    assert done.calls[2] == "SD"


def test_rejecting_everywhere_targets_and_undo(done):
    ui, first = done.ui, done.rows(done.ui.calls)
    done.select("A", 1)
    done.click(ui.reject_everywhere)
    assert done.rows(ui.lesions)[1][1:] == ["rejected"] * 4 and not any(done.segment(0, "enhancing").flat)
    done.click(ui.restore)
    assert [cell for row in done.rows(ui.lesions) for cell in row].count("rejected") == 3
    done.click(ui.undo)
    done.click(ui.undo)
    assert done.rows(ui.calls) == first and not done.logic.edited and not ui.undo.enabled

    done.select("A", 0)
    mask = np.zeros_like(done.segment(0, "enhancing"))
    mask[100:105, 150:155, 110:115] = True
    done.brush("Paint", "enhancing", mask)
    assert ui.specks.text == "List 1 speck under 0.5 ml"
    done.click(ui.specks)
    done.select("C", 0)
    assert not ui.target.checked
    done.click(ui.target)
    assert (
        done.logic.assessment().visits[0].call.targets == ("A", "C") and "not measurable" in ui.caveats.text
    )


def test_the_views_show_baseline_nadir_and_current(done):
    def shown():
        layers = [done.view(name).mrmlSliceCompositeNode() for name in ("Baseline", "Nadir", "Current")]
        return [slicer.mrmlScene.GetNodeByID(each.GetBackgroundVolumeID()).GetName() for each in layers]

    done.select("A", 3)
    assert [name[:10] for name in shown()] == [DATES[n] for n in (0, 2, 3)]
    assert [nodes.node("segmentation").GetDisplayVisibility() for nodes in done.logic.stored_visits] == [
        1,
        0,
        1,
        1,
    ]
    for name in ("Baseline", "Nadir", "Current"):
        view = done.view(name).mrmlSliceNode()
        ends = slicer.util.arrayFromMarkupsControlPoints(
            done.widget.panel.review.views.lines.pair(view, "A")[0], True
        )
        depths = np.linalg.solve(slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()), np.c_[ends, [1, 1]].T)[
            2
        ]
        assert depths == pytest.approx([0, 0], abs=0.01)
    done.click(done.ui.linked)
    host.scroll("NeuroOncCurrent", 5)
    assert done.view("Baseline").mrmlSliceNode().GetSliceOffset() == pytest.approx(
        done.view("Current").mrmlSliceNode().GetSliceOffset()
    )
    chart = slicer.mrmlScene.GetSingletonNode("NeuroOncPlot", "vtkMRMLPlotViewNode").GetPlotChartNode()
    plotted = slicer.util.arrayFromTableColumn(chart.GetNthPlotSeriesNode(0).GetTableNode(), "Targets")
    assert plotted[:4] == pytest.approx([visit.call.sum for visit in done.logic.assessment().visits])


def test_two_dicom_patients_are_not_mixed(rano):
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    for name in ("T1c", "FLAIR"):
        study = tree.CreateStudyItem(
            tree.CreateSubjectItem(tree.GetSceneItemID(), f"Patient with {name}"), "Study"
        )
        tree.SetItemParent(tree.GetItemByDataNode(small_volume(name)), study)
    rano.click(rano.ui.from_volumes)
    assert "more than one patient" in rano.ui.message.text and not listed(rano)


def test_an_acceptance_outlasts_a_new_baseline(done):
    done.select("B", 3)
    done.click(done.ui.accept_lesion)
    done.select("A", 1)
    done.unfold(done.ui.findings_section)
    done.click(done.ui.new_baseline)
    assert done.calls == ["BASELINE", "BASELINE", "SD", "PD"]
    lines, displays = (
        slicer.util.getNodesByClass(f"vtkMRMLMarkups{kind}Node") for kind in ("Line", "Display")
    )
    assert len(lines) == len(displays) > 0


def test_an_updated_table_brings_its_findings(done, patient):
    (patient / "worse.csv").write_text(f"date,study,clinical\n{DATES[1]},{DATES[1]},worse\n")
    load(done, done.ui.from_table, patient / "worse.csv")
    assert done.calls[1] == "PD"


def test_a_deleted_segmentation_can_be_made_again_and_an_export_says_that_it_is_missing(done, tmp_path):
    first = done.calls
    slicer.mrmlScene.RemoveNode(done.logic.stored_visits[1].node("segmentation"))
    done.settle()
    done.logic.export(tmp_path)
    assert (
        len(done.calls) == 3
        and f"{DATES[1]}: its present scans have not" in (tmp_path / "result.json").read_text()
    )
    done.run()
    assert done.calls == first
