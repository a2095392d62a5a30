"""From a tree, a BIDS data set, an export or a manifest to each case's arguments. No job runs."""

import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from neuroonc.cli.cohort.case import Did, Outcome
from neuroonc.cli.cohort.job import find_cases
from neuroonc.cli.cohort.outputs import write_outputs
from neuroonc.cli.main import _parser
from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Patient
from neuroonc.imaging.volume import Volume
from support.dicom import write_series

EXAMPLE = Path(__file__).parents[2] / "Resources/manifest.csv"
SCAN = Volume(np.arange(4 * 8 * 8 * 8, dtype=np.int16).reshape(32, 8, 8), np.diag([8.0, 8, 4, 1]))


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def studies(root, *folders):
    return touch(root, *(f"{folder}/t1c.nii.gz" for folder in folders))


def manifest(root, *lines):
    (root / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return root / "manifest.csv"


def cases(job, source, *flags):
    found = find_cases(_parser().parse_args(["cohort", job, str(source), "--out", "out", *flags]))
    return {case.title: case for case in found}


def pair(case):
    assert not case.error
    return tuple(folder and folder.name for folder in (case.options.pre, case.options.post))


def test_before_and_after_come_from_names_and_never_from_order(tmp_path):
    studies(tmp_path, "A/PreOp", "A/post_op", "A/6 months", "B/2025-01-01", "B/2025-01-05", "C/post", "D")
    studies(tmp_path, "E/baseline", "E/post", "F/pre", "F/post RT", "G/post")
    (tmp_path / "G/pre").mkdir()
    found = cases("eor", tmp_path)
    assert [pair(found[name]) for name in "ACG"] == [("PreOp", "post_op"), (None, "post"), ("pre", "post")]
    assert all("No visit is known to be" in found[name].error for name in "BDEF")
    told = cases("eor", tmp_path, "--before", "*-05", "--after", "*-01")
    assert pair(told["B"]) == ("2025-01-05", "2025-01-01") and told["C"].error


def test_a_surgery_date_picks_the_nearest_visits(tmp_path):
    days = ("2024-12-01", "2025-01-01", "2025-01-05", "2025-04-01")
    studies(tmp_path, *(f"{name}/{day}" for name in "AB" for day in days), "C/2025-02-01 preop", "C/post")
    table = manifest(tmp_path, "id,folder,op date", "A,A,3 Jan 2025", "B,B,2025-01-05", "C,C,2025-01-03")
    found = cases("eor", table)
    assert pair(found["A"]) == days[1:3] and found["A"].options.scan_date == days[2]
    assert "on the day of surgery" in found["B"].error and "both before and after" in found["C"].error
    assert cases("resectability", table)["A"].options.study.name == days[1]
    stages = [cases("segment", table)[f"A, {day}"].options.stage for day in days]
    assert stages == ["before", "before", "early", "follow-up"]


def test_a_job_for_scans_before_surgery_does_not_guess(tmp_path):
    studies(tmp_path, "A", "B/postop", "C/first", "C/second")
    found = cases("resectability", tmp_path)
    assert [bool(case.error) for case in found.values()] == [False, True, True]
    assert cases("resectability", tmp_path, "--visit", "first")["C"].options.study.name == "first"
    assert "stage of first is not known" in cases("segment", tmp_path)["C, first"].error
    assert cases("segment", tmp_path, "--stage", "follow-up")["C, first"].options.stage == "follow-up"


def test_a_mask_is_used_only_when_named_and_only_for_its_own_patient(tmp_path, monkeypatch):
    touch(studies(root := tmp_path / "in", "A", "B[1]", "C"), "A/a_seg.nii", "C/1_seg.nii", "C/2_seg.nii")
    assert not any(case.options.labels for case in cases("resectability", root).values())
    first, second, third = cases("meningioma", root, "--masks", "*_seg.nii").values()
    assert first.options.mask == root / "A/a_seg.nii"
    assert "No file matches" in second.error and "2 files match" in third.error
    monkeypatch.chdir(touch(tmp_path, "masks/A.nii", "masks/B[1].nii"))
    found = cases("resectability", "in", "--labels", "masks/{patient}.nii")
    assert found["B[1]"].options.labels == tmp_path / "masks/B[1].nii"
    shared = cases("resectability", root, "--labels", str(tmp_path / "masks/A.nii"))
    assert all("Each needs its own" in case.error for case in shared.values())
    assert list(cases("measure", "masks", "--masks", "*.nii")) == ["A", "B[1]"]


def test_bids_dates_come_from_sessions_or_scans(tmp_path):
    folders = [f"sub-0{n}/ses-{s}" for n in (1, 2, 3) for s in "ab"]
    touch(
        tmp_path, *(f"{folder}/anat/x_ce-gad_T1w.nii.gz" for folder in folders), "sub-01/ses-c/pet/x.nii.gz"
    )
    touch(tmp_path, "dataset_description.json", "derivatives/sub-01/x_T1w.nii.gz")
    sessions = "session_id\tacq_time\nses-a\t2025-03-01T10:00:00\nses-b\t2025-01-01T09:30:00Z\n"
    (tmp_path / "sub-01/sub-01_sessions.tsv").write_text(sessions)
    for name, day in {"a": "2024-05-06", "b": "2024-08-09"}.items():
        scans = f"filename\tacq_time\npet/x.nii.gz\t2020-01-01\nanat/x_ce-gad_T1w.nii.gz\t{day}T08:00:00\n"
        (tmp_path / f"sub-02/ses-{name}/sub-02_ses-{name}_scans.tsv").write_text(scans)
    first, second, third = cases("rano", tmp_path).values()
    assert [(row[0], row[1].parent.name) for case in (first, second) for _, row in case.rows] == [
        ("2025-03-01", "ses-a"),
        ("2025-01-01", "ses-b"),
        ("2024-05-06", "ses-a"),
        ("2024-08-09", "ses-b"),
    ]
    assert "has no date" in third.error
    paired = cases("eor", tmp_path, "--before", "b", "--after", "ses-a")["sub-01"].options
    assert (paired.pre, paired.scan_date) == (tmp_path / "sub-01/ses-b/anat", "2025-03-01 10:00")


def test_the_example_manifest(tmp_path):
    studies(tmp_path, "01/before", "01/after", "02/before", "02/after", "03/after")
    touch(tmp_path, "02/before.nii.gz", "02/after.nii.gz")
    found = cases("eor", shutil.copy(EXAMPLE, tmp_path), "--dominant", "both", "--basis", "core").values()
    assert list(map(pair, found)) == [("before", "after"), ("before", "after"), (None, "after")]
    assert [
        (o.surgery_date, o.dominant, o.biopsy, o.basis, o.post_labels) for o in (c.options for c in found)
    ] == [
        ("2025-02-03 09:00", "left", False, "core", None),
        ("2025-03-17", "right", False, "core", tmp_path / "02/after.nii.gz"),
        ("2025-04-28", "both", True, "core", None),
    ]


def test_a_manifest_of_visits_as_people_save_it(tmp_path):
    touch(studies(tmp_path, "a/1", "a/2", "b/1", "b/2"), "a/2/m.nii")
    table = manifest(
        tmp_path,
        "\ufeffGlioma trial;;;;;;",
        "Subject ID;Timepoint;Study folder;Mask;Scheme;Date of surgery;GTR limit (ml)",
        "007;Post-op;a\\2;m.nii;BraTS 2021;04.02.2025 2:30 pm;0,5",
        ";;;;;;",
        "007;Pre-op;A\\1;n/a;;;",
        "008;pre;b/1;;;17.03.2025 00:00;",
        "008;post;b/2;;;18.03.2025;",
        "009;pre;b/3;;;soon;",
    )
    first, second, third = cases("eor", table).values()
    given = first.options
    assert (first.patient, pair(first), given.surgery_date) == ("007", ("1", "2"), "2025-02-04 14:30")
    assert (given.pre_labels, given.post_labels, given.gtr_limit_ml) == (None, tmp_path / "a/2/m.nii", 0.5)
    assert (given.scheme, given.pre_scheme, given.post_scheme) == (None, None, "brats2021")
    assert "Lines 6 and 7" in second.error and "line 8: the surgery date 'soon'" in third.error


@pytest.mark.parametrize(
    "seed", ["-12.5,30,8", "(-12.5, 30, 8)", "-12,5; 30; 8", "-12,5 30 8,0", "'−12.5;30;8"]
)
def test_a_meningiomas_columns(seed, tmp_path):
    rows = f'A,A,"{seed}",1 2 3,Skull base,falx,Y', 'B,B,"-12,5,30,8",,,,', "C,C,1 2 3,4 5 6,,falx,"
    table = manifest(studies(tmp_path, *"ABC"), "patient,study,seed,seed 2,site,location 2,recurrent", *rows)
    first, second, third = cases("meningioma", table).values()
    assert first.options.seed == [(-12.5, 30, 8), (1, 2, 3)]
    assert (first.options.location, first.options.recurrent) == (["skull-base", "falx"], ["yes"])
    assert "is not 3 numbers" in second.error and "'location' is empty" in third.error


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["patient,study,date", "A,A,01/02/2025"], "line 2: '01/02/2025' is ambiguous"),
        (["patient,study", "A,A", ",B"], "line 3: the row with 'B' names no patient"),
        (["A,A", "patient,study", "B,B"], "line 1: this row is above the header"),
        (["patient,age", "A,61"], "no header row"),
    ],
)
def test_an_unclear_manifest_is_refused(lines, words, tmp_path):
    with pytest.raises(InputError, match=words):
        cases("segment", manifest(tmp_path, *lines))


