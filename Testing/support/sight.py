"""What a reader can see in a view."""

from support.user import user  # isort: skip
import numpy as np
import slicer


def shows_tumour(view):
    """Whether there is the red of enhancing tumour, apart from the 3D view's axes in the lower corner."""
    pixels = user.picture(view)
    red, green, blue = np.moveaxis(pixels[:, : pixels.shape[1] * 4 // 5].astype(int), -1, 0)
    return np.count_nonzero((red > 150) & (green < red / 2) & (blue < red / 2)) > 30


def shows_line(view):
    """Whether there is a measuring line's yellow."""
    red, green, blue = np.moveaxis(user.picture(view).astype(int), -1, 0)
    return np.count_nonzero((red > 200) & (green > 200) & (blue < 80)) > 30


def shows_scan(view):
    return (user.picture(view).min(axis=-1) > 40).mean() > 0.1


def background(view):
    return view.sliceLogic().GetBackgroundLayer().GetVolumeNode()


def point_in(view, right_mm=0, up_mm=0):
    """The RAS point that lies so far from the middle of the view."""
    to_ras = slicer.util.arrayFromVTKMatrix(view.mrmlSliceNode().GetSliceToRAS())
    return (to_ras @ [right_mm, up_mm, 0, 1])[:3]


def off_plane_mm(view, point_ras):
    to_ras = slicer.util.arrayFromVTKMatrix(view.mrmlSliceNode().GetSliceToRAS())
    return abs(np.linalg.solve(to_ras, [*point_ras, 1])[2])
