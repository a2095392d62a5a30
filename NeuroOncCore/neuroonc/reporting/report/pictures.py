"""Which slices a report shows, and what is said under each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.volume import Volume, transform_points
from neuroonc.measurement.diameters.result import Plane
from neuroonc.reporting.course import call_name
from neuroonc.reporting.curves import Course
from neuroonc.reporting.report.slices import View, draw
from neuroonc.reporting.summary import Item, ScanOf, Summary, VisitSummary

KEY_PIXELS, LATER_PIXELS = 640, 420
ON_SLICE_MM = 0.1
MAX_NAMED = 3  # lesions on one picture
MAX_OTHERS = 20  # lesions with a picture of their own


@dataclass(frozen=True, eq=False)
class Shot:
    visit: VisitSummary
    view: View
    title: str
    item: Item | None = None  # what it is a picture of
    note: str = ""

    @property
    def items(self) -> list[Item]:
        """Its own, and the others that were measured on this very slice."""
        others = [each for each in self.visit.items if each is not self.item and self._measured_here(each)]
        return [*filter(None, [self.item]), *others][:MAX_NAMED]

    def _measured_here(self, item: Item) -> bool:
        return bool(item.diameters and np.abs(self.view.local(_ends(item))[:, 2]).max() < ON_SLICE_MM)


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    title: str
    caption: list[str]


@dataclass(frozen=True)
class Pictures:
    key: list[Picture]
    later: dict[str, list[Picture]]  # by heading


def pictures_of(summary: Summary, scan_of: ScanOf) -> Pictures:
    """Each scan is read once, and only those of the first page are in memory together."""
    if not summary.visits:
        return Pictures([], {})
    visits, last = summary.visits, summary.visits[-1]
    key = _course(visits, summary.course) if summary.course else _three_planes(visits)
    scans = {visit: _scan(scan_of, visit) for visit in {last, *(shot.visit for shot in key)}}
    key = [_fitted(shot, scans[shot.visit]) for shot in key]
    key = _at_one_scale(key if summary.course else _at_one_place(key))

    def later(shot: Shot) -> Picture:
        scan = scans[shot.visit] if shot.visit in scans else _scan(scan_of, shot.visit)
        return _picture(_fitted(shot, scan), scan, LATER_PIXELS)

    def shown(shot: Shot) -> bool:
        return any(each.visit is shot.visit and shot.item in (None, *each.items) for each in key)

    each_visit = [_own(visit, _dated(visit)) for visit in visits]
    others = [shot for item in last.items if not shown(shot := _of(last, item, f"Lesion {item.name}"))]
    heading = f"Other lesions: {last.title}" if len(visits) > 1 else "Other lesions"
    heading += f" (the first {MAX_OTHERS} of {len(others)})" * (len(others) > MAX_OTHERS)
    galleries = {
        "Each visit": [] if all(map(shown, each_visit)) else each_visit,
        heading: others[:MAX_OTHERS],
    }
    return Pictures(
        [_picture(shot, scans[shot.visit], KEY_PIXELS) for shot in key],
        {title: list(map(later, shots)) for title, shots in galleries.items() if shots},
    )


def size_text(item: Item) -> str:
    lines = item.diameters
    return f"{lines.longest_mm:.1f} × {lines.perpendicular_mm:.1f}" if lines else "–"


def ml_text(ml: float) -> str:
    return "<0.01" if ml < 0.005 else f"{ml:.2f}"


def _three_planes(visits: Sequence[VisitSummary]) -> list[Shot]:
    """A row for each visit. Before surgery, it shows the place of the largest remnant."""
    last, shots = visits[-1], []
    for visit in visits:
        same = visit is not last and visit.placed
        for shot in _planes(last if same else visit):
            title = visit.title if len(visits) > 1 else ""
            if same:
                view = shot.view.moved(_between(last, visit))
                shots.append(Shot(visit, view, title, note="The same place as below"))
            else:
                shots.append(
                    replace(shot, title=title, note="" if visit.placed else "Not aligned with below")
                )
    return shots


def _planes(visit: VisitSummary) -> list[Shot]:
    first = _own(visit, "")
    others = [plane for plane in Plane if plane is not first.view.plane]
    views = [View.through(first.view.centre, visit.record.grid, plane) for plane in others]
    return [first, *(Shot(visit, view, "") for view in views)]


def _course(visits: Sequence[VisitSummary], course: Course) -> list[Shot]:
    """One lesion at baseline, nadir and now; then a new lesion that these do not show."""
    last, roles = visits[-1], {}
    for visit in visits:
        held = {"baseline": course.baseline, "nadir": course.nadir, "current": last.day}
        if names := [role for role, day in held.items() if day == visit.day]:
            roles[visit] = " and ".join(names).capitalize()
    seen = [(visit, item) for visit in reversed(roles) for item in visit.items]
    old = [(visit, item) for visit, item in seen if not _is_new(item)]
    lead = next(iter([each for each in old if "target" in each[1].remarks] or old or seen), None)
    new = next((item for item in last.items if _is_new(item)), None)
    if new and new in _following(last, "", lead).items:
        new = None
    if len(visits) > 1 and len(roles) + bool(new) < 3:
        roles.setdefault(visits[-2], "Previous")
    shots = [
        _following(visit, f"{roles[visit]}\n{_dated(visit)}", lead) for visit in visits if visit in roles
    ]
    return shots + ([_of(last, new, f"New lesion\n{last.title}")] if new else [])


def _following(visit: VisitSummary, title: str, lead: tuple[VisitSummary, Item] | None) -> Shot:
    """That lesion at this visit or, where it is not seen, its place."""
    if lead is None:
        return _own(visit, title)
    where, lesion = lead
    if item := next((each for each in visit.items if each.name == lesion.name), None):
        return _of(visit, item, title)
    view = _of(where, lesion, "").view
    point = transform_points(_between(where, visit), view.centre)
    view = View.through(point, visit.record.grid, view.plane)
    return Shot(visit, view, title, note=f"At the place of lesion {lesion.name}")


def _own(visit: VisitSummary, title: str) -> Shot:
    if visit.items:
        return _of(visit, visit.items[0], title)
    return Shot(visit, View.through(visit.point_ras, visit.record.grid), title)


def _of(visit: VisitSummary, item: Item, title: str) -> Shot:
    if item.diameters:
        return Shot(visit, View.holding(item.diameters, visit.record.grid), title, item)
    point = visit.point_ras if item.point_ras is None else item.point_ras
    return Shot(visit, View.through(point, visit.record.grid), title, item)


def _fitted(shot: Shot, scan: Volume | None) -> Shot:
    return replace(shot, view=shot.view.fitted(scan, shot.visit.labels))


def _at_one_place(shots: list[Shot]) -> list[Shot]:
    """Two aligned rows get the same frames."""
    before, after = shots[:3], shots[3:]
    if not after or not before[0].visit.placed:
        return shots
    matrix = _between(before[0].visit, after[0].visit)
    views = [
        below.view.around(np.vstack([above.view.moved(matrix).corners(), below.view.corners()]), 1)
        for above, below in zip(before, after, strict=True)
    ]
    views = [view.moved(np.linalg.inv(matrix)) for view in views] + views
    return [replace(shot, view=view) for shot, view in zip(shots, views, strict=True)]


def _at_one_scale(shots: list[Shot]) -> list[Shot]:
    mm = max(shot.view.mm for shot in shots)
    return [replace(shot, view=replace(shot.view, mm=mm)) for shot in shots]


def _picture(shot: Shot, scan: Volume | None, pixels: int) -> Picture:
    visit, items, file = shot.visit, shot.items, BytesIO()
    lines = [line for item in items if item.diameters for line in _ends(item).reshape(2, 2, 3)]
    names = [(item.name, _ends(item)) for item in items if item.diameters or len(visit.items) > 1]
    draw(shot.view, scan, visit.labels, lines, pixels, names).save(file, "JPEG", quality=92, subsampling=0)
    seen = f"{shot.view.plane.capitalize()} {visit.shown.display_name if scan else 'outline, with no scan'}"
    return Picture(file.getvalue(), shot.title, [seen, *filter(None, [shot.note]), *map(_described, items)])


def _described(item: Item) -> str:
    sizes = [f"{size_text(item)} mm"] * bool(item.diameters) + [f"{ml_text(item.ml)} ml"]
    return f"Lesion {item.name}: {', '.join([*sizes, *item.remarks])}"


def _scan(scan_of: ScanOf, visit: VisitSummary) -> Volume | None:
    """A scan that has gone since it was measured must not cost the result. The caption says so."""
    try:
        return scan_of(visit)
    except InputError:
        return None


def _ends(item: Item) -> np.ndarray:
    """Of its diameters, or else of its box."""
    lines = item.diameters
    return np.vstack([lines.longest, lines.perpendicular]) if lines else item.masks[0].grid.corners()


def _between(source: VisitSummary, target: VisitSummary) -> np.ndarray:
    return np.linalg.inv(target.to_common) @ source.to_common


def _dated(visit: VisitSummary) -> str:
    return f"{visit.title}: {call_name(visit.call.call)}" if visit.call else visit.title


def _is_new(item: Item) -> bool:
    return "new" in item.remarks or "proposal" in item.remarks
