"""The current visit beside those that it is judged against, with their diameters, above the plot."""

from LongitudinalRANOLib.layout import LAYOUTS
from LongitudinalRANOLib.lines import Drawn, Lines
from LongitudinalRANOLib.logic import LongitudinalRANOLogic
from LongitudinalRANOLib.plot import Plot
from neuroonc.reporting.course import SeriesResult, VisitResult
from NeuroOncSlicer.views import SliceViews, extent_mm

MAX_LINES = 10  # lesions in each view, the largest first
MIN_LINE_MM = 5


class CourseViews:
    def __init__(self, logic: LongitudinalRANOLogic, lines: Lines) -> None:
        self._logic = logic
        self.lines = lines
        self._plot = Plot()
        self._opened: list = []  # the plane and the dates that the views were opened on
        self._shown: tuple | None = None
        self._plotted: tuple | None = None

    def open(self, result: SeriesResult, current: VisitResult, lesion: str | None) -> None:
        """Zooms each view to the lesion, on its visit's measured slice; if linked, on the current one's."""
        slices, visits = _arranged(result, current)
        plane = result.reading.ruler.plane.title()
        slices.open([plane] * len(visits), linked=self._logic.state.get("linked", False))
        self._opened = _subject(result, visits)
        self._shown = self._plotted = None
        seen = {
            visit.date: visit.lesions[lesion]
            for visit in (current, *result.visits)
            if lesion and lesion in visit.lesions and visit.lesions[lesion].present
        }
        widest_mm = max((extent_mm(each.main.mask) for each in seen.values() if each.parts), default=0)
        for name, visit in visits.items():
            nodes = self._logic.nodes_on(visit.date)
            if seen:
                day = visit.date if visit.date in seen else next(iter(seen))
                slices.jump(name, self._logic.nodes_on(day), seen[day].point_ras, centred=True)
                slices.zoom_to_lesion(name, widest_mm)
            else:
                slices.jump(name, nodes, visit.placed.visit.record.grid.corners().mean(0), centred=True)
            slices.align(name, nodes)

    def refresh(self, result: SeriesResult, current: VisitResult, lesion: str | None, scan: str) -> None:
        slices, visits = _arranged(result, current)
        if self._opened != _subject(result, visits):
            self.open(result, current, lesion)
        nodes = {name: self._logic.nodes_on(visit.date) for name, visit in visits.items()}
        shown = (scan, [each.node("segmentation") for each in (*nodes.values(), *self._logic.stored_visits)])
        if self._shown != shown:  # otherwise what the reader has set in the views stays
            self._shown = shown
            slices.show(nodes, self._logic.stored_visits, scan)
        for name, visit in visits.items():
            heading = _role(visit, current), visit.date, nodes[name].scan_name(scan)
            slices.head(name, nodes[name].scan(scan), *heading)
        self.lines.show(
            {
                (view, drawn.name): drawn
                for name, visit in visits.items()
                if (view := slices.node(name))
                for drawn in _lines_of(visit, lesion, nodes[name].scan().GetTransformNodeID())
            }
        )
        if self._plotted != (result, current) and (plot := slices.other):
            self._plotted = result, current
            self._plot.show(plot, result, current.call.nadir_date)

    def release(self) -> None:
        self._opened = []
        self._shown = self._plotted = None
        self.lines.show({})
        self._plot.clear()


def _arranged(result: SeriesResult, current: VisitResult) -> tuple[SliceViews, dict[str, VisitResult]]:
    """The views, and the visit in each. No visit is shown twice, and a spare view takes the previous one."""
    call = current.call
    days = {day for day in (call.baseline_date, call.nadir_date, current.date) if day}
    if len(days) == 2:
        days.add(max((visit.date for visit in result.visits if visit.date < current.date), default=min(days)))
    visits = [visit for visit in result.visits if visit.date in days]
    layout = LAYOUTS[len(visits) - 1]
    return SliceViews(layout), dict(zip(layout.slices, visits, strict=True))


def _subject(result: SeriesResult, visits: dict[str, VisitResult]) -> list:
    return [result.reading.ruler.plane, *(visit.date for visit in visits.values())]


def _role(visit: VisitResult, current: VisitResult) -> str:
    """What a visit is to the current one."""
    is_nadir = visit is not current and visit.date == current.call.nadir_date
    if visit.date == current.call.baseline_date:
        return "Baseline, nadir" if is_nadir else "Baseline"
    if visit is current:
        return "Current"
    return "Nadir" if is_nadir else "Previous"


def _lines_of(visit: VisitResult, selected: str | None, transform_id: str | None) -> list[Drawn]:
    lesions = sorted(
        (each for each in visit.lesions.values() if each.parts), key=lambda each: -each.volume_ml
    )
    return [
        Drawn(lesion.name, visit.date, lesion.diameters, bool(lesion.dragged), transform_id)
        for rank, lesion in enumerate(lesions)
        if lesion.name == selected or (rank < MAX_LINES and lesion.diameters.longest_mm >= MIN_LINE_MM)
    ]
