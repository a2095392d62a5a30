"""The synthetic patient's follow-up: a remnant that stays stable, and then a new lesion."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neuroonc.synthetic import scanner as mr
from neuroonc.synthetic import tumour
from neuroonc.synthetic.head import Head
from neuroonc.synthetic.patient import SyntheticVisit, build_anatomy, scan_visit
from neuroonc.synthetic.scanner import paint
from neuroonc.synthetic.shapes import Triple, coarse_points, ellipsoid, noise, refine

SEQUENCES = ("t1c", "flair")
POSES = (
    ((-2, 1, 2), (2, 3, -2)),
    ((-1, 2, -3), (-3, -2, 3)),
    ((-3, -2, 5), (4, -4, 1)),
    ((1, 2, -2), (-2, 5, 4)),
)

# Diameters are axial, the long one first; it runs from front to back.
REMNANT_CENTRE = (-23, 28, 37)
REMNANT_DIAMETERS_MM = (30, 24), (25, 20), (24, 19), (25, 19.5)
NEW_LESION_CENTRE = (28, 4, 37)
NEW_LESION_DIAMETERS_MM = 15, 14
ROUGHNESS_MM = 0.9
NEW_OEDEMA_MM = 5
CAVITY_SHRINKAGE_MM = 3


def synthetic_course(seed: int = 0) -> Iterator[SyntheticVisit]:
    """Four later visits of `synthetic_patient(seed)`, each with T1c and FLAIR, made one at a time.

    A solid remnant on the cavity's deep wall shrinks by about a third of its axial area and then holds,
    which is stable disease. The last visit adds a measurable lesion in the other hemisphere.
    """
    rng = np.random.default_rng(seed)
    head, core = build_anatomy(rng)
    roughness = ROUGHNESS_MM * np.tanh(noise(rng, 7) + 0.5 * noise(rng, 4))
    remnants = [_lesion(REMNANT_CENTRE, *diameters) + roughness for diameters in REMNANT_DIAMETERS_MM]
    new_lesion = _lesion(NEW_LESION_CENTRE, *NEW_LESION_DIAMETERS_MM) + roughness
    mottle = refine(1 + 0.05 * noise(rng, 3))
    healed = _paint_healed_resection(head, rng, core + CAVITY_SHRINKAGE_MM, remnants[0])

    for number, (remnant, pose) in enumerate(zip(remnants, POSES, strict=True), 1):
        today, truth, lesions = replace(head, signal=head.signal.copy()), healed.copy(), remnant
        if number == len(POSES):
            truth = np.maximum(truth, tumour.paint_oedema(today, rng, new_lesion, new_lesion - NEW_OEDEMA_MM))
            lesions = np.minimum(remnant, new_lesion)
        edge = refine(lesions)
        paint(today.signal, edge, mr.ENHANCING, gain=mottle)
        truth[edge < 0] = tumour.ENHANCING
        yield scan_visit(today.signal, truth, rng, pose, SEQUENCES)


def _lesion(centre: Triple, long_mm: float, short_mm: float) -> np.ndarray:
    return ellipsoid(coarse_points(), centre, (short_mm / 2, long_mm / 2, short_mm / 2))


def _paint_healed_resection(
    head: Head, rng: np.random.Generator, bed: np.ndarray, remnant: np.ndarray
) -> np.ndarray:
    """What every visit shares: oedema, a cavity of clear fluid and the bone flap. Returns the labels."""
    mass = np.minimum(bed, remnant)
    truth = tumour.paint_oedema(head, rng, mass, tumour.oedema_spread(mass + 2))
    cavity = tumour.carve_cavity(head, rng, bed)
    paint(head.signal, cavity, mr.CSF)
    truth[cavity < 0] = tumour.CAVITY
    tumour.paint_craniotomy(head)
    return truth