def export(root, folder_of, ids=("ID1", "ID2")):
    for number, (key, name) in enumerate(zip(ids, ("Doe^Jane", "Roe^Rick"), strict=True)):
        for visit, day in {"pre": date(2025, 1, 1 + number), "post": date(2025, 1, 5 + number)}.items():
            folder = root / folder_of(number=number, name=name.replace("^", "_").upper(), visit=visit)
            write_series(
                SCAN, folder, patient=Patient(key, name, date(1960 + number, 1, 1)), day=day, enhanced=True
            )
    return root


def test_a_flat_export_is_sorted_by_id_and_its_names_reach_no_output(tmp_path):
    root = export(tmp_path / "pacs", "{name}_{visit}/SE7".format)
    touch(root, "viewer/viewer.exe", "POE_PAT/scans.zip")
    found = cases("segment", root, "--stage", "before")
    assert found.pop("other folders").error == "Folders with no scan that can be read: 1."
    assert list(found) == ["ID1, 2025-01-01", "ID1, 2025-01-05", "ID2, 2025-01-02", "ID2, 2025-01-06"]
    assert all(len(each.studies) == 1 for case in found.values() for each in case.exports.values())
    failures = [Outcome(Did.FAILED, f"{case.inputs[0]} is damaged.") for case in found.values()]
    write_outputs(out := tmp_path / "out", "segment", list(found.values()), failures)
    written = "".join(path.read_text() for path in out.iterdir())
    assert "is damaged" in written and not any(name in written for name in ("DOE", "JANE", "ROE", "RICK"))

    table = manifest(tmp_path, "patient,dicom id,study,surgery date", "T1,id2,pacs,2025-01-04", "T2,,pacs,")
    first, second = cases("eor", table).values()
    assert (first.options.pre_date[:10], first.options.post_date[:10]) == ("2025-01-02", "2025-01-06")
    assert "0 have this ID" in second.error


