"""Balls at the classic seats of meningioma, in public heads that lie in MNI space."""

import numpy as np
from scipy import ndimage

from neuroonc.imaging.volume import Grid, Volume, translation
from support.geometry import balls
from support.real import DATA, packed_scans

# The MNI position of each head's first voxel. They are stored in LPS order.
HEADS = {"icbm152": (96, 96, -78), "colin27": (90, 90, -72)}
SEATS = {  # on the dura, in MNI millimetres
    "frontal convexity": ("convexity", (38, 38, 40)),
    "frontal pole": ("convexity", (24, 66, 14)),
    "parietal convexity": ("convexity", (-46, -50, 60)),
    "temporal convexity": ("convexity", (70, -28, 2)),
    "pterional convexity": ("convexity", (-58, 18, 14)),
    "occipital convexity": ("convexity", (28, -98, 16)),
    "anterior falx": ("falx", (0, 42, 26)),
    "middle falx": ("falx", (2, -8, 50)),
    "posterior falx": ("falx", (-2, -66, 38)),
    "olfactory groove": ("skull-base", (0, 42, -28)),
    "orbital roof": ("skull-base", (-24, 40, -20)),
    "tuberculum sellae": ("skull-base", (0, 10, -24)),
    "medial sphenoid wing": ("skull-base", (22, 12, -28)),
    "middle fossa floor": ("skull-base", (-40, -4, -48)),
    "cerebellopontine angle": ("posterior-fossa", (26, -30, -44)),
    "petroclival": ("posterior-fossa", (-10, -16, -42)),
    "cerebellar convexity": ("posterior-fossa", (-32, -78, -52)),
    "foramen magnum": ("posterior-fossa", (0, -40, -68)),
    "atrium": ("other", (28, -44, 12)),
    "pineal region": ("other", (0, -34, 4)),
}


def public_head(name):
    """Its T1, standing in for a T1c, and its brain mask."""
    case = DATA / f"corpus/heads/{name}.npz"
    affine = translation(HEADS[name]) @ np.diag([-1.0, -1, 1, 1])
    return Volume(packed_scans(case)[0], affine), Volume(
        ndimage.binary_dilation(np.load(case)["brain"] > 0), affine
    )


def ball(skull, centre, radius_mm):
    """The part of it that lies within the skull."""
    box = skull.grid.around(Grid((1, 1, 1), translation(centre))).padded(radius_mm)
    return (
        skull.on(box)
        .with_values((balls(box, (1, centre, radius_mm)).values > 0) & skull.on(box).values)
        .cropped()
    )


def painted(scan, skull, mask):
    bright = 1.7 * np.median(scan.values[skull.values])
    return scan.with_values(np.where(mask.on(scan.grid).values, bright, scan.values).astype(np.int16))
