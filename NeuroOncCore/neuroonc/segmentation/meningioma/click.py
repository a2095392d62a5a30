"""From a click to an outline: a slow survey, then a cut that is fast enough for a slider."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from neuroonc.errors import InputError
from neuroonc.imaging.morphology import pieces
from neuroonc.imaging.volume import Grid, Volume, bounding_box
from neuroonc.segmentation.meningioma.doubts import NOTHING, doubts_about, objection
from neuroonc.segmentation.meningioma.head import Head
from neuroonc.segmentation.meningioma.hints import Hints
from neuroonc.segmentation.meningioma.mass import Mass, find_mass, heights
from neuroonc.segmentation.meningioma.scene import HINT_MM, Scene, smoothed
from neuroonc.segmentation.runtime import Models

REACH_MM = 90  # from a click at the edge of the largest tumour to its far side
SLIDER = (-0.6, 0.9)  # from the automatic threshold, in shares of the tumour's contrast
NEVER = -1000.0  # a height below any threshold
LEAST_BOX_MM = 4
MOST_POINTS = 50
SPECK_SHARE, SPECK_ML = 0.02, 0.05  # what editing leaves behind is no tumour to follow
FOLLOW_TRIES, SAME_DICE = 3, 0.6


@dataclass(frozen=True, eq=False)
class Survey:
    grid: Grid
    heights: Volume  # above the automatic threshold
    hints: Hints
    threshold: float  # this and the limits are in percent of the brain's median
    limits: tuple[float, float]
    doubts: list[str]


def survey(head: Head, hints: Hints, models: Models) -> Survey:
    """No network is run: the tumour ensemble added nothing that could be measured."""
    points = _checked_points(head, hints)
    grid, scene = _scene(head, hints, points)
    first, *further = grid.indices(points)
    mass, height = _mass_at(scene, first)
    if reason := objection(scene, mass, height > 0, first):
        raise InputError(
            f"{reason} at the point. Place it inside the tumour, or draw a box around a small or faint one."
            if hints.include and hints.box is None
            else f"{reason} in the box. Draw it closely around the tumour, and put a point inside the tumour."
        )
    doubts = doubts_about(scene, mass, height > 0)
    for number, point in enumerate(further, 2):
        height = _with_part_at(scene, height, point, number)
    for points, value in ((further, -NEVER), (scene.excluded, NEVER)):
        for point in points:
            height[_ball(height.shape, point)] = value
    low, high = (mass.threshold + share * mass.contrast for share in SLIDER)
    whole = Volume(height, grid.affine).part(bounding_box(height > low - mass.threshold, 2))
    return Survey(head.grid, _tidied(whole), hints, mass.threshold, (low, high), doubts)


def outline(survey: Survey, threshold: float | None = None) -> Volume:
    """Heights are interpolated before the cut: a resampled mask would have the 1 mm grid's steps."""
    cut = 0 if threshold is None else max(threshold, survey.limits[0]) - survey.threshold
    above = survey.heights.with_values(survey.heights.values - np.float32(cut))
    above = above.part(bounding_box(above.values > 0, 2))
    mask = Volume.with_values(fine := above.on(survey.grid.clip(above.grid), linear=True), fine.values > 0)
    if survey.hints.box is not None:
        mask.values[mask.values] = _in_box(mask.points(), survey.hints)
    return mask.cropped()


def follow(head: Head, earlier: Volume, models: Models) -> Volume | None:
    """Each of the earlier tumours on a later visit, or None if one of them is not there."""
    least_ml = min(SPECK_ML, SPECK_SHARE * earlier.ml)
    found = [_follow_one(head, part, models) for part in pieces(earlier) if part.ml >= least_ml]
    masks = [mask for mask in found if mask is not None]
    return _union(masks, head.grid) if masks and len(masks) == len(found) else None


def _follow_one(head: Head, earlier: Volume, models: Models) -> Volume | None:
    """Click in the thickest part that still enhances, and again while a thick part is left out."""
    t1c = head.maps["t1c"]
    grid = t1c.grid.clip(earlier.grid.padded(2))
    before, image = earlier.on(grid).values, smoothed(t1c.on(grid).values)
    if not before.any():
        return None
    left = before & (image > (np.percentile(image[before], 99) + 100) / 2)
    left |= before & (image > max((np.median(image[before]) + 100) / 2, 130))
    found: list[Volume] = []
    for _ in range(FOLLOW_TRIES):
        depth = ndimage.distance_transform_edt(np.pad(left, 1))[1:-1, 1:-1, 1:-1]
        if depth.max() < (4 if found else 1):
            break
        click = tuple(grid.points(np.array(np.unravel_index(depth.argmax(), depth.shape))))
        mask = _outline_or_none(head, Hints((click,)), models) or _boxed_again(head, earlier, click, models)
        if mask is None:
            break
        found.append(mask)
        left &= ~mask.on(grid).values
    return _union(found, head.grid) if found else None


def _boxed_again(head: Head, earlier: Volume, click: tuple, models: Models) -> Volume | None:
    """A small or faint tumour that needed a box last time counts if much the same is there now."""
    corners = earlier.grid.padded(5).corners()
    mask = _outline_or_none(head, Hints((click,), box=(tuple(corners.min(0)), tuple(corners.max(0)))), models)
    if mask is None:
        return None
    shared_ml = mask.with_values(mask.values & earlier.on(mask.grid).values).ml
    return mask if 2 * shared_ml > SAME_DICE * (mask.ml + earlier.ml) else None


