"""What is measurable, and when one size counts as larger than another."""

from neuroonc.clinical.course import LesionSize
from neuroonc.clinical.response.criteria import Criteria

MEASURABLE_MM = 10.0
THICK_SLICE_MM = 5.0
TOLERANCE = 1e-9  # relative; thresholds are inclusive and compared unrounded


def size(lesion: LesionSize, criteria: Criteria) -> float:
    return lesion.volume_mm3 if criteria.by_volume else lesion.product_mm2


def is_measurable(lesion: LesionSize, slice_mm: float, criteria: Criteria) -> bool:
    if lesion.rim and not criteria.counts_rims:
        return False
    if not criteria.size_limit:
        return True
    extents = [lesion.longest_mm, lesion.perpendicular_mm]
    if criteria.limit_through_plane:
        extents.append(lesion.through_mm)
    # Headers give 5 mm as 5.0001.
    least = 2 * slice_mm if round(slice_mm, 2) > THICK_SLICE_MM else MEASURABLE_MM
    return lesion.slices >= 2 and reaches(min(extents), least)


def reaches(value: float, limit: float) -> bool:
    return value >= limit * (1 - TOLERANCE)


def progression_limit(reference: float, criteria: Criteria) -> float:
    return reference * (1 + criteria.progression_percent / 100)


def response_limit(baseline: float, percent: float) -> float:
    return baseline * (1 - percent / 100)


def has_risen(value: float, reference: float, criteria: Criteria) -> bool:
    return value > 0 and reaches(value, progression_limit(reference, criteria))
