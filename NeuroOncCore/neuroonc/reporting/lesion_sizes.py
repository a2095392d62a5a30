"""One connected lesion's three measures as JSON."""

from dataclasses import dataclass
from typing import Any

from neuroonc.imaging.volume import Grid
from neuroonc.measurement.diameters.result import Diameters, slice_axis
from neuroonc.measurement.diameters.spatial import diameters_25d
from neuroonc.measurement.parts import Part, Ruler
from neuroonc.measurement.visit import Visit


@dataclass(frozen=True, eq=False)
class Measurement:
    """Of one label map. The parts are in the order of the document's lesions."""

    document: dict[str, Any]
    visit: Visit
    parts: list[Part]


def diameters_json(diameters: Diameters) -> dict[str, Any]:
    return {
        "longest_ras": diameters.longest.round(2).tolist(),
        "perpendicular_ras": diameters.perpendicular.round(2).tolist(),
    }


def size_json(part: Part, grid: Grid, ruler: Ruler) -> dict[str, Any]:
    """`grid` is the whole scan's, for the number of the slice."""
    planar, spatial = part.diameters, diameters_25d(part.mask, ruler.across_necrosis)
    return {
        "longest_mm": planar.longest_mm,
        "perpendicular_mm": planar.perpendicular_mm,
        "product_mm2": planar.product_mm2,
        "longest_25d_mm": spatial.longest_mm,
        "perpendicular_25d_mm": spatial.perpendicular_mm,
        "product_25d_mm2": spatial.product_mm2,
        "volume_ml": part.mask.ml,
        "slice": round(float(grid.indices(planar.longest.mean(0))[slice_axis(grid, ruler.plane)])),
        "diameters": diameters_json(planar),
        "diameters_25d": diameters_json(spatial),
    }


def flat(entry: dict[str, Any]) -> dict[str, Any]:
    """A JSON entry as a table's row: lists of words are joined, and deeper values are left out."""
    shallow = {k: v for k, v in entry.items() if not isinstance(v, dict) and k not in ("lesions", "parts")}
    return {
        key: "; ".join(value) if isinstance(value, list | tuple) else value for key, value in shallow.items()
    }
