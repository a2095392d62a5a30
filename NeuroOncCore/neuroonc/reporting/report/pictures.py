"""Which slices a report shows, and what is said under each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.volume import Volume, transform_points
from neuroonc.measurement.case import POST
from neuroonc.measurement.diameters.result import Plane
from neuroonc.reporting.course import call_name
from neuroonc.reporting.curves import Course
from neuroonc.reporting.report.slices import View, add_locator, draw
from neuroonc.reporting.summary import Item, ScanOf, Summary, VisitSummary

KEY_PIXELS, LATER_PIXELS = 640, 420
ON_SLICE_MM = 0.1
CLOSEST_MM, CLOSE_SHARE = 90, 1.6  # a close-up's side: at least, and as a multiple of the lesion's
WIDEST_CLOSE_MM = 160  # beyond which the whole head is shown
REMARKS = {"proposal": "new, undecided"}
KINDS = {"core": "core", "whole": "FLAIR lesion"}  # the others need no word
MAX_NAMED = 3  # lesions on one picture
MAX_OTHERS = 20  # lesions with a picture of their own


@dataclass(frozen=True, eq=False)
class Shot:
    visit: VisitSummary
    view: View
    title: str
    item: Item | None = None  # what it is a picture of
    note: str = ""
    close: View | None = None  # the part of the view that fills the picture

    @property
    def items(self) -> list[Item]:
        """Its own, and the others that were measured on this very slice."""
        others = [each for each in self.visit.items if each is not self.item and self._measured_here(each)]
        return [*filter(None, [self.item]), *others][:MAX_NAMED]

    def _measured_here(self, item: Item) -> bool:
        reach = self.close.mm / 2 if self.close else np.inf
        limits = reach, reach, ON_SLICE_MM
        return bool(item.diameters and (np.abs((self.close or self.view).local(_ends(item))) < limits).all())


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
    key = _close_up(_course(visits, summary.course)) if summary.course else _three_planes(visits)
    scans = {visit: _scan(scan_of, visit) for visit in {last, *(shot.visit for shot in key)}}
    if not any(scans.values()) and not any(visit.labels.values.any() for visit in visits):
        return Pictures([], {})
    key = [_fitted(shot, scans[shot.visit]) for shot in key]
    key = _at_one_scale(key if summary.course else _at_one_place(key))

    def later(shot: Shot) -> Picture:
        scan = scans[shot.visit] if shot.visit in scans else _scan(scan_of, shot.visit)
        return _picture(_fitted(shot, scan), scan, LATER_PIXELS)

    def shown(shot: Shot) -> bool:
        return any(each.visit is shot.visit and shot.item in (None, *each.items) for each in key)

    each_visit = [_own(visit, _titled(visit)) for visit in visits]
    each_visit = _close_up(each_visit) if summary.course else [s for s in each_visit if not shown(s)]
    others = [shot for item in last.items if not shown(shot := _of(last, item, _called(item, last)))]
    heading = f"Other lesions: {last.title}" if len(visits) > 1 else "Other lesions"
    heading += f" (the first {MAX_OTHERS} of {len(others)})" * (len(others) > MAX_OTHERS)
    galleries = {
        "Each visit" if summary.course else "The main lesion": []
        if all(map(shown, each_visit))
        else each_visit,
        heading: _close_up(others[:MAX_OTHERS]),
    }
    return Pictures(
        [_picture(shot, scans[shot.visit], KEY_PIXELS) for shot in key],
        {title: list(map(later, shots)) for title, shots in galleries.items() if shots},
    )


def name_of(item: Item, visit: VisitSummary) -> str:
    """Without its visit's key, which the page gives in words."""
    return item.name.removeprefix(f"{visit.key} ")


def remarks_of(item: Item) -> list[str]:
    return [*filter(None, [KINDS.get(item.kind)]), *(REMARKS.get(each, each) for each in item.remarks)]


def size_text(item: Item) -> str:
    lines = item.diameters
    return f"{lines.longest_mm:.1f} × {lines.perpendicular_mm:.1f}" if lines else "–"


def ml_text(ml: float) -> str:
    return "<0.01" if ml < 0.005 else f"{ml:.2f}"


def _three_planes(visits: Sequence[VisitSummary]) -> list[Shot]:
    """A row for each visit. Around an operation, both show the place of the largest remnant."""
    *earlier, last = visits
    below = _planes(last, last.title if earlier else "")
    if not earlier:
        return below
    before = earlier[0]
    if not before.placed:
        return _planes(before, f"{before.title}, not aligned") + below
    title, matrix = f"{before.title}, the same place", _between(last, before)
    return [Shot(before, shot.view.moved(matrix), title) for shot in below] + below


