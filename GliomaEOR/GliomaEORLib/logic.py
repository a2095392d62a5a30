"""Everything that the module does, without its panel. All state is in the scene."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from GliomaEORLib.inputs import BRAIN_MASK, LABELS, Inputs
from neuroonc.clinical.resection import Facts
from neuroonc.clinical.timing import stage_from_dates
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Stage
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES, Case
from neuroonc.measurement.lesions import Lesion
from neuroonc.measurement.outline import REJECTED
from neuroonc.reporting.folder import FORMAT_VERSION, check_format
from neuroonc.reporting.resection import Assessment
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.demo import synthetic_scans
from neuroonc.workflows.eor import segment_case
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.results import save_resection
from NeuroOncSlicer import segments
from NeuroOncSlicer.dependencies import ensure_runtime
from NeuroOncSlicer.job import Job
from NeuroOncSlicer.state import Node, State
from NeuroOncSlicer.visit_nodes import VisitNodes
from NeuroOncSlicer.volumes import add_volume

Scans = dict[str, dict[Sequence, Volume]]  # by visit
Done = Callable[[InputError | None], None]


class GliomaEORLogic(ScriptedLoadableModuleLogic):
    def __init__(self) -> None:
        super().__init__()
        self.state = State(self.getParameterNode)
        self.inputs = Inputs(self.state)
        self.visits = {key: VisitNodes(self.state, key, title) for key, title in VISIT_NAMES.items()}
        self._job: Job | None = None
        self._error: InputError | None = None
        self._assessed: tuple[tuple, Assessment] | None = None

    @property
    def running(self) -> bool:
        return bool(self._job and self._job.running)

    def load_example(self, progress: Progress = silent, done: Done | None = None) -> None:
        """Starts generating the synthetic patient, which then becomes the input."""
        self._new_job(self._add_example, progress, done).start(synthetic_scans)

    def run(self, progress: Progress = silent, done: Done | None = None) -> None:
        """Starts the worker. The present result stays until the new one is complete."""
        if missing := self.inputs.missing:
            raise InputError(missing)
        ensure_runtime()
        options, facts, signature = self.inputs.options, self.facts, self.inputs.signature
        scans: Scans = {}
        job = self._new_job(lambda case: self._store(case, scans, signature), progress, done)
        try:
            studies = {key: study for key in VISIT_NAMES if (study := self.inputs.export(key, job.folder))}
        except InputError:
            job.cancel()
            raise
        scans |= {key: study[1] for key, study in studies.items()}
        job.start(
            segment_case,
            pre=studies[PRE][0] if PRE in studies else None,
            post=studies[POST][0],
            post_stage=Stage(options.post_stage or stage_from_dates(facts.surgery_date, facts.scan_date)),
            aligned=options.aligned,
            register_visits=options.register_visits,
        )

    def wait(self) -> None:
        """For scripts: blocks until the job ends, and raises its error."""
        if self._job:
            self._job.wait()
        if self._error:
            raise self._error

    def cancel(self) -> None:
        if self._job and self.running:
            self._job.cancel()
        self._job = None

    def forget(self) -> None:
        """When the scene closes: stop the worker and let go of the patient's data."""
        self.cancel()
        self._assessed = self._error = None
        for nodes in self.visits.values():
            nodes.forget()

    @property
    def facts(self) -> Facts:
        return Facts(**self.state.get("facts", {}))

    def set_facts(self, **changes: Any) -> None:
        self.state.set("facts", asdict(replace(self.facts, **changes)))

    @property
    def has_result(self) -> bool:
        return self.visits[POST].stored

    @property
    def inputs_changed(self) -> bool:
        return self.has_result and self.state.get("case")["inputs"] != self.inputs.signature

    def assessment(self) -> Assessment:
        """Of the segmentations as they stand now."""
        if not self.has_result:
            raise InputError("There is no result yet.")
        stored, facts = self.state.get("case"), self.facts
        check_format(stored["format_version"])
        visits = {key: nodes.visit() for key, nodes in self.visits.items() if nodes.stored}
        foreign = [
            name
            for key in visits
            for name in segments.foreign_segments(self.visits[key].node("segmentation"))
        ]
        source = (visits, facts, foreign)
        if not self._assessed or self._assessed[0] != source:
            result = assess(
                Case(visits.get(PRE), visits[POST], stored["registration"], stored["model_version"]), facts
            )
            result.warnings[:0] = [f'The added segment "{name}" is not counted.' for name in foreign]
            self._assessed = source, result
        result = self._assessed[1]
        if self.state.get("confirmed") not in (None, _reviewed(result)):
            self.state.set("confirmed", None)
        return result

    @property
    def edited(self) -> bool:
        return any(map(self._edited, self.visits))

    @property
    def confirmed(self) -> bool:
        result = self.assessment()
        return self.state.get("confirmed") == _reviewed(result)

    def confirm(self, confirmed: bool = True) -> None:
        """It holds for these labels and these facts only."""
        self.state.set("confirmed", _reviewed(self.assessment()) if confirmed else None)

    def reject(self, key: str, lesion: Lesion) -> None:
        self.visits[key].rewrite(self.visits[key].visit().outline.set_aside(lesion.mask, *REJECTED))

    def restore(self, key: str, lesion: Lesion) -> None:
        self.visits[key].rewrite(self.visits[key].visit().outline.restore(lesion.mask))

    def scan_node(self, key: str, scan: str = Sequence.T1C) -> Node | None:
        """This visit's aligned copy of a scan, or else of its reference."""
        nodes = self.visits[key]
        return nodes.node(scan) or nodes.node(Sequence.T1C) or nodes.node(Sequence.FLAIR)

    def export(self, folder: Path | str, *, overwrite: bool = False) -> None:
        save_resection(self.assessment(), Path(folder), confirmed=self.confirmed, overwrite=overwrite)

    def _new_job(self, use: Callable[[Any], None], progress: Progress, done: Done | None) -> Job:
        if self.running:
            raise InputError("A job is running already.")

        def finished(answer: Any) -> None:
            self._error = answer if isinstance(answer, InputError) else None
            if not self._error:
                use(answer)
            if done:
                done(self._error)

        self._error, self._job = None, Job(progress, finished)
        return self._job

    def _add_example(self, scans: Scans) -> None:
        for key, visit in scans.items():
            for sequence, scan in visit.items():
                name = f"Synthetic {VISIT_NAMES[key].split()[0].lower()} {sequence.display_name}"
                self.inputs.choose(key, sequence, add_volume(scan, name, derived=False))
            for role in (LABELS, BRAIN_MASK):
                self.inputs.choose(key, role, None)

    def _store(self, case: Case, scans: Scans, signature: list) -> None:
        masks = [self.inputs.node(key, role) for key in VISIT_NAMES for role in (LABELS, BRAIN_MASK)]
        unchanged = signature == self.inputs.signature
        for key, nodes in self.visits.items():
            nodes.clear(keep_segmentation=self._edited(key) or nodes.node("segmentation") in masks)
        for mask in masks:
            if mask and mask.IsA("vtkMRMLSegmentationNode"):
                mask.SetDisplayVisibility(False)  # it would be drawn over its own copy, in both visits' views
        for key, visit in case.visits.items():
            self.visits[key].store(visit, scans.pop(key), case.pre_to_post if key == PRE else None)
        stored = {"format_version": FORMAT_VERSION, "model_version": case.model_version}
        inputs = self.inputs.signature if unchanged else signature  # a kept segmentation has a new name
        self.state.set("case", stored | {"registration": case.registration, "inputs": inputs})
        self.state.set("confirmed", None)
        self.set_facts(basis=None, non_enhancing_outlined=False)

    def _edited(self, key: str) -> bool:
        nodes = self.visits[key]
        segmentation = nodes.node("segmentation")
        return bool(segmentation and (nodes.visit().edited or segments.foreign_segments(segmentation)))


def _reviewed(result: Assessment) -> list:
    return [asdict(result.facts), *(visit.digest for visit in result.case.visits.values())]
