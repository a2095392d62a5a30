import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from neuroonc.clinical.course import (
    Clinical,
    Event,
    EventKind,
    Findings,
    History,
    LesionSize,
    Observation,
    Tumour,
)
from neuroonc.clinical.response.criteria import CRITERIA
from neuroonc.clinical.response.engine import respond

SERIES = json.loads(Path(__file__).with_name("worked_series.json").read_text())["series"]
CASES = [
    pytest.param(series, name, id=f"{series['id']}-{name}")
    for series in SERIES
    for name in series["progression_day"]
]


def on(day):
    return None if day is None else date(2025, 1, 1) + timedelta(day)


def observation(visit, enhancing):
    lesions = tuple(
        LesionSize(
            *(one[key] for key in ("id", "d1_mm", "d2_mm", "d3_mm")),
            product_mm2=one["d1_mm"] * one["d2_mm"],
            volume_mm3=one["volume_mm3"],
            enhancing=enhancing,
        )
        for one in visit["lesions"]
        if one["volume_mm3"]
    )
    findings = Findings(
        steroid_mg=visit["dexamethasone_mg"],
        clinical=Clinical(visit["clinical"].replace("_", "-")),
        flair_increase=visit["flair"] == "significant_increase",
        out_of_field=any(one.get("outside_rt_field") for one in visit["lesions"]),
    )
    return Observation(on(visit["day"]), lesions, findings)


def response_to(series, name):
    enhancing, end = series["tumour"] != "nonenhancing_glioma", on(series["rt_end_day"])
    history = History(
        Tumour.ENHANCING if enhancing else Tumour.NON_ENHANCING,
        (Event(EventKind.RADIOTHERAPY_END, end),) if end else (),
        no_recent_radiotherapy=end is None,
    )
    return respond([observation(visit, enhancing) for visit in series["visits"]], CRITERIA[name], history)


@pytest.mark.parametrize(("series", "name"), CASES)
def test_calls_sums_and_date_of_progression(series, name):
    response = response_to(series, name)
    expected = [visit["expected"][name] for visit in series["visits"]]
    assert [call.call for call in response.calls] == [one["call"] for one in expected]
    for call, one in zip(response.calls, expected, strict=True):
        if "sum" in one:
            assert call.sum == pytest.approx(one["sum"])
    assert "targets: " + (", ".join(response.calls[0].targets) or "none") == expected[0]["reason"]
    assert [episode.progression_date for episode in response.episodes] == [
        on(series["progression_day"][name])
    ]


def test_the_cases_hold_every_expected_call():
    calls = [
        visit["expected"][case.values[1]]["call"] for case in CASES for visit in case.values[0]["visits"]
    ]
    assert len(calls) - calls.count("BASELINE") == 361
