"""A study's result as JSON, as tables and as a summary."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neuroonc.reporting.folder import Table
from neuroonc.research.intervals import RESAMPLES, Estimate
from neuroonc.research.response.comparisons import Figures
from neuroonc.research.response.evaluation import Evaluation
from neuroonc.research.response.progression import threshold
from neuroonc.research.response.visits import SIZES

# Each statistic's title, and its decimals. Shares run from 0 to 1 everywhere.
STATISTICS = {
    "trend_agreement": ("Trend agreement", 2),
    "spearman": ("Spearman", 2),
    "icc": ("ICC(3,1)", 2),
    "same_visit": ("Same visit", 2),
    "mean_difference_days": ("Mean difference (days)", 0),
    "mean_absolute_difference_days": ("Mean absolute difference (days)", 0),
    "concordance": ("Concordance", 2),
    "sensitivity": ("Sensitivity", 2),
    "specificity": ("Specificity", 2),
}
_SUMMARY = {
    "agreement": ("Against the reader's sizes", "visits", "trend_agreement", "spearman", "icc"),
    "progression": (
        "Time to progression, less the reader's",
        "patients",
        "mean_difference_days",
        "same_visit",
    ),
    "survival": ("Time to progression against survival", "deaths", "spearman", "concordance"),
    "non_measurable": ("Non-measurable lesions", "visits", "sensitivity", "specificity"),
}
_SUMMARY_CHANGES = ("trend_agreement", "same_visit", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Result:
    evaluation: Evaluation
    parts: dict[str, list[Figures] | None]
    reasons: dict[str, str]

    @property
    def warnings(self) -> list[str]:
        return self.evaluation.study.warnings


def study_json(result: Result) -> dict[str, Any]:
    study, timekeeper = result.evaluation.study, result.evaluation.timekeeper
    return {
        "patients": len(study.visits.names),
        "visits": int(study.visits.counted.sum()),
        "reader": {kind: one.name for kind, one in study.reader.items()},
        "reader_progression_from": timekeeper and timekeeper.name,
        "methods": [
            {"name": one.name, "kind": one.kind, "corrected": one.corrected} for one in study.methods
        ],
        **{name: rows and [_nested(row) for row in rows] for name, rows in result.parts.items()},
        "reasons": result.reasons,
        "warnings": result.warnings,
        "settings": {"resamples": RESAMPLES, "threshold_percent": {kind: threshold(kind) for kind in SIZES}},
    }


def study_tables(result: Result) -> dict[str, Table]:
    tables = {f"{name}.csv": [_flat(row) for row in rows] for name, rows in result.parts.items() if rows}
    tables |= {
        "patients.csv": list(_patients(result.evaluation)),
        "left_out.csv": result.evaluation.study.left_out,
    }
    return {name: rows for name, rows in tables.items() if rows}


def summary(result: Result) -> Iterator[tuple[str, list[list[str]]]]:
    """Titles, each with its table if it has one."""
    study = result.evaluation.study
    readers = ", ".join(one.name for one in study.reader.values())
    yield f"Patients: {len(study.visits.names)}. Visits: {study.visits.counted.sum()}.", []
    yield f"The reader's columns: {readers}.", []
    corrected = {one.name for one in study.methods if one.corrected and result.parts["correction"]}
    yield "In brackets: 95% intervals from a bootstrap over patients.", []
    for name, (title, count, *statistics) in _SUMMARY.items():
        if rows := result.parts[name]:
            rows = [row for row in rows if row["method"] not in corrected] or rows  # those come last
            head = ["", count.capitalize(), *(STATISTICS[one][0] for one in statistics), ""]
            lines = [[r["method"], str(r[count]), *(_text(r[s], s) for s in statistics), ""] for r in rows]
            yield f"\n{title}", [head, *lines]
            for reason in dict.fromkeys(r[s].reason for r in rows for s in statistics if r[s].value is None):
                yield f"– {reason}", []
        else:
            yield f"\n{title}: {result.reasons[name]}.", []
    if changes := [row for row in result.parts["correction"] or () if row["statistic"] in _SUMMARY_CHANGES]:
        yield "\nCorrection", [["", "Patients", "Before", "After", "Change", ""], *map(_change, changes)]


def _change(row: Figures) -> list[str]:
    name = row["statistic"]
    before, after = (_text(Estimate(row[when].value), name) for when in ("before", "after"))
    label = f"{row['method']}, {STATISTICS[name][0].lower()}"
    return [label, str(row["patients"]), before, after, _text(row["change"], name), ""]


def _text(estimate: Estimate, statistic: str) -> str:
    return "–" if estimate.value is None else estimate.text(STATISTICS[statistic][1])


def _nested(row: Figures) -> Figures:
    return {name: asdict(value) if isinstance(value, Estimate) else value for name, value in row.items()}


def _flat(row: Figures) -> Figures:
    flat: Figures = {}
    reasons = []
    for name, value in row.items():
        if isinstance(value, Estimate):
            flat |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
            reasons += [f"{name}: {value.reason}"] if value.reason else []
        else:
            flat[name] = (
                f"{value:.3g}" if name == "p_value" and value is not None else value
            )  # not rounded to 0
    return flat | {"reasons": "; ".join(reasons)}


def _patients(evaluation: Evaluation) -> Iterator[Figures]:
    visits = evaluation.visits
    for number, name in enumerate(visits.names):
        known = not np.isnan(visits.survival[number])
        for series, times in evaluation.times.items():
            judged = not np.isnan(times.days[number])
            yield {
                "patient": name,
                "method": series.name,
                "days_to_progression": float(times.days[number]) if judged else None,
                "progressed": bool(times.visit[number] >= 0) if judged else None,
                "from_zero_nadir": bool(times.from_zero[number]) if judged else None,
                "survival_days": float(visits.survival[number]) if known else None,
                "dead": bool(visits.died[number]) if known else None,
                "reason": "" if judged else "no value at the baseline, or at any follow-up",
            }
