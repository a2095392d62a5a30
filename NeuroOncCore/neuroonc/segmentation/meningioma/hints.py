"""What the reader says about where the tumour is."""

from dataclasses import dataclass

Point = tuple[float, float, float]  # RAS millimetres


@dataclass(frozen=True)
class Hints:
    include: tuple[Point, ...] = ()  # the first is the click
    exclude: tuple[Point, ...] = ()
    box: tuple[Point, Point] | None = None  # opposite corners; it limits the outline, and needs no point
