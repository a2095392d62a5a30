import numpy as np
import pytest

from benchmarks.diameters import sizes
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.morphology import pieces
from neuroonc.labels import Label
from neuroonc.measurement.diameters.planar import diameters_2d
from neuroonc.measurement.diameters.rims import nodules
from support.geometry import balls, centred_grid, motion, reordered
from support.real import AFTER, needs_scans

CENTRE = np.array([-10.3, 0.2, -7.7])
SIDE, TOP = np.array([1, 0, 0]), np.array([0, 0, 1])

grids = pytest.mark.parametrize("spacing", [(1, 1, 1), (0.9, 0.9, 3), (0.5, 0.5, 5)])
places = pytest.mark.parametrize("direction", [SIDE, TOP], ids=["side", "top"])


def scene(spacing, *items):
    """The lesions and the 40 mm cavity, from (enhancing, offset from the cavity's centre, diameter)."""
    painted = [(int(enhancing), CENTRE + offset, mm / 2) for enhancing, offset, mm in items]
    labels = balls(centred_grid(spacing, 86), *painted, (2, CENTRE, 20))
    return pieces(labels.with_values(labels.values == 1)), labels.with_values(labels.values == 2).cropped()


def measurable(lesions, cavity, across_necrosis=False):
    """The diameters of what counts. Thick slices break a rim into several lesions."""
    parts = [nodules(lesion, cavity) or lesion for lesion in lesions]
    return [sizes(diameters_2d(p, across_necrosis=across_necrosis)) for p in parts if p.values.any()]


@grids
@pytest.mark.parametrize("wall_mm", [1, 2, 3, 5])
def test_a_plain_rim_has_no_nodule(spacing, wall_mm):
    assert measurable(*scene(spacing, (True, 0, 40 + 2 * wall_mm))) == []


@grids
def test_a_gap_between_cavity_and_rim_changes_nothing(spacing):
    assert measurable(*scene(spacing, (True, 0, 48), (False, 0, 44))) == []


@grids
@places
def test_a_rim_with_a_12_mm_ball_gives_the_ball(spacing, direction):
    (found,) = measurable(*scene(spacing, (True, 0, 44), (True, 26 * direction, 12)))
    assert found == pytest.approx((12, 12), abs=2)


@places
def test_an_8_mm_ball_is_no_nodule(direction):
    assert measurable(*scene((1, 1, 1), (True, 0, 44), (True, 24 * direction, 8))) == []


@grids
@places
@pytest.mark.parametrize("necrosis_mm", [0, 22])
def test_a_recurrence_that_touches_the_cavity_is_no_rim(spacing, direction, necrosis_mm):
    lesions, cavity = scene(spacing, (True, 33 * direction, 30), (False, 33 * direction, necrosis_mm))
    assert nodules(max(lesions, key=lambda lesion: lesion.ml), cavity) is None


def test_a_ring_enhancing_recurrence_on_a_rim_is_kept_whole():
    lesions, cavity = scene((1, 1, 1), (True, 0, 44), (True, 35 * SIDE, 30), (False, 35 * SIDE, 24))
    (found,) = measurable(lesions, cavity, across_necrosis=True)
    assert found == pytest.approx((30, 30), abs=2.5)


def test_without_a_cavity_nearby_nothing_is_a_rim():
    (lesion,), cavity = scene((1, 1, 1), (True, 0, 44))
    assert nodules(lesion, cavity.with_values(np.zeros((1, 1, 1), bool))) is None
    (lesion,), cavity = scene((1, 1, 1), (True, 32 * SIDE, 8))
    assert nodules(lesion, cavity) is None


@pytest.mark.parametrize("spacing", [(0.5, 0.5, 2), (1, 1, 1)])
def test_voxel_order_and_a_tilt_change_no_nodule(spacing):
    (lesion,), cavity = scene(spacing, (True, 0, 46), (True, 27 * SIDE, 14))
    found, tilt = nodules(lesion, cavity), motion(np.random.default_rng(0), 30, 8)
    assert found.values.any() and not (found.values & ~lesion.values).any()
    other = nodules(reordered(lesion.moved(tilt), "PIR"), reordered(cavity.moved(tilt), "PIR"))
    assert np.array_equal(other.on(lesion.moved(tilt).grid).values, found.values)


@needs_scans
def test_the_simulated_remnant_lines_its_cavity():
    labels = read_volume(AFTER / "labels.nii.gz")
    cavity = labels.with_values(labels.values == Label.CAVITY).cropped()
    assert measurable(pieces(labels.with_values(labels.values == Label.ENHANCING)), cavity) == []
