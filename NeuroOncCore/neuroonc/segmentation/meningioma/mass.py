"""The bright, rounded mass at a point of a slice or a volume. Units are those of `scene`."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuroonc.imaging.volume import Box
from neuroonc.segmentation.meningioma.rays import STEPS_MM, along_rays, rays
from neuroonc.segmentation.meningioma.scene import SOLID, Scene, percentile, sample

SNAP_MM = 6
START_RADII_MM = (5, 15)
START_PERCENTILE = 85
REFITS = 4
STIFFNESS = 0.24
BRAIN_LEVELS = (90, 135)  # what an uneven coil can make of 100
LEAST_CONTRAST = 45
FADING = 0.75  # a fit that loses more of its first contrast is sliding into white matter
CYST_MM, CYST_RAYS = 25, 0.03
# Choosing between fits, in the units of a ray's cost.
SIZE_CREDIT, CONTRAST_CREDIT, FULL_CONTRAST, MISS_PER_MM = 0.1, 0.6, 60, 0.05

CUT = 0.5
PLAY_MM = (2.5, 0.7)  # how far inside and outside the surface the automatic threshold may put the outline
FIRMNESS = (0.25, 0.08)  # the change of threshold, in brightness, that buys one more millimetre
MARGIN_MM = 9


@dataclass(frozen=True, eq=False)
class Mass:
    centre: np.ndarray  # from which every part of it is in sight
    radii: np.ndarray
    level: float
    around: float  # the level of the brain next to it
    cost: float

    @property
    def contrast(self) -> float:
        return max(self.level - self.around, LEAST_CONTRAST)

    @property
    def threshold(self) -> float:
        return self.around + CUT * (self.level - self.around)

    def surface(self, outwards_mm: float = 0) -> np.ndarray:
        return self.centre + rays(len(self.centre)).directions * (self.radii[:, None] + outwards_mm)

    def depth(self, points: np.ndarray) -> np.ndarray:
        """Millimetres from the surface along the ray, positive inside."""
        offsets = points - self.centre
        return rays(len(self.centre)).towards(self.radii, offsets) - np.linalg.norm(offsets, axis=-1)


def find_mass(scene: Scene, point: np.ndarray) -> Mass:
    """The best of a few fits, which start at two scales and in any cyst that the better one went round."""
    brain = float(np.clip(scene.typical(along_rays(point)[:, 30:46:3], 60), *BRAIN_LEVELS))

    def merit(mass: Mass) -> tuple[bool, float]:
        miss = max(-float(mass.depth(point)), 0)
        credit = SIZE_CREDIT * np.log(mass.radii.mean())
        credit += CONTRAST_CREDIT * np.log(np.clip(mass.level - brain, 3, FULL_CONTRAST))
        return miss <= SNAP_MM, credit - mass.cost - MISS_PER_MM * miss

    best = max((_settle(scene, *_start(scene, point, mm, brain), brain) for mm in START_RADII_MM), key=merit)
    cyst = _cyst_beside(scene, best)
    return best if cyst is None else max(best, _settle(scene, cyst, best.level, brain), key=merit)


def heights(image: np.ndarray, mass: Mass) -> tuple[Box, np.ndarray]:
    """In a box around the mass, how far each voxel lies above its threshold.

    Near the surface that is the image's own say. It is raised deep inside and lowered further out.
    """
    surface = mass.surface()
    start = np.clip(surface.min(0).astype(int) - MARGIN_MM, 0, np.subtract(image.shape, 1))
    stop = np.clip(surface.max(0).astype(int) + MARGIN_MM + 1, start + 1, image.shape)
    coarse = mass.depth(start + 2 * np.moveaxis(np.indices((stop - start) // 2 + 1), 0, -1))
    depth = ndimage.affine_transform(coarse, np.eye(image.ndim) / 2, 0, stop - start, np.float32, order=1)
    floor, reach = FIRMNESS[0] * (depth - PLAY_MM[0]), depth + PLAY_MM[1]
    ceiling = np.where(reach > 0, FIRMNESS[0] * reach, FIRMNESS[1] * reach)
    box = tuple(map(slice, start, stop))
    return box, np.clip(image[box] - mass.threshold, mass.contrast * floor, mass.contrast * ceiling)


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
        level, around = max(mass.level, least), max((mass.around + brain) / 2, brain - 8)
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
    around = max(scene.typical(centre + star.directions * (radii[:, None] + 3)), 60)
    middle = np.average(points.reshape(-1, len(centre)), 0, volume.ravel())
    return Mass(centre, radii, level, around, cost), middle


def _cyst_beside(scene: Scene, mass: Mass) -> np.ndarray | None:
    """The middle of the dark gaps after which the rays meet the tumour's level again."""
    points, past = along_rays(mass.centre), STEPS_MM - mass.radii[:, None]
    brightness = (sample(scene.image, points) - mass.around) / mass.contrast
    near = (past > 0) & (past < CYST_MM)
    bright = near & (brightness > SOLID)
    gaps = near & (brightness < 0) & np.logical_or.accumulate(bright[:, ::-1], 1)[:, ::-1]
    if gaps.any(1).mean() < CYST_RAYS:
        return None
    weights = 1.001 - np.maximum.accumulate(sample(scene.beyond, points), 1)
    return np.average(points[gaps], 0, weights[gaps] / STEPS_MM[gaps.nonzero()[1]])
