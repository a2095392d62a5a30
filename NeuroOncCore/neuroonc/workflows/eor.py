"""The slow half of extent of resection: studies in, a case ready for review out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.morphology import widened
from neuroonc.imaging.registration import MIN_SHARPNESS, Alignment, Target
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Region, Stage
from neuroonc.measurement.case import VISIT_NAMES, Case
from neuroonc.measurement.outline import Outline
from neuroonc.measurement.tumour_bed import apply_rules
from neuroonc.measurement.visit import Evidence, Visit
from neuroonc.segmentation.anatomy import find_ventricles
from neuroonc.segmentation.preparation import PreparedStudy
from neuroonc.segmentation.runtime import Models
from neuroonc.workflows.progress import Progress, silent, within
from neuroonc.workflows.segment import on_study_grid, open_study, outline_study

SAME_SEQUENCE_SHARPNESS = 1.45  # one sequence agrees with itself better than two do, so more is asked of it
MIN_BED_SEEN = 0.95


def segment_case(
    pre: StudyFiles | None,
    post: StudyFiles,
    *,
    post_stage: Stage = Stage.EARLY,
    non_enhancing: Path | None = None,
    aligned: bool = False,
    register_visits: bool = True,
    models: Models | None = None,
    progress: Progress = silent,
) -> Case:
    """`non_enhancing` is the reader's mask of non-enhancing tumour after surgery."""
    models = models or Models()
    before, after = VISIT_NAMES.values()
    earlier, alignment, pre_visit = None, None, None
    if pre:
        progress(f"{before}: reading and aligning the scans", 0)
        with naming(before):
            earlier = open_study(pre, Stage.BEFORE, models, aligned)
    progress(f"{after}: reading and aligning the scans", 0.1)
    with naming(after):
        later = open_study(post, post_stage, models, aligned)
        marked = _marked(non_enhancing, later.prepared) if non_enhancing else None
    if earlier:
        if register_visits:
            progress("Aligning the two visits", 0.2)
            alignment = _align_visits(earlier.prepared, later.prepared)
        pre_visit = outline_study(earlier, models, within(progress, 0.25, 0.6, before))
    old_labels = pre_visit.outline.labels.moved(alignment.matrix) if pre_visit and alignment else None
    if old_labels is not None:
        _refuse_unseen_bed(old_labels, later.prepared)
    post_visit = outline_study(later, models, within(progress, 0.6 if pre else 0.25, 0.95, after))
    progress("Judging the tumour bed", 0.95)
    post_visit = _judged(post_visit, find_ventricles(later.prepared, models), old_labels)
    if marked is not None:
        outline = post_visit.outline
        post_visit = replace(post_visit, outline=Outline.of(outline.labels, outline.aside_map, marked))
    return Case(pre_visit, post_visit, alignment.to_json() if alignment else None, models.version)


@contextmanager
def naming(visit: str) -> Iterator[None]:
    """Say which visit an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{visit}: {error}") from error


def _marked(path: Path, study: PreparedStudy) -> Volume:
    mask = read_volume(path)
    if np.count_nonzero(np.unique(mask.values)) > 1:
        raise InputError("The mask of non-enhancing tumour must hold one label only.")
    return on_study_grid(mask.with_values(mask.values != 0), study, "mask of non-enhancing tumour")


def _align_visits(before: PreparedStudy, after: PreparedStudy) -> Alignment:
    shared = next((sequence for sequence in after.scans if sequence in before.scans), None)
    fixed, moving = after.scans[shared or after.reference], before.scans[shared or before.reference]
    return Target(fixed.with_values(fixed.values * after.brain.values), after.brain).align(
        moving.with_values(moving.values * before.brain.values),
        "the scans from before and after surgery do not match",
        SAME_SEQUENCE_SHARPNESS if shared else MIN_SHARPNESS,
    )


def _refuse_unseen_bed(old_labels: Volume, after: PreparedStudy) -> None:
    """What a slab leaves out would count as resected."""
    core = old_labels.with_values(Region.CORE.of(old_labels.values))
    points = (core if core.ml >= 1 else old_labels).points(2)
    if len(points) and (seen := after.grid.holds(points).mean()) < MIN_BED_SEEN:
        raise InputError(
            f"The {after.reference.display_name} after surgery shows only {seen:.0%} of the place where the "
            "tumour was. Use a scan that covers it."
        )


def _judged(visit: Visit, ventricles: Volume, old_labels: Volume | None) -> Visit:
    lining = ventricles.with_values(widened(ventricles.values, ventricles.grid, 2)).cropped()
    visit = replace(visit, evidence=Evidence(visit.record, visit.evidence.maps | {"ventricles": lining}))
    if visit.record.scheme:  # a given mask is somebody's own work, and no rule changes it
        return visit
    return visit.delivered(apply_rules(visit.outline, ventricles, old_labels))
