"""Columns that must not predict a resection: they name the patient, or are known only after surgery."""

import re

import numpy as np
from scipy.stats import rankdata

from neuroonc.tables.patients import is_patient_id

IDENTIFIER = "an identifier, a date or a note"
AFTER_SURGERY = "known only after surgery"
GIVES_AWAY_AUC = 0.97

_IDENTIFIERS = re.compile(
    r"\b(id|ids|uid|mrn|name|surname|initials|accession|row|unnamed|date|dob|datum|birth\w*"
    r"|notes?|comments?|remarks?|file\w*|path|folder)\b|^(index|nr|no|number)$"
)
_AFTER = re.compile(
    r"\b(simpson\w*|remnant\w*|resid\w*|rest ?tumou?r\w*|post(?!erior|meno)\w*|after|eor|gtr|str|resected"
    r"|resection\w*|subtotal|gross total|outcome\w*|follow\w*|fu|surviv\w*|os|pfs|death|dead|died|alive"
    r"|progress\w*|regrowth|recurrence|reop\w*|complicat\w*|adjuvant|discharge\w*|stay|los|blood loss|ebl"
    r"|intra ?op\w*|(op|operati\w+|surg\w+) (time|duration|minutes)|duration of \w*(op|surg)\w*"
    r"|radiotherapy|radiation|radiosurgery|rt|srs)\b"
)
_TISSUE = re.compile(r"\b(histo(?!ry|gram)\w*|patholog\w*|subtype|who|ki ?67|mib ?1?|mito[st]\w*)\b|^grade$")
_BEFORE = re.compile(r"\b(pre|preop\w*|prior|previous|before)\b")


def leak_by_name(heading: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))
    if is_patient_id(heading) or _IDENTIFIERS.search(words):
        return IDENTIFIER
    if words == "recurrence":
        return "it may mean after surgery: call it 'recurrent' if it means before"
    if (_AFTER.search(words) or _TISSUE.search(words)) and (
        not _BEFORE.search(words) or re.search(r"\b(post(?!erior)|after)", words)
    ):
        return AFTER_SURGERY
    return None


def leak_by_values(values: np.ndarray, complete: np.ndarray) -> str | None:
    """Catches what a name hides. `values` are numbers, or 0 and 1 for one category, with NaN for missing."""
    known = ~np.isnan(values)
    ordered = np.sort(values[known])
    if len(ordered) > 10 and (np.diff(ordered) == 1).all():
        return "a running number"
    if max(_separation(known, complete), _separation(values[known], complete[known])) >= GIVES_AWAY_AUC:
        return "it gives the outcome away, as nothing known before surgery does"
    return None


def _separation(values: np.ndarray, complete: np.ndarray) -> float:
    """The AUC, in whichever direction is the higher."""
    if complete.all() or not complete.any():
        return 0.5
    ranks = rankdata(values)
    return 0.5 + abs(ranks[complete].mean() - ranks[~complete].mean()) / len(values)
