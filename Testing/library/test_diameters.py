from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.diameters import corner_of, ellipsoid, largest, real_lesions, rim, ring, shape_errors, sizes
from neuroonc.imaging.volume import Volume, transform_points
from neuroonc.measurement.diameters.planar import diameters_2d
from neuroonc.measurement.diameters.result import Plane, slice_axis
from neuroonc.measurement.diameters.spatial import diameters_25d
from neuroonc.measurement.diameters.ties import TIE_MM
from support.geometry import motion, reordered
from support.oracle import exhaustive_2d, exhaustive_25d, inside_slice, inside_volume
from support.real import needs_scans

EXACT_MM = 0.01
SQUARE = np.sin(np.radians(2)) + 1e-6

seeds = st.integers(0, 10**6)
planes = st.sampled_from(Plane)
orders = st.sampled_from(["LPS", "RAS", "PIR", "SLA", "IAL", "ASR"])
both = pytest.mark.parametrize("measure", [diameters_2d, diameters_25d])


def blob(seed, sides=(14, 14, 14)):
    """From salt and pepper to smooth, on an uneven and slightly oblique grid."""
    rng = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, sides)), rng.choice([0, 0.7, 1.5]))
    affine = motion(rng, 50, 10) @ np.diag([*rng.choice([0.45, 1, 1, 1, 2, 5], 3), 1])
    return largest(Volume(noise >= np.quantile(noise, 0.4), affine))


def along(chord, count=200):
    return np.linspace(*chord, count)


def cosine(found):
    return (
        abs(np.diff(found.longest, axis=0)[0] @ np.diff(found.perpendicular, axis=0)[0]) / found.product_mm2
    )


@settings(max_examples=25)
@given(seeds, st.booleans())
def test_2d_is_what_an_exhaustive_search_finds(seed, across):
    mask = blob(seed, (3, 16, 16))
    found = diameters_2d(mask, across_necrosis=across)
    true = exhaustive_2d(mask, across_necrosis=across)
    assert found.product_mm2 == pytest.approx(np.prod(true), abs=1e-3)
    assert sizes(found) == pytest.approx(true, abs=TIE_MM)  # two ties can have the very same product


@given(seeds, st.booleans())
def test_25d_is_what_an_exhaustive_search_finds(seed, across):
    mask = blob(seed, (7, 7, 7))
    found, (longest, perpendicular) = diameters_25d(mask, across), exhaustive_25d(mask, across)
    assert found.longest_mm == pytest.approx(longest, abs=EXACT_MM)
    assert not perpendicular or found.perpendicular_mm == pytest.approx(perpendicular, abs=EXACT_MM)


@pytest.mark.parametrize("plane", Plane)
def test_a_ragged_rim_agrees_with_the_oracle_in_every_plane(plane):
    mask = rim((1, 1.2, 2), 16, 2.5, 0.8)
    assert sizes(diameters_2d(mask, plane)) == pytest.approx(exhaustive_2d(mask, plane), abs=EXACT_MM)


@pytest.mark.parametrize("mask", [ellipsoid((1, 1, 1), (9, 9, 9)), rim((1, 1, 2), 10, 2.5, 0.7)])
def test_a_ball_and_a_rim_agree_with_the_oracle(mask):
    assert sizes(diameters_2d(mask)) == pytest.approx(exhaustive_2d(mask), abs=EXACT_MM)
    assert sizes(diameters_25d(mask)) == pytest.approx(exhaustive_25d(mask), abs=EXACT_MM)


@needs_scans
def test_real_ragged_masks_agree_with_the_oracle():
    for name, mask in list(real_lesions().items())[:4]:
        middle = len(mask.values) // 2
        slab, cube = mask.part(np.s_[middle : middle + 2, 0:200, 0:200]), corner_of(mask, 8)
        assert sizes(diameters_2d(slab)) == pytest.approx(exhaustive_2d(slab), abs=EXACT_MM), name
        assert sizes(diameters_25d(cube)) == pytest.approx(exhaustive_25d(cube), abs=EXACT_MM), name


@pytest.mark.parametrize("spacing", [(0.5, 0.5, 0.5), (1, 1, 1), (1, 1, 3), (0.5, 0.5, 5), (1, 1, 5)])
@pytest.mark.parametrize("seed", range(2))
def test_ellipsoids_and_rings_have_their_known_size(spacing, seed):
    *in_plane, tilted, _ = shape_errors(spacing, seed)
    assert max(in_plane) <= 1.5
    assert tilted <= (1.5 if max(spacing) <= 3 else max(spacing))


@pytest.mark.parametrize(
    ("plane", "true"), [(Plane.AXIAL, (40, 20)), (Plane.CORONAL, (30, 20)), (Plane.SAGITTAL, (40, 30))]
)
def test_each_plane_cuts_its_own_section(plane, true):
    mask = reordered(ellipsoid((1, 1, 1), (20, 40, 30)), "PIR")
    assert sizes(diameters_2d(mask, plane)) == pytest.approx(true, abs=1)


