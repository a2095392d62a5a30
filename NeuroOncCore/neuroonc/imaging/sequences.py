"""Telling MRI sequences from the names that people give them."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Sequence(StrEnum):
    """In the order of the tumour model's inputs."""

    T1C = "t1c"
    T1 = "t1"
    T2 = "t2"
    FLAIR = "flair"

    @property
    def display_name(self) -> str:
        return "T1c" if self is Sequence.T1C else self.name


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


AGENT = r"gado?\w*|gd|ce|c|cm|km|kontrast\w*|contrast\w*|con|enh\w*"
_SURGERY = r"op|oper\w*|surg\w*|resect\w*|rt|treat\w*"
_DERIVED = _word(
    r"seg\w*|\w*mask\w*|labels?|labelmap|truth|gt|roi|pred\w*|sub|subtract\w*|minus|diff\w*|dwi|adc|dti|swi|swan"
    r"|perf\w*|dsc|dce|asl|bold|t2 ?star|t2s|\w*map|locali[sz]er|scout|survey|mip"
)
_T1 = _word(
    r"(?:c|ce|3d|s|e)?t1(?:w|wi|n|c|ce|wce|gd|gad|km|post|pre|se|mpr\w*|flair)?|mp ?rage|f?spgr|bravo"
)
_T2 = _word(r"(?:3d|s|e)?t2(?:w|wi|tse|fse)?")
_FLAIR = _word(r"(?:3d|t2w?)?flair(?:3d)?|t2f|fla|dark ?fluid|da fl|tirm")
_PLAIN = _word(rf"(?:pre|non?|without|wo|w o|ohne|sans|sin|un) ?(?:{AGENT})|t1n|t1pre|nati(?:v|ve|f)|plain")
_CONTRAST = _word(rf"(?:post)?(?:{AGENT})|ce?t1w?|t1w?(?:c|ce|gd|gad|km|post)")
_AFTER = _word(rf"post(?! (?:{_SURGERY})\b)")


def words(name: str) -> list[str]:
    """Lower-case words, split at punctuation and at the humps of camel case."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[Tt][12])(?=[A-Z][a-z]{2})", " ", name.replace("*", " star"))
    return re.findall(r"[^\W_]+", re.sub(r"(?i)\bsub-(?=\w)", "subject", name).lower())


def recognise(names: Iterable[str]) -> dict[Sequence, list[str]]:
    """The candidates for each sequence among one visit's names. Masks and other images are left out."""
    texts = {name: words(name) for name in names}
    texts = {name: text for name, text in texts.items() if _sequence(text)} or texts
    # What every name has, such as "post" or a patient's initial, speaks of the visit and not of contrast.
    leading = {"post"} & {word for text in texts.values() for word in text[:1]}
    shared = set.intersection(*map(set, texts.values())) if len(texts) > 1 else leading
    shared = {word for word in shared if not _sequence([word])}
    found: dict[Sequence, list[str]] = {}
    for name, text in texts.items():
        sequence = _sequence(text)
        if sequence is Sequence.T1C:
            sequence = _sequence(
                [word for i, word in enumerate(text) if word not in shared or word in text[:i]]
            )
        if sequence:
            found.setdefault(sequence, []).append(name)
    return found


def _sequence(name_words: list[str]) -> Sequence | None:
    text = " ".join(name_words)
    if _DERIVED.search(text):
        return None
    if _T1.search(text):  # before FLAIR, because a "T1 FLAIR" is a T1
        contrast = not _PLAIN.search(text) and (_CONTRAST.search(text) or _AFTER.search(text))
        return Sequence.T1C if contrast else Sequence.T1
    if _FLAIR.search(text):
        return Sequence.FLAIR
    return Sequence.T2 if _T2.search(text) else None