def _planes(visit: VisitSummary, title: str) -> list[Shot]:
    first = _own(visit, title)
    others = [plane for plane in Plane if plane is not first.view.plane]
    views = [View.through(first.view.centre, visit.record.grid, plane) for plane in others]
    return [first, *(Shot(visit, view, title) for view in views)]


def _course(visits: Sequence[VisitSummary], course: Course) -> list[Shot]:
    """One lesion at baseline, nadir and now; then a new lesion that these do not show."""
    last, roles = visits[-1], {}
    for visit in visits:
        held = {"baseline": course.baseline, "nadir": course.nadir, "current": last.day}
        if names := [role for role, day in held.items() if day == visit.day]:
            roles[visit] = ", ".join(names).capitalize()
    seen = [(visit, item) for visit in reversed(roles) for item in visit.items]
    old = [(visit, item) for visit, item in seen if not _is_new(item)]
    lead = next(iter([each for each in old if "target" in each[1].remarks] or old or seen), None)
    new = next((item for item in last.items if _is_new(item)), None)
    if new and new in _close_up([_following(last, "", lead)])[0].items:
        new = None
    if len(visits) > 1 and len(roles) + bool(new) < 3:
        roles.setdefault(visits[-2], "Previous")
    shots = [_following(visit, _titled(visit, roles[visit]), lead) for visit in visits if visit in roles]
    return shots + ([_of(last, new, f"New: {last.title}")] if new else [])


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
    return Shot(visit, view, title, note=f"At the place of lesion {lesion.name}, which is not outlined here")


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


def _close_up(shots: list[Shot]) -> list[Shot]:
    """All at one scale, at which the largest lesion fits."""
    views = [shot.view.around(_extent(shot.item), CLOSE_SHARE) if shot.item else shot.view for shot in shots]
    mm = max([CLOSEST_MM, *(view.mm for view in views)])
    if mm > WIDEST_CLOSE_MM or not any(shot.item for shot in shots):
        return shots
    return [replace(shot, close=replace(view, mm=mm)) for shot, view in zip(shots, views, strict=True)]


def _picture(shot: Shot, scan: Volume | None, pixels: int) -> Picture:
    visit, view, items, file = shot.visit, shot.close or shot.view, shot.items, BytesIO()
    lines = [line for item in items if item.diameters for line in _ends(item).reshape(2, 2, 3)]
    named = [item for item in items if shot.close or len(visit.items) > 1]
    picture = draw(view, scan, visit.labels, lines, pixels, [(name_of(i, visit), _ends(i)) for i in named])
    if scan and view.mm < shot.view.mm:
        add_locator(picture, view, shot.view, scan)
    picture.save(file, "JPEG", quality=90, subsampling=0)
    seen = f"{view.plane.capitalize()} {visit.shown.display_name if scan else 'outline, no scan'}"
    caption = [seen + ", edited" * visit.edited, *filter(None, [shot.note])]
    for item in items:
        volume = ", ".join([f"{ml_text(item.ml)} ml", *remarks_of(item)])
        first, *rest = [f"{size_text(item)} mm", volume] if item.diameters else [volume]
        caption += [
            f"{_called(item, visit)}: {first}",
            *rest,
        ]
    return Picture(file.getvalue(), shot.title, caption)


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


def _extent(item: Item) -> np.ndarray:
    """A ring's diameters lie in its wall, so they alone would not frame it."""
    return np.vstack([_ends(item), *(mask.grid.corners() for mask in item.masks)])


def _between(source: VisitSummary, target: VisitSummary) -> np.ndarray:
    return np.linalg.inv(target.to_common) @ source.to_common


def _called(item: Item, visit: VisitSummary) -> str:
    noun = "Tumour" if item.kind == "meningioma" else "Remnant" if visit.key == POST else "Lesion"
    return f"{noun} {name_of(item, visit)}"


def _titled(visit: VisitSummary, role: str = "") -> str:
    title = f"{role}: {visit.title}" if role else visit.title
    call = call_name(visit.call.call) if visit.call else ""
    return title if role.startswith(call) else f"{title}\n{call}"


def _is_new(item: Item) -> bool:
    return "new" in item.remarks or "proposal" in item.remarks
