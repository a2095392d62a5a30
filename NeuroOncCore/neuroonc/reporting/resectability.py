"""A prediction of resectability, as words, as a table and as JSON."""

from dataclasses import dataclass, field
from typing import Any

from neuroonc.amount import Amount
from neuroonc.clinical.resectability import FEATURES, PUBLISHED
from neuroonc.clinical.resectability_score import Call, Score
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.resectability_surfaces import Span

EVIDENCE = (
    "ventricle_mm",
    "callosum_mm",
    "across_midline_mm",
    "eloquent_mm",
    "diameter_mm",
    "oedema_mm",
    "thalamus_mm",
    "brainstem_mm",
)
UNVALIDATED = "Automatic scoring has not been validated against surgeons: check each feature."


@dataclass(frozen=True, eq=False)
class Finding:
    """One feature as measured, or why it was not. The line and structure are in the visit's frame."""

    call: Call
    text: str
    span: Span | None = None
    structure: Volume | None = None
    evidence: dict[str, float] = field(default_factory=dict)  # by the names in EVIDENCE


@dataclass(frozen=True, eq=False)
class Prediction:
    score: Score
    findings: dict[str, Finding]  # for every feature
    apart: list[Finding] = field(default_factory=list)  # structures that the grade does not count
    doubts: list[str] = field(default_factory=list)  # why it is provisional

    @property
    def measured(self) -> bool:
        """Whether any feature rests on a measurement, and not on the reader's word."""
        overrides = self.score.scoring.overrides
        return any(call.present is not None and n not in overrides for n, call in self.score.calls.items())

    @property
    def reason(self) -> str | None:
        """Why there is no probability."""
        unknown = self.score.unknown
        if self.score.out_of_scope or not unknown:
            return self.score.out_of_scope
        causes = dict.fromkeys(self.findings[name].text for name in unknown)
        return f"{' '.join(causes)} You can also score by eye: {', '.join(unknown)}."


def headline(prediction: Prediction) -> str:
    score = prediction.score
    if score.out_of_scope:
        return "Outside the model's scope"
    if score.probability is not None:
        return f"{score.probability:.1%} chance of complete resection"
    if len(score.unknown) == 1 and score.range:
        return "{:.1%} to {:.1%} chance of complete resection".format(*score.range)
    return "Resectability not scored"


def summary_lines(prediction: Prediction) -> list[str]:
    score, model = prediction.score, prediction.score.scoring.model
    if prediction.reason:
        return [prediction.reason]
    lines = [f"{score.points} of {len(FEATURES)} points: {score.grade} complexity."]
    if len(score.borderline) > 1 and score.range:
        lines.append("Over the borderline features: {:.1%} to {:.1%}.".format(*score.range))
    source = model.name if model == PUBLISHED else f'your model "{model.name}"'
    counts = f"{model.complete} of its {model.patients} patients had no enhancing remnant"
    return [*lines, f"By {source}, for adults with glioblastoma; {counts}."]


def feature_text(prediction: Prediction, name: str) -> str:
    """The measurement, and on a second line what a reader should know about it."""
    score, finding = prediction.score, prediction.findings[name]
    text = "Not measured" if finding.call.present is None else finding.text
    if name in score.scoring.overrides:
        differs = finding.call.present not in (None, score.features[name])
        return f"{text}\nSet by you{', against the measurement' * differs}"
    ways = score.either_way(name)
    either = ": {:.1%} if present, {:.1%} if not".format(*ways) if ways else ""
    if name in score.borderline:
        return f"{text}\nBorderline{either}"
    return text + either * (name in score.unknown)


def apart_lines(prediction: Prediction) -> list[str]:
    texts = [finding.text for finding in prediction.apart]
    return [f"Not part of the grade: {'; '.join(texts)}."] if texts else []


def caveat_lines(prediction: Prediction) -> list[str]:
    return [f"Provisional. {doubt}" for doubt in prediction.doubts] + _warnings(prediction)


