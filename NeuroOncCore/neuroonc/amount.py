from dataclasses import dataclass


@dataclass(frozen=True)
class Amount:
    """A volume as counted from the labels, and how far it can be trusted."""

    counted_ml: float
    member_ml: tuple[float, ...] = ()  # by each member of the ensemble; none for a given mask
    unmeasured: str | None = None  # why the count means nothing

    @property
    def ml(self) -> float | None:
        return None if self.unmeasured else self.counted_ml

    @property
    def range_ml(self) -> tuple[float, float] | None:
        if self.unmeasured or len(self.member_ml) < 2:
            return None
        return min(self.counted_ml, *self.member_ml), max(self.counted_ml, *self.member_ml)
