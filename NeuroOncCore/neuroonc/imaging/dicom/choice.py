"""Choosing one study's T1c, T1, T2 and FLAIR among its series."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Series
from neuroonc.imaging.dicom.weighting import MIN_SLICES, is_derived, says_contrast, weighting
from neuroonc.imaging.sequences import Sequence

PARTIAL = 0.7  # of the longest rival's reach: a slab, or a scan that was broken off
THINNER = 0.8


@dataclass(frozen=True)
class Choice:
    scans: dict[Sequence, Series]
    passed: dict[Series, str]  # why each other series was not taken
    problems: dict[Sequence, str]  # of sequences that are there, but damaged or ambiguous

    def checked(self) -> dict[Sequence, Series]:
        if self.problems:
            raise InputError(" ".join(self.problems.values()))
        return self.scans


def choose(study: Collection[Series], chosen: Mapping[Sequence, Series | None] | None = None) -> Choice:
    """`chosen` wins, and None there leaves a sequence out."""
    chosen, ordered = chosen or {}, sorted(study, key=in_order)
    kinds = {series: weighting(series) for series in ordered}
    t1s = [series for series in ordered if kinds[series] is Sequence.T1]
    kinds |= _by_contrast(t1s, ordered)
    scans = {sequence: series for sequence, series in chosen.items() if series}
    passed = {series: kind for series, kind in kinds.items() if not isinstance(kind, Sequence)}
    problems = {}
    for sequence in Sequence:
        rivals = [series for series in ordered if kinds[series] is sequence and series not in scans.values()]
        if sequence in chosen:
            passed |= dict.fromkeys(rivals, f"a {sequence.display_name}, but you chose otherwise")
            continue
        left = _narrowed(rivals, sequence, passed)
        if len(left) == 1 and not left[0].fault:
            scans[sequence] = left[0]
        elif left:
            problems[sequence] = _problem(sequence, left)
            passed |= {s: f"a {sequence.display_name}, but {s.fault or 'as good as another'}" for s in left}
    return Choice(
        {sequence: scans[sequence] for sequence in Sequence if sequence in scans},
        {series: passed[series] for series in ordered if series not in scans.values()},
        problems,
    )


def in_order(series: Series) -> tuple[datetime, int]:
    return series.acquired or datetime.max, series.number or 0


def _by_contrast(t1s: list[Series], study: list[Series]) -> dict[Series, Sequence | str]:
    """Contrast stays in the head, so what is known of one series tells of those before and after it."""
    originals = [series for series in study if not is_derived(series)]
    said = {series: says_contrast(series) for series in study}
    tagged = [series for series in t1s if series.acquisition.agent]
    copied = len(tagged) == len(t1s) or any(said[series] is False for series in tagged)
    kinds: dict[Series, Sequence | str] = {}
    for series in t1s:
        after, place = said[series], in_order(series)
        if after is None and series in originals:
            injected = series.acquisition.injected
            if any(said[other] and in_order(other) < place for other in originals):
                after = True
            elif any(said[other] is False and in_order(other) > place for other in originals):
                after = False
            elif injected and series.acquired:
                after = series.acquired >= injected
        if after is None and not (copied and series in tagged):
            after = series in tagged
        if after is None:
            kinds[series] = _with_copied_agent(series, [s for s in t1s if s in originals] or t1s)
        else:
            kinds[series] = Sequence.T1C if after else Sequence.T1
    return kinds


def _with_copied_agent(series: Series, t1s: list[Series]) -> Sequence | str:
    """All T1s name the agent. The last is after it; the first is taken as plain, and the images must agree."""
    if series == t1s[-1]:
        return Sequence.T1C
    return Sequence.T1 if series == t1s[0] else "a T1 that may be before or after contrast"


def _narrowed(rivals: list[Series], sequence: Sequence, passed: dict[Series, str]) -> list[Series]:
    """The rules in order. Each drops the rivals that fail it, unless all do."""

    def keep(good: list[Series], reason: str) -> list[Series]:
        losers = [series for series in rivals if good and series not in good]
        passed.update({s: f"a {sequence.display_name}, but {s.fault or reason}" for s in losers})
        return good or rivals

    def reach(series: Series) -> float:
        return series.acquisition.slices * series.acquisition.slice_mm

    few = [series for series in rivals if series.acquisition.slices < MIN_SLICES]
    passed.update(dict.fromkeys(few, f"a {sequence.display_name}, but has fewer than {MIN_SLICES} slices"))
    if not (rivals := [series for series in rivals if series not in few]):
        return []
    rivals = keep([series for series in rivals if not series.fault], "")
    longest = max(map(reach, rivals))
    rivals = keep([s for s in rivals if reach(s) >= min(PARTIAL * longest, 120)], "covers less of the head")
    rivals = keep([series for series in rivals if not is_derived(series)], "is derived")
    if sequence is Sequence.T1:
        rivals = keep([s for s in rivals if says_contrast(s) is False], "is not described as plain")
    thinnest = min(series.acquisition.slice_mm for series in rivals)
    rivals = keep([s for s in rivals if THINNER * s.acquisition.slice_mm <= thinnest], "has thicker slices")
    return keep([s for s in rivals if in_order(s) == in_order(rivals[-1])], "a later one is as good")


def _problem(sequence: Sequence, left: list[Series]) -> str:
    name = sequence.display_name
    if left[0].fault:
        faults = "; ".join(f"{series.name} {series.fault}" for series in left)
        return (
            f"The {name} cannot be used: {faults}. Export it again, choose another series, or leave it out."
        )
    return f"There is more than one {name}: {', '.join(series.name for series in left)}. Name the one to use."
