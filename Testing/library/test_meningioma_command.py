import json
from datetime import date

import numpy as np
import pytest

from neuroonc.imaging.files import read_volume, write_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume, translation
from neuroonc.measurement import radiomics
from neuroonc.synthetic.meningioma import synthetic_meningioma
from support import baselines
from support.centre import centre_model
from support.command import refused, run
from support.geometry import dice, motion, reordered
from support.real import needs_scans, write_study


def point(ras):
    return ",".join(map(str, ras))


@pytest.fixture(scope="module")
def study(meningioma, tmp_path_factory):
    return write_study({"t1c": meningioma.scans[Sequence.T1C]}, tmp_path_factory.mktemp("study"))


def test_each_seed_gets_its_own_result(tmp_path, capsys):
    visit = synthetic_meningioma("convexity", second="posterior-fossa")
    folder = write_study(
        {"T1_post_gad": reordered(Volume.from_sitk(visit.scans["t1c"]), "PIR")}, tmp_path / "in"
    )
    seeds = [f"--seed={point(each)}" for each in (visit.click, visit.second_click)]
    result = run(
        tmp_path / "out", "meningioma", folder, *seeds, "--location", "Convexity", "--recurrent", "no"
    )
    first, second = result["tumours"]
    assert (first["location"], first["provisional"]) == ("convexity", False)
    assert result["gtr_probability"] == pytest.approx(63.5 / 64) and "63 of 63" in capsys.readouterr().out
    assert (second["location"], second["provisional"]) == ("posterior-fossa", True)
    assert second["gtr_probability"] == pytest.approx(44.5 / 76) and second["shape"] is None
    labels, numbers = (read_volume(tmp_path / f"out/{name}.nii.gz") for name in ("labels", "tumours"))
    assert dice(labels.values == 3, Volume.from_sitk(visit.truth).on(labels.grid).values > 0) > 0.9
    assert numbers.at(np.array([visit.click, visit.second_click])).tolist() == [1, 2]
    assert labels.ml == pytest.approx(first["volume_ml"] + second["volume_ml"])
    assert [len(row) for row in baselines.read_features(tmp_path / "out")] == [107, 107]
    for name, scheme in (("labels", ()), ("tumours", ("--scheme", "each-label"))):
        again = run(tmp_path / name, "meningioma", folder, "--mask", tmp_path / f"out/{name}.nii.gz", *scheme)
        assert [each["volume_ml"] for each in again["tumours"]] == [first["volume_ml"], second["volume_ml"]]


def test_a_mask_on_another_grid_without_pyradiomics(study, meningioma, tmp_path, monkeypatch):
    monkeypatch.setattr(radiomics, "installed", lambda: False)
    tilted = meningioma.truth.moved(motion(np.random.default_rng(1), 0, 20)).grid.upright(0.7).padded(15)
    write_volume(reordered(meningioma.truth.on(tilted), "SRA"), tmp_path / "mask.nrrd")
    answers = ("--location", "skull-base", "--shape", "irregular")
    result = run(tmp_path / "out", "meningioma", study, "--mask", tmp_path / "mask.nrrd", *answers)
    assert result["volume_ml"] == pytest.approx(meningioma.truth.ml, rel=0.02)
    assert result["gtr_interval"] == pytest.approx([0.124140, 0.434005], abs=1e-5)
    assert "not installed" in result["reasons"]["features"] and not (tmp_path / "out/features.csv").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda mask: mask.with_values(0 * mask.values), "The mask is empty"),
        (lambda mask: mask.moved(translation((0, 0, 200))), "belongs to another scan"),
        (
            lambda mask: mask.with_values(
                mask.values * np.indices(mask.values.shape, np.uint8)[0].clip(1, 2)
            ),
            "labels 3, 6",
        ),
    ],
)
def test_bad_masks(study, meningioma, tmp_path, capsys, change, message):
    write_volume(change(meningioma.truth), tmp_path / "mask.nii.gz")
    assert message in refused(
        capsys, tmp_path / "out", "meningioma", study, "--mask", tmp_path / "mask.nii.gz"
    )
    assert not (tmp_path / "out").exists()


