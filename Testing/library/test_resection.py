import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroonc.amount import Amount
from neuroonc.clinical.resection import Basis, Extent, Facts, judge, resect_class
from neuroonc.clinical.timing import stage_from_dates, timing_doubt
from neuroonc.errors import InputError
from neuroonc.labels import Region, Stage

volumes = st.integers(0, 200_000).map(lambda mm3: mm3 / 1000)


def amounts(enhancing, core=None, whole=None):
    core = enhancing if core is None else core
    return dict(zip(Region, map(Amount, (enhancing, core, core if whole is None else whole)), strict=True))


def verdict(before, after, non_enhancing_ml=0, **facts):
    return judge(before, after, non_enhancing_ml, Facts(**facts))


def test_the_three_bases():
    extents = verdict(amounts(20, 50, 100), amounts(2, 10, 60)).extents
    assert [extents[basis].percent for basis in Basis] == [90, 80, 40]


@pytest.mark.parametrize(
    ("enhancing", "non_enhancing", "expected"),
    [
        *[(0, None, "1 or 2A"), (0, 0, "1"), (0, 5, "1"), (0, 5.001, "2A")],
        *[(0.001, 0, "2B"), (1, 9, "2B"), (1.001, 0, "3A"), (5, 0, "3A"), (5.001, None, "3B")],
    ],
)
def test_classes_of_karschnia_2023(enhancing, non_enhancing, expected):
    assert resect_class(enhancing, non_enhancing) == expected


@pytest.mark.parametrize(
    ("enhancing", "whole", "basis"),
    [
        (2.9, 100, "flair"),
        (3, 100, "enhancing"),
        (2, 20, "enhancing"),
        (2, 20.1, "flair"),
        (0, 0, "enhancing"),
    ],
)
def test_flair_is_the_headline_only_for_little_enhancement(enhancing, whole, basis):
    assert verdict(amounts(enhancing, whole=whole), amounts(0)).basis == basis
    assert verdict(amounts(enhancing, whole=whole), amounts(0), basis="core").basis == "core"


def test_the_limit_decides_gross_total_resection_but_not_the_class():
    small = verdict(amounts(20), amounts(0.174))
    assert small.gross_total and small.resect_class == "2B"
    assert not verdict(amounts(20), amounts(0.175)).gross_total
    assert not verdict(amounts(20), amounts(0.174), gtr_limit_ml=0).gross_total
    assert verdict(amounts(20), amounts(0), gtr_limit_ml=0).gross_total


def test_oedema_is_not_non_enhancing_tumour():
    after = amounts(0, 0, 40)
    assert verdict(amounts(20), after).resect_class == "1 or 2A"
    assert verdict(amounts(20), after, non_enhancing_outlined=True).resect_class == "1"
    assert verdict(amounts(20), after, 8).resect_class == "2A"


def test_biopsy_is_a_statement():
    assert verdict(amounts(20), amounts(20)).resect_class == "3B"
    biopsy = verdict(amounts(20), amounts(0), biopsy=True)
    assert (biopsy.resect_class, biopsy.gross_total) == ("4", False)


def test_no_tumour_before_surgery_gives_no_number_and_no_verdict():
    found = verdict(amounts(0), amounts(0))
    assert (found.headline.percent, found.gross_total, found.resect_class) == (None, None, None)
    assert "No enhancing tumour was found before" in found.headline.reason


def test_a_non_enhancing_tumour_is_not_totally_resected_for_want_of_enhancement():
    found = verdict(amounts(0, 0, 60), amounts(0, 0, 30))
    assert (found.headline.percent, found.gross_total, found.resect_class) == (50, False, None)
    assert verdict(None, amounts(0, 0, 30)).gross_total is None
    assert verdict(None, amounts(0, 0, 30), basis="enhancing").gross_total
    assert verdict(None, amounts(2)).resect_class == "3A"


def test_the_range_pairs_each_member_with_itself():
    assert Extent(Basis.CORE, Amount(20, (10, 40)), Amount(2, (2, 2))).range_percent == (80, 95)
    assert Extent(Basis.CORE, Amount(20), Amount(2, (1, 4))).range_percent == (80, 95)
    assert Extent(Basis.CORE, Amount(20), Amount(2)).range_percent is None


@given(volumes.filter(bool), volumes, volumes)
def test_more_remnant_never_reads_better(before, first, second):
    less, more = (verdict(amounts(before), amounts(ml)) for ml in sorted((first, second)))
    assert 100 + 1e-9 >= less.headline.percent >= more.headline.percent
    assert less.resect_class <= more.resect_class and less.gross_total >= more.gross_total


@pytest.mark.parametrize(
    ("surgery", "scan", "doubt"),
    [
        (None, None, None),
        ("2026-03-01", "2026-03-03", None),
        ("2026-03-01 12:00", "2026-03-04 12:00", None),
        ("2026-03-01 12:00", "2026-03-04T12:01", "was made more than 72"),
        ("2026-03-01", "2026-03-04", "may be more than 72"),
        ("20260301", "2026-03-05", "was made more than 72"),
        ("2026-03-01", None, "date is not given"),
    ],
)
def test_72_hours(surgery, scan, doubt):
    found = timing_doubt(surgery, scan, Stage.EARLY)
    assert doubt in found if doubt else found is None


def test_dates_choose_the_stage_and_are_never_guessed():
    assert stage_from_dates("2026-03-01", "2026-03-03") is Stage.EARLY
    assert stage_from_dates("2026-03-01", "2026-06-01") is Stage.FOLLOW_UP
    with pytest.raises(InputError, match="year first"):
        Facts(surgery_date="01/02/2026")
    with pytest.raises(InputError, match="dated before the surgery"):
        Facts(surgery_date="2026-03-02", scan_date="2026-03-01")
