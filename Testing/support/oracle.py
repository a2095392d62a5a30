"""The diameters of docs/diameters.md by exhaustive search. It shares no code with the product.

A mask is anything with `values` [z, y, x] and an `affine`, whose axes are at right angles.
Each function returns (longest, perpendicular) in millimetres.
"""

from itertools import product

import numpy as np
from scipy import ndimage

SLANT = np.radians(2)
TIE_MM = 0.4
DISTINCT = np.radians(10)
EQUAL_MM = 1e-3
TINY = 1e-7


def slices_of(mask, plane):
    """Padded slices nearest to the plane, and the spacing along their three axes."""
    steps = mask.affine[:3, :3][:, ::-1]
    spacing = np.linalg.norm(steps, axis=0)
    axis = np.abs(steps / spacing)[["sagittal", "coronal", "axial"].index(plane)].argmax()
    order = [axis, *(other for other in range(3) if other != axis)]
    return np.pad(mask.values, 1).transpose(order), spacing[order]


def fill(slices):
    return np.array([ndimage.binary_fill_holes(pixels) for pixels in slices])


def tied(chords):
    """Of (length, unit direction, ...), longest first, those with no longer one in about their direction."""
    mm, directions = (np.array([chord[field] for chord in chords]) for field in (0, 1))
    return [
        chord
        for chord in chords
        if not (np.abs(directions[mm > chord[0] + EQUAL_MM] @ chord[1]) > np.cos(DISTINCT)).any()
    ]


def largest_product(pairs):
    return tuple(sorted(max(pairs, key=np.prod), reverse=True))


# Two dimensions: cut every line through two corners by every edge.


def inside_slice(pixels, points):
    """Whether points (..., 2), in voxel indices, lie inside the outline or on it."""
    nudges = TINY * np.array([(1, 0.3), (-1, -0.3), (-0.3, 1), (0.3, -1)])
    return np.any([_strictly_inside(pixels, points + nudge) for nudge in nudges], axis=0)


def _strictly_inside(pixels, points):
    points = np.clip(points, 0, np.subtract(pixels.shape, 1 + TINY))
    (y, x), nearest = np.moveaxis(points.astype(int), -1, 0), np.rint(points).astype(int)
    own = pixels[nearest[..., 0], nearest[..., 1]]
    a, b, c, d = pixels[y, x], pixels[y, x + 1], pixels[y + 1, x + 1], pixels[y + 1, x]
    in_middle = np.abs(points - nearest).sum(-1) > 0.5
    return np.where(in_middle, (a & c) | (b & d) | (own & (a * 1 + b + c + d == 2)), own)


def outline(pixels):
    """The outline's edges (n, 2, 2) in voxel indices, cell by cell."""
    edges = []
    for y, x in product(range(len(pixels) - 1), range(pixels.shape[1] - 1)):
        ring = [(y, x), (y, x + 1), (y + 1, x + 1), (y + 1, x)]
        cut = [side for side in range(4) if pixels[ring[side - 1]] != pixels[ring[side]]]
        if len(cut) == 4 and pixels[y, x]:  # cut off the two outside corners
            cut = [1, 2, 3, 0]
        middles = [np.add(ring[side - 1], ring[side]) / 2 for side in cut]
        edges += zip(middles[::2], middles[1::2], strict=True)
    return np.array(edges)


