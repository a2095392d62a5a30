"""Everything that the module does, without its panel. All state is in the scene."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from pathlib import Path

from LongitudinalRANOLib import sources
from LongitudinalRANOLib.decisions import Decisions
from LongitudinalRANOLib.plan import Entry, Plan
from LongitudinalRANOLib.restoring import restore
from LongitudinalRANOLib.segmenter import Answer, Segmenter, Taken
from neuroonc.clinical.response.criteria import MENINGIOMA
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.diameters.result import Diameters
from neuroonc.reporting.course import SeriesResult
from neuroonc.stored import check_format
from neuroonc.workflows.demo import synthetic_series
from neuroonc.workflows.loading import LoadedSeries, load_series
from neuroonc.workflows.opening import Opened
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.response import assess_series
from neuroonc.workflows.results import save_series
from NeuroOncSlicer.dependencies import ensure_runtime
from NeuroOncSlicer.logic import Done, ModuleLogic, Visits
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.visit_nodes import VisitNodes


class LongitudinalRANOLogic(ModuleLogic):
    def __init__(self) -> None:
        super().__init__()
        self.plan = Plan(self.state)
        self.segmenter = Segmenter(self.plan)
        self._assessed: tuple[list, SeriesResult] | None = None
        self._undo: list[list[Callable[[], object]]] = []

    @property
    def stored_visits(self) -> list[VisitNodes]:
        return [self.segmenter.nodes(entry) for entry in self.segmenter.stored]

    @property
    def model_versions(self) -> set[str]:
        placed = (self.state.get(f"placed.{entry.key}") for entry in self.segmenter.stored)
        return {each["model_version"] for each in placed}

    @property
    def unfit_for_training(self) -> str | None:
        if self.plan.settings.meningioma or self.plan.settings.criteria == MENINGIOMA:
            return "The networks learn gliomas, so a meningioma cannot be added."
        return "Segment every visit first." if self.segmenter.pending else None

    def nodes_on(self, day: date | None) -> VisitNodes:
        return self.segmenter.nodes(self.plan.entry(self._key(day)))

    def load_example(self, progress: Progress = silent, done: Done | None = None) -> None:
        if self.plan.entries:
            raise InputError(
                "The example is another patient. Remove these visits, or close the scene, first."
            )
        with self.new_job(self._add_series, progress, done) as job:
            job.start(synthetic_series)

    def load(self, source: Path | str, progress: Progress = silent, done: Done | None = None) -> None:
        """Starts reading a visits table, a folder of study folders, or one study folder."""
        with self.new_job(self._add_series, progress, done) as job:
            job.start(load_series, source=Path(source).absolute())

    def add_meningioma(self, scans: Mapping[Sequence, Node], labels: Volume) -> None:
        """From MeningiomaResectability. Further visits are then outlined from this one."""
        if self.running:
            raise InputError("LongitudinalRANO is busy. Wait for it, or cancel its job.")
        sources.add_meningioma(self.plan, scans, labels)

    @property
    def corrected_and_pending(self) -> list[Entry]:
        return [entry for entry in self.segmenter.pending if self.segmenter.nodes(entry).edited]

    def run(
        self, progress: Progress = silent, done: Done | None = None, *, replace_corrected: bool = False
    ) -> None:
        """Starts the worker on the visits that need it. The others stay as they are."""
        if missing := self.segmenter.missing:
            raise InputError(missing)
        spared = [] if replace_corrected else self.corrected_and_pending
        if not (entries := [entry for entry in self.segmenter.pending if entry not in spared]):
            raise InputError("No visit needs segmenting.")
        models = self.networks.checked()
        ensure_runtime()
        self._undo.clear()
        with self.new_job(lambda answer: self._store(answer, taken), progress, done) as job:
            taken = self.segmenter.start(job, entries, models)

    def remove_visit(self, key: str) -> None:
        """A corrected segmentation stays in the scene. The events and decisions go with the last visit."""
        self.segmenter.nodes(self.plan.entry(key)).clear()
        self.plan.remove(key)
        self._undo.clear()
        if not self.has_result:
            self.state.set("anchors", {})
            self.state.set("decisions", {})
            self.state.set("selected_lesion", None)
        if not self.plan.entries:
            self.plan.set_events(set())
            self.plan.set_settings(no_recent_radiotherapy=False, meningioma=False)

    def forget(self) -> None:
        super().forget()
        self.segmenter, self._assessed, self._undo = Segmenter(self.plan), None, []

    def assessment(self) -> SeriesResult:
        """Of the segmentations as they stand now. Only a visit that has changed is measured again."""
        if not self.has_result:
            raise InputError("There is no result yet.")
        check_format(self.state.get("format_version"))
        source = [self._entered(), *(nodes.visit() for nodes in self.stored_visits)]
        if not self._assessed or self._assessed[0] != source:
            series = {
                entry.date: self.segmenter.placed(entry) for entry in self.segmenter.stored if entry.date
            }
            result = assess_series(
                series, self._decisions().reading(self.plan, self.state.get("anchors", {}))
            )
            self.state.set("anchors", result.anchors)
            self._assessed = source, result
        return self._assessed[1]

    def fingerprint(self) -> list:
        return [self._entered(), *(nodes.visit().digest for nodes in self.stored_visits), *self._scaled()]

    def _scaled(self) -> Iterator[str]:
        """Older releases did not scale these, so a scene that was confirmed there has other figures now."""
        with suppress(InputError):
            for visit in self.assessment().visits:
                lesions = visit.lesions.values()
                yield from (f"{visit.date} {each.name}" for each in lesions if each.steady or each.swallowed)

    def accept(self, name: str, day: date, accepted: bool = True) -> None:
        """A new lesion, throughout this visit's episode."""
        baseline, visits = self.plan.entry(self._baseline_key(day)).date, self.assessment().visits
        with self._deciding() as decisions:
            for key in (self._key(visit.date) for visit in visits if visit.call.baseline_date == baseline):
                decisions.accepted[key] = [each for each in decisions.accepted.get(key, ()) if each != name]
            if accepted:
                decisions.accepted[self._key(day)].append(name)

    def set_target(self, name: str, day: date, target: bool) -> None:
        """Starts from the present targets. With none left, they are chosen automatically again."""
        key, result = self._baseline_key(day), self.assessment()
        baseline = result.visit(self.plan.entry(key).date)
        assert baseline, "a baseline is one of the visits"
        with self._deciding() as decisions:
            present = {*(decisions.targets.get(key) or baseline.call.targets)}
            decisions.targets[key] = sorted(present - {name} | ({name} if target else set()))
            decisions.targets = {key: names for key, names in decisions.targets.items() if names}

    def set_lines(self, name: str, day: date, diameters: Diameters | None) -> None:
        """The reader's own diameters, in the visit's frame. None releases them."""
        with self._deciding() as decisions:
            planes = decisions.lines.setdefault(self._key(day), {}).setdefault(name, {})
            planes.pop(self.plan.settings.plane, None)
            if diameters:
                planes[self.plan.settings.plane] = [
                    diameters.longest.tolist(),
                    diameters.perpendicular.tolist(),
                ]

    def reject(self, name: str, day: date | None = None) -> None:
        """At one visit, or at all of them."""
        self._move(name, day, reject=True)

    def restore(self, name: str, day: date | None = None) -> None:
        self._move(name, day, reject=False)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> None:
        """The last decision about a lesion. Strokes have the Segment Editor's own undo."""
        for step in self._undo.pop() if self._undo else ():
            step()

    def exported(self) -> tuple[Callable[..., None], Visits]:
        warnings = [
            f"{entry.title}: its present scans have not been segmented." for entry in self.segmenter.pending
        ]
        visits = {e.title: (self.segmenter.nodes(e), self.plan.used(e.key)) for e in self.segmenter.stored}
        return partial(save_series, self.assessment(), confirmed=self.confirmed, warnings=warnings), visits

    @property
    def occupied(self) -> bool:
        return bool(self.plan.entries)

    def restore_result(self, answer: Opened) -> Opened:
        """A confirmation is of the calls that the reader saw, which another release may have made."""
        restore(answer, self.plan, self.segmenter)
        if not answer.confirmed:
            return answer
        seen = [visit["call"] for visit in answer.document["visits"]]
        return replace(answer, confirmed=seen == [visit.call.call for visit in self.assessment().visits])

    def _store(self, answer: Answer, taken: Taken) -> None:
        """Lines that were drawn on the earlier outline go with it."""
        decisions = self._decisions()
        for day in answer[0]:
            decisions.lines.pop(taken[day][0], None)
        self.state.set("decisions", asdict(decisions))
        self.segmenter.store(answer, taken)

    def _move(self, name: str, day: date | None, *, reject: bool) -> None:
        steps: list[Callable[[], object]] = []
        for visit in self.assessment().visits:
            if day in (None, visit.date) and (lesion := visit.lesions.get(name)):
                nodes = self.nodes_on(visit.date)
                do, undo = (nodes.reject, nodes.restore) if reject else (nodes.restore, nodes.reject)
                for mask in [part.mask for part in lesion.parts] if reject else lesion.rejected:
                    steps.append(partial(undo, do(mask)))
        self._undo.append(steps)

    def _add_series(self, series: LoadedSeries) -> None:
        sources.add_series(self.plan, series)
        if series.ignored_columns:
            raise InputError(f"Loaded, but these columns were not read: {', '.join(series.ignored_columns)}.")

    def _entered(self) -> list[str]:
        return [self.state.text(name) for name in ("visits", "events", "settings", "decisions")]

    def _decisions(self) -> Decisions:
        return Decisions(**self.state.get("decisions", {}))

    @contextmanager
    def _deciding(self) -> Iterator[Decisions]:
        before, decisions = self.state.get("decisions", {}), self._decisions()
        yield decisions
        self.state.set("decisions", asdict(decisions))
        self._undo.append([partial(self.state.set, "decisions", before)])

    def _key(self, day: date | None) -> str:
        if not (key := self.plan.key_on(day)):
            raise InputError(f"There is no visit on {day}.")
        return key

    def _baseline_key(self, day: date) -> str:
        visit = self.assessment().visit(day)
        if not visit or not visit.call.baseline_date:
            raise InputError(f"The visit of {day} has no baseline.")
        return self._key(visit.call.baseline_date)
