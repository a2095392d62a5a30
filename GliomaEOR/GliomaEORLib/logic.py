"""Everything that the module does, without its panel. All state is in the scene."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from GliomaEORLib.inputs import Inputs, date_of
from GliomaEORLib.surgery_nodes import SurgeryNodes
from neuroonc.clinical.resectability import FEATURES, ResectabilityModel
from neuroonc.clinical.resectability_score import Dominant, Scoring
from neuroonc.clinical.resection import Basis, Facts, default_basis
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Stage
from neuroonc.measurement.anatomy import ANATOMY
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES, Case
from neuroonc.measurement.lesions import Lesion, find_lesions
from neuroonc.measurement.visit import Visit
from neuroonc.reporting.resectability import Prediction
from neuroonc.reporting.resection import Assessment
from neuroonc.reporting.study_model import read_model
from neuroonc.reporting.summary import ONLY
from neuroonc.stored import FORMAT_VERSION, check_format
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.demo import synthetic_scans
from neuroonc.workflows.eor import map_anatomy, segment_before, segment_case
from neuroonc.workflows.opening import Opened
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.resectability import predict
from neuroonc.workflows.results import save_prediction, save_resection, save_segmentation
from NeuroOncSlicer.dependencies import ensure_runtime
from NeuroOncSlicer.logic import Done, ModuleLogic, Visits
from NeuroOncSlicer.study_nodes import BRAIN_MASK, LABELS, ROLES, TakenStudy
from NeuroOncSlicer.visit_nodes import VisitNodes
from NeuroOncSlicer.volumes import add_volume

NO_STATEMENTS: dict[str, Any] = {"biopsy": False, "surgery_date": None, "scan_date": None}


class GliomaEORLogic(ModuleLogic):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = Inputs(self.state)
        self.visits = {key: SurgeryNodes(self.state, key, title) for key, title in VISIT_NAMES.items()}
        self._assessed: tuple[tuple, Assessment] | None = None

    @property
    def stored_visits(self) -> list[VisitNodes]:
        return [nodes for nodes in self.visits.values() if nodes.stored]

    @property
    def model_versions(self) -> set[str]:
        return set(filter(None, self._versions)) if self.has_result else set()

    @property
    def _versions(self) -> list[str]:
        """The first is of the visit before surgery."""
        return (self.state.get("case", {}).get("model_version") or "").split(", ")

    @property
    def unfit_for_training(self) -> str | None:
        return "The inputs have changed. Run again first." if self.inputs_changed else None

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
        models = self.networks.checked()
        ensure_runtime()
        options, facts = (
            self.inputs.options,
            replace(self.facts, **({} if keep_statements else NO_STATEMENTS)),
        )
        dates = {key: self.inputs.when(key) for key in VISIT_NAMES}
        stage = _dated(facts, dates).stage(options.post_stage)
        taken: dict[str, TakenStudy] = {}
        reviewed, same_patient = self.visits[PRE].visit() if self.keeps_before else None, self.same_patient
        version = ", ".join(dict.fromkeys([*self._versions[:1] * bool(reviewed), models.version]))

        def use(found: Case | Visit) -> None:
            self._store(found, taken, version, keep_before=reviewed is not None)
            self.state.set("dates", dates)
            if not same_patient:
                self.set_scoring(overrides={})
            if not keep_statements:
                self.set_facts(**NO_STATEMENTS)
                self.set_scoring(dominant=Dominant.LEFT)

        with self.new_job(use, progress, done) as job:
            for key, scheme in ((PRE, options.pre_scheme), (POST, options.post_scheme)):
                if self.inputs.nodes(key):
                    taken[key] = self.inputs.take(key, job.folder, scheme, self._run_options(facts))
            if POST not in taken:
                job.start(segment_before, pre=taken[PRE].files, aligned=options.aligned, models=models)
                return
            job.start(
                segment_case,
                pre=taken[PRE].files if PRE in taken else None,
                post=taken[POST].files,
                post_stage=stage,
                aligned=options.aligned,
                register_visits=options.register_visits,
                reviewed=reviewed,
                models=models,
            )

    def map_anatomy(self, progress: Progress = silent, done: Done | None = None) -> None:
        """Starts adding the map to a result that lacks it. No outline changes."""
        ensure_runtime()
        before, models = self.visits[PRE], self.networks.checked()
        reference = before.visit().record.reference

        def use(codes: Volume) -> None:
            before.add_map(ANATOMY, codes)
            self.confirm(False)

        with self.new_job(use, progress, done) as job:
            path = before.write_scans(job.folder)[reference]
            job.start(map_anatomy, pre=StudyFiles({reference: path}), models=models)

    def forget(self) -> None:
        super().forget()
        self._assessed = None

    @property
    def facts(self) -> Facts:
        """As the reader stated them. What DICOM adds is kept apart, so that it stays with its scans."""
        return Facts(**self.state.get("facts", {}))

    def set_facts(self, **changes: Any) -> None:
        self.state.set("facts", asdict(replace(self.facts, **changes)))

    def date(self, key: str) -> str | None:
        """When a stored visit was scanned: as the reader stated it, or else by DICOM."""
        stated = self.facts.scan_date if key == POST else None
        return stated or self.state.get("dates", {}).get(key)

    @property
    def date_conflict(self) -> str | None:
        """Between the stated dates and the inputs' own."""
        try:
            self._facts_of_inputs(self.facts)
        except InputError as error:
            return str(error)
        return None

    @property
    def scoring(self) -> Scoring:
        stored = self.state.get("scoring")
        return Scoring.from_json(stored) if stored else Scoring()

    def set_scoring(self, **changes: Any) -> None:
        self.state.set("scoring", replace(self.scoring, **changes).to_json())

    def override(self, feature: str, present: bool | None) -> None:
        """None gives it back to the measurement. With nothing to measure, the five stand or go together."""
        overrides = {**self.scoring.overrides, feature: present}
        if not self.visits[PRE].stored:
            overrides = {} if present is None else {**dict.fromkeys(FEATURES, False), **overrides}
        self.set_scoring(overrides={name: value for name, value in overrides.items() if value is not None})

    def load_model(self, path: Path | str) -> None:
        """From `neuroonc study resectability`. The scene keeps the model itself."""
        self.set_scoring(model=ResectabilityModel.from_json(read_model(Path(path))))

    @property
    def evidence(self) -> str | None:
        """The feature whose evidence the views show."""
        return self.state.get("evidence") if self.visits[PRE].stored else None

    def show_evidence(self, feature: str | None) -> None:
        self.state.set("evidence", feature)

    @property
    def planning(self) -> bool:
        """Whether the visit before surgery is reviewed on its own."""
        return self.visits[PRE].stored and bool(self.evidence or not self.visits[POST].stored)

    @property
    def lacks_anatomy(self) -> bool:
        return self.visits[PRE].stored and ANATOMY not in self.visits[PRE].evidence().maps

    @property
    def statements_may_be_stale(self) -> bool:
        """Whether dates, a biopsy or a dominant side would pass from the stored result to other scans."""
        stated = self.facts != replace(self.facts, **NO_STATEMENTS) or self.scoring.dominant != Dominant.LEFT
        return self.inputs.all_new and stated

    @property
    def same_patient(self) -> bool:
        """Whether the inputs hold a scan that the overrides were made on. If not, a run drops them."""
        key = PRE if self.visits[PRE].stored else POST
        return self.visits[key].made_from(self.inputs.nodes(key))

    @property
    def keeps_before(self) -> bool:
        """Whether only the scans from after surgery are new, so that a run leaves the other visit alone."""
        before, inputs, options = self.visits[PRE], self.inputs, self._run_options(self.facts)
        return (
            bool(inputs.nodes(POST))
            and inputs.changed(POST, options)
            and not inputs.changed(PRE, options)
            and bool(before.node("segmentation"))
            and before.intact
            and (before.edited or not inputs.node(PRE, LABELS))  # a given mask may have been changed itself
            and (before.edited or not self.networks.supersedes(self._versions[0]))
            and self.same_patient
        )

    @property
    def run_replaces_review(self) -> bool:
        replaced = [self.visits[POST]] if self.keeps_before else list(self.visits.values())
        if not any(nodes.stored for nodes in replaced):
            return False
        drops_overrides = bool(self.scoring.overrides) and not self.same_patient
        return any(nodes.edited for nodes in replaced) or bool(self.state.get("confirmed")) or drops_overrides

    @property
    def inputs_changed(self) -> bool:
        return self.has_result and any(
            self.inputs.changed(key, self._run_options(self.facts)) for key in VISIT_NAMES
        )

    def assessment(self) -> Assessment:
        """Of the segmentations as they stand now."""
        visits, scoring = self._current(), self.scoring
        facts = _dated(self.facts, self.state.get("dates", {}))
        if POST not in visits:
            raise InputError("There is no result from after surgery yet.")
        if not self._assessed or self._assessed[0] != (visits, facts, scoring):
            stored = self.state.get("case")
            case = Case(visits.get(PRE), visits[POST], stored["registration"], stored["model_version"])
            self._assessed = (visits, facts, scoring), assess(case, facts, scoring)
        return self._assessed[1]

    def prediction(self) -> Prediction:
        """Of the segmentation before surgery as it stands now, or else of the ticks alone."""
        before, scoring = self._current().get(PRE), self.scoring
        if not before and not scoring.overrides:
            scoring = replace(scoring, overrides=dict.fromkeys(FEATURES, False))
        return predict(before, scoring)

    @property
    def basis(self) -> Basis:
        if self.visits[POST].stored:
            return self.assessment().verdict.basis
        amounts = self.visits[PRE].visit().amounts
        return self.facts.basis or default_basis(amounts, amounts)

    def lesions(self, key: str) -> list[Lesion]:
        if key == POST:
            return self.assessment().remnants
        return find_lesions(self.visits[PRE].visit(), self.basis.region)

    def fingerprint(self) -> list:
        """Without a default scoring, so that what was confirmed before there was any stays confirmed."""
        scoring = [] if self.scoring == Scoring() else [self.scoring.to_json()]
        return [asdict(self.facts), *(nodes.visit().digest for nodes in self.stored_visits), *scoring]

    def reject(self, key: str, lesion: Lesion) -> None:
        self.visits[key].reject(lesion.mask)

    def restore(self, key: str, lesion: Lesion) -> None:
        self.visits[key].restore(lesion.mask)

    def exported(self) -> tuple[Callable[..., None], Visits]:
        visits = {key: (nodes, self.inputs.used(key)) for key, nodes in self.visits.items() if nodes.stored}
        case, confirmed = self.state.get("case", {}), self.confirmed
        if not visits or (POST in visits and not case.get("volumes_only")):
            return partial(save_resection, self.assessment(), confirmed=confirmed), visits
        (only,), (visit,) = visits.values(), self._current().values()
        save = save_segmentation if case.get("volumes_only") else partial(save_prediction, self.prediction())
        return partial(save, visit, case["model_version"], confirmed=confirmed), {ONLY: only}

    def restore_result(self, answer: Opened) -> Opened:
        """A result of `segment` is saved as one again, so that its cohort's table stays of one kind."""
        document, job = answer.document, answer.document["job"]
        keys = {
            key: key or (PRE if v.record.stage is Stage.BEFORE else POST) for key, v in answer.visits.items()
        }
        visits = {keys[key]: visit for key, visit in answer.visits.items()}
        facts = Facts(**document["settings"]) if job == "eor" else Facts()
        scored = document if job == "resectability" else document.get("resectability")
        self.inputs.set_options(
            post_stage=visits[POST].record.stage if POST in visits else None,
            aligned=any(visit.record.aligned for visit in visits.values()),
            register_visits=len(visits) == 1 or document["registration"] is not None,
        )
        dates = {keys[key]: date_of(study.files.scans.values()) for key, study in answer.studies.items()}
        if facts.surgery_date:  # the result has its date, which goes with the scans if it is theirs
            theirs = facts.scan_date and facts.scan_date[:10] == (dates.get(POST) or "")[:10]
            dates = {POST: facts.scan_date} if theirs else {}
            facts = replace(facts, scan_date=None) if theirs else facts
        self.state.set("dates", dates)
        for slot in product(VISIT_NAMES, ROLES):
            self.inputs.choose(*slot, None)
        taken = {
            keys[key]: self.inputs.adopt(
                keys[key], f"{VISIT_NAMES[keys[key]]} scan", study, self._options_at(_dated(facts, dates))
            )
            for key, study in answer.studies.items()
        }
        version, registration = document["model_version"], document.get("registration")
        found = Case(visits.get(PRE), visits[POST], registration, version) if POST in visits else visits[PRE]
        self._store(found, taken, version, keep_before=False)
        self.state.set("case", self.state.get("case") | {"volumes_only": job == "segment"})
        self.state.set("facts", asdict(facts))
        self.state.set("scoring", Scoring.from_json(scored["settings"]).to_json() if scored else None)
        return answer

    def _current(self) -> dict[str, Visit]:
        if self.has_result:
            check_format(self.state.get("case")["format_version"])
        return {key: nodes.visit() for key, nodes in self.visits.items() if nodes.stored}

    def _facts_of_inputs(self, facts: Facts) -> Facts:
        return _dated(facts, {key: self.inputs.when(key) for key in VISIT_NAMES})

    def _run_options(self, facts: Facts) -> list:
        with suppress(InputError):  # `date_conflict` tells of it
            facts = self._facts_of_inputs(facts)
        return self._options_at(facts)

    def _options_at(self, facts: Facts) -> list:
        options = self.inputs.options
        return list(asdict(replace(options, post_stage=facts.stage(options.post_stage))).values())

    def _add_example(self, scans: dict[str, dict[Sequence, Volume]]) -> None:
        for key, visit in scans.items():
            for sequence, scan in visit.items():
                name = f"Synthetic {VISIT_NAMES[key].split()[0].lower()} {sequence.display_name}"
                self.inputs.choose(key, sequence, add_volume(scan, name))
            for role in (LABELS, BRAIN_MASK):
                self.inputs.choose(key, role, None)

    def _store(
        self, found: Case | Visit, taken: dict[str, TakenStudy], version: str, *, keep_before: bool
    ) -> None:
        case = found if isinstance(found, Case) else None
        visits = found.visits if isinstance(found, Case) else {PRE: found}
        for key, nodes in self.visits.items():
            to_world = case.pre_to_post if case and key == PRE else None
            if key == PRE and keep_before:
                nodes.move(to_world)
            else:
                nodes.clear(in_use=[node for study in taken.values() for node in study.nodes.values()])
                if key in visits:
                    nodes.store(visits[key], taken[key].scans, to_world)
            self.inputs.mark_used(key, taken.get(key))
        stored = {"format_version": FORMAT_VERSION, "model_version": version}
        self.state.set("case", stored | {"registration": case.registration if case else None})
        self.confirm(False)
        self.state.set("opened", None)
        self.show_evidence(None)
        self.set_facts(basis=None, non_enhancing_outlined=False)


def _dated(facts: Facts, dates: dict[str, str | None]) -> Facts:
    try:
        return facts.dated(dates.get(PRE), dates.get(POST))
    except InputError as error:
        raise InputError(f"{error} Check the scans and the dates under Inputs.") from error
