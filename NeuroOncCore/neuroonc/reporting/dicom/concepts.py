"""The codes of a structured report's figures, calls and time points."""

from typing import NamedTuple

from neuroonc.clinical.course import Call
from neuroonc.clinical.resectability import FEATURES
from neuroonc.imaging.dicom.codes import PRIVATE, Code
from neuroonc.labels import Stage
from neuroonc.reporting.course import call_name


def ours(value: str, meaning: str) -> Code:
    return Code(value, PRIVATE, meaning)


ML, MM, MM2 = (
    Code("cm3", "UCUM", "cubic centimeter"),
    Code("mm", "UCUM", "millimeter"),
    Code("mm2", "UCUM", "square millimeter"),
)
PERCENT, NO_UNIT = Code("%", "UCUM", "percent"), Code("1", "UCUM", "no units")
UNITS = {"ml": ML, "mm²": MM2}

PROCEDURE = Code("25056-3", "LN", "MRI unspecified body region")
VOLUME = Code("118565006", "SCT", "Volume")
BY_VOXELS = Code("126030", "DCM", "Sum of segmented voxel method for volume")
LONG_AXIS, SHORT_AXIS = Code("103339001", "SCT", "Long axis"), Code("103340004", "SCT", "Short axis")
COMMENT, CONCLUSION = Code("121106", "DCM", "Comment"), Code("121077", "DCM", "Conclusion")
RESPONSE = Code("112048", "DCM", "Current Response")
UNKNOWN = Code("114010", "DCM", "Value unknown")
ANSWERS = {True: Code("373066001", "SCT", "Yes"), False: Code("373067005", "SCT", "No")}

COMPUTED = ours("COMPUTED_CALL", "Computed response, which the reader overrode")
COMPARED = ours("COMPARED_SUM", "Sum that the criteria compare")
PROVISIONAL, BECAUSE = ours("PROVISIONAL", "Provisional"), ours("BECAUSE", "Provisional because")
CONFIRMED, EDITED = ours("CONFIRMED", "Confirmed by the reader"), ours("EDITED", "Edited by the reader")
WARNING, USE, ORIGIN = ours("WARNING", "Warning"), ours("USE", "Intended use"), ours("ORIGIN", "Outline")
RANGE = ours("LOW", "Lower end of the range"), ours("HIGH", "Upper end of the range")
INTERVAL = ours("LOW_95", "Lower end of the 95% interval"), ours("HIGH_95", "Upper end of the 95% interval")

BASELINE = Code("C1442488", "UMLS", "Baseline")
STAGES = {
    Stage.BEFORE: Code("262068006", "SCT", "Pre-operative"),
    Stage.EARLY: Code("262061000", "SCT", "Post-operative"),
}
CALLS = {call: ours(call.value, call_name(call)) for call in Call} | {
    Call.CR: Code("112041", "DCM", "Target Lesion Complete Response"),
    Call.PR: Code("112042", "DCM", "Target Lesion Partial Response"),
    Call.PD: Code("112043", "DCM", "Target Lesion Progressive Disease"),
    Call.SD: Code("112044", "DCM", "Target Lesion Stable Disease"),
}


class Concept(NamedTuple):
    code: Code
    unit: Code = NO_UNIT
    ends: tuple[Code, Code] = RANGE


# By each Figure's name. A lesion's own sizes are not here: they are measured on its segment.
FIGURES = {
    "enhancing_ml": Concept(ours("ENHANCING_ML", "Volume of enhancing tumour"), ML),
    "core_ml": Concept(ours("CORE_ML", "Volume of tumour core"), ML),
    "whole_ml": Concept(ours("WHOLE_ML", "Volume of whole tumour"), ML),
    "eor_percent": Concept(ours("EOR", "Extent of resection"), PERCENT),
    "residual_ml": Concept(ours("RESIDUAL_ML", "Residual volume"), ML),
    "basis": Concept(ours("BASIS", "Basis of the extent of resection")),
    "gross_total_resection": Concept(ours("GTR", "Gross total resection")),
    "rano_resect_class": Concept(ours("RESECT_CLASS", "RANO resect class")),
    "probability": Concept(ours("P_COMPLETE", "Probability of complete resection")),
    "points": Concept(ours("MARCUS_POINTS", "Marcus points")),
    "grade": Concept(ours("MARCUS_GRADE", "Marcus grade of complexity")),
    **{name: Concept(ours(name.upper(), f"Marcus feature: {name}")) for name in FEATURES},
    "spd_mm2": Concept(ours("ALL_SPD", "Sum of products of all lesions, with any proposals"), MM2),
    "volume_ml": Concept(ours("ALL_ML", "Volume of all lesions, with any proposals"), ML),
    "target_spd_mm2": Concept(ours("TARGET_SPD", "Sum of products of the target lesions"), MM2),
    "gtr_probability": Concept(ours("P_GTR", "Probability of gross total resection"), NO_UNIT, INTERVAL),
    "location": Concept(ours("LOCATION", "Site of the meningioma")),
    "shape": Concept(ours("SHAPE", "Shape of the meningioma")),
}
