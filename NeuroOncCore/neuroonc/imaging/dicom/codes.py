"""The codes that say what a DICOM SEG's segments are, for export and import."""

from typing import TYPE_CHECKING, NamedTuple

from neuroonc.labels import Label

if TYPE_CHECKING:
    from pydicom import Dataset

PRIVATE = "99NEUROONC"  # our coding scheme, where the standard has no code


class Code(NamedTuple):
    value: str
    scheme: str
    meaning: str


ABNORMAL = Code("49755003", "SCT", "Morphologically Abnormal Structure")
NEOPLASM = Code("108369006", "SCT", "Neoplasm")
NON_ENHANCING = Code("C81175", "NCIt", "Non-Enhancing Lesion")
# Modifies NEOPLASM: a lesion of several labels, whose voxels all lie in other segments too.
UNION = Code("UNION", PRIVATE, "Union of parts that have segments of their own")
BRAIN = Code("12738006", "SCT", "Brain")
MENINGES = Code("1231004", "SCT", "Meninges")
LABEL_CODES = {
    Label.ENHANCING: Code("C113842", "NCIt", "Enhancing Lesion"),
    Label.NECROSIS: Code("6574001", "SCT", "Necrosis"),
    Label.OEDEMA: Code("79654002", "SCT", "Edema"),
    Label.CAVITY: Code("CAVITY", PRIVATE, "Resection cavity"),
}
_LABELS = {code[:2]: label for label, code in LABEL_CODES.items()} | {
    NON_ENHANCING[:2]: Label.OEDEMA,
    UNION[:2]: Label.BACKGROUND,
}


def label_of(segment: "Dataset") -> Label | None:
    """Of an item of the Segment Sequence. None if its code, such as Neoplasm, could mean any part.

    BACKGROUND marks a segment that overlaps the others and adds no voxel to them: skip it.
    """
    types = segment.get("SegmentedPropertyTypeCodeSequence") or []
    modifiers = [m for each in types for m in each.get("SegmentedPropertyTypeModifierCodeSequence") or []]
    keys = ((code.get("CodeValue"), code.get("CodingSchemeDesignator")) for code in (*modifiers, *types))
    return next((_LABELS[key] for key in keys if key in _LABELS), None)
