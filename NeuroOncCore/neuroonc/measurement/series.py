"""A patient's visits, each on its own grid and placed in one common frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroonc.measurement.visit import Visit


@dataclass(frozen=True, eq=False)
class PlacedVisit:
    visit: Visit
    placement: dict[str, Any]  # "matrix_ras" into the common frame, and "doubt" if it cannot be relied on
    model_version: str

    @classmethod
    def unmoved(cls, visit: Visit) -> "PlacedVisit":
        return cls(visit, {"matrix_ras": np.eye(4).tolist(), "doubt": None}, "")

    @property
    def to_common(self) -> np.ndarray:
        return np.array(self.placement["matrix_ras"])
