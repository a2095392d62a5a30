"""The product's rules on two public tables, which are read in place."""

from collections import Counter
from typing import NamedTuple

import pytest
from scipy import stats

from neuroonc.amount import Amount
from neuroonc.clinical.resection import Basis, Facts, judge
from neuroonc.labels import Region
from support.command import run
from support.response_cohort import TABLES, lumiere_visits, read_rows, write_rows

pytestmark = pytest.mark.skipif(not TABLES.is_dir(), reason="the public tables are absent; set NEUROONC_DATA")


def test_lumieres_time_to_progression_against_survival(tmp_path):
    """Suter et al. report 0.40. docs/response-study.md says how far the difference can be explained."""
    visits = lumiere_visits()
    (found,) = run(tmp_path / "out", "study", "response", write_rows(tmp_path / "t.csv", visits))["survival"]

    rated = [
        row for row in visits if row["RANO"] in ("CR", "PR", "SD", "PD") and row["survival weeks"] != "na"
    ]
    survival = {row["Patient"]: int(row["survival weeks"]) for row in rated}
    first = {row["Patient"]: row["day"] // 7 for row in reversed(rated) if row["RANO"] == "PD"}
    expected = stats.spearmanr(list((survival | first).values()), list(survival.values()))
    spearman = found["spearman"]
    assert (spearman["value"], found["p_value"]) == pytest.approx((expected.statistic, expected.pvalue))
    assert (found["deaths"], found["deaths_after_progression"], round(spearman["value"], 2)) == (76, 71, 0.31)
    assert spearman["low"] < 0.40 < spearman["high"]


class Resection(NamedTuple):
    before: dict
    after: dict
    percent: float
    gross_total: bool


@pytest.fixture(scope="module")
def rhuh():
    def amounts(enhancing, flair):
        return dict.fromkeys(Region, Amount(enhancing)) | {Region.WHOLE: Amount(flair)}

    cases = {}
    for row in read_rows(TABLES / "RHUH-GBM_clinical.csv"):
        cells = list(row.values())
        before, after, flair_before, flair_after, percent = map(float, cells[10:15])
        sides = amounts(before, flair_before), amounts(after, flair_after)
        cases[int(cells[0].removeprefix("RHUH-"))] = Resection(*sides, percent, cells[15] == "GTR")
    return cases


@pytest.mark.parametrize(
    ("facts", "other_percent", "other_verdict"),
    [
        (Facts(basis=Basis.ENHANCING, gtr_limit_ml=0), [], []),
        (Facts(basis=Basis.ENHANCING), [], [31]),
        (Facts(), [2], [2, 31]),
    ],
    ids=["the authors' definitions", "our limit for gross total", "our choice of basis as well"],
)
def test_rhuhs_extent_of_resection(rhuh, facts, other_percent, other_verdict):
    verdicts = {number: judge(case.before, case.after, 0, facts) for number, case in rhuh.items()}
    assert [
        n for n, v in verdicts.items() if round(v.headline.percent, 1) != rhuh[n].percent
    ] == other_percent
    assert [n for n, v in verdicts.items() if v.gross_total != rhuh[n].gross_total] == other_verdict
    assert Counter(verdict.resect_class for verdict in verdicts.values()) == {"1 or 2A": 27, "2B": 9, "3A": 4}
