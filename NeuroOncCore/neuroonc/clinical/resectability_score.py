"""From millimetres and a reader's word to the five features, and from those to a probability."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import product
from typing import Any, Self

from neuroonc.clinical.resectability import FEATURES, PUBLISHED, ResectabilityModel, grade, points
from neuroonc.errors import InputError

VENTRICLE_MM, LARGE_MM, OEDEMA_MM = 10, 40, 10  # Marcus 2017
CONTACT_MM = 1  # half a voxel of the anatomy map
ACROSS_MM = 5  # a tumour that only leans on the falx spills up to 4 mm over the map's midline
MARGIN_MM = 2  # one voxel of that map
GRAZE_ML = 0.25  # a tumour 40 mm wide that dips one such voxel into a structure


class Dominant(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    BOTH = "both"

    @property
    def sides(self) -> tuple[str, ...]:
        return ("left", "right") if self is Dominant.BOTH else (self.value,)


@dataclass(frozen=True)
class Call:
    """What a measurement says of a feature. None: it could not be made."""

    present: bool | None = None
    borderline: bool = False


def closer_than(mm: float, limit: float) -> Call:
    return Call(mm < limit, abs(mm - limit) <= MARGIN_MM)


def at_least(mm: float, limit: float) -> Call:
    return Call(mm >= limit, abs(mm - limit) <= MARGIN_MM)


def reaches(gap_mm: float, overlap_ml: float) -> Call:
    near = closer_than(gap_mm, CONTACT_MM)
    return Call(near.present, near.borderline and overlap_ml < GRAZE_ML)


def either(*calls: Call) -> Call:
    if Call(True) in calls:
        return Call(True)
    if any(call.present for call in calls):
        return Call(True, True)
    return Call() if Call() in calls else Call(False, any(call.borderline for call in calls))


@dataclass(frozen=True)
class Scoring:
    """What the reader states or chooses."""

    dominant: Dominant = Dominant.LEFT
    overrides: Mapping[str, bool] = field(default_factory=dict)  # by feature
    model: ResectabilityModel = PUBLISHED

    def __post_init__(self) -> None:
        if unknown := [name for name in self.overrides if name not in FEATURES]:
            raise InputError(f"{unknown[0]!r} is not a feature. They are: {', '.join(FEATURES)}.")
        if self.dominant not in tuple(Dominant):
            raise InputError(f"The dominant side must be one of: {', '.join(Dominant)}.")
        ordered = {name: bool(self.overrides[name]) for name in FEATURES if name in self.overrides}
        object.__setattr__(self, "overrides", ordered)
        object.__setattr__(self, "dominant", Dominant(self.dominant))

    def to_json(self) -> dict[str, Any]:
        model = None if self.model == PUBLISHED else self.model.to_json()
        return {"dominant": self.dominant, "overrides": self.overrides, "model": model}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        model = ResectabilityModel.from_json(stored["model"]) if stored["model"] else PUBLISHED
        return cls(stored["dominant"], stored["overrides"], model)


@dataclass(frozen=True)
class Score:
    calls: Mapping[str, Call]  # for every feature
    scoring: Scoring
    out_of_scope: str | None = None  # why the model does not apply

    @property
    def features(self) -> dict[str, bool | None]:
        return {name: self.scoring.overrides.get(name, self.calls[name].present) for name in FEATURES}

    @property
    def unknown(self) -> list[str]:
        return [name for name, present in self.features.items() if present is None]

    @property
    def borderline(self) -> list[str]:
        """The reader's word settles a feature."""
        return [n for n in FEATURES if self.calls[n].borderline and n not in self.scoring.overrides]

    @property
    def points(self) -> int | None:
        return None if self.out_of_scope or self.unknown else points(self._completions([])[0])

    @property
    def grade(self) -> str | None:
        return None if self.points is None else grade(self.points)

    @property
    def probability(self) -> float | None:
        return None if self.points is None else self.scoring.model.probability(self._completions([])[0])

    @property
    def range(self) -> tuple[float, float] | None:
        """Over every way in which the unknown and borderline features could fall."""
        if self.out_of_scope or not (doubtful := self.unknown + self.borderline):
            return None
        found = list(map(self.scoring.model.probability, self._completions(doubtful)))
        return min(found), max(found)

    def either_way(self, name: str) -> tuple[float, float] | None:
        """The probability with this feature present and with it absent, if all the others are known."""
        if self.out_of_scope or set(self.unknown) - {name}:
            return None
        present, absent = map(self.scoring.model.probability, self._completions([name]))
        return present, absent

    def _completions(self, names: list[str]) -> list[dict[str, bool]]:
        known = {name: bool(present) for name, present in self.features.items()}
        return [
            known | dict(zip(names, way, strict=True)) for way in product((True, False), repeat=len(names))
        ]
