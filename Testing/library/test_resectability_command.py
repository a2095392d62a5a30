"""`neuroonc resectability`, with the real anatomy model. Masks stand in for the tumour networks."""

import csv
import json

import numpy as np
import pytest

from neuroonc.clinical.resectability import FEATURES, ResectabilityModel
from neuroonc.imaging.files import read_volume, write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.patient import synthetic_patient
from support.command import refused, run
from support.geometry import reordered
from support.real import BEFORE, needs_scans, write_study


def row_of(folder):
    (row,) = csv.DictReader((folder / "resectability.csv").read_text().splitlines())
    return row


def test_features_alone(tmp_path, capsys):
    result = run(
        tmp_path, "resectability", "--features", " Large; ELOQUENT,", "--features", "periventricular"
    )
    assert (round(result["probability"], 3), result["points"], result["warnings"]) == (0.057, 3, [])
    assert [row_of(tmp_path)[name] for name in FEATURES] == list("10110")
    assert "5.7% chance" in capsys.readouterr().out and set(result["evidence"].values()) == {None}
    assert round(run(tmp_path, "resectability", "--features", "edema")["probability"], 3) == 0.749
    assert run(tmp_path, "resectability", "--features", "none")["points"] == 0


def test_a_centres_model_from_its_file_or_folder(tmp_path, capsys):
    model = ResectabilityModel("Ward 7", tuple(index / 100 for index in range(32)), 80, 20)
    (tmp_path / "model.json").write_text(json.dumps(model.to_json()))
    for path in (tmp_path, tmp_path / "model.json"):
        result = run(
            tmp_path / "out", "resectability", "--features", "bilateral,oedema", "--resectability-model", path
        )
        assert result["probability"] == 0.18 and "Ward 7" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a STUDY or --features"),
        ([".", "--features", "large"], "--present and --absent"),
        (["--features", "larg"], "'larg' is not a feature"),
        (["--features", ""], "takes none, or some of"),
        (["--features", "none,large"], "takes none, or some of"),
        (["--features", "large", "--dominant", "right"], "--dominant needs a STUDY"),
        ([".", "--present", "large", "--absent", "large"], "both present and absent"),
        (["--features", "none", "--resectability-model", __file__], "is not a model"),
    ],
)
def test_bad_arguments(arguments, cause, capsys, tmp_path):
    assert cause in refused(capsys, tmp_path / "out", "resectability", *arguments)


def test_without_flair_oedema_waits_for_the_reader(synthetic, tmp_path):
    truth = Volume.from_sitk(synthetic_patient()[0].truth)
    write_volume(truth.with_values((truth.values == 3).astype(np.uint8)), mask := tmp_path / "mask.nrrd")
    study = write_study({"t1c": synthetic["pre"]["t1c"]}, tmp_path / "study")
    arguments = ["--labels", mask, "--scheme", "binary-enhancing", "--absent", "eloquent"]
    result = run(tmp_path / "out", "resectability", study, *arguments)
    assert result["probability"] is None and "does not label it" in result["reasons"]["oedema"]
    assert [row_of(tmp_path / "out")[name] for name in FEATURES[2:]] == ["0", "1", ""]
    assert np.array_equal(read_volume(tmp_path / "out/labels.nii.gz").values == 3, truth.values == 3)


@needs_scans
def test_left_is_left_in_every_voxel_order(tmp_path):
    """The real tumour is left frontal. Mirrored, it is on the right, and far from the left Broca's area."""
    volumes = {name: read_volume(BEFORE / f"{name}.nii.gz") for name in ("t1c", "labels")}
    results = {}
    for order, side in (("LPS", 1), ("SLA", 1), ("PIR", -1)):
        mirror = np.diag([side, 1, 1, 1])
        study = write_study(
            {n: reordered(v.moved(mirror), order) for n, v in volumes.items()}, tmp_path / order
        )
        results[order] = run(tmp_path / "out", "resectability", study, "--labels", study / "labels.nii")
        assert ("left Broca" in results[order]["findings"]["eloquent"]["text"]) == (side == 1)
    assert results["LPS"]["evidence"] == results["SLA"]["evidence"]
