"""What a study's scans cannot show, and what in them should make a reader look twice."""

import numpy as np

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Region
from neuroonc.segmentation.preparation import PreparedStudy

MIN_COVERAGE = 0.85
CUT_FACE_MM2 = 50


def unmeasured(study: PreparedStudy) -> dict[Region, str]:
    reasons = {}
    if Sequence.T1C not in study.scans:
        reasons = dict.fromkeys((Region.ENHANCING, Region.CORE), "there is no T1c to measure it on.")
    if not study.scans.keys() & {Sequence.FLAIR, Sequence.T2}:
        reasons[Region.WHOLE] = "there is no FLAIR or T2 to measure it on."
    return reasons


def scan_doubts(study: PreparedStudy) -> list[str]:
    doubts = [
        f"The {sequence.display_name} matches the {study.reference.display_name} only weakly: "
        "check their alignment."
        for sequence, alignment in study.alignments.items()
        if not alignment.sure
    ]
    for sequence, covered in study.covered.items():
        if (share := np.count_nonzero(covered) / np.count_nonzero(study.brain.values)) < MIN_COVERAGE:
            doubts.append(f"The {sequence.display_name} covers only {share:.0%} of the brain.")
    return doubts


def cut_off(tumour: Volume, study: PreparedStudy) -> list[str]:
    grid = study.grid
    indices = np.rint(grid.indices(tumour.points()))
    on_faces = ((indices == 0) | (indices == np.subtract(grid.shape, 1))).sum(0)
    if (on_faces * grid.voxel_ml * 1000 / grid.spacing).max() < CUT_FACE_MM2:
        return []
    return [
        f"The tumour reaches the edge of the {study.reference.display_name}, so part of it may be unseen."
    ]
