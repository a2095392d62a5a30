"""The synthetic head with a meningioma: a mass that sits on the dura and pushes the brain aside."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import SimpleITK as sitk

from neuroonc.synthetic import scanner as mr
from neuroonc.synthetic import tumour
from neuroonc.synthetic.head import Head, build_head
from neuroonc.synthetic.patient import POSE_BEFORE, Pose, SyntheticVisit, scan_visit
from neuroonc.synthetic.scanner import paint
from neuroonc.synthetic.shapes import Triple, coarse_points, ellipsoid, length, noise, refine

Trait = Literal["uneven", "calcified", "cystic"]

# The centre and radii of a ball, which the skull cuts off; and a point well inside what is left.
SITES: dict[str, tuple[Triple, Triple, Triple]] = {
    "convexity": ((-48, 2, 44), (22, 23, 22), (-43, 3, 40)),
    "falx": ((5, -22, 42), (15, 19, 15), (5, -22, 42)),
    "skull-base": ((0, -38, -9), (18, 19, 19), (0, -38, -3)),  # olfactory groove
    "posterior-fossa": ((32, 70, -42), (17, 16, 15), (29, 66, -40)),
    "parasagittal": ((13, 34, 65), (17, 20, 19), (13, 33, 60)),  # against the sagittal sinus
    "orbital-roof": ((-28, -42, -11), (16, 17, 17), (-27, -40, -5)),
}
MENINGIOMA = (1.85, 0.72, 1.5, 1.35)
CALCIUM = (0.35, 0.3, 0.3, 0.3)
TAIL_MM = 14
CLEFT_MM = 0.7


@dataclass(frozen=True)
class SyntheticMeningioma(SyntheticVisit):
    click: Triple  # RAS, inside the first tumour
    second_click: Triple | None


def synthetic_meningioma(
    site: str = "convexity",
    *,
    scale: float = 1.0,
    seed: int = 0,
    second: str | None = None,
    traits: Collection[Trait] = (),
    slice_mm: int = 1,
    pose: Pose = POSE_BEFORE,
) -> SyntheticMeningioma:
    """Whole-head T1c and T1. Label 3 is the whole mass, without its dural tail.

    `scale` multiplies its diameters and leaves the head as it is. `second` is the site of a smaller tumour.
    """
    rng = np.random.default_rng(seed)
    head = build_head(rng, *tumour.mass_effect(SITES[site][0]))
    masses = [(site, scale), *([(second, 0.7 * scale)] if second else [])]
    inside = np.logical_or.reduce([_paint_mass(head, rng, *mass, traits) for mass in masses])
    visit = scan_visit(head.signal, inside * np.uint8(tumour.ENHANCING), rng, pose, ("t1c", "t1"))
    scans = {name: sitk.BinShrink(scan, (1, 1, slice_mm)) for name, scan in visit.scans.items()}
    truth = sitk.Resample(visit.truth, scans["t1c"], interpolator=sitk.sitkNearestNeighbor)
    clicks = [_click(visit.truth, *mass) for mass in masses]
    return SyntheticMeningioma(scans, truth, clicks[0], clicks[1] if second else None)


def _inner_point(site: str, scale: float) -> np.ndarray:
    centre, _, inner = np.array(SITES[site], float)
    return centre + scale * (inner - centre)


def _click(truth: sitk.Image, site: str, scale: float) -> Triple:
    index = (_inner_point(site, scale) - mr.ORIGIN_MM) / mr.VOXEL_MM
    left, posterior, superior = truth.TransformContinuousIndexToPhysicalPoint(index.tolist())
    return -left, -posterior, superior


def _paint_mass(
    head: Head, rng: np.random.Generator, site: str, scale: float, traits: Collection[Trait]
) -> np.ndarray:
    points, (centre, radii, _) = coarse_points(), SITES[site]
    ball = ellipsoid(points, centre, tuple(scale * np.array(radii))) + 0.7 * scale * noise(rng, 13)
    ball = refine(ball)
    mass = np.maximum(ball, head.cranium)
    dura = np.abs(refine(points[0] + 0 * noise(rng, 70))) if site == "falx" else np.abs(head.cranium + 0.6)
    gain = 1 + 0.03 * noise(rng, 3) + (0.13 if "uneven" in traits else 0.03) * noise(rng, 11)
    paint(head.signal, np.maximum(ball - CLEFT_MM, head.cranium), mr.CSF)
    paint(head.signal, np.maximum(dura - 1.2 * (1 - ball / TAIL_MM), ball - TAIL_MM), MENINGIOMA)
    paint(head.signal, mass, MENINGIOMA, gain=refine(gain))
    inner, size = _inner_point(site, scale), scale * min(radii)
    for trait, tissue, offset, share in (
        ("cystic", mr.NECROSIS, 0.2, 0.35),
        ("calcified", CALCIUM, -0.4, 0.2),
    ):
        if trait in traits:
            spot = inner + size * np.array([0, offset, 0])
            part = length(*(p - c for p, c in zip(points, spot, strict=True))) - share * size
            paint(head.signal, np.maximum(refine(part), mass + 2), tissue)
    return mass < 0
