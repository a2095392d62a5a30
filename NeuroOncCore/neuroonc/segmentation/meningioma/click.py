"""From a click to an outline: a slow survey, then a cut that is fast enough for a slider."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuroonc.errors import InputError
from neuroonc.imaging.morphology import pieces
from neuroonc.imaging.volume import Grid, Volume
from neuroonc.segmentation.meningioma.head import Head
from neuroonc.segmentation.meningioma.hints import Hints
from neuroonc.segmentation.runtime import Models


@dataclass(frozen=True, eq=False)
class Survey:
    grid: Grid
    level: Volume  # each voxel is in the outline at any threshold below its level
    threshold: float
    limits: tuple[float, float]
    doubts: list[str]


def survey(head: Head, hints: Hints, models: Models) -> Survey:
    if not hints.include and hints.box is None:
        raise InputError("Place a point inside the tumour, or a box around it.")
    points = np.array(hints.include or [np.mean(hints.box or (), axis=0)])
    if not head.grid.holds(points).all():
        raise InputError("The point lies outside the scan. Place it inside the tumour.")
    t1c = head.maps["t1c"]
    at = np.rint(t1c.grid.indices(points[0])).astype(int)
    part = t1c.on(t1c.grid.part(tuple(map(slice, at - 45, at + 46))), linear=True)
    opened = ndimage.grey_opening(ndimage.gaussian_filter(part.values, 0.7), 5)
    top = float(opened[40:51, 40:51, 40:51].max())
    if top < 135:
        raise InputError("Nothing enhances at the point. Place it inside the tumour.")
    threshold = (top + 100) / 2
    parts, _ = ndimage.label(opened > threshold)
    near = parts[40:51, 40:51, 40:51]
    mass = ndimage.binary_fill_holes(parts == np.bincount(near[near > 0]).argmax())
    level = np.where(mass, np.maximum(part.values, threshold + 1), part.values)
    level *= ndimage.binary_dilation(mass, iterations=2)
    return Survey(head.grid, part.with_values(level).cropped(2), threshold, (100, top * 1.2), [])


def outline(survey: Survey, threshold: float | None = None) -> Volume:
    level = survey.level.on(survey.grid.clip(survey.level.grid), linear=True)
    return level.with_values(level.values > (survey.threshold if threshold is None else threshold)).cropped()


def follow(head: Head, earlier: Volume, models: Models) -> Volume | None:
    try:
        clicks = [tuple(piece.points().mean(0)) for piece in pieces(earlier)]
        found = [outline(survey(head, Hints((click,)), models)) for click in clicks]
    except InputError:
        return None
    grid = head.grid.clip(*(one.grid for one in found))
    return Volume(np.logical_or.reduce([one.on(grid).values for one in found]), grid.affine)
