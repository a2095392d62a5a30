"""What the studies share: reading a cohort's table, splits, metrics, tests, intervals and plots."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from neuroonc.errors import InputError
from neuroonc.research.intervals import proportion
from neuroonc.research.logistic import fit_firth
from neuroonc.research.metrics import METRICS, compare, mean_over_splits, score
from neuroonc.research.plots import plot_png
from neuroonc.research.splits import held_out
from neuroonc.tables.cohort import read_cohort
from neuroonc.tables.patients import read_patients
from support.cohorts import meningiomas
from support.command import refused

quick = settings(max_examples=25, deadline=None, derandomize=True)


def cohort(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return read_cohort(tmp_path / "table.csv", {"gtr": "gross total"}, [["gtr"]])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.5|-2|+.5|1e-3|2E+02", [1.5, -2, 0.5, 0.001, 200]),
        ("1,5|−2,25|1,5E-03|1,234", [1.5, -2.25, 0.0015, 1.234]),
        ("1.234|7", [1.234, 7]),
        ("1,234.5|1.234,5|1 234|1'234.5|1,234,567", [1234.5, 1234.5, 1234, 1234.5, 1234567]),
        ("NA|n/a||-|.|#DIV/0!|3", [*[np.nan] * 6, 3]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, expected):
    table = cohort(tmp_path, "My study\n\nGross Total;x\n" + "".join(f"1;{c}\n" for c in cells.split("|")))
    np.testing.assert_array_equal(table.numbers("x"), expected)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("7", "1,234", "thousands"),
        ("0,5", "1.234", "thousands"),
        ("7", "about 3", "not a number"),
        ("7", "inf", "not a number"),
        ("7", "1e999", "too large"),
    ],
)
def test_a_doubtful_number_is_refused_by_line_and_column(tmp_path, first, second, words):
    with pytest.raises(InputError, match=f"line 3, column 'x': .*{words}"):
        cohort(tmp_path, f"gtr;x\n1;{first}\n1;{second}\n").numbers("x")


def test_yes_and_no(tmp_path):
    table = cohort(tmp_path, "gtr;x\nYes;-1\n1,00;\ngtr;x\nFALSE;\n;0\n")  # two files, joined
    np.testing.assert_array_equal(table.yes_no("gtr"), [1, 1, 0, np.nan])
    with pytest.raises(InputError, match="neither"):
        table.yes_no("x")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gtr,age,Age\n1,2,3\n", "both mean"),
        ("1,50,80\ngtr,age,kps\n1,2,3\n", "above the header"),
        ("gtr,age\n", "no rows"),
        ("gtr," + ",".join(f"c{i}" for i in range(9999)) + "\n" + "1\n" * 501, "5,000,000 cells"),
    ],
    ids=range(4),
)
def test_bad_outlines(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        cohort(tmp_path, text)


def test_a_cohort_may_be_larger_than_a_visits_table(tmp_path):
    header, row = ",".join(f"c{i}" for i in range(110)), ",".join(["0.123456789"] * 110)
    assert len(cohort(tmp_path, f"gtr,{header}\n" + f"1,{row}\n" * 1000).numbers("c109")) == 1000


@pytest.mark.parametrize(
    ("heading", "complete", "incomplete"),
    [
        ("GTR (yes/no)", "yes", "no"),
        ("gtr", "GTR", "STR"),
        ("STR", "0", "1"),
        ("str", "gtr", "str"),
        ("Extent of resection", "gross total", "Subtotal"),
        ("Simpson grade", "III", "4"),
        ("Residual volume (ml)", "0", "0.4"),
    ],
)
def test_each_way_to_give_the_outcome(tmp_path, heading, complete, incomplete):
    path = tmp_path / "table.csv"
    path.write_text(f"{heading},age\n" + f"{complete},1\n" * 12 + f"{incomplete},2\n" * 10 + ",3\n")
    patients = read_patients(path, {})
    assert patients.complete.tolist() == [True] * 12 + [False] * 10
    assert patients.left_out_lines == [24]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gtr\n" + "1\n" * 30, "30 complete and 0 incomplete"),
        ("outcome\n" + "1\n0\n" * 15, "could mean several"),
        ("gtr,age\n" + "x,1\n,2\n" * 15, "Write 0 for no"),
        ("gtr,Patient ID\n" + "".join(f"{i % 2},p{i}\n" for i in range(30)) + "1,P4\n", "lines 6 and 32"),
        ("gtr\n" + "1\n0\n" * 2501, "limit of 5000"),
        ("gtr,ID\n" + "".join(f"{i % 2},{i}\n" for i in range(30)) + "1,004\n", "lines 6 and 32"),
        ("gtr,tumour\n" + "1,1\n0,1\n" * 15 + "0,2\n", "line 32 is a patient's second tumour"),
    ],
    ids=range(7),
)
def test_unusable_patients(tmp_path, text, words):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_patients(tmp_path / "table.csv", {})


@quick
@given(st.integers(0, 1000), st.integers(20, 200), st.sampled_from([5, 10]))
def test_folds_hold_everyone_out_once_and_are_stratified(seed, size, folds):
    rng = np.random.default_rng(seed)
    outcome, sex = rng.random((2, size)) < 0.3
    first, second = masks = held_out(folds, 2, rng, outcome, sex).reshape(2, folds, size)
    assert (masks.sum(1) == 1).all() and (first != second).any()
    for group in (outcome | ~outcome, outcome, ~outcome, outcome & sex, ~outcome & sex):
        assert np.ptp(masks[..., group].sum(-1)) <= 1


@quick
@given(st.integers(0, 1000))
def test_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, probability = np.arange(14) < rng.integers(1, 13), rng.integers(0, rng.integers(2, 7), 14) / 6
    called = probability >= 0.5
    expected = [
        reference.roc_auc_score(truth, probability),
        reference.accuracy_score(truth, called),
        reference.cohen_kappa_score(truth, called),
        *(reference.recall_score(truth, called, pos_label=label) for label in (True, False)),
        *(reference.precision_score(truth, called, pos_label=p, zero_division=np.nan) for p in (True, False)),
    ]
    assert len(expected) == len(METRICS)
    np.testing.assert_allclose(score(truth, probability), expected, atol=1e-9)


def test_the_paired_tests_equal_rs():
    """R 4.5.3: wilcox.test(round(a - b, 10), exact = FALSE), and t.test's t × sqrt(9 / 21) on 11 df."""
    a = np.array([80, 90, 75, 85, 95, 70, 90, 85, 80, 100, 65, 90]) / 100
    b = np.array([70, 85, 75, 70, 90, 75, 80, 85, 60, 85, 70, 65]) / 100
    found = compare(np.append(a, np.nan), np.append(b, 0.5), folds=10)
    assert found["wilcoxon_p"] == pytest.approx(0.0238132962383)
    assert found["corrected_t_p"] == pytest.approx(0.0895503172729)
    assert found["low"] < 0 < found["difference"] < found["high"]
    same = compare(a, a, folds=10)
    assert same["wilcoxon_p"] is None and same["reason"]


