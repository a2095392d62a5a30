"""What the results of the two studies of resection have in common."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from neuroonc.reporting.folder import Table
from neuroonc.research.intervals import Estimate
from neuroonc.research.metrics import METRICS
from neuroonc.tables.patients import Patients

LISTED_LINES = 10


def cohort_document(patients: Patients) -> dict[str, Any]:
    return {
        "patients": len(patients.complete),
        "complete": int(patients.complete.sum()),
        "outcome_column": patients.table.headings[patients.outcome],
        "left_out_lines": patients.left_out_lines,
    }


def beats_chance(auc: Estimate) -> bool:
    return min(x for x in (auc.value, auc.low) if x is not None) > 0.5


def cohort_warnings(patients: Patients, auc: Estimate) -> list[str]:
    warnings = []
    if lines := patients.left_out_lines:
        listed = ", ".join(map(str, lines[:LISTED_LINES])) + ", ..." * (len(lines) > LISTED_LINES)
        warnings.append(f"Rows left out for an empty cell that is needed: {len(lines)} (line {listed}).")
    if not beats_chance(auc):
        warnings.append("The saved model is not clearly better than chance. Do not use it for a patient.")
    return warnings


def as_json(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: asdict(estimate) for name, estimate in estimates.items()}


def as_cells(estimates: Mapping[str, Estimate]) -> dict[str, float | None]:
    return {
        heading: value
        for name, e in estimates.items()
        for heading, value in ((name, e.value), (f"{name}_low", e.low), (f"{name}_high", e.high))
    }


def split_rows(scores: np.ndarray, **labels: str) -> Table:
    """From [split, metric]."""
    return [
        {**labels, "split": split}
        | {m: None if np.isnan(v) else v for m, v in zip(METRICS, row, strict=True)}
        for split, row in enumerate(scores.tolist(), 1)
    ]
