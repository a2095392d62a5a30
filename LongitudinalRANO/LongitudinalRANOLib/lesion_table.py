"""What the lesion-by-visit table lists, in which order, and in which words."""

from neuroonc.measurement.tracked import TrackedLesion
from neuroonc.reporting.course import SeriesResult

SPECK_ML = 0.5  # a ball of 10 mm, the least that is measurable


def in_order(result: SeriesResult) -> list[str]:
    """All lesions: targets, then proposals, then the flagged, then the rest; each kind by size."""

    def rank(name: str) -> tuple:
        course = _course(result, name)
        proposed = any(each.proposal for each in course)
        flagged = any(part.flags for each in course for part in each.parts)
        if _is_target(result, name):
            return 3, _largest_ml(course)
        return 2 if proposed else int(flagged), _largest_ml(course)

    return sorted(result.names, key=rank, reverse=True)


def specks(result: SeriesResult) -> list[str]:
    """The lesions that stay small, are no target, and bear no decision of the reader's."""

    def is_speck(course: list[TrackedLesion]) -> bool:
        decided = any(each.rejected or each.dragged or (each.new and not each.proposal) for each in course)
        return _largest_ml(course) < SPECK_ML and not decided

    return [name for name in result.names if is_speck(_course(result, name)) and not _is_target(result, name)]


def specks_text(result: SeriesResult, names: list[str]) -> str:
    new = sum(any(each.proposal for each in _course(result, name)) for name in names)
    text = f"List {len(names)} speck{'s' if len(names) > 1 else ''} under {SPECK_ML} ml"
    return f"{text}, {new} new" if new else text


def row(result: SeriesResult, name: str) -> list[str]:
    by_volume = result.reading.criteria.by_volume
    return [
        f"{name}, target" if _is_target(result, name) else name,
        *(_cell(visit.lesions.get(name), by_volume) for visit in result.visits),
    ]


def describe(lesion: TrackedLesion) -> str:
    if lesion.merged_into and not lesion.parts:
        return f"merged with {lesion.merged_into}."
    if not lesion.parts:
        return "rejected." if lesion.rejected else "absent."
    lines = lesion.diameters
    words = [f"{lines.longest_mm:.1f} × {lines.perpendicular_mm:.1f} mm", f"{lesion.volume_ml:.2f} ml"]
    if len(lesion.parts) > 1:
        words.append(f"{len(lesion.parts)} fragments")
    if abs(lesion.product_mm2 - lines.product_mm2) > 1:
        words.append(f"counted as {lesion.product_mm2:.0f} mm²")
    if lesion.dragged:
        words.append("by your lines")
    if lesion.rim:
        words.append("a cavity's rim")
    words += sorted({flag for part in lesion.parts for flag in part.flags})
    return ", ".join(words) + (". A proposal: it counts once you accept it." if lesion.proposal else ".")


def _course(result: SeriesResult, name: str) -> list[TrackedLesion]:
    return [visit.lesions[name] for visit in result.visits if name in visit.lesions]


def _largest_ml(course: list[TrackedLesion]) -> float:
    return max((each.volume_ml for each in course), default=0)


def _is_target(result: SeriesResult, name: str) -> bool:
    baselines = (visit for visit in result.visits if visit.call.baseline_date == visit.date)
    return any(name in visit.call.targets for visit in baselines)


def _cell(lesion: TrackedLesion | None, by_volume: bool) -> str:
    if not lesion or not lesion.parts:
        return "–" if not lesion else f"in {lesion.merged_into}" if lesion.merged_into else "rejected"
    lines = lesion.diameters
    size = (
        f"{lesion.volume_ml:.2f} ml" if by_volume else f"{lines.longest_mm:.0f}×{lines.perpendicular_mm:.0f}"
    )
    return size + (" new?" if lesion.proposal else " new" if lesion.new else " rim" if lesion.rim else "")
