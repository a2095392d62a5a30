"""A visit's clinical findings and events, from the words that people use for them."""

import re
from collections.abc import Mapping

from neuroonc.clinical.course import Call, Clinical, EventKind, Findings
from neuroonc.errors import InputError
from neuroonc.tables.cells import YES_NO, choose, is_stated, key, shown

MAX_STEROID_MG = 100

_CLINICAL = {
    Clinical.STABLE: "stable, better, improved, improving, unchanged, same, no change, stable or better, "
    "stable or improved, stable/improved",
    Clinical.WORSE: "worse, worsened, worsening, deteriorated, deteriorating, deterioration, declined, "
    "worse due to tumour, worse due to tumor",
    Clinical.WORSE_OTHER_CAUSE: "worse-other-cause, worse other, worse due to other cause, worse unrelated",
}
_RADIOTHERAPY = (
    "radiotherapy, radiation, radiation therapy, rt, xrt, crt, chemoradiation, chemoradiotherapy, "
    "radiochemotherapy"
)
# A bare "radiotherapy" or "chemotherapy" says neither start nor end, and a biopsy removes no tumour.
_EVENTS = {
    EventKind.SURGERY: "surgery, operation, op, resection, re-operation, re-op, re-resection, "
    "repeat surgery, second surgery",
    EventKind.RADIOTHERAPY_END: ", ".join(
        form.format(name)
        for name in _RADIOTHERAPY.split(", ")
        for form in ("end of {}", "end {}", "{} end", "{} ended", "{} completed", "{} finished")
    ),
    EventKind.NEW_TREATMENT: "new treatment, new therapy, treatment change, therapy change, "
    "change of treatment, change of therapy, treatment start, start of treatment, start of new treatment",
}
_CALL_NAMES = {
    Call.CR: "complete response",
    Call.CR_PRELIM: "preliminary CR",
    Call.PR: "partial response",
    Call.PR_PRELIM: "preliminary PR",
    Call.MR: "minor response",
    Call.MR_PRELIM: "preliminary MR",
    Call.SD: "stable disease",
    Call.PD: "progressive disease, progression",
    Call.PD_PRELIM: "preliminary PD",
    Call.NE: "not evaluable, non-evaluable",
}
CALLS = {call: f"{call}, {names}" for call, names in _CALL_NAMES.items()}
_DOSE = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+) ?(?:mg(?: ?/ ?(?:day|d|24 ?h)| (?:a|per) day| daily)?)?")


def read_findings(cells: Mapping[str, str]) -> Findings:
    def stated(column: str) -> bool:
        return is_stated(cells[column])

    def yes(column: str) -> bool:
        return stated(column) and choose(cells[column], column, YES_NO)

    override = choose(cells["override"], "override", CALLS) if stated("override") else None
    if override and not stated("override reason"):
        raise InputError(f"the override {shown(cells['override'])} needs an 'override reason'.")
    if stated("override reason") and not override:
        raise InputError(f"the override reason {shown(cells['override reason'])} has no 'override'.")
    status = cells["clinical status"]
    return Findings(
        steroid_mg=_dose_mg(cells["steroid dose"]) if stated("steroid dose") else None,
        clinical=choose(status, "clinical status", _CLINICAL) if is_stated(status) else None,
        flair_increase=yes("flair increase"),
        histology=yes("histology"),
        out_of_field=yes("out of field"),
        leptomeningeal=yes("leptomeningeal"),
        new_baseline=yes("baseline"),
        override=override,
        override_reason=cells["override reason"] if override else "",
    )


def read_events(text: str) -> list[EventKind]:
    if not is_stated(text) or key(text) in ("none", "no"):
        return []
    parts = re.split(r"[,;+&/|\n]|\band\b", text, flags=re.IGNORECASE)
    return [choose(part, "event", _EVENTS) for part in dict.fromkeys(parts) if part.strip()]


def _dose_mg(text: str) -> float:
    match = _DOSE.fullmatch(" ".join(text.lower().split()))
    if match and re.fullmatch(r"[1-9]\d*[.,]\d{3}", match[1]):
        raise InputError(f"steroid dose {shown(text)} could mean thousands. Write at most two decimals.")
    if match and (dose := float(match[1].replace(",", "."))) <= MAX_STEROID_MG:
        return dose
    raise InputError(
        f"steroid dose {shown(text)} is not understood. Write the day's total of dexamethasone in mg, "
        f"from 0 to {MAX_STEROID_MG}, or leave it empty if unknown."
    )