def _outline_or_none(head: Head, hints: Hints, models: Models) -> Volume | None:
    try:
        return outline(survey(head, hints, models))
    except InputError:
        return None


def _union(masks: list[Volume], lattice: Grid) -> Volume:
    grid = lattice.clip(*(mask.grid for mask in masks))
    return Volume(np.logical_or.reduce([mask.on(grid).values for mask in masks]), grid.affine).cropped()


def _checked_points(head: Head, hints: Hints) -> np.ndarray:
    """The include points, or else the box's middle."""
    if not hints.include and hints.box is None:
        raise InputError("Place a point inside the tumour, or a box around it.")
    if len(hints.include) + len(hints.exclude) > MOST_POINTS:
        raise InputError(f"Use at most {MOST_POINTS} points, and correct the rest in the Segment Editor.")
    if not np.isfinite([*hints.include, *hints.exclude, *(hints.box or ())]).all():
        raise InputError("A point's coordinates are not numbers. Give three, in RAS millimetres.")
    points = np.array(hints.include or [np.mean(hints.box or (), 0)], float)
    if hints.box is not None and np.ptp(hints.box, axis=0).min() < LEAST_BOX_MM:
        raise InputError(f"The box is thinner than {LEAST_BOX_MM} mm. Draw it around the whole tumour.")
    if hints.box is not None and not _in_box(points, hints).all():
        raise InputError("A point lies outside the box. Move the point, or widen the box.")
    if not head.grid.holds(points).all():
        what = "A point" if hints.include else "The middle of the box"
        raise InputError(f"{what} lies outside the scan. Place it inside the tumour, in RAS millimetres.")
    if not head.maps["t1c"].grid.holds(points).all():
        raise InputError(f"{NOTHING}: the place is far from the brain. Choose one inside the tumour.")
    if any(np.linalg.norm(points - point, axis=1).min() < 2 * HINT_MM for point in hints.exclude):
        raise InputError("A point to exclude lies on a point to include. Move or delete one of them.")
    return points


def _in_box(points: np.ndarray, hints: Hints) -> np.ndarray:
    low, high = np.sort(hints.box or (), 0)
    return np.asarray(((points >= low) & (points <= high)).all(-1))


def _scene(head: Head, hints: Hints, points: np.ndarray) -> tuple[Grid, Scene]:
    whole = head.maps["t1c"].grid
    indices = np.rint(whole.indices(points)).astype(int)
    grid = whole.clip(whole.part(tuple(map(slice, indices.min(0) - REACH_MM, indices.max(0) + REACH_MM))))
    maps = {name: volume.on(grid).values for name, volume in head.maps.items()}
    # The dura lies a millimetre or two outside the mask.
    beyond = np.clip(2 - 4 * ndimage.uniform_filter(maps["brain"] > 0, 7, np.float32), 0, 1)
    return grid, Scene(
        smoothed(maps["t1c"]),
        beyond,
        plain=maps["t1c"] - maps["subtraction"] if "subtraction" in maps else None,
        excluded=tuple(grid.indices(np.array(point)) for point in hints.exclude),
        box=None if hints.box is None else np.sort(grid.indices(np.array(hints.box)), 0),
    )


def _mass_at(scene: Scene, point: np.ndarray) -> tuple[Mass, np.ndarray]:
    mass, height = find_mass(scene, point), np.full(scene.image.shape, NEVER, np.float32)
    box, values = heights(scene.image, mass)
    height[box] = values
    return mass, height


def _with_part_at(scene: Scene, height: np.ndarray, point: np.ndarray, number: int) -> np.ndarray:
    """A further point adds whatever joins it to the outline, or a separate mass that is a tumour itself."""
    if (height[_ball(height.shape, point)] > 0).all():
        return height
    mass, part = _mass_at(replace(scene, held=(point,)), point)
    joined = ((part > 0) & (height > -0.1 * mass.contrast)).any() and mass.level > mass.around
    if not joined and (reason := objection(scene, mass, part > 0, point)):
        raise InputError(f"{reason} at point {number}. Move it nearer to the outline, or delete it.")
    return np.maximum(height, part)


def _ball(shape: tuple[int, ...], centre: np.ndarray) -> tuple[np.ndarray, ...]:
    near = np.rint(centre).astype(int) + np.array(list(product(range(-HINT_MM, HINT_MM + 1), repeat=3)))
    kept = (np.linalg.norm(near - centre, axis=1) <= HINT_MM) & ((near >= 0) & (near < shape)).all(1)
    return tuple(near[kept].T)


def _tidied(height: Volume) -> Volume:
    """No threshold then leaves a hole, or an island that is not part of the automatic outline."""
    parts, _ = ndimage.label(height.values > 0)
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    cores = np.where((sizes > SPECK_SHARE * sizes.max())[parts], height.values, np.float32(NEVER))
    joined = sitk.ReconstructionByDilation(*map(sitk.GetImageFromArray, (cores, height.values)))
    return height.with_values(sitk.GetArrayFromImage(sitk.GrayscaleFillhole(joined)))
