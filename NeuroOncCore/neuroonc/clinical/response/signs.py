"""The signs of progression at one visit, before any question of confirmation."""

from collections.abc import Iterator
from dataclasses import dataclass

from neuroonc.clinical.course import Clinical
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.burden import Reading, Track
from neuroonc.clinical.response.criteria import NewLesion
from neuroonc.clinical.response.state import Visit


@dataclass(frozen=True)
class Sign:
    what: str
    decisive: bool = False  # it needs no confirmation
    risen: int | None = None  # the part, if the sign is its sum


def signs_at(visit: Visit) -> list[Sign]:
    signs = []
    for index, (track, reading) in enumerate(visit.parts):
        if track.grew(reading, track.nadir):
            signs.append(Sign(track.compared(reading, "the nadir", track.nadir), risen=index))
        else:
            signs.extend(_non_targets(track, reading))
        signs.extend(_new_lesions(visit, track, reading))
    return [*signs, *_stated(visit)]


def _non_targets(track: Track, reading: Reading) -> Iterator[Sign]:
    for name in sorted(larger := track.clearly_larger(reading)):
        lesion, least = reading.lesions[name], track.smallest[name]
        yield Sign(
            f"non-target lesion {name} has grown from {least.longest_mm:.1f} × {least.perpendicular_mm:.1f} "
            f"to {lesion.longest_mm:.1f} × {lesion.perpendicular_mm:.1f} mm"
        )
    back = track.known.intersection(reading.lesions)
    if back and not larger and track.criteria.specks_progress and reading.total and not track.smallest_total:
        total = wording.amount(reading.total, track.criteria)
        yield Sign(f"disease is back after it had all gone ({wording.lesions(back)}, {total})")


def _new_lesions(visit: Visit, track: Track, reading: Reading) -> Iterator[Sign]:
    rule = visit.criteria.new_lesion
    if rule is NewLesion.JOINS_SUM:
        return
    counted = set(reading.lesions if rule is NewLesion.ANY_PROGRESSES else reading.measurable)
    if visit.findings.out_of_field and (outside := counted - set(track.baseline.lesions)):
        yield Sign(f"{_new(outside, reading)}, outside the radiation field", decisive=True)
    elif (new := counted - track.known) and not joins_quietly(visit):
        yield Sign(_new(new, reading))


def joins_quietly(visit: Visit) -> bool:
    """Soon after radiotherapy, a new measurable lesion only adds to the sum."""
    inside = visit.window is not None and visit.window.certain
    return inside and visit.criteria.new_lesion is NewLesion.MEASURABLE_PROGRESSES


def _new(names: set[str], reading: Reading) -> str:
    largest = max((reading.lesions[name] for name in sorted(names)), key=lambda lesion: lesion.product_mm2)
    diameters = f"{largest.longest_mm:.1f} × {largest.perpendicular_mm:.1f} mm"
    if len(names) == 1:
        return f"{wording.lesions(names)} ({diameters}) is new"
    return f"{wording.lesions(names)} (up to {diameters}) are new"


def _stated(visit: Visit) -> Iterator[Sign]:
    findings, criteria = visit.findings, visit.criteria
    if findings.flair_increase and criteria.uses_flair:
        yield Sign("the T2/FLAIR signal has increased significantly")
    if findings.leptomeningeal and criteria.leptomeningeal_progresses:
        yield Sign("there is leptomeningeal disease", decisive=True)
    elif findings.leptomeningeal and criteria.new_lesion is NewLesion.ANY_PROGRESSES:
        yield Sign("there is leptomeningeal disease", decisive=findings.out_of_field)
    if findings.clinical == Clinical.WORSE:
        yield Sign("the patient is worse because of the tumour", decisive=not criteria.window_holds_decline)
