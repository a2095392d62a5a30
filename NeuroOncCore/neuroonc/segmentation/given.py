"""Masks that somebody else made, checked against the study that they are given with."""

from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.masks import lacking_enhancement, read_labels, refuse_misplaced
from neuroonc.imaging.morphology import widened
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label, Stage
from neuroonc.segmentation.preparation import PreparedStudy

MASK_SLACK_MM = 10  # a tumour at the surface may lie outside the brain mask


def given_labels(path: Path, scheme: str | None, study: PreparedStudy, stage: Stage) -> Volume:
    labels = _on_study_grid(read_labels(path, scheme)[0], study, "mask")
    if scheme is None and Label.ENHANCING not in labels.values and _enhances(labels, study, stage):
        raise lacking_enhancement("yet the scan suggests that it does")
    return labels


def given_outline(path: Path, study: PreparedStudy) -> Volume:
    mask = read_volume(path).cropped()
    if np.count_nonzero(np.unique(mask.values)) > 1:
        raise InputError("The mask of non-enhancing tumour must hold one label only.")
    return _on_study_grid(mask.with_values(mask.values != 0), study, "mask of non-enhancing tumour")


def _on_study_grid(mask: Volume, study: PreparedStudy, name: str) -> Volume:
    brain = study.brain.on(study.brain.grid.upright(2).padded(MASK_SLACK_MM))
    allowed = brain.with_values(widened(brain.values, brain.grid, MASK_SLACK_MM))
    refuse_misplaced(mask, allowed, study.grid, name)
    return mask.on(study.grid.clip(mask.cropped(1).grid.padded(1))).cropped()


def _enhances(labels: Volume, study: PreparedStudy, stage: Stage) -> bool:
    """Whether some label is bright on T1c, or is a cavity before there can be one."""
    t1c = study.brain.with_values(study.z_scores(Sequence.T1C))
    parts = {label: labels.with_values(labels.values == label.value).points(2) for label in Label if label}
    if stage is Stage.BEFORE and len(parts[Label.CAVITY]):
        return True
    return any(len(points) and np.median(t1c.at(points)) > 1 for points in parts.values())
