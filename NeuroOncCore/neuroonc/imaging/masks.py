"""Label maps from elsewhere, turned into the project's labels."""

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.volume import Grid, Volume
from neuroonc.labels import SCHEMES

MIN_INSIDE = 0.9


def our_labels(mask: Volume, scheme: str) -> Volume:
    mask, known = mask.cropped(), SCHEMES[scheme].labels
    if unknown := [value for value in np.unique(mask.values).tolist() if value and value not in known]:
        raise InputError(
            f"The mask holds the value {unknown[0]:g}, which the label scheme {scheme} lacks. "
            f"Name its scheme: {', '.join(SCHEMES)}."
        )
    labels = np.zeros(mask.values.shape, np.uint8)
    for value, label in known.items():
        labels[mask.values == value] = label
    return mask.with_values(labels)


def refuse_misplaced(mask: Volume, brain: Volume, scan: Grid, name: str) -> None:
    """Equal shapes prove nothing, so look where the mask lies in the patient."""
    points = mask.points(2)
    if len(points) and (inside := (brain.at(points) & scan.holds(points)).mean()) < MIN_INSIDE:
        raise InputError(
            f"Only {inside:.0%} of the {name} lies on the brain in this visit's scans. "
            "It belongs to another scan, or has lost its position."
        )
