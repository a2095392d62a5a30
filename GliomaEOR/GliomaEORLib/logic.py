"""Everything that the module does, without its panel. All state is in the scene."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from GliomaEORLib.inputs import Inputs
from neuroonc.clinical.resection import Facts
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES, Case
from neuroonc.measurement.lesions import Lesion
from neuroonc.reporting.folder import FORMAT_VERSION, check_format
from neuroonc.reporting.resection import Assessment
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.demo import synthetic_scans
from neuroonc.workflows.eor import segment_case
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.results import save_resection
from NeuroOncSlicer.dependencies import ensure_runtime
from NeuroOncSlicer.logic import Done, ModuleLogic
from NeuroOncSlicer.study_nodes import BRAIN_MASK, LABELS, TakenStudy
from NeuroOncSlicer.visit_nodes import VisitNodes
from NeuroOncSlicer.volumes import add_volume

NO_STATEMENTS: dict[str, Any] = {"biopsy": False, "surgery_date": None, "scan_date": None}


class GliomaEORLogic(ModuleLogic):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = Inputs(self.state)
        self.visits = {key: VisitNodes(self.state, key, title) for key, title in VISIT_NAMES.items()}
        self._assessed: tuple[tuple, Assessment] | None = None

    @property
    def stored_visits(self) -> list[VisitNodes]:
        return [nodes for nodes in self.visits.values() if nodes.stored]

    def load_example(self, progress: Progress = silent, done: Done | None = None) -> None:
        """Starts generating the synthetic patient, which then becomes the input."""
        with self.new_job(self._add_example, progress, done) as job:
            job.start(synthetic_scans)

    def run(
        self, progress: Progress = silent, done: Done | None = None, *, keep_statements: bool = True
    ) -> None:
        """Starts the worker. The present result stays until the new one is complete."""
        if missing := self.inputs.missing:
            raise InputError(missing)
        ensure_runtime()
        options, cleared = self.inputs.options, {} if keep_statements else NO_STATEMENTS
        facts = replace(self.facts, **cleared)
        taken: dict[str, TakenStudy] = {}
        with self.new_job(lambda case: self._store(case, taken, cleared), progress, done) as job:
            for key, scheme in ((PRE, options.pre_scheme), (POST, options.post_scheme)):
                if self.inputs.nodes(key):
                    taken[key] = self.inputs.take(key, job.folder, scheme, self._run_options(facts))
            job.start(
                segment_case,
                pre=taken[PRE].files if PRE in taken else None,
                post=taken[POST].files,
                post_stage=facts.stage(options.post_stage),
                aligned=options.aligned,
                register_visits=options.register_visits,
            )

    def forget(self) -> None:
        super().forget()
        self._assessed = None

    @property
    def facts(self) -> Facts:
        return Facts(**self.state.get("facts", {}))

    def set_facts(self, **changes: Any) -> None:
        self.state.set("facts", asdict(replace(self.facts, **changes)))

    @property
    def statements_may_be_stale(self) -> bool:
        """Whether dates or a biopsy would pass from the stored result to wholly other scans."""
        return self.inputs.all_new and self.facts != replace(self.facts, **NO_STATEMENTS)

    @property
    def inputs_changed(self) -> bool:
        return self.has_result and any(
            self.inputs.changed(key, self._run_options(self.facts)) for key in VISIT_NAMES
        )

    def assessment(self) -> Assessment:
        """Of the segmentations as they stand now."""
        if not self.has_result:
            raise InputError("There is no result yet.")
        stored, facts = self.state.get("case"), self.facts
        check_format(stored["format_version"])
        visits = {key: nodes.visit() for key, nodes in self.visits.items() if nodes.stored}
        if not self._assessed or self._assessed[0] != (visits, facts):
            case = Case(visits.get(PRE), visits[POST], stored["registration"], stored["model_version"])
            self._assessed = (visits, facts), assess(case, facts)
        return self._assessed[1]

    def fingerprint(self) -> list:
        return [asdict(self.facts), *(nodes.visit().digest for nodes in self.stored_visits)]

    def reject(self, key: str, lesion: Lesion) -> None:
        self.visits[key].reject(lesion.mask)

    def restore(self, key: str, lesion: Lesion) -> None:
        self.visits[key].restore(lesion.mask)

    def export(self, folder: Path | str, *, overwrite: bool = False) -> None:
        save_resection(self.assessment(), Path(folder), confirmed=self.confirmed, overwrite=overwrite)

    def _run_options(self, facts: Facts) -> list:
        options = self.inputs.options
        return list(asdict(replace(options, post_stage=facts.stage(options.post_stage))).values())

    def _add_example(self, scans: dict[str, dict[Sequence, Volume]]) -> None:
        for key, visit in scans.items():
            for sequence, scan in visit.items():
                name = f"Synthetic {VISIT_NAMES[key].split()[0].lower()} {sequence.display_name}"
                self.inputs.choose(key, sequence, add_volume(scan, name))
            for role in (LABELS, BRAIN_MASK):
                self.inputs.choose(key, role, None)

    def _store(self, case: Case, taken: dict[str, TakenStudy], cleared: dict[str, Any]) -> None:
        for nodes in self.visits.values():
            nodes.clear(in_use=[node for study in taken.values() for node in study.nodes.values()])
        for key in VISIT_NAMES:
            self.inputs.mark_used(key, taken.get(key))
        for key, visit in case.visits.items():
            self.visits[key].store(visit, taken[key].scans, case.pre_to_post if key == PRE else None)
        stored = {"format_version": FORMAT_VERSION, "model_version": case.model_version}
        self.state.set("case", stored | {"registration": case.registration})
        self.confirm(False)
        self.set_facts(basis=None, non_enhancing_outlined=False, **cleared)