def test_more_splits_of_the_same_patients_do_not_make_an_interval_vanish():
    few, many = (mean_over_splits(np.tile([0.4, 0.6], count), folds=5) for count in (50, 5000))
    assert many.high - many.low > 0.9 * (few.high - few.low)
    assert mean_over_splits(np.full(5, np.nan), folds=5).value is None


def test_firths_fit_equals_rs_logistf():
    """logistf 1.26.1."""
    x, y = np.arange(20), np.array(list("00010010110110111111")) == "1"
    fit = fit_firth(np.column_stack([x, x % 3 == 0]), y)
    np.testing.assert_allclose(fit.coefficients, [-3.749405877731, 0.356753878889, 3.316475632850], rtol=1e-6)


def test_firths_fit_gives_the_reconstructed_model_under_separation():
    rows = np.array([(row["basal"], row["basal_irregular"], row["gtr"]) for row in meningiomas()])
    fit = fit_firth(rows[:, :2], rows[:, 2] == 1)
    np.testing.assert_allclose(fit.coefficients, [4.844187, -3.571221, -2.326116], atol=1e-5)
    np.testing.assert_allclose(np.diag(fit.covariance), [2.047744, 2.172243, 0.310766], atol=1e-5)


def test_wilsons_interval_equals_rs():
    found = proportion(7, 28)
    assert (found.low, found.high) == pytest.approx((0.126764949193, 0.433556703190))
    assert proportion(0, 0).value is None


def test_a_users_text_is_not_read_as_mathematics():
    assert plot_png(lambda axes: None, r"$\nonsense{$", "x", "y").startswith(b"\x89PNG")


@pytest.mark.parametrize("study", ["meningioma", "resectability"])
def test_without_the_extra_the_command_says_how_to_install_it(study, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert "[study]" in refused(capsys, tmp_path / "out", "study", study, tmp_path / "table.csv")
