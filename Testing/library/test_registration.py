import numpy as np
import pytest
from scipy import ndimage

from neuroonc.errors import InputError
from neuroonc.imaging.registration import Target
from support.geometry import motion, motion_error, rescanned
from support.real import VALIDATION, needs_scans, unpack


@pytest.fixture(scope="module")
def head(synthetic):
    scans = synthetic["pre"]
    grid = scans["t1c"].grid
    points = grid.points(np.moveaxis(np.indices(grid.shape, np.float32), 0, -1))
    brain = scans["t1c"].with_values(np.linalg.norm((points - (0, -10, 15)) / (62, 75, 50), axis=-1) < 1)
    return scans, Target(scans["t1c"], brain), brain.points(4).mean(0)


@pytest.mark.parametrize("seed", range(3))
def test_80_mm_and_30_degrees_across_sequences(head, seed):
    scans, target, centre = head
    moved = motion(np.random.default_rng(seed), 80, 30, centre)
    found = target.align(rescanned(scans["flair"], moved), "")
    assert max(motion_error(found.matrix @ moved, np.eye(4), centre)) < 1
    assert found.sure and found.rotation_deg == pytest.approx(30, abs=1)


@needs_scans
@pytest.mark.parametrize("case", VALIDATION, ids=lambda case: case.stem)
def test_80_mm_and_30_degrees_on_real_scans(case):
    scans, _, brain = unpack(case)
    target, centre, rng = Target(scans["t1c"], brain), brain.points(4).mean(0), np.random.default_rng(7)
    for sequence in ("t1", "t2", "flair"):
        moved = motion(rng, 80, 30, centre)
        found = target.align(rescanned(scans[sequence], moved), "")
        assert max(motion_error(found.matrix @ moved, np.eye(4), centre)) < 1


def test_the_same_answer_every_time(head):
    scans, target, centre = head
    moving = scans["t2"].moved(motion(np.random.default_rng(0), 20, 10, centre))
    assert np.array_equal(target.align(moving, "").matrix, target.align(moving, "").matrix)


def test_an_aligned_scan_is_not_moved(head):
    scans, target, _ = head
    assert np.array_equal(target.align(scans["t1"], "").matrix, np.eye(4))


@pytest.mark.parametrize("shaped", [False, True], ids=["in a box", "in the shape of the head"])
def test_noise_is_refused(head, shaped):
    scan, target = head[0]["t1"], head[1]
    noise = np.random.default_rng(0).uniform(100, 900, scan.values.shape).astype(np.int16)
    outline = ndimage.binary_fill_holes(ndimage.binary_closing(scan.values > 100, iterations=3))
    with pytest.raises(InputError, match="Registration failed: the noise"):
        target.align(scan.with_values(noise * outline if shaped else noise), "the noise")