def test_bad_requests(study, meningioma, tmp_path, capsys):
    seed = f"--seed={point(meningioma.click)}"
    for arguments, message in (
        ((), "Say where the tumour is"),
        ((seed, "--mask", "mask.nii"), "not both"),
        ((seed, seed), "Tumour 2: This tumour is outlined already"),
        ((seed, "--centre-model", study / "t1c.nii"), "not a model"),
        (("--seed=30,-30,20",), "Tumour 1: "),
    ):
        assert message in refused(capsys, tmp_path / "out", "meningioma", study, *arguments)


def test_a_centres_model_with_a_radiomic_term(study, meningioma, tmp_path):
    mask, model = tmp_path / "mask.nii", tmp_path / "model.json"
    write_volume(meningioma.truth, mask)
    terms = {"original_shape_Flatness": 2, "volume_ml": -0.1, "age": 0.01, "Solidity": 1}
    digest = radiomics.Extractor(radiomics.read_settings()).digest
    model.write_text(json.dumps(centre_model(terms, 0.5, digest)))
    arguments = ("meningioma", study, "--mask", mask, "--centre-model", model, "--value", "Age=61")
    result = run(tmp_path / "out", *arguments)
    flatness = baselines.read_features(tmp_path / "out")[0]["original_shape_Flatness"]
    logit = 0.5 + 2 * flatness - 0.1 * meningioma.truth.ml + 0.61 + result["tumours"][0]["solidity"]
    assert result["gtr_probability"] == pytest.approx(1 / (1 + np.exp(-logit)))
    (tmp_path / "other.yaml").write_text("setting: {binWidth: 25}\nfeatureClass: {shape: }")
    result = run(tmp_path / "out", *arguments, "--radiomics-settings", tmp_path / "other.yaml")
    assert (
        result["gtr_probability"] is None
        and "other radiomics settings" in result["reasons"]["gtr_probability"]
    )


@needs_scans
def test_pyradiomics_baselines_through_the_command(tmp_path):
    text, expected = baselines.all_classes("brain1_resampling")
    (tmp_path / "settings.json").write_text(text)
    files = (
        "--t1c",
        baselines.IMAGE,
        "--mask",
        baselines.MASK,
        "--radiomics-settings",
        tmp_path / "settings.json",
    )
    run(tmp_path / "out", "meningioma", baselines.IMAGE.parent, *files)
    assert baselines.read_features(tmp_path / "out") == [pytest.approx(expected, rel=1e-6)]


def test_rano_follows_the_mask_and_does_not_call_a_lost_tumour_a_response(tmp_path):
    days, rng = [date(2025, month, 1) for month in (1, 5, 9)], np.random.default_rng(2)
    visits = [
        synthetic_meningioma("convexity", scale=0.8),
        synthetic_meningioma("convexity"),
        synthetic_meningioma("posterior-fossa"),
    ]
    for day, visit in zip(days, visits, strict=True):
        pose = motion(rng, 8, 6) if day != days[0] else np.eye(4)
        write_study({"t1c": Volume.from_sitk(visit.scans["t1c"]).moved(pose)}, tmp_path / str(day))
    truths = [Volume.from_sitk(visit.truth) for visit in visits]
    write_volume(truths[0], tmp_path / "mask.nii.gz")
    rows = [f"{day},{day},{'mask.nii.gz' * (day == days[0])}" for day in days]
    (tmp_path / "visits.csv").write_text("\n".join(["date,study,labels", *rows]))
    result = run(
        tmp_path / "out",
        "rano",
        tmp_path / "visits.csv",
        "--criteria",
        "rano_meningioma",
        "--no-recent-radiotherapy",
    )
    assert [visit["call"] for visit in result["visits"]] == ["BASELINE", "PD", "NE"]
    assert result["visits"][1]["volume_ml"] == pytest.approx(truths[1].ml, rel=0.12)
    assert "not found again" in result["visits"][2]["reason"]
