"""The wizard's steps, and what each says to the reader."""

from enum import IntEnum

from neuroonc.imaging.sequences import Sequence
from neuroonc.measurement.visit import VisitRecord


class Step(IntEnum):
    """Each has a page of the form under its own name."""

    SCANS = 1
    SUBTRACTION = 2
    POINT = 3
    THRESHOLD = 4
    REVIEW = 5
    RESULT = 6


TITLES = {
    Step.SCANS: "Choose the scans",
    Step.SUBTRACTION: "Register, normalise and subtract",
    Step.POINT: "Click in the tumour",
    Step.THRESHOLD: "Threshold",
    Step.REVIEW: "Review the outline",
    Step.RESULT: "Site, shape and result",
}


def preparation_lines(record: VisitRecord) -> list[str]:
    lines = ["The intensities are now in percent of the brain's median."]
    if Sequence.T1 not in record.sequences:
        lines.append("There is no plain T1 to subtract, so the T1c is used alone.")
    elif fit := record.sequences[Sequence.T1]:
        lines.append(
            "The T1 was moved by {shift_mm:.1f} mm and {rotation_deg:.1f}°, and subtracted.".format(**fit)
        )
    else:
        lines.append("The T1 was subtracted as it lay.")
    if Sequence.T1 in record.sequences:
        lines.append(
            "Only what enhances should be bright. Bright and dark edges side by side mean a poor fit."
        )
    return lines + record.doubts
