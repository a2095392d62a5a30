import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from neuroonc.imaging.volume import Grid, Volume, transform_points, translation


def motion(rng, mm, degrees, centre=(0, 0, 0)):
    """A rigid matrix that turns by `degrees` about `centre` and moves it by `mm`, in random directions."""
    axis, direction = (v / np.linalg.norm(v) for v in rng.normal(size=(2, 3)))
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(axis * degrees, degrees=True).as_matrix()
    return translation(centre + direction * mm) @ turn @ translation(np.negative(centre))


def motion_error(found, true, centre):
    """(mm at `centre`, degrees) between two rigid matrices."""
    mm = np.linalg.norm(transform_points(found, centre) - transform_points(true, centre))
    return mm, np.degrees(Rotation.from_matrix(found[:3, :3] @ true[:3, :3].T).magnitude())


def rescanned(volume, matrix, like=None, linear=True):
    """Moved and sampled afresh on an upright grid, as if the patient had lain differently."""
    return volume.moved(matrix).on((like or volume).moved(matrix).grid.upright(1), linear=linear)


def dice(first, second):
    total = first.sum() + second.sum()
    return 2 * (first & second).sum() / total if total else 1.0


def centred_grid(spacing=(1, 1, 1), side_mm=100):
    shape = tuple(int(side_mm / mm) for mm in spacing[::-1])
    return Grid(shape, np.diag([*spacing, 1.0]) @ translation(-(np.array(shape[::-1]) - 1) / 2))


def balls(grid, *items):
    """Labels painted in order from (label, centre, radius in mm)."""
    points = grid.points(np.moveaxis(np.indices(grid.shape, np.float32), 0, -1))
    values = np.zeros(grid.shape, np.uint8)
    for label, centre, radius in items:
        values[np.linalg.norm(points - centre, axis=-1) <= radius] = label
    return Volume(values, grid.affine)


def ball_ml(radius):
    return 4 / 3 * np.pi * radius**3 / 1000


def reordered(volume, order):
    """The same voxels in another storage order, such as "RAS" or "PIR"."""
    return Volume.from_sitk(sitk.DICOMOrient(volume.to_sitk(), order))
