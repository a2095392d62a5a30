"""The synthetic patient's two visits."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from neuroonc.synthetic import scanner, tumour
from neuroonc.synthetic.head import build_head

TURN_DEGREES = (4.0, -2.0, 5.0)
SHIFT_MM = (5.0, -7.0, 5.0)


@dataclass(frozen=True)
class SyntheticVisit:
    scans: dict[str, sitk.Image]  # keys among "t1c", "t1", "t2", "flair"
    truth: sitk.Image  # uint8 on the T1c grid: 1 necrosis, 2 oedema, 3 enhancing, 4 cavity


def synthetic_patient(seed: int = 0) -> tuple[SyntheticVisit, SyntheticVisit]:
    """Whole-head scans before and just after a resection that leaves two enhancing nodules.

    The seed changes the folds, the tumour's outline and the noise, but not where things are.
    """
    rng = np.random.default_rng(seed)
    head = build_head(rng, *tumour.mass_effect())
    core = tumour.grow_core(rng)
    truth = tumour.paint_oedema(head, rng, core)

    signal_before, truth_before = head.signal.copy(), truth.copy()
    tumour.paint_tumour(signal_before, truth_before, rng, core)
    before = _visit(signal_before, truth_before, rng, sitk.Euler3DTransform())
    del signal_before

    tumour.paint_resection(head, truth, rng, core)
    moved = sitk.Euler3DTransform((0, 0, 0), *np.radians(TURN_DEGREES), SHIFT_MM)
    return before, _visit(head.signal, truth, rng, moved)


def _visit(
    signal: np.ndarray, truth: np.ndarray, rng: np.random.Generator, pose: sitk.Euler3DTransform
) -> SyntheticVisit:
    scans = {
        name: scanner.place(scanner.acquire(voxels, rng), pose)
        for name, voxels in zip(scanner.SEQUENCES, signal, strict=True)
    }
    return SyntheticVisit(scans, scanner.place(truth, pose))