class Slice:
    def __init__(self, pixels, spacing):
        self.pixels, self.spacing = pixels, spacing
        edges, neighbours = outline(pixels), {}
        for first, second in [*edges, *edges[:, ::-1]]:
            neighbours.setdefault(tuple(first), []).append(second)
        bends = {point: np.mean(ends, 0) - point for point, ends in neighbours.items()}
        corners = np.array([point for point, bend in bends.items() if bend.any()])
        self.tips = inside_slice(pixels, corners + 0.01 * np.array([bends[tuple(c)] for c in corners]))
        self.edges, self.corners = edges * spacing, corners * spacing

    def reach(self, origin, directions):
        """How far the inside runs from a point along each unit direction."""
        start, span = self.edges[:, 0] - origin, self.edges[:, 1] - self.edges[:, 0]
        with np.errstate(divide="ignore", invalid="ignore"):
            slope = cross(directions[:, None], span)
            along, share = cross(start, span) / slope, cross(start, directions[:, None]) / slope
        hit = (np.abs(slope) > 1e-9) & (np.abs(share - 0.5) < 0.5 + 1e-9) & (along > 1e-6)
        cuts = np.sort(np.where(hit, along, 1e4), axis=1)[:, : hit.sum(1).max(initial=0)]
        cuts = np.pad(cuts, ((0, 0), (1, 1)), constant_values=(0, 1e4))
        middles = origin + (cuts[:, 1:, None] + cuts[:, :-1, None]) / 2 * directions[:, None]
        leaves = inside_slice(self.pixels, middles / self.spacing).argmin(1)
        return cuts[np.arange(len(cuts)), leaves]

    def held_chords(self):
        """(length, direction, start) wherever each of two corners is a tip or lies within the chord."""
        for number, corner in enumerate(self.corners[:-1]):
            spans = self.corners[number + 1 :] - corner
            mm = np.linalg.norm(spans, axis=1)
            directions = spans / mm[:, None]
            back, forth = self.reach(corner, -directions), self.reach(corner, directions)
            held = (self.tips[number] | (back > 1e-5)) & (forth > mm - 1e-5)
            held &= self.tips[number + 1 :] | (forth > mm + 1e-5)
            starts = corner - back[:, None] * directions
            yield from zip((back + forth)[held], directions[held], starts[held], strict=True)

    def perpendicular(self, length, axis, start):
        """Tries nine angles through every corner and both ends, and every line through two of those."""
        normal, longest = np.array([-axis[1], axis[0]]), 0.0
        pivots = np.array([*self.corners, start, start + length * axis])
        fan = [normal * np.cos(angle) + axis * np.sin(angle) for angle in np.linspace(-SLANT, SLANT, 9)]
        for pivot in pivots:
            spans = pivots - pivot
            spans = spans[np.abs(spans @ axis) < np.abs(spans @ normal) * np.tan(SLANT) - 1e-9]
            directions = np.array([*fan, *(spans / np.linalg.norm(spans, axis=1, keepdims=True))])
            back, forth = self.reach(pivot, -directions), self.reach(pivot, directions)
            meeting = (start - pivot) @ normal / (directions @ normal)
            at = (pivot + meeting[:, None] * directions - start) @ axis
            crosses = (
                (-back - 1e-5 < meeting) & (meeting < forth + 1e-5) & (at > -1e-5) & (at < length + 1e-5)
            )
            longest = max(longest, (back + forth)[crosses].max(initial=0))
        return longest


def cross(first, second):
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def exhaustive_2d(mask, plane="axial", across_necrosis=False):
    values, spacing = slices_of(mask, plane)
    slices = [Slice(p, spacing[1:]) for p in (fill(values) if across_necrosis else values) if p.any()]
    chords = [list(one.held_chords()) for one in slices]
    floor = max(chord[0] for found in chords for chord in found) - TIE_MM
    return largest_product(
        (chord[0], one.perpendicular(*chord))
        for one, found in zip(slices, chords, strict=True)
        for chord in {tuple(np.hstack(c).round(5)): c for c in found if c[0] >= floor}.values()
    )


# Three dimensions: test the segment between every two surface points.


def inside_volume(values, points):
    """Whether the mask, interpolated linearly, is at least a half at points (..., 3) in voxel indices."""
    points = np.clip(points, 0, np.subtract(values.shape, 1 + 1e-9))
    base, level = points.astype(int), 0
    for corner in product((0, 1), repeat=3):
        weight = np.where(corner, points - base, 1 - (points - base)).prod(-1)
        level = level + weight * values[tuple(np.moveaxis(base + corner, -1, 0))]
    return level > 0.5 - 1e-6


def surface_points(values, spacing):
    points = []
    for axis, step in enumerate(np.eye(3) / 2):
        for sign in (-1, 1):
            faces = values & ~np.roll(values, -sign, axis)
            if spacing[axis] > 1.501 * spacing.min():
                faces = np.stack([ridge(layer) for layer in np.moveaxis(faces, axis, 0)], axis)
            points += list(np.argwhere(faces) + sign * step)
    return np.array(points)


def ridge(pixels):
    depth = ndimage.distance_transform_edt(pixels)
    return pixels & (depth == ndimage.maximum_filter(depth, 3))


def inside_segments(values, spacing):
    """In millimetres, every span between surface points that is inside at each quarter voxel."""
    points, found = surface_points(values, spacing), []
    for number, start in enumerate(points[:-1]):
        spans = points[number + 1 :] - start
        steps = np.rint(4 * np.abs(spans).max(1, keepdims=True))
        shares = np.minimum(np.arange(steps.max()) / steps, 1)
        found.append(spans[inside_volume(values, start + shares[..., None] * spans[:, None]).all(1)])
    return np.concatenate(found) * spacing


def exhaustive_25d(mask, across_necrosis=False):
    """The perpendicular is 0 where no two surface points give one."""
    values, spacing = slices_of(mask, "axial")
    spans = inside_segments(fill(values) if across_necrosis else values, spacing)
    mm = np.linalg.norm(spans, axis=1)
    directions, near = spans / mm[:, None], mm >= mm.max() - TIE_MM
    return largest_product(
        (length, mm[np.abs(directions @ axis) <= np.sin(SLANT)].max(initial=0))
        for length, axis in tied(list(zip(mm[near], directions[near], strict=True)))
    )
