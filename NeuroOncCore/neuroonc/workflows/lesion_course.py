"""Every lesion at every visit: tracked, named, and marked as new or broken."""

from collections.abc import Mapping
from datetime import date

from neuroonc.labels import Region
from neuroonc.measurement.parts import Part, parts_of
from neuroonc.measurement.series import PlacedVisit
from neuroonc.measurement.tracked import TrackedLesion, mark_broken_rims
from neuroonc.measurement.tracking import Anchors, Tracks, track
from neuroonc.reporting.reading import Reading

PREFIXES = {Region.ENHANCING: "", Region.WHOLE: "FLAIR "}

Lesions = dict[str, TrackedLesion]  # at one visit, by name


class LesionCourse:
    def __init__(self, series: Mapping[date, PlacedVisit], reading: Reading) -> None:
        self._dates, self._reading = sorted(series), reading
        self._parts = {
            r: [parts_of(series[day], r, reading.ruler) for day in self._dates] for r in reading.regions
        }
        self._tracks: dict[Region, Tracks] = {}
        for region, visits in self._parts.items():
            own = {name: cells for name, cells in reading.anchors.items() if _region_of(name) is region}
            footprints = [[part.footprint for part in parts] for parts in visits]
            self._tracks[region] = track(footprints, own, PREFIXES[region])

    @property
    def anchors(self) -> Anchors:
        """A lesion that has been erased keeps its name, in case that is undone."""
        found = {name: cells for tracks in self._tracks.values() for name, cells in tracks.anchors.items()}
        return self._reading.anchors | found

    @property
    def names(self) -> list[str]:
        return [name for tracks in self._tracks.values() for name in tracks.anchors]

    def lesions(
        self, baselines: Mapping[date, date | None], targets: Mapping[date, tuple[str, ...]]
    ) -> dict[date, Lesions]:
        """`targets` by visit: what merges with a target is measured under the target's name."""
        found = {day: self._at(index, targets.get(day, ())) for index, day in enumerate(self._dates)}
        courses: dict[tuple[str, date], list[TrackedLesion]] = {}
        for day, baseline in baselines.items():
            for name, lesion in found[day].items() if baseline else ():
                if lesion.parts and baseline:
                    self._mark_if_new(lesion, found[baseline].get(name), day, baseline)
                    courses.setdefault((name, baseline), []).append(lesion)
        for course in courses.values():
            mark_broken_rims(course, self._reading.ruler.across_necrosis)
        return found

    def _mark_if_new(
        self, lesion: TrackedLesion, at_baseline: TrackedLesion | None, day: date, baseline: date
    ) -> None:
        known = at_baseline and (at_baseline.parts or at_baseline.merged_into) and not at_baseline.proposal
        lesion.new = day != baseline and not known
        accepted = self._reading.accept_new or (lesion.name, baseline) in self._reading.accepted
        lesion.proposal = lesion.new and not accepted

    def _at(self, index: int, targets: tuple[str, ...]) -> Lesions:
        lesions: Lesions = {}

        def named(name: str) -> TrackedLesion:
            dragged = self._reading.dragged.get((name, self._dates[index]))
            return lesions.setdefault(
                name, TrackedLesion(name, _region_of(name) is Region.ENHANCING, dragged=dragged)
            )

        for region, visits in self._parts.items():
            for part, names in zip(visits[index], self._tracks[region].names[index], strict=True):
                owner, *merged = sorted(names, key=lambda name: (*targets, name).index(name))
                if isinstance(part, Part):
                    named(owner).parts.append(part)
                    for name in merged:
                        named(name).merged_into = owner
                else:
                    named(owner).rejected.append(part.mask)
        return lesions


def _region_of(name: str) -> Region:
    return Region.WHOLE if name.startswith(PREFIXES[Region.WHOLE]) else Region.ENHANCING
