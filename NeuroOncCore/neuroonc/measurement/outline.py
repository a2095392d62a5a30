"""One visit's labels, with what a rule or the reader has set aside and can bring back."""

import hashlib
from dataclasses import dataclass
from enum import Enum

import numpy as np

from neuroonc.imaging.volume import Grid, Volume
from neuroonc.labels import Label, Region


class Aside(Enum):
    """Why voxels were set aside: (value in the stored map, the label they had, the label they have now)."""

    VENTRICLE = (1, Label.CAVITY, Label.BACKGROUND)
    NEW_FLAIR = (2, Label.OEDEMA, Label.BACKGROUND)
    UNRESECTED_NECROSIS = (3, Label.CAVITY, Label.NECROSIS)
    REJECTED_NECROSIS = (4, Label.NECROSIS, Label.BACKGROUND)
    REJECTED_OEDEMA = (5, Label.OEDEMA, Label.BACKGROUND)
    REJECTED_ENHANCING = (6, Label.ENHANCING, Label.BACKGROUND)
    REJECTED_NON_ENHANCING = (7, Label.OEDEMA, Label.BACKGROUND)

    def __init__(self, code: int, was: Label, now: Label) -> None:
        self.code, self.was, self.now = code, was, now


REJECTED_SIGNAL = (Aside.REJECTED_NECROSIS, Aside.REJECTED_OEDEMA, Aside.REJECTED_NON_ENHANCING)
REJECTED = (*REJECTED_SIGNAL, Aside.REJECTED_ENHANCING)


@dataclass(frozen=True, eq=False)
class Outline:
    """All three maps share one box of the visit's grid."""

    labels: Volume
    aside: np.ndarray  # Aside codes
    non_enhancing: np.ndarray  # the part of the FLAIR signal that the reader calls tumour

    @classmethod
    def of(
        cls, labels: Volume, aside: Volume | None = None, non_enhancing: Volume | None = None
    ) -> "Outline":
        """From maps of any extent on one lattice. Non-enhancing tumour counts as FLAIR signal."""
        parts = [part.cropped() for part in (labels, aside, non_enhancing) if part is not None]
        box = labels.grid.around(*([part.grid for part in parts if part.values.any()] or [parts[0].grid]))
        values, codes, marked = (
            np.zeros(box.shape, np.uint8) if part is None else part.on(box).values.astype(np.uint8)
            for part in (labels, aside, non_enhancing)
        )
        marked = (marked > 0) & (values != Label.ENHANCING.value)
        values[marked & ~Region.WHOLE.of(values)] = Label.OEDEMA
        return cls(Volume(values, box.affine), codes, marked)

    @property
    def aside_map(self) -> Volume:
        return self.labels.with_values(self.aside)

    @property
    def non_enhancing_map(self) -> Volume:
        return self.labels.with_values(self.non_enhancing)

    def region(self, region: Region) -> Volume:
        return self.labels.with_values(region.of(self.labels.values))

    def label(self, label: Label) -> Volume:
        return self.labels.with_values(self.labels.values == label.value)

    def aside_as(self, *kinds: Aside) -> Volume:
        """Voxels that have been painted since are no longer aside."""
        masks = [(self.aside == kind.code) & (self.labels.values == kind.now.value) for kind in kinds]
        return self.labels.with_values(np.logical_or.reduce(masks))

    def set_aside(self, where: Volume, *kinds: Aside) -> "Outline":
        labels, aside = self.labels.values.copy(), self.aside.copy()
        chosen = where.on(self.labels.grid).values != 0
        for kind in kinds:
            voxels = chosen & (self.labels.values == kind.was.value)
            if kind is Aside.REJECTED_NON_ENHANCING:
                voxels &= self.non_enhancing
            labels[voxels], aside[voxels] = kind.now, kind.code
        return Outline(self.labels.with_values(labels), aside, self.non_enhancing & (labels > 0))

    def restore(self, where: Volume) -> "Outline":
        labels, aside = self.labels.values.copy(), self.aside.copy()
        chosen = where.on(self.labels.grid).values != 0
        for kind in Aside:
            voxels = chosen & self.aside_as(kind).values
            labels[voxels], aside[voxels] = kind.was, 0
        marked = self.non_enhancing | (chosen & self.aside_as(Aside.REJECTED_NON_ENHANCING).values)
        return Outline(self.labels.with_values(labels), aside, marked)

    def digest(self, grid: Grid) -> str:
        """Equal for equal labels in the same voxels of the visit's grid, whatever box holds them."""
        marked = self.labels.with_values(self.labels.values + 8 * self.non_enhancing.view(np.uint8)).cropped()
        place = np.rint(grid.indices(marked.grid.corners())).astype("<i4") * marked.values.any()
        return hashlib.sha256(place.tobytes() + marked.values.tobytes()).hexdigest()[:16]
