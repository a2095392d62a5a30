"""One study to labels. It opens in one step and is outlined in another, so that bad input fails early."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.masks import our_labels, refuse_misplaced
from neuroonc.imaging.morphology import widened
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles, read_scans
from neuroonc.imaging.volume import Volume
from neuroonc.labels import OUR_SCHEME, SCHEMES, Label, Region, Stage
from neuroonc.measurement.outline import Outline
from neuroonc.measurement.visit import Evidence, Visit, VisitRecord
from neuroonc.segmentation import contrast, quality
from neuroonc.segmentation.preparation import PreparedStudy, prepare
from neuroonc.segmentation.runtime import Models
from neuroonc.segmentation.tumour import segment_tumour
from neuroonc.workflows.progress import Progress, silent

MASK_SLACK_MM = 10  # a tumour at the surface may lie outside the brain mask


@dataclass(frozen=True)
class OpenStudy:
    prepared: PreparedStudy
    stage: Stage
    mask: Volume | None  # given labels, on the study's grid
    scheme: str | None
    maps: dict[str, Volume]
    doubts: list[str]


def segment(
    files: StudyFiles,
    stage: Stage = Stage.BEFORE,
    *,
    aligned: bool = False,
    models: Models | None = None,
    progress: Progress = silent,
) -> Visit:
    models = models or Models()
    progress("reading and aligning the scans", 0)
    study = open_study(files, stage, models, aligned)
    return outline_study(study, models, lambda step, share: progress(step, 0.2 + 0.8 * share))


def open_study(files: StudyFiles, stage: Stage, models: Models, aligned: bool) -> OpenStudy:
    brain_mask = read_volume(files.brain_mask) if files.brain_mask else None
    prepared = prepare(read_scans(files.scans), models, brain_mask=brain_mask, aligned=aligned)
    maps, doubts = {}, quality.scan_doubts(prepared)
    if {Sequence.T1C, Sequence.T1} <= prepared.scans.keys():
        difference = contrast.subtraction(prepared)
        if contrast.looks_swapped(difference):
            swapped = "The T1 shows more enhancement than the T1c: they look swapped."
            if not files.chosen & {Sequence.T1C, Sequence.T1}:
                raise InputError(f"{swapped} Assign them yourself.")
            doubts.append(swapped)
        if stage is not Stage.BEFORE:
            maps = {"subtraction": difference, "bright": contrast.bright_before_contrast(prepared)}
    mask = _given_labels(files.labels, files.scheme, prepared, stage) if files.labels else None
    return OpenStudy(
        prepared, stage, mask, (files.scheme or OUR_SCHEME) if files.labels else None, maps, doubts
    )


def outline_study(study: OpenStudy, models: Models, progress: Progress) -> Visit:
    prepared, maps = study.prepared, dict(study.maps)
    if study.mask is None:
        labels, votes = segment_tumour(
            prepared, study.stage, models, lambda n, of: progress(f"network {n} of {of}", (n - 1) / of)
        )
        maps["votes"], members, unmeasured = votes.bits, votes.members, quality.unmeasured(prepared)
    else:
        labels, members = study.mask, 0
        lacking = SCHEMES[study.scheme or OUR_SCHEME].lacks
        unmeasured = dict.fromkeys(lacking, f"a {study.scheme} mask does not label it.")
    outline = Outline.of(labels)
    record = VisitRecord(
        stage=study.stage,
        reference=prepared.reference,
        shape=list(prepared.grid.shape),
        ijk_to_ras=prepared.grid.affine.tolist(),
        sequences={
            s: prepared.alignments[s].to_json() if s in prepared.alignments else {} for s in prepared.scans
        },
        aligned=len(prepared.scans) > 1 and not prepared.alignments,
        brain_mask=prepared.brain_source,
        members=members,
        scheme=study.scheme,
        unmeasured=unmeasured,
        doubts=study.doubts + quality.cut_off(outline.region(Region.WHOLE), prepared),
        labels_digest=outline.digest(prepared.grid),
    )
    return Visit(outline, Evidence(record, maps))


def on_study_grid(mask: Volume, study: PreparedStudy, name: str) -> Volume:
    brain = study.brain.on(study.brain.grid.upright(2).padded(MASK_SLACK_MM))
    allowed = brain.with_values(widened(brain.values, brain.grid, MASK_SLACK_MM))
    refuse_misplaced(mask, allowed, study.grid, name)
    return mask.on(study.grid.clip(mask.cropped(1).grid.padded(1))).cropped()


def _given_labels(path: Path, scheme: str | None, study: PreparedStudy, stage: Stage) -> Volume:
    labels = on_study_grid(our_labels(read_volume(path), scheme or OUR_SCHEME), study, "mask")
    present = set(np.unique(labels.values).tolist()) - {Label.BACKGROUND}
    if scheme is None and present == {Label.NECROSIS}:
        raise InputError(
            "The mask holds only the value 1, which could mean any part of the tumour. Name its scheme, "
            f"such as binary-enhancing or binary-flair; in the scheme {OUR_SCHEME}, 1 is non-enhancing core."
        )
    if scheme is None and present and Label.ENHANCING not in present and _enhances(labels, study, stage):
        raise InputError(
            f"Read in the scheme {OUR_SCHEME}, the mask has no enhancing tumour, yet the scan suggests "
            f"that it does. Name its scheme: {', '.join(SCHEMES)}."
        )
    return labels


def _enhances(labels: Volume, study: PreparedStudy, stage: Stage) -> bool:
    """Whether some label is bright on T1c, or is a cavity before there can be one."""
    t1c = study.brain.with_values(study.z_scores(Sequence.T1C))
    parts = {label: labels.with_values(labels.values == label.value).points(2) for label in Label if label}
    if stage is Stage.BEFORE and len(parts[Label.CAVITY]):
        return True
    return any(len(points) and np.median(t1c.at(points)) > 1 for points in parts.values())
