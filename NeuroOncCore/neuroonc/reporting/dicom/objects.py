"""A Summary as a SEG and an SR for each visit."""

from collections.abc import Mapping

from neuroonc.errors import InputError, naming
from neuroonc.imaging.dicom import tags
from neuroonc.imaging.dicom.codes import BRAIN, MENINGES
from neuroonc.imaging.dicom.series import Series, refuse_two_patients
from neuroonc.imaging.study import StudyFiles, reference_sequence
from neuroonc.reporting.dicom.seg import segmentation
from neuroonc.reporting.dicom.segments import MENINGIOMA, Identity, segments_of
from neuroonc.reporting.dicom.source import read_source
from neuroonc.reporting.dicom.sr import Report
from neuroonc.reporting.summary import Summary

SEG, SR = "seg.dcm", "sr.dcm"


def check_sources(studies: Mapping[str, StudyFiles]) -> None:
    if not studies:
        raise InputError("DICOM objects belong to a study's DICOM scans, and this result has no scans.")
    references = [_reference(key, studies) for key in studies]
    refuse_two_patients(references)
    with tags.quietly():
        for series in references:
            read_source(series)


def dicom_files(summary: Summary, studies: Mapping[str, StudyFiles]) -> dict[str, bytes]:
    """By their paths in the result folder."""
    files: dict[str, bytes] = {}
    identities: dict[str, Identity] = {}
    for visit in summary.visits:
        series = _reference(visit.key, studies)
        meningioma = summary.job == MENINGIOMA or studies[visit.key].meningioma
        site, folder = MENINGES if meningioma else BRAIN, visit.key and f"{visit.key}/"
        with naming(visit.title), tags.quietly():
            source = read_source(series)
            if not source.grid.coincides(visit.record.grid):
                raise InputError(
                    f"The outlines are not on the voxels of {series.name}: its volume was moved, cropped or "
                    "resampled. Load the series again and run on that, or export without DICOM."
                )
            segments = segments_of(visit, source, identities)
            seg = segmentation(summary, visit, source, segments, site)
            report = Report(summary, visit, source, site).document(segments, seg)
            files |= {folder + SEG: source.file_of(seg), folder + SR: source.file_of(report)}
    return files


def _reference(key: str, studies: Mapping[str, StudyFiles]) -> Series:
    scans = studies[key].scans if key in studies else {}
    sequence = reference_sequence(scans)
    if sequence and isinstance(series := scans[sequence], Series):
        return series
    which = f"the {sequence.display_name if sequence else 'scan'}{key and f' of {key}'}"
    raise InputError(
        f"DICOM objects must refer to DICOM scans, and {which} is not DICOM. "
        "Give the study as the archive exported it, or export without DICOM."
    )
