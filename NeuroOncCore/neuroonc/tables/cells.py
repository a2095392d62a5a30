"""The text of one cell: how it is compared, and how a message shows it."""

import re
from collections.abc import Mapping
from typing import TypeVar

from neuroonc.errors import InputError

T = TypeVar("T")

_NOT_STATED = {"", "?", "na", "n/a", "#n/a", "n.a", "nan", "null", "unknown"}
YES_NO = {
    True: "yes, y, true, 1, 1.0, x, ja, oui, wahr, vrai",
    False: "no, n, false, 0, 0.0, nein, non, falsch, faux",
}


def key(text: str) -> str:
    """Without case, spaces and dashes. Marks that change the meaning, as in 'worse?', stay."""
    return re.sub(r"[\s_\-–—(),:]", "", text.casefold()).removesuffix(".")


def patient_key(name: str) -> str:
    """Spreadsheets drop a number's leading zeros, and some programs add a decimal."""
    name = " ".join(name.casefold().split())
    whole = name.removesuffix(".0")
    return whole.lstrip("0") if whole.isdecimal() else name


def is_stated(text: str) -> bool:
    return text == "." or key(text) not in _NOT_STATED  # a dot is the table's own folder


def shown(text: str) -> str:
    """Quoted, on one line, and short enough to read."""
    text = " ".join(text.split())
    return f"'{text}'" if len(text) <= 120 else f"'{text[:60]}...{text[-57:]}'"


def choose(text: str, what: str, choices: Mapping[T, str]) -> T:
    """The choice that has this spelling. Each lists its spellings with commas, the usual one first."""
    wanted = key(text)
    for value, spellings in choices.items():
        if wanted in map(key, spellings.split(",")):
            return value
    accepted = ", ".join(spellings.split(",")[0] for spellings in choices.values())
    raise InputError(f"{what} {shown(text)} is not understood. Write one of: {accepted}.")
