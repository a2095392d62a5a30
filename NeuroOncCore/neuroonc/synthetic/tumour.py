"""A ring-enhancing tumour in the right parietal lobe, and what an operation leaves of it."""

import numpy as np

from neuroonc.synthetic import scanner as mr
from neuroonc.synthetic.head import SKULL_MM, Head
from neuroonc.synthetic.scanner import paint
from neuroonc.synthetic.shapes import (
    Points,
    Triple,
    coarse_points,
    ellipsoid,
    length,
    noise,
    refine,
    tube,
    union,
)

NECROSIS, OEDEMA, ENHANCING, CAVITY = 1, 2, 3, 4

CENTRE = (-37, 24, 33)
RADII = (18.5, 22, 19)
LOBULE = (-31, 8, 36), (11, 11, 11)
RIM_MM = 5.3
OEDEMA_MM = 7
OEDEMA_TRACT = (-32, 22, 34), (20, 50, 17)
MASS_EFFECT_MM = 9
MASS_REACH_MM = 38

# The corridor is a tube's knots; the remnants and the clot are centres and radii.
CORRIDOR = (*CENTRE, 12), (-52, 25, 36, 9), (-68, 27, 41, 11)
CRANIOTOMY_MM = 26
REMNANT = (-21, 31, 33), (6.5, 10, 8)
SMALL_REMNANT = (-30, 0, 34), (5.5, 4.3, 4.8)
CLOT = (-43, 41, 31), (9, 5, 8)


def mass_effect(centre: Triple = CENTRE) -> tuple[Points, np.ndarray]:
    """Where each point lay before the tumour pushed it aside, and how swollen it is (0-1)."""
    points = coarse_points()
    offset = [p - c for p, c in zip(points, centre, strict=True)]
    radius = length(*offset)
    swelling = np.exp(-((radius / MASS_REACH_MM) ** 2))
    push = MASS_EFFECT_MM * np.sqrt(swelling) / (radius + 15)
    return [p - push * o for p, o in zip(points, offset, strict=True)], swelling


def grow_core(rng: np.random.Generator) -> np.ndarray:
    """Coarse distance to the tumour's outer edge."""
    points = coarse_points()
    mass = union(ellipsoid(points, CENTRE, RADII), ellipsoid(points, *LOBULE), 4)
    return mass + 1.3 * noise(rng, 10) + 0.45 * noise(rng, 4)


def oedema_spread(core: np.ndarray) -> np.ndarray:
    return union(core - OEDEMA_MM, ellipsoid(coarse_points(), *OEDEMA_TRACT), 6)


def paint_oedema(head: Head, rng: np.random.Generator, core: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Oedema spares the cortex, so it reaches into the gyri as fingers. Returns its labels."""
    reach = refine(spread + 3 * noise(rng, 12) + noise(rng, 6))
    tissue = np.minimum(head.white_matter, refine(core - 1.5))
    oedema = np.maximum(np.maximum(reach / 2.5, tissue), 1.5 - head.ventricles)
    paint(head.signal, oedema, mr.OEDEMA, edge_mm=2, gain=refine(1 + 0.03 * noise(rng, 6)))
    return (oedema < 0) * np.uint8(OEDEMA)


def paint_tumour(signal: np.ndarray, truth: np.ndarray, rng: np.random.Generator, core: np.ndarray) -> None:
    thickness = np.maximum(RIM_MM + 1.7 * noise(rng, 9) + 0.9 * noise(rng, 3.5), 2)
    edge, necrosis = refine(core), refine(core + thickness)
    mottle = refine(1 + 0.08 * noise(rng, 3) + 0.05 * noise(rng, 8))
    paint(signal, edge, mr.ENHANCING, gain=mottle)
    paint(signal, necrosis, mr.NECROSIS, edge_mm=2.5, gain=mottle)
    truth[edge < 0] = ENHANCING
    truth[necrosis < 0] = NECROSIS


def carve_cavity(head: Head, rng: np.random.Generator, bed: np.ndarray) -> np.ndarray:
    """Fine distance to the tumour's bed and the surgeon's way to it."""
    corridor = tube(coarse_points(), CORRIDOR) + noise(rng, 10)
    return np.maximum(refine(union(bed, corridor, 5)), head.cranium + 1)


def paint_resection(head: Head, truth: np.ndarray, rng: np.random.Generator, core: np.ndarray) -> None:
    points = coarse_points()
    cavity = carve_cavity(head, rng, core + 1)
    remnants = np.minimum(ellipsoid(points, *REMNANT), ellipsoid(points, *SMALL_REMNANT))
    remnants += 0.55 * noise(rng, 4)
    clot = np.maximum(refine(ellipsoid(points, *CLOT) + 0.8 * noise(rng, 4)), cavity)
    remnants = refine(remnants)
    mottle = refine(1 + 0.07 * noise(rng, 3))
    paint(head.signal, cavity, mr.CAVITY_FLUID, gain=np.sqrt(mottle))
    paint(head.signal, clot, mr.BLOOD, gain=mottle)
    paint(head.signal, remnants, mr.ENHANCING, gain=mottle)
    truth[cavity < 0] = CAVITY
    truth[remnants < 0] = ENHANCING
    paint_craniotomy(head)


def paint_craniotomy(head: Head) -> None:
    flap = refine(ellipsoid(coarse_points(), CORRIDOR[-1][:3], (CRANIOTOMY_MM,) * 3))
    saw_cut = np.maximum(np.abs(flap) - 1, np.abs(head.cranium - SKULL_MM / 2) - SKULL_MM / 2)
    paint(head.signal, saw_cut, mr.CAVITY_FLUID)