@given(seeds, planes)
def test_both_chords_lie_inside_one_slice_and_cross_squarely(seed, plane):
    mask = blob(seed)
    found, axis = diameters_2d(mask, plane), slice_axis(mask.grid, plane)
    indices = mask.grid.indices(np.concatenate([along(found.longest), along(found.perpendicular)]))
    k = round(indices[0, axis])
    assert indices[:, axis] == pytest.approx(k, abs=1e-6)
    on_slice = np.delete(indices, axis, 1) + 1
    drawn_in = on_slice[[*range(1, 199), *range(201, 399)]]  # the ends lie on the outline
    assert inside_slice(np.pad(mask.values.take(k, axis), 1), drawn_in).all()
    assert cosine(found) <= SQUARE
    spans = np.stack(
        [found.longest[1] - found.longest[0], found.perpendicular[0] - found.perpendicular[1]], 1
    )
    shares = np.linalg.lstsq(spans, found.perpendicular[0] - found.longest[0])[0]
    assert shares == pytest.approx([0.5, 0.5], abs=0.5 + 1e-6)
    assert found.longest_mm + 1e-6 >= found.perpendicular_mm > 0


@given(seeds)
def test_25d_ends_lie_inside_at_a_right_angle(seed):
    mask = blob(seed)
    found = diameters_25d(mask)
    ends = mask.grid.indices(np.concatenate([found.longest, found.perpendicular]))
    assert inside_volume(np.pad(mask.values, 1), ends + 1).all()
    assert cosine(found) <= SQUARE


@given(seeds, orders, planes)
def test_voxel_order_moves_no_end_point(seed, order, plane):
    mask = blob(seed)
    for measure in (lambda m: diameters_2d(m, plane), diameters_25d):
        first, second = measure(mask), measure(reordered(mask, order))
        assert second.longest == pytest.approx(first.longest, abs=1e-4)
        assert second.perpendicular == pytest.approx(first.perpendicular, abs=1e-4)


@given(seeds)
def test_moving_the_header_changes_no_product(seed):
    mask, rng = blob(seed), np.random.default_rng(seed)
    spin = np.eye(4)
    spin[:3, :3] = Rotation.from_euler("z", rng.uniform(0, 7)).as_matrix()
    moved = mask.moved(motion(rng, 100, 15) @ spin)
    assert diameters_2d(moved).product_mm2 == pytest.approx(diameters_2d(mask).product_mm2, abs=1e-3)
    if exhaustive_25d(small := blob(seed, (6, 6, 6)))[1]:
        turned = small.moved(motion(rng, 100, 130))
        assert sizes(diameters_25d(turned)) == pytest.approx(sizes(diameters_25d(small)), abs=1e-4)


@both
def test_end_points_move_with_the_patient(measure):
    mask, matrix = rim((1, 1, 1), 16, 3, 1), motion(np.random.default_rng(1), 80, 5)
    assert measure(mask.moved(matrix)).longest == pytest.approx(
        transform_points(matrix, measure(mask).longest)
    )


@given(seeds, st.floats(1, 3))
def test_the_longest_scales_with_the_grid_but_for_ties(seed, scale):
    mask = blob(seed)
    for measure in (diameters_2d, diameters_25d):
        larger = measure(mask.moved(np.diag([scale, scale, scale, 1])))
        assert larger.longest_mm / scale == pytest.approx(measure(mask).longest_mm, abs=TIE_MM + 1e-6)


@pytest.mark.parametrize("voxels", [100, 101, 102])
def test_a_near_tie_goes_to_the_larger_product(voxels):
    """An ellipse 101 voxels long, and on the next slice a streak that is a little shorter or longer."""
    y, x = np.mgrid[-22:23, -51:52]
    values = np.array([np.hypot(x / 50, y / 20) <= 1, (y == 0) & (x < voxels - 51)])
    found = diameters_2d(Volume(values, np.diag([0.3, 0.3, 1, 1])))
    assert sizes(found) == pytest.approx((30.3, 12.3), abs=0.2)


@both
def test_necrosis_is_crossed_only_on_request(measure):
    mask = ring((1, 1, 1), 30, 22)
    assert measure(mask).longest_mm < 23
    assert sizes(measure(mask, across_necrosis=True)) == pytest.approx((30.5, 30.5), abs=1.2)


def test_an_open_ring_encloses_nothing():
    mask = ring((1, 1, 1), 30, 22)
    mask.values[:, 14:17, :10] = False
    assert sizes(diameters_2d(mask, across_necrosis=True)) == pytest.approx(sizes(diameters_2d(mask)))


@both
def test_a_single_voxel_is_as_large_as_its_sides(measure):
    assert sizes(measure(Volume(np.ones((1, 1, 1), bool), np.diag([2, 3, 1, 1.0])))) == pytest.approx((3, 2))


@both
def test_a_single_thick_slice_is_measured_in_its_plane(measure):
    mask = ellipsoid((0.5, 0.5, 5), (20, 12, 4), (0, 0, 2.5))
    assert len(mask.values) == 1
    assert sizes(measure(mask)) == pytest.approx((20, 12), abs=0.6)


@both
def test_voxels_that_meet_at_corners_have_a_size(measure):
    values = np.zeros((4, 4, 4), bool)
    np.fill_diagonal(values, True)
    assert 0 < measure(Volume(values, np.eye(4))).product_mm2 < 2


@both
def test_an_empty_mask_is_refused(measure):
    with pytest.raises(ValueError, match="empty mask"):
        measure(Volume(np.zeros((2, 2, 2), bool), np.eye(4)))


def test_a_grid_at_45_degrees_has_the_same_slices_in_every_order():
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("x", 45, degrees=True).as_matrix() * (1, 2, 3)
    grids = [Volume(np.ones((2, 2, 2)), affine[:, [*order, 3]]).grid for order in permutations(range(3))]
    assert len({grid.spacing[slice_axis(grid, Plane.AXIAL)] for grid in grids}) == 1
