"""One visit's binary DICOM SEG, with a full-sized frame on each source slice that a segment touches."""

from copy import deepcopy

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import MRImageStorage

from neuroonc import __version__
from neuroonc.imaging.dicom.codes import ABNORMAL, NON_ENHANCING, UNION, Code
from neuroonc.imaging.volume import RAS_LPS
from neuroonc.reporting.dicom.segments import Segment
from neuroonc.reporting.dicom.source import PRODUCT, Source, concept, dataset, new_object
from neuroonc.reporting.folder import NOTICE
from neuroonc.reporting.summary import Summary, VisitSummary

SERIES_NUMBER = 9001


def segmentation(
    summary: Summary, visit: VisitSummary, source: Source, segments: list[Segment], site: Code
) -> hd.seg.Segmentation:
    """highdicom wants every segment on the whole grid at once, which can take gigabytes.

    So it lays out frames of one pixel, on stand-ins for the slices, and the real ones replace them.
    """
    touched = np.zeros((source.grid.shape[0], 1, 1, len(segments)), bool)
    for column, segment in enumerate(segments):
        used = segment.mask.values.any((1, 2)) | ~segment.mask.values.any()
        touched[source.start(segment.mask)[0] + np.flatnonzero(used), 0, 0, column] = True
    slices = np.flatnonzero(touched.any((1, 2, 3))).tolist()
    seg = hd.seg.Segmentation(
        source_images=[_stand_in(source, index) for index in slices],
        pixel_array=touched[slices],
        segmentation_type="BINARY",
        segment_descriptions=[
            _description(number, segment, summary, visit, site) for number, segment in enumerate(segments, 1)
        ],
        content_label="NEUROONC",
        content_description=NOTICE,
        **new_object(SERIES_NUMBER, f"{PRODUCT} outlines, research use"),
    )
    frames = [_refer(frame, source) for frame in seg.PerFrameFunctionalGroupsSequence]
    seg.Rows, seg.Columns = source.grid.shape[1:]
    seg.PixelData = _pixels([(segments[number - 1], index) for number, index in frames], source)
    seg.SegmentsOverlap = "YES" if any(segment.modifier == UNION for segment in segments) else "NO"
    seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = source.instances()
    del seg.SourceImageSequence
    seg.LossyImageCompression = "01" if source.lossy else "00"
    return seg


def origin(segment: Segment, visit: VisitSummary) -> tuple[str, str]:
    """The algorithm type, and the same in words."""
    item, record = segment.item, visit.record
    edited = item.edited if item and item.edited is not None else visit.edited
    if record.scheme or (item and item.given) or segment.code == NON_ENHANCING:
        kind, words = "MANUAL", f"Given as a mask or drawn, not outlined by {PRODUCT}"
    elif record.members:
        kind, words = "SEMIAUTOMATIC" if edited else "AUTOMATIC", "Outlined by the networks"
    else:
        kind, words = "SEMIAUTOMATIC", "Outlined by the meningioma wizard"
    return kind, f"{words}{'; edited by the reader' * edited}."


def _description(
    number: int, segment: Segment, summary: Summary, visit: VisitSummary, site: Code
) -> hd.seg.SegmentDescription:
    kind, words = origin(segment, visit)
    family = codes.DCM.ArtificialIntelligence if visit.record.members else codes.DCM.DeformableModels
    version = (__version__ + f", models {summary.model_version}" * bool(summary.model_version))[:64]
    description = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=segment.title,
        segmented_property_category=concept(ABNORMAL),
        segmented_property_type=concept(segment.code),
        algorithm_type=kind,
        algorithm_identification=None
        if kind == "MANUAL"
        else hd.AlgorithmIdentificationSequence(PRODUCT, family, version),
        tracking_id=segment.identity.name,
        tracking_uid=segment.identity.uid,
        anatomic_regions=[concept(site)],
        display_color=hd.color.CIELabColor.from_rgb(*(round(255 * share) for share in segment.colour)),
    )
    description.SegmentDescription = words
    if segment.modifier:
        (code,) = description.SegmentedPropertyTypeCodeSequence
        code.SegmentedPropertyTypeModifierCodeSequence = [concept(segment.modifier)]
    return description


def _stand_in(source: Source, index: int) -> Dataset:
    """One classic slice with no patient, whatever the source is. Its UID ends in its index."""
    lps, (between, *within) = RAS_LPS @ source.grid.affine, source.grid.spacing
    image = dataset(**dict.fromkeys(source.study.dir()), Modality="MR")
    image.StudyInstanceUID, image.SeriesInstanceUID = source.study.StudyInstanceUID, source.uid
    image.FrameOfReferenceUID = source.frame_uid
    image.SOPClassUID, image.SOPInstanceUID = MRImageStorage, f"2.25.{index}"
    image.Rows = image.Columns = 1
    image.ImagePositionPatient = _decimals((lps @ [0, 0, index, 1])[:3])
    image.ImageOrientationPatient = _decimals([*lps[:3, 0] / within[1], *lps[:3, 1] / within[0]])
    image.PixelSpacing = _decimals(within)
    # Readers that find the spacing in the thickness must get the same volume.
    image.SliceThickness = image.SpacingBetweenSlices = _decimals([between])[0]
    return image


def _decimals(values: np.ndarray | list[float]) -> list[str]:
    return [f"{value:.10g}" if abs(value) > 1e-9 else "0" for value in values]


def _refer(frame: Dataset, source: Source) -> tuple[int, int]:
    """Point a frame at its real slice. Returns its segment's number and that slice's index."""
    derivation = frame.DerivationImageSequence[0]
    reference = deepcopy(derivation.SourceImageSequence[0])  # the segments share it
    index = int(reference.ReferencedSOPInstanceUID.split(".")[-1])
    reference.update(source.slices[index])
    derivation.SourceImageSequence = [reference]
    return frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber, index


def _pixels(frames: list[tuple[Segment, int]], source: Source) -> bytes:
    """Frames follow each other bit by bit, so only eight of them are sure to end on a byte."""
    packed = bytearray()
    for first in range(0, len(frames), 8):
        batch = frames[first : first + 8]
        planes = np.zeros((len(batch), *source.grid.shape[1:]), bool)
        for plane, (segment, index) in zip(planes, batch, strict=True):
            z, y, x = source.start(segment.mask)
            _, height, width = segment.mask.values.shape
            plane[y : y + height, x : x + width] = segment.mask.values[index - z]
        packed += np.packbits(planes, bitorder="little").tobytes()
    return bytes(packed) + b"\0" * (len(packed) % 2)
