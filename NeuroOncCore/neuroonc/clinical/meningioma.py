"""What a reader says about one meningioma."""

from dataclasses import dataclass, field
from enum import StrEnum


class Site(StrEnum):
    CONVEXITY = "convexity"
    FALX = "falx"
    SKULL_BASE = "skull-base"
    POSTERIOR_FOSSA = "posterior-fossa"
    OTHER = "other"

    @property
    def words(self) -> str:
        return "another site" if self is Site.OTHER else self.replace("-", " ")

    @property
    def basal(self) -> bool:
        return self in (Site.SKULL_BASE, Site.POSTERIOR_FOSSA)


class Shape(StrEnum):
    REGULAR = "regular"
    IRREGULAR = "irregular"


@dataclass(frozen=True)
class Answers:
    """None is unanswered."""

    location: Site | None = None
    shape: Shape | None = None
    recurrent: bool | None = None
    invasion: bool | None = None  # of a sinus, an artery or bone
    values: dict[str, str] = field(default_factory=dict)  # whatever else a centre's model needs, as typed

    def __post_init__(self) -> None:
        """Scenes and scripts give plain text."""
        object.__setattr__(self, "location", self.location and Site(self.location))
        object.__setattr__(self, "shape", self.shape and Shape(self.shape))
