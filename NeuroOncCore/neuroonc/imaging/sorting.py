"""Sorting loose scans into the visits before and after surgery, by names and folders or DICOM tags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath

from neuroonc.imaging.dicom.export import by_patient
from neuroonc.imaging.dicom.series import Patient, Series
from neuroonc.imaging.dicom.weighting import weighting
from neuroonc.imaging.sequences import AGENT, Sequence, recognise, words
from neuroonc.tables.dates import date_in_name

_SURGERY = r" ?(?:op|oper\w*|surg\w*|resect\w*)"
_BEFORE = rf"\b(?:pre{_SURGERY}|before|baseline)\b"
_AFTER = rf"\b(?:post{_SURGERY}|after|early|follow ?up)\b"
# Later in a name, or beside "contrast", a bare pre or post is about the injection.
_LEADING = r"^{}\b(?! (?:" + AGENT + r")\b)"


@dataclass(frozen=True)
class LooseScan:
    name: str
    folder: PurePath | None = None
    series: Series | None = None

    @property
    def is_anatomical(self) -> bool:
        return isinstance(weighting(self.series), Sequence) if self.series else bool(recognise([self.name]))


@dataclass(frozen=True)
class LooseStudy:
    day: date | None
    patient: Patient
    keys: list[str]
    chosen: dict[Sequence, str]


def dicom_studies(scans: Mapping[str, LooseScan]) -> list[LooseStudy]:
    """Those that came from DICOM, grouped and chosen as in an export. Each patient's are in order of time."""
    # Of a series that was loaded twice, the first copy is chosen.
    keys = {scan.series: key for key, scan in reversed(list(scans.items())) if scan.series}
    return [
        LooseStudy(
            study.day,
            each.patient,
            [key for key, scan in scans.items() if scan.series in study.series],
            {sequence: keys[series] for sequence, series in study.choice.scans.items()},
        )
        for each in by_patient(list(keys))
        for study in each.visits
    ]


def sort_scans(scans: Mapping[str, LooseScan], known: Mapping[str, bool]) -> dict[tuple[bool, Sequence], str]:
    """(after surgery?, sequence) to the key of a scan. Whatever is ambiguous is left out.

    `known` tells for some keys whether they are from after surgery; their neighbours follow them.
    """
    found = _sort_named({key: scan for key, scan in scans.items() if not scan.series}, known)
    taken = {side for side, _ in found} | {
        side for key, side in known.items() if not (key in scans and scans[key].series)
    }
    for side, study in _dicom_sides(dicom_studies(scans), known).items():
        if side not in taken:
            found |= {(side, sequence): key for sequence, key in study.chosen.items() if key not in known}
    return found


def _dicom_sides(studies: list[LooseStudy], known: Mapping[str, bool]) -> dict[bool, LooseStudy]:
    """One patient's only two studies are before and after. Of any others, the user must pick one scan."""
    picked = {
        side: [s for s in studies if any(known.get(key) is side for key in s.keys)] for side in (False, True)
    }
    if len(studies) == 2 and studies[0].patient.is_same(studies[1].patient):
        first, second = studies
        dated = first.day and second.day and first.day != second.day
        if (dated or any(picked.values())) and first not in picked[True] and second not in picked[False]:
            return {False: first, True: second}
    if picked[False] == picked[True]:
        return {}
    return {side: found[0] for side, found in picked.items() if len(found) == 1}


def _sort_named(
    scans: Mapping[str, LooseScan], known: Mapping[str, bool]
) -> dict[tuple[bool, Sequence], str]:
    groups: dict[tuple[bool | None, PurePath | None], list[str]] = {}
    for key, scan in scans.items():
        if key in known or recognise([scan.name]):
            groups.setdefault((_is_after(scan.name), scan.folder), []).append(key)
    sides = {
        group: _side(group, {known[key] for key in keys if key in known}) for group, keys in groups.items()
    }
    if len(sides) == 2:
        sides = dict(zip(sides, _pair(list(sides.values()), [folder for _, folder in sides]), strict=True))
    found: dict[tuple[bool, Sequence], list[str]] = {}
    for group, keys in groups.items():
        side = sides[group]
        if side is not None and list(sides.values()).count(side) == 1:
            for sequence, names in recognise((scans[key].name for key in keys), operated=side).items():
                found[side, sequence] = [key for key in keys if scans[key].name in names and key not in known]
    listed = [key for keys in found.values() for key in keys]
    return {slot: keys[0] for slot, keys in found.items() if len(keys) == 1 and listed.count(keys[0]) == 1}


def _is_after(name: str) -> bool | None:
    text = " ".join(words(name))
    for patterns in ((_BEFORE, _AFTER), (_LEADING.format("pre"), _LEADING.format("post"))):
        before, after = (bool(re.search(pattern, text)) for pattern in patterns)
        if before != after:
            return after
    return None


def _side(group: tuple[bool | None, PurePath | None], stated: set[bool]) -> bool | None:
    by_name, folder = group
    if stated:
        return stated.pop() if len(stated) == 1 and (folder or by_name is not None) else None
    return _is_after(folder.name) if by_name is None and folder else by_name


def _pair(sides: list[bool | None], folders: list[PurePath | None]) -> list[bool | None]:
    """Of two folders side by side, the one not before surgery is after it, and so is the later date."""
    first, second = folders
    if not first or not second or first == second or first.parent != second.parent:
        return sides
    if set(sides) == {False, None}:
        return [side is None for side in sides]
    one, other = [date_in_name(folder.name) for folder in (first, second)]
    if sides == [None, None] and one and other and one != other:
        return [one > other, other > one]
    return sides
