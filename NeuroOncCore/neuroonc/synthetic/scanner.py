"""How each tissue looks in each sequence, and what the scanner adds."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from neuroonc.synthetic.shapes import ORIGIN_MM, SHAPE, VOXEL_MM, noise, refine

SEQUENCES = ("t1c", "t1", "t2", "flair")

# Signal in the order of SEQUENCES, as a multiple of white matter's.
WHITE = (1.0, 1.0, 1.0, 1.0)
GREY = (0.72, 0.67, 1.5, 1.28)
DEEP_GREY = (0.87, 0.83, 1.25, 1.15)
CSF = (0.27, 0.25, 2.9, 0.25)
CHOROID = (1.3, 0.6, 1.9, 1.1)
VESSEL = (1.9, 0.55, 0.5, 0.4)
DURA = (0.8, 0.5, 0.9, 0.6)
BONE = (0.14, 0.14, 0.15, 0.12)
MARROW = (0.8, 0.8, 0.95, 0.8)
MUSCLE = (0.68, 0.58, 0.65, 0.65)
FAT = (1.55, 1.6, 1.9, 1.5)
AIR = (0.03, 0.03, 0.03, 0.03)
OEDEMA = (0.76, 0.72, 2.2, 1.95)
ENHANCING = (1.85, 0.7, 1.8, 1.65)
NECROSIS = (0.52, 0.5, 2.6, 1.45)
CAVITY_FLUID = (0.36, 0.34, 2.9, 0.6)
BLOOD = (1.35, 1.45, 0.7, 1.4)

WHITE_MATTER_LEVEL = 500
NOISE = 0.03  # standard deviations, as shares of white matter's signal
BIAS = 0.03


def paint(
    signal: np.ndarray,
    distance: np.ndarray,
    tissue: Sequence[float],
    *,
    edge_mm: float = 1.5,
    gain: np.ndarray | None = None,
) -> None:
    """Blend a tissue into `signal` [sequence, z, y, x], with partial volume across its edge.

    `distance` may be on either grid; `gain`, the tissue's texture, is on the fine one.
    """
    if distance.shape != SHAPE:
        distance = refine(distance)
    where = np.flatnonzero(distance < edge_mm / 2)
    share = np.minimum(0.5 - distance.ravel()[where] / edge_mm, 1)
    texture = 1 if gain is None else gain.ravel()[where]
    for voxels, value in zip(signal.reshape(len(signal), -1), tissue, strict=True):
        old = voxels[where]
        voxels[where] = old + share * (value * texture - old)


def acquire(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One sequence as a magnitude image with an uneven coil and noise."""
    scan = signal * refine(1 + BIAS * noise(rng, 70))
    scan += NOISE * rng.standard_normal(SHAPE, np.float32)
    return (WHITE_MATTER_LEVEL * np.abs(scan)).astype(np.int16)


def place(voxels: np.ndarray, pose: sitk.Euler3DTransform) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing([VOXEL_MM] * 3)
    image.SetOrigin(pose.TransformPoint(ORIGIN_MM))
    image.SetDirection(pose.GetMatrix())
    return image
