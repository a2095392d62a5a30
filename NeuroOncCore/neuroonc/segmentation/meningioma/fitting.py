"""Finding the mass at a point of a slice or a volume. Units are those of `scene`."""

import numpy as np

from neuroonc.segmentation.meningioma.cysts import cyst_beside, without_cysts
from neuroonc.segmentation.meningioma.mass import LEAST_CONTRAST, Mass
from neuroonc.segmentation.meningioma.rays import STEPS_MM, along_rays, rays
from neuroonc.segmentation.meningioma.scene import SOLID, Scene, percentile, sample

SNAP_MM = 6
START_RADII_MM = (5, 15)
START_PERCENTILE = 85
REFITS = 4
STIFFNESS = 0.24
BRAIN_RING_MM = slice(30, 46, 3)
BRAIN_LEVELS = (90, 135)  # what an uneven coil can make of 100
DARKEST_AROUND, OEDEMA_ALLOWANCE = 60, 8
FADING = 0.75  # a fit that keeps less of its first contrast is sliding into white matter
# Choosing between fits, in the units of a ray's cost.
SIZE_CREDIT, CONTRAST_CREDIT, FULL_CONTRAST, MISS_PER_MM = 0.1, 0.6, 60, 0.05


def find_mass(scene: Scene, point: np.ndarray) -> Mass:
    """The best of a few fits: from two scales, and then across any cyst that the best one went round."""
    brain = float(np.clip(scene.typical(along_rays(point)[:, BRAIN_RING_MM], 60), *BRAIN_LEVELS))

    def merit(mass: Mass) -> tuple[bool, float]:
        miss = max(-float(mass.depth(point)), 0)
        credit = SIZE_CREDIT * np.log(mass.radii.mean())
        credit += CONTRAST_CREDIT * np.log(np.clip(mass.level - brain, 3, FULL_CONTRAST))
        return miss <= SNAP_MM, credit - mass.cost - MISS_PER_MM * miss

    best = max((_settle(scene, *_start(scene, point, mm, brain), brain) for mm in START_RADII_MM), key=merit)
    if (cyst := cyst_beside(best)) is not None:
        best = max(best, _settle(scene, cyst, best.level, brain), key=merit)
    if filled := without_cysts(best):
        best = max(best, _settle(filled, best.centre, best.level, brain), key=merit)
    return best


def refit(mass: Mass) -> Mass:
    """From the same centre, after its scene has changed."""
    return _fit(mass.scene, mass.centre, mass.level, mass.around)[0]


def brightest_beside(scene: Scene, point: np.ndarray) -> np.ndarray:
    """A point a little way into whatever a click has just missed."""
    steps = along_rays(point)[:, SNAP_MM : 2 * SNAP_MM]
    enhancement = (sample(scene.image, steps) - 100) * (1 - 0.8 * sample(scene.beyond, steps))
    return np.asarray(steps[enhancement.min(1).argmax(), SNAP_MM // 2])


def _start(scene: Scene, point: np.ndarray, reach_mm: int, brain: float) -> tuple[np.ndarray, float]:
    """The middle and the level of what is bright near the point."""
    nearby = along_rays(point)[:, 1 : reach_mm + 1].reshape(-1, len(point))
    values, weights = sample(scene.image, nearby), 1 - 0.8 * sample(scene.beyond, nearby)
    level = percentile(values, weights, START_PERCENTILE)
    return np.average(nearby, 0, weights * (values > (level + brain) / 2) + 1e-6), level


def _settle(scene: Scene, centre: np.ndarray, level: float, brain: float) -> Mass:
    """Refit from the mass's own middle and level, so that the result forgets the click."""
    around, least = brain, brain + FADING * (level - brain)
    for _ in range(REFITS):
        mass, centre = _fit(scene, centre, level, around)
        level, around = max(mass.level, least), max((mass.around + brain) / 2, brain - OEDEMA_ALLOWANCE)
    return mass


def _fit(scene: Scene, centre: np.ndarray, level: float, around: float) -> tuple[Mass, np.ndarray]:
    """One surface, and the middle of what it encloses."""
    star, points = rays(len(centre)), along_rays(centre)
    values = sample(scene.image, points)
    brightness = (values - around) / max(level - around, LEAST_CONTRAST)
    radii, cost = star.cheapest(scene.costs(centre, brightness), STIFFNESS)
    depth = radii[:, None] - STEPS_MM
    volume = (depth >= 0) * STEPS_MM ** (len(centre) - 1)
    level = percentile(values, volume * ((depth > 1) * (brightness > SOLID) + 1e-6), 50)
    around = max(scene.typical(centre + star.directions * (radii[:, None] + 3)), DARKEST_AROUND)
    middle = np.average(points.reshape(-1, len(centre)), 0, volume.ravel())
    return Mass(scene, centre, radii, level, around, cost), middle
