"""Generated meningiomas pasted into real heads, which have real sinuses, orbits and scalp."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from support.geometry import dice

# Where the dura is met: a start in shares of the brain's box (left, posterior, superior), and a direction.
SITES = {
    "convexity": ((0.5, 0.45, 0.6), (1, 0, 0.7)),
    "parasagittal": ((0.56, 0.6, 0.6), (0, 0.8, 1)),
    "olfactory groove": ((0.5, 0.17, 0.6), (0, 0, -1)),
    "orbital roof": ((0.68, 0.17, 0.6), (0, 0, -1)),
    "parasellar": ((0.6, 0.38, 0.6), (0, 0, -1)),
    "transverse sinus": ((0.5, 0.7, 0.27), (0.8, 1, 0)),
}


@dataclass(frozen=True)
class Pasted:
    scans: dict[Sequence, Volume]
    truth: Volume


def paste(scans, brain, site, rng):
    """A lobulated, uneven mass with a dural tail; every third has a cyst and every third calcium."""
    native = brain.grid
    fine = brain.on(native.upright(1), linear=True)
    inside = ndimage.gaussian_filter(fine.values, 2) > 0.5
    centre, radius = _on_the_dura(inside, *SITES[site]), rng.uniform(10, 24)
    box = fine.grid.part(tuple(map(slice, centre - 48, centre + 49)))
    inside = fine.with_values(inside).on(box).values
    dura = ndimage.distance_transform_edt(~inside) - ndimage.distance_transform_edt(inside) - 1.5
    inwards = -np.array(SITES[site][1][::-1]) / np.linalg.norm(SITES[site][1])
    offsets = np.moveaxis(np.indices(box.shape), 0, -1) - 48.0

    def noise(mm):
        field = ndimage.gaussian_filter(rng.standard_normal(box.shape, np.float32), mm, mode="wrap")
        return field / field.std()

    def ball(depth, size):
        return np.linalg.norm((offsets - depth * inwards) * rng.uniform(0.8, 1.25, 3), axis=-1) - size

    def share(mask):
        slab = ndimage.uniform_filter1d(mask.astype(np.float32), round(native.spacing[0]), 0)
        return Volume(ndimage.gaussian_filter(slab, 0.5), box.affine).on(native, linear=True).values

    edge = ball(0.3 * radius, radius) + 0.09 * radius * noise(6)
    mass = (edge < 0) & (dura < 0)
    tail = (np.abs(dura + 0.5) < 1.2 - edge / 12) & (edge < 12)
    kind = rng.integers(3)
    dark = mass & (ball(0.55 * radius, (0, 0.4, 0.25)[kind] * radius) < 0) & (edge < -2)
    level = 1 + rng.uniform(0.5, 1.2) * (1 + rng.uniform(0.04, 0.2) * noise(4) + 0.06 * noise(1))
    level = Volume(level, box.affine).on(native, linear=True).values
    bright, hole, pasted = share(mass | tail), share(dark), {}
    for sequence, signal in ((Sequence.T1C, level), (Sequence.T1, 0.9)):
        values = scans[sequence].values
        median = np.median(values[brain.values])
        floor = np.percentile(values, 1)
        signal = floor + (median - floor) * (signal + hole * ((0, 0.6, 0.35)[kind] - signal))
        signal += 0.03 * median * rng.standard_normal(values.shape)
        pasted[sequence] = brain.with_values((values + bright * (signal - values)).astype(np.float32))
    return Pasted(pasted, brain.with_values(share(mass) > 0.5).cropped())


def _on_the_dura(inside, start, direction):
    found = np.argwhere(inside)
    start = found.min(0) + np.ptp(found, axis=0) * start[::-1]
    path = start + np.arange(150)[:, None] * direction[::-1] / np.linalg.norm(direction)
    return np.rint(path[ndimage.map_coordinates(inside, path.T, order=0).argmin()]).astype(int)


def places_without_tumour(head, lesion, rng):
    """A point each in normal brain, scalp fat, orbital fat and two venous sinuses, found by simple rules."""
    t1c, brain = head.maps["t1c"], head.maps["brain"].values > 0
    depth = ndimage.distance_transform_edt(brain) - ndimage.distance_transform_edt(~brain)
    clear = ndimage.distance_transform_edt(~lesion.on(t1c.grid).values) > 15
    found = np.argwhere(brain)
    z, y, x = (
        (steps - low) / span
        for steps, low, span in zip(
            np.indices(brain.shape, sparse=True), found.min(0), np.ptp(found, axis=0), strict=True
        )
    )
    bright, enhancing = (
        ndimage.gaussian_filter(head.maps[name].values, 2.0, output=np.float32)
        for name in ("t1c", "subtraction")
    )
    side, surface = np.abs(x - 0.5), np.abs(depth) < 4
    rules = {
        "brain": (depth > 5, rng.random(brain.shape)),
        "scalp": ((depth < -7) & (z > 0.6), bright),
        "orbit": (
            (depth < -4) & (y < 0.15) & (y > 0.03) & (z < 0.45) & (side > 0.12) & (side < 0.28),
            bright - enhancing,
        ),
        "sagittal sinus": (surface & (side < 0.06) & (y > 0.7) & (z > 0.5), enhancing),
        "transverse sinus": (surface & (side > 0.15) & (y > 0.65) & (z < 0.4), enhancing),
    }
    return {
        name: tuple(t1c.grid.points(np.argwhere(where & clear)[score[where & clear].argmax()]))
        for name, (where, score) in rules.items()
        if (where & clear).any()
    }


def clicks_in(mask, count, rng):
    """Anywhere in the mask but its outermost voxels, where a reader would not aim."""
    depth = ndimage.distance_transform_edt(np.pad(mask.values, 1), mask.grid.spacing)[1:-1, 1:-1, 1:-1]
    inner = mask.with_values(depth >= min(2, depth.max())).points()
    return [tuple(point) for point in rng.choice(inner, count)]


def overlap(first, second):
    """Dice of two masks in different boxes of one lattice."""
    grid = first.grid.around(first.grid, second.grid)
    return dice(first.on(grid).values, second.on(grid).values)
