"""Masks that somebody else made, checked against the study that they are given with."""

from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.masks import (
    lacking_enhancement,
    our_labels,
    present_labels,
    read_labels,
    refuse_misplaced,
)
from neuroonc.imaging.morphology import widened
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import EACH_LABEL, SCHEMES, Label, Region, Stage
from neuroonc.segmentation.preparation import PreparedStudy

MASK_SLACK_MM = 10  # a tumour at the surface may lie outside the brain mask
MENINGIOMA_SLACK_MM = 30  # and the brain mask can miss a whole meningioma


def given_labels(
    path: Path, scheme: str | None, study: PreparedStudy, stage: Stage, meningioma: bool
) -> Volume:
    slack_mm = MENINGIOMA_SLACK_MM if meningioma else MASK_SLACK_MM
    labels = _on_study_grid(read_labels(path, scheme)[0], study, "mask", slack_mm)
    if scheme is None and Label.ENHANCING not in labels.values and _enhances(labels, study, stage):
        raise lacking_enhancement("yet the scan suggests that it does")
    if meningioma:  # as the wizard outlines it at other visits, with its cysts and calcium
        labels.values[labels.values == Label.NECROSIS] = Label.ENHANCING
    return labels


def given_meningiomas(path: Path, scheme: str | None, study: PreparedStudy) -> list[Volume]:
    """One mask, or one for each label. One label alone needs no scheme; in a glioma's, the core is taken."""
    mask = read_volume(path).cropped()
    if not (values := present_labels(mask)):
        raise InputError("The mask is empty.")
    if scheme in SCHEMES:
        labels = our_labels(mask, scheme)
        mask, values = labels.with_values(Region.CORE.of(labels.values)), [True]
        if not mask.values.any():
            raise InputError(f"In the scheme {scheme}, the mask has no tumour core.")
    elif scheme is None and len(values) > 1:
        raise InputError(
            f"The mask holds the labels {', '.join(f'{value:g}' for value in values)}. If each is a tumour, "
            f"name the scheme {EACH_LABEL}; otherwise name its own: {', '.join(SCHEMES)}."
        )
    found = [
        _on_study_grid(mask.with_values(mask.values == value), study, "mask", MENINGIOMA_SLACK_MM)
        for value in values
    ]
    if not all(each.values.any() for each in found):
        raise InputError("A tumour in the mask is so small that it falls between the T1c's voxels.")
    return found


def given_outline(path: Path, study: PreparedStudy) -> Volume:
    mask = read_volume(path).cropped()
    if np.count_nonzero(np.unique(mask.values)) > 1:
        raise InputError("The mask of non-enhancing tumour must hold one label only.")
    return _on_study_grid(
        mask.with_values(mask.values != 0), study, "mask of non-enhancing tumour", MASK_SLACK_MM
    )


def _on_study_grid(mask: Volume, study: PreparedStudy, name: str, slack_mm: float) -> Volume:
    brain = study.brain.on(study.brain.grid.upright(2).padded(slack_mm))
    allowed = brain.with_values(widened(brain.values, brain.grid, slack_mm))
    refuse_misplaced(mask, allowed, study.grid, name)
    return mask.on(study.grid.clip(mask.cropped(1).grid.padded(1))).cropped()


def _enhances(labels: Volume, study: PreparedStudy, stage: Stage) -> bool:
    """Whether some label is bright on T1c, or is a cavity before there can be one."""
    t1c = study.brain.with_values(study.z_scores(Sequence.T1C))
    parts = {label: labels.with_values(labels.values == label.value).points(2) for label in Label if label}
    if stage is Stage.BEFORE and len(parts[Label.CAVITY]):
        return True
    return any(len(points) and np.median(t1c.at(points)) > 1 for points in parts.values())
