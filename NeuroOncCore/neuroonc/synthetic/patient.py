"""The synthetic patient's two visits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from neuroonc.synthetic import scanner, tumour
from neuroonc.synthetic.head import Head, build_head
from neuroonc.synthetic.shapes import Triple

Pose = tuple[Triple, Triple]  # the head's turn in degrees and its shift in millimetres

POSE_BEFORE = (0, 0, 0), (0, 0, 0)
POSE_AFTER = (4, -2, 5), (5, -7, 5)


@dataclass(frozen=True)
class SyntheticVisit:
    scans: dict[str, sitk.Image]  # keys among "t1c", "t1", "t2", "flair"
    truth: sitk.Image  # uint8 on the T1c grid: 1 necrosis, 2 oedema, 3 enhancing, 4 cavity


def synthetic_patient(seed: int = 0) -> tuple[SyntheticVisit, SyntheticVisit]:
    """Whole-head scans before and just after a resection that leaves two enhancing nodules.

    The seed changes the folds, the tumour's outline and the noise, but not where things are.
    """
    rng = np.random.default_rng(seed)
    head, core = build_anatomy(rng)
    truth = tumour.paint_oedema(head, rng, core, tumour.oedema_spread(core))

    signal_before, truth_before = head.signal.copy(), truth.copy()
    tumour.paint_tumour(signal_before, truth_before, rng, core)
    before = scan_visit(signal_before, truth_before, rng, POSE_BEFORE)
    del signal_before

    tumour.paint_resection(head, truth, rng, core)
    return before, scan_visit(head.signal, truth, rng, POSE_AFTER)


def build_anatomy(rng: np.random.Generator) -> tuple[Head, np.ndarray]:
    """The head and the tumour's outline. Draw them first, so that a seed always means the same person."""
    return build_head(rng, *tumour.mass_effect()), tumour.grow_core(rng)


def scan_visit(
    signal: np.ndarray,
    truth: np.ndarray,
    rng: np.random.Generator,
    pose: Pose,
    sequences: Sequence[str] = scanner.SEQUENCES,
) -> SyntheticVisit:
    turn_degrees, shift_mm = pose
    moved = sitk.Euler3DTransform((0, 0, 0), *np.radians(turn_degrees), shift_mm)
    scans = {
        name: scanner.place(scanner.acquire(signal[scanner.SEQUENCES.index(name)], rng), moved)
        for name in sequences
    }
    return SyntheticVisit(scans, scanner.place(truth, moved))