def achieved(remnant: Amount, biopsy: bool) -> tuple[bool | None, str]:
    """The paper's outcome is no enhancing remnant at all, whatever the limit for gross total resection."""
    if biopsy:
        return None, "a biopsy, which the model does not cover"
    if remnant.ml is None:
        return None, f"unknown, as {remnant.unmeasured}".rstrip(".")
    if remnant.ml:
        return False, f"not complete, {max(remnant.ml, 0.01):.2f} ml still enhances"
    return True, "complete, no enhancing remnant"


def comparison_lines(prediction: Prediction, outcome: str) -> list[str]:
    score = prediction.score
    if prediction.reason and (score.out_of_scope or len(score.unknown) > 1):
        return [f"Predicted: no figure. {prediction.reason}"]
    notes = [f"{name} not measured" for name in score.unknown] or [f"{score.grade} complexity"]
    notes += [f"borderline: {', '.join(score.borderline)}"] if score.borderline else []
    if (model := score.scoring.model) != PUBLISHED:
        notes.append("by your model" + ", which is unreliable here" * bool(model.doubts(score.features)))
    notes += ["scored by eye"] * (not prediction.measured) + ["provisional"] * bool(prediction.doubts)
    return [f"Predicted: {headline(prediction)} ({'; '.join(notes)}).", f"Achieved: {outcome}."]


def prediction_json(prediction: Prediction) -> dict[str, Any]:
    score, scoring = prediction.score, prediction.score.scoring
    findings = [*prediction.findings.values(), *prediction.apart]
    evidence = dict.fromkeys(EVIDENCE) | {key: mm for found in findings for key, mm in found.evidence.items()}
    reasons = (
        dict.fromkeys(("probability", "points", "grade"), prediction.reason) if prediction.reason else {}
    )
    reasons |= {name: found.text for name, found in prediction.findings.items() if found.call.present is None}
    if None in evidence.values():
        reasons["evidence"] = (
            " ".join(dict.fromkeys(reasons.values())) or "The anatomy model did not find it."
        )
    return {
        "probability": score.probability,
        "probability_range": score.range,
        "points": score.points,
        "grade": score.grade,
        "features": score.features,
        "evidence": evidence,
        "findings": {name: _finding_json(prediction, name) for name in FEATURES},
        "not_in_the_grade": [found.text for found in prediction.apart],
        "out_of_scope": bool(score.out_of_scope),
        "reasons": reasons,
        "provisional": bool(prediction.doubts),
        "provisional_because": prediction.doubts,
        "warnings": _warnings(prediction),
        "settings": scoring.to_json() | {"model": scoring.model.to_json()},
    }


def prediction_tables(document: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """One row, from the JSON. Rows of many patients, with their outcomes, make a table for the study."""
    known = {} if document["out_of_scope"] else document["features"]
    row = (
        {name: _bit(known.get(name)) for name in FEATURES}
        | {key: document[key] for key in ("points", "grade", "probability")}
        | ({"complete": _bit(document["complete"])} if "complete" in document else {})
        | document["evidence"]
        | {"overridden": "; ".join(document["settings"]["overrides"])}
        | {"reason": document["reasons"].get("probability")}
    )
    return {"resectability.csv": [row]}


def _bit(value: bool | None) -> int | None:
    return None if value is None else int(value)


def _warnings(prediction: Prediction) -> list[str]:
    score = prediction.score
    if score.out_of_scope:
        return []
    return score.scoring.model.doubts(score.features) + [UNVALIDATED] * prediction.measured


def _finding_json(prediction: Prediction, name: str) -> dict[str, Any]:
    finding, ways = prediction.findings[name], prediction.score.either_way(name)
    return {
        "measured": finding.call.present,
        "borderline": finding.call.borderline,
        "overridden": name in prediction.score.scoring.overrides,
        "text": finding.text,
        "line_ras": finding.span.ends.round(1).tolist() if finding.span else None,
        "probability_if_present": ways and ways[0],
        "probability_if_absent": ways and ways[1],
    }
