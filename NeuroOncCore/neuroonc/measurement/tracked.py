"""One named lesion at one visit, and its size for a response call."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from neuroonc.clinical.course import LesionSize
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.result import Diameters
from neuroonc.measurement.parts import CELLS, Part

HOLLOW_BELOW = 0.6  # of the solid ellipsoid with the same second moments


@dataclass(eq=False)
class TrackedLesion:
    name: str
    enhancing: bool
    parts: list[Part] = field(default_factory=list)
    rejected: list[Volume] = field(default_factory=list)
    merged_into: str | None = None
    dragged: Diameters | None = None  # the reader's lines, in place of the main part's
    unbroken: "TrackedLesion | None" = (
        None  # itself at an earlier visit, if it is a rim that has broken since
    )
    proposal: bool = False  # new, and not accepted
    new: bool = False

    @property
    def present(self) -> bool:
        return bool(self.parts or self.rejected)

    @property
    def point_ras(self) -> np.ndarray:
        """On the slice where it is measured."""
        return self.diameters.longest.mean(0) if self.parts else self.rejected[0].points(2).mean(0)

    @property
    def main(self) -> Part:
        return max(self.parts, key=lambda part: (not part.rim, part.called.product_mm2))

    @property
    def diameters(self) -> Diameters:
        return self.dragged or self.main.called

    @property
    def rim(self) -> bool:
        return self.main.rim and not self.dragged

    @property
    def volume_ml(self) -> float:
        return sum(part.mask.ml for part in self.parts)

    @property
    def product_mm2(self) -> float:
        """The fragments of a split lesion add up. A rim's would give any figure, so it goes by volume."""
        if self.unbroken and not self.dragged:
            return self.scaled_from(self.unbroken)
        main = self.main
        others = [part for part in self.parts if part is not main and part.rim == main.rim]
        return self.diameters.product_mm2 + sum(part.called.product_mm2 for part in others)

    @cached_property
    def hollow(self) -> bool:
        points = CELLS.points(np.concatenate([part.footprint.cells for part in self.parts]))
        if len(points) < 30:
            return False
        solid_ml = 4 / 3 * np.pi * np.sqrt(max(np.linalg.det(5 * np.cov(points.T)), 0)) / 1000
        return bool(self.volume_ml < HOLLOW_BELOW * solid_ml)

    def size(self) -> LesionSize:
        diameters, main = self.diameters, self.main
        return LesionSize(
            id=self.name,
            longest_mm=diameters.longest_mm,
            perpendicular_mm=diameters.perpendicular_mm,
            through_mm=main.through_mm,
            product_mm2=self.product_mm2,
            volume_mm3=1000 * self.volume_ml,
            slices=main.slices,
            rim=self.rim,
            enhancing=self.enhancing,
        )

    def scaled_from(self, earlier: "TrackedLesion") -> float:
        """The product that the earlier lesion would have at this volume and its own shape."""
        return earlier.product_mm2 * (self.volume_ml / earlier.volume_ml) ** (2 / 3)

    def member_ratio(self, member: int) -> float:
        """How much larger one member of the ensemble sees it."""
        ratios = (
            part.member_ratios[member] if member < len(part.member_ratios) else 1 for part in self.parts
        )
        return (
            sum(ratio * part.mask.ml for ratio, part in zip(ratios, self.parts, strict=True)) / self.volume_ml
        )


def mark_broken_rims(course: list[TrackedLesion], across_necrosis: bool) -> None:
    """`course` is one lesion's appearances within one episode, in order."""
    whole = course[0]
    for lesion in course[1:]:
        # Measured across its necrosis, a ring loses most of its size at the first gap.
        opened = across_necrosis and lesion.product_mm2 < lesion.scaled_from(whole) / 2
        fragmented = 1 < len(lesion.parts) != len(whole.parts)
        if (fragmented or opened) and whole.hollow and lesion.hollow:
            lesion.unbroken = whole
        else:
            whole = lesion
