"""The one line that names the patient, in a report that was asked to."""

from collections.abc import Iterable

from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Series, refuse_two_patients


def patient_line(sources: Iterable[object]) -> str:
    """From the DICOM series among the scans: the latest, because names change."""
    found = [source for source in sources if isinstance(source, Series)]
    if not found:
        raise InputError(
            "Only DICOM scans say who the patient is, and these are not. Make the report without the name."
        )
    refuse_two_patients(found)
    patient = max(found, key=lambda series: series.day.toordinal() if series.day else 0).patient
    name = "=".join(map(_spelt, patient.name.split("=")))  # one for each script
    parts = (
        name or "No name",
        f"ID {patient.id or 'unknown'}",
        f"born {patient.birth_date or 'on an unknown date'}",
    )
    return " · ".join(parts)


def _spelt(name: str) -> str:
    family, *others = name.split("^")
    return ", ".join(filter(None, [family, " ".join(filter(None, others))]))
