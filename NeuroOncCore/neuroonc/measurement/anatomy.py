"""The anatomy model's regions, as one map that can be stored with a result."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from neuroonc.imaging.volume import Volume

ANATOMY = "anatomy"  # the map's name among a visit's evidence maps
LEFT, BRAIN = 16, 32  # bits above a voxel's Structure


class Structure(IntEnum):
    """In the order of the model's outputs."""

    OTHER = 0
    LATERAL_VENTRICLES = 1
    MIDLINE_VENTRICLES = 2  # third and fourth
    CALLOSUM = 3
    SENSORIMOTOR = 4
    BROCA = 5
    WERNICKE = 6
    INSULA = 7
    BASAL_GANGLIA = 8
    THALAMUS = 9
    BRAINSTEM = 10
    CEREBELLUM = 11


VENTRICLES = (Structure.LATERAL_VENTRICLES, Structure.MIDLINE_VENTRICLES)
HINDBRAIN = (Structure.BRAINSTEM, Structure.CEREBELLUM)


@dataclass(frozen=True, eq=False)
class Anatomy:
    codes: Volume  # at 2 mm: a Structure, plus LEFT and BRAIN where they hold

    def of(self, *structures: Structure) -> Volume:
        return self.codes.with_values(np.isin(self.codes.values % LEFT, structures))

    @property
    def brain(self) -> Volume:
        return self.codes.with_values(self.codes.values & BRAIN > 0)

    @property
    def left(self) -> Volume:
        """The patient's left. It means something only within the brain."""
        return self.codes.with_values(self.codes.values & LEFT > 0)
