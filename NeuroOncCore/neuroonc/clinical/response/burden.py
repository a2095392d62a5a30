"""One part of the tumour through an episode: the lesions in its sum, and its nadir."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Self

from neuroonc.clinical.course import LesionSize, Observation
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.criteria import Criteria, NewLesion, Part
from neuroonc.clinical.response.sizes import has_risen, is_measurable, reaches, size
from neuroonc.clinical.response.targets import choose_targets

CLEAR_GROWTH_MM = 5.0  # of a non-target's longest diameter


class Extent(NamedTuple):
    longest_mm: float = 0
    perpendicular_mm: float = 0
    size: float = 0


@dataclass(frozen=True)
class Reading:
    """One part at one visit."""

    date: date
    lesions: dict[str, LesionSize]
    measurable: frozenset[str]
    summed: frozenset[str]  # a lesion that is gone stays in, as 0
    sum: float
    total: float  # over all lesions

    @property
    def has_measurable_target(self) -> bool:
        return bool(self.summed & self.measurable)


@dataclass(frozen=True)
class Track:
    """What the visits so far leave behind for the next."""

    criteria: Criteria
    part: Part
    baseline: Reading
    nadir: Reading
    summed: frozenset[str]
    known: frozenset[str]  # any other lesion is new
    smallest: dict[str, Extent]  # of each known lesion
    smallest_total: float
    had_pseudoprogression: bool = False

    @classmethod
    def starting(cls, visit: Observation, part: Part, chosen: Collection[str], criteria: Criteria) -> Self:
        first = _read(visit, part, choose_targets(visit, part, chosen, criteria), criteria)
        smallest = _extents(first, criteria)
        return cls(criteria, part, first, first, first.summed, frozenset(smallest), smallest, first.total)

    def read(self, visit: Observation) -> Reading:
        reading = _read(visit, self.part, self.summed, self.criteria)
        joining = {name for name in reading.measurable - self.summed if self._joins(reading.lesions[name])}
        return _read(visit, self.part, self.summed | joining, self.criteria) if joining else reading

    def grew(self, reading: Reading, since: Reading) -> bool:
        counts = self.criteria.specks_progress or since.has_measurable_target or reading.has_measurable_target
        return counts and has_risen(reading.sum, since.sum, self.criteria)

    def clearly_larger(self, reading: Reading) -> list[str]:
        """The non-targets that are progression by themselves."""
        if self.criteria.non_targets_join_sum:
            return []
        overall = has_risen(reading.total, self.smallest_total, self.criteria)
        return [
            name
            for name in (reading.measurable & self.known) - reading.summed
            if not reaches(self.smallest[name].longest_mm + CLEAR_GROWTH_MM, reading.lesions[name].longest_mm)
            or (overall and size(reading.lesions[name], self.criteria) > self.smallest[name].size)
        ]

    def lowered_by(self, reading: Reading) -> Self:
        now = _extents(reading, self.criteria)
        return replace(
            self,
            nadir=reading if reading.sum < self.nadir.sum else self.nadir,
            smallest={
                name: Extent(*map(min, extent, now.get(name, Extent())))
                for name, extent in self.smallest.items()
            },
            smallest_total=min(self.smallest_total, reading.total),
        )

    def restarted_at(self, reading: Reading) -> Self:
        """Growth is judged from this reading on, although an earlier one was smaller."""
        now = _extents(reading, self.criteria)
        smallest = {name: now.get(name, Extent()) for name in self.known}
        return replace(self, nadir=reading, smallest=smallest, smallest_total=reading.total)

    def knowing(self, reading: Reading, names: Collection[str]) -> Self:
        """These lesions are new no longer."""
        now = _extents(reading, self.criteria)
        smallest = {name: now.get(name, Extent()) for name in names} | self.smallest
        return replace(self, known=frozenset(smallest), smallest=smallest)

    @property
    def noun(self) -> str:
        if len(self.criteria.parts_of(self.part.tumour)) == 1:
            return "the sum"
        return "the enhancing sum" if self.part.enhancing else "the non-enhancing sum"

    def compared(self, reading: Reading, name: str, reference: Reading) -> str:
        now, then = (wording.amount(one.sum, self.criteria) for one in (reading, reference))
        return f"{self.noun} is {now}, {wording.change(reading.sum, reference.sum)} {name} of {then}"

    def _joins(self, lesion: LesionSize) -> bool:
        if lesion.id not in self.known:
            return self.criteria.new_lesion is not NewLesion.ANY_PROGRESSES
        if not self.criteria.non_targets_join_sum:
            return False
        least, now = self.smallest[lesion.id], size(lesion, self.criteria)
        if lesion.id in self.baseline.measurable:
            return has_risen(now, least.size, self.criteria)
        growth = min(lesion.longest_mm - least.longest_mm, lesion.perpendicular_mm - least.perpendicular_mm)
        needed = self.criteria.joining_growth_mm
        return now > least.size and (not needed or reaches(growth, needed))


def _read(visit: Observation, part: Part, summed: frozenset[str], criteria: Criteria) -> Reading:
    own = {lesion.id: lesion for lesion in visit.lesions if lesion.enhancing == part.enhancing}
    return Reading(
        visit.date,
        own,
        frozenset(name for name, lesion in own.items() if is_measurable(lesion, visit.slice_mm, criteria)),
        summed,
        math.fsum(size(lesion, criteria) for name, lesion in own.items() if name in summed),
        math.fsum(size(lesion, criteria) for lesion in own.values()),
    )


def _extents(reading: Reading, criteria: Criteria) -> dict[str, Extent]:
    """A rim's chords say nothing about a nodule, so one that appears has grown from nothing."""
    return {
        name: Extent() if one.rim else Extent(one.longest_mm, one.perpendicular_mm, size(one, criteria))
        for name, one in reading.lesions.items()
    }