@pytest.mark.parametrize("ids", [("ID1", "ID2"), ("ANON", "ANON")])
def test_a_tree_of_dicom_keeps_its_own_names(ids, tmp_path):
    found = cases("eor", export(tmp_path, "P{number}/{visit}/SE7".format, ids))
    assert {name: pair(case) for name, case in found.items()} == dict.fromkeys(["P0", "P1"], ("pre", "post"))


def test_one_id_for_everyone_does_not_make_them_one_patient(tmp_path):
    for number in (1, 2):
        write_series(SCAN, tmp_path / f"P{number}", day=date(2025, number, 1), enhanced=True)
    assert [len(case.rows) for case in cases("rano", tmp_path).values()] == [1, 1]


@pytest.mark.parametrize("folder", ["MUELLER_J", "Muller", "Mu\u0308ller", "19510203", "born 03.02.1951"])
def test_a_folder_that_tells_who_it_is_names_no_case(folder, tmp_path):
    patient = Patient("ID2", "Müller^Jürgen", date(1951, 2, 3))
    write_series(SCAN, tmp_path / folder, patient=patient, enhanced=True)
    assert list(cases("resectability", tmp_path)) == ["ID2"]


def test_a_folder_of_another_patient_than_the_manifest_names_fails(tmp_path):
    write_series(SCAN, tmp_path / "scans", enhanced=True)
    table = manifest(tmp_path, "patient,dicom id,study", "T1,ID-4712,scans")
    assert "another DICOM ID" in cases("resectability", table)["T1"].error
