"""The burden over time: what the panel's plot and the report's both show."""

from dataclasses import dataclass
from datetime import date

from neuroonc.clinical.course import Call
from neuroonc.reporting.course import SeriesResult

ALL, TARGETS, NADIR = "All lesions", "Targets", "Nadir"
PROGRESSION, RESPONSE = "Progression threshold", "Response threshold"
_GREEN = (0.15, 0.6, 0.25)
COLOURS: dict[str, tuple[float, float, float]] = {
    **dict.fromkeys(Call, _GREEN),
    Call.PD: (0.85, 0.15, 0.15),
    Call.PD_PRELIM: (0.95, 0.55, 0.1),
    Call.SD: (0.2, 0.45, 0.8),
    Call.BASELINE: (0.1, 0.1, 0.1),
    Call.NE: (0.6, 0.6, 0.6),
    ALL: (0.6, 0.6, 0.6),
    TARGETS: (0.15, 0.15, 0.15),
    PROGRESSION: (0.85, 0.15, 0.15),
    RESPONSE: _GREEN,
    NADIR: (0.5, 0.75, 0.5),
}


def curves(result: SeriesResult, nadir: date | None) -> dict[str, list[float | None]]:
    """A value for each visit, in the result's unit, under the names above and each call's code."""
    calls, by_volume = [visit.call for visit in result.visits], result.reading.criteria.by_volume
    burdens = (visit.burden(result.reading.regions[0]) for visit in result.visits)
    sums = [result.in_unit(call.sum) for call in calls]
    columns = {
        ALL: [burden[by_volume] if burden else None for burden in burdens],
        TARGETS: sums,
        PROGRESSION: [result.in_unit(call.progression_sum) for call in calls],
        RESPONSE: [result.in_unit(call.response_sum) for call in calls],
        NADIR: [total if call.date == nadir else None for call, total in zip(calls, sums, strict=True)],
    }
    for kind in dict.fromkeys(call.call for call in calls if call.call):
        columns[kind.value] = [
            total if call.call == kind else None for call, total in zip(calls, sums, strict=True)
        ]
    return {name: column for name, column in columns.items() if any(value is not None for value in column)}


@dataclass(frozen=True)
class Course:
    """`baseline` and `nadir` are what the latest call was judged against."""

    curves: dict[str, list[float | None]]
    unit: str
    baseline: date | None
    nadir: date | None

    @classmethod
    def of(cls, result: SeriesResult) -> "Course":
        calls = [visit.call for visit in reversed(result.visits)]
        last = next((call for call in calls if call.baseline_date), calls[0])
        return cls(curves(result, last.nadir_date), result.unit, last.baseline_date, last.nadir_date)
