"""Writing a volume as a scanner would: valid MR DICOM, classic or enhanced."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from neuroonc.imaging.dicom.series import Patient
from neuroonc.imaging.volume import RAS_LPS, Volume

PATIENT = Patient("ID-4711", "Mustermann^Erika", date(1964, 8, 12))
DAY = date(2026, 3, 2)
TIMING: dict[str, dict[str, Any]] = {
    "t1": {"ScanningSequence": "SE", "RepetitionTime": 550, "EchoTime": 9},
    "t1c": {"ScanningSequence": "SE", "RepetitionTime": 550, "EchoTime": 9, "ContrastBolusAgent": "Gadovist"},
    "t2": {"ScanningSequence": "SE", "RepetitionTime": 4500, "EchoTime": 100},
    "flair": {
        "ScanningSequence": ["SE", "IR"],
        "RepetitionTime": 9000,
        "EchoTime": 110,
        "InversionTime": 2500,
    },
}
_EMPTY = "ReferringPhysicianName AccessionNumber PatientSex PositionReferenceIndicator"


def write_series(
    volume: Volume,
    folder: Path,
    *,
    patient: Patient = PATIENT,
    day: date = DAY,
    number: int = 7,
    description: str = "t1_se_tra_KM",
    like: str = "t1c",
    shuffle: bool = False,
    syntax: str = uid.ExplicitVRLittleEndian,
    enhanced: bool = False,
    **tags: Any,
) -> list[Path]:
    """The files, in the order of the volume's slices. They have no extension.

    `like` names the timing; `tags` are DICOM keywords that win over all else, and None removes one. A
    patient's series of one day share a study and a frame of reference, and follow each other by number.
    Values that do not fit 16 unsigned bits are rescaled. `shuffle` also makes instance numbers descend.
    """
    folder.mkdir(parents=True, exist_ok=True)
    values, rescale = _stored(volume.values)
    lps, spacing = RAS_LPS @ volume.affine, volume.grid.spacing
    positions = [{"ImagePositionPatient": _decimals((lps @ [0, 0, z, 1])[:3])} for z in range(len(values))]
    plane = {"ImageOrientationPatient": _decimals((lps[:3, :2] / spacing[:0:-1]).T.ravel())}
    measures = {"PixelSpacing": _decimals(spacing[1:]), "SliceThickness": _decimals(spacing)[0]}
    common = _common(patient, day, number, description, values.shape) | TIMING[like]
    if enhanced:
        files = [(_enhanced(common | tags, positions, plane, measures, rescale), values)]
    else:
        classic = common | plane | measures | (rescale if rescale["RescaleSlope"] != 1 else {})
        files = [(classic | position | tags, values[z]) for z, position in enumerate(positions)]
    names = np.random.default_rng(number).permutation(len(files)) if shuffle else range(len(files))
    paths = [folder / f"I{number:04}{name:04}" for name in names]
    for z, (path, (header, pixels)) in enumerate(zip(paths, files, strict=True)):
        instance = {
            "InstanceNumber": len(files) - z if shuffle else z + 1,
            "SOPInstanceUID": uid.generate_uid(None),
        }
        _write(dataset(instance | header), pixels, uid.UID(syntax), path)
    return paths


def write_study(scans: dict[Any, Volume], folder: Path, **options: Any) -> None:
    """Scans by their sequence, as series 2 (T1), 3 (T2), 4 (FLAIR) and 5 (T1c)."""
    names = {"t1": "t1_se_tra", "t2": "t2_tse_tra", "flair": "t2_tirm_tra_dark-fluid", "t1c": "t1_se_tra_KM"}
    for number, (like, description) in enumerate(names.items(), 2):
        if like in scans:
            write_series(
                scans[like],
                folder / f"SE{number}",
                number=number,
                description=description,
                like=like,
                **options,
            )


def dataset(tags: dict[str, Any]) -> Dataset:
    """A dict, or a list of them, becomes a sequence."""
    data = Dataset()
    for keyword, value in tags.items():
        if keyword.endswith("Sequence") and isinstance(value, dict | list) and keyword != "ScanningSequence":
            value = [dataset(item) for item in (value if isinstance(value, list) else [value])]
        if value is not None:
            setattr(data, keyword, value)
    return data


def _stored(values: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    low, high = float(values.min()), float(values.max())
    whole = low >= 0 and high < 2**16 and not (values % 1).any()
    slope, intercept = (
        (1, 0) if whole else (float(f"{(high - low) / 60000:.6g}"), float(np.floor(low * 1e3) / 1e3))
    )
    stored = np.rint((values - intercept) / slope).astype(np.uint16)
    return stored, {"RescaleSlope": slope, "RescaleIntercept": intercept, "RescaleType": "US"}


def _decimals(values: np.ndarray) -> list[str]:
    return [f"{value:.9g}" for value in np.round(values, 8)]


def _common(
    patient: Patient, day: date, number: int, description: str, shape: tuple[int, ...]
) -> dict[str, Any]:
    minutes = 3 * (number if number < 100 else number // 100 % 100)
    study, frame = (
        uid.generate_uid(entropy_srcs=[patient.id, str(day), part]) for part in ("study", "frame")
    )
    return dict.fromkeys(_EMPTY.split(), "") | {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": uid.MRImageStorage,
        "ImageType": ["ORIGINAL", "PRIMARY", "OTHER"],
        "Modality": "MR",
        "Manufacturer": "Test",
        "PatientID": patient.id,
        "PatientName": patient.name,
        "PatientBirthDate": f"{patient.birth_date:%Y%m%d}" if patient.birth_date else "",
        "PatientPosition": "HFS",
        "BodyPartExamined": "BRAIN",
        "StudyInstanceUID": study,
        "StudyID": "1",
        "StudyDate": f"{day:%Y%m%d}",
        "StudyTime": "090000",
        "SeriesInstanceUID": uid.generate_uid(None),
        "SeriesNumber": number,
        "SeriesDescription": description,
        "SeriesDate": f"{day:%Y%m%d}",
        "SeriesTime": f"{9 + minutes // 60:02}{minutes % 60:02}00",
        "FrameOfReferenceUID": frame,
        "SequenceVariant": "NONE",
        "ScanOptions": "",
        "MRAcquisitionType": "2D",
        "EchoTrainLength": 1,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "Rows": shape[1],
        "Columns": shape[2],
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
    }


def _enhanced(
    tags: dict[str, Any], positions: list[dict], plane: dict, measures: dict, rescale: dict
) -> dict[str, Any]:
    classic = "ScanningSequence SequenceVariant ScanOptions EchoTrainLength ContrastBolusAgent"
    timing = "RepetitionTime EchoTime InversionTime"
    kind = [*tags["ImageType"][:2], "VOLUME", "NONE"]
    picture = {
        "PixelPresentation": "MONOCHROME",
        "VolumetricProperties": "VOLUME",
        "VolumeBasedCalculationTechnique": "NONE",
        "ComplexImageComponent": "MAGNITUDE",
        "AcquisitionContrast": "UNKNOWN",
    }
    began, inversion = tags["SeriesDate"] + tags["SeriesTime"], tags.get("InversionTime")
    organisation = {"DimensionOrganizationUID": uid.generate_uid(None)}
    shared = {
        "PixelMeasuresSequence": measures,
        "PlaneOrientationSequence": plane,
        "PixelValueTransformationSequence": rescale,
        "FrameAnatomySequence": {
            "AnatomicRegionSequence": _code("12738006", "Brain"),
            "FrameLaterality": "U",
        },
        "MRImageFrameTypeSequence": picture | {"FrameType": kind},
        "MRTimingAndRelatedParametersSequence": {"RepetitionTime": tags["RepetitionTime"]},
        "MREchoSequence": {"EffectiveEchoTime": float(tags["EchoTime"])},
        "MRModifierSequence": {
            "InversionRecovery": "YES" if inversion else "NO",
            "InversionTimes": inversion and float(inversion),
        },
    }
    own = {
        "SOPClassUID": uid.EnhancedMRImageStorage,
        "ImageType": kind,
        "NumberOfFrames": len(positions),
        "ContentDate": began[:8],
        "ContentTime": began[8:],
        "AcquisitionDateTime": began,
        "AcquisitionContextSequence": [],
        "EchoPulseSequence": "GRADIENT" if "GR" in tags["ScanningSequence"] else "SPIN",
        "EchoPlanarPulseSequence": "YES" if "EP" in tags["ScanningSequence"] else "NO",
        "ManufacturerModelName": "Test",
        "DeviceSerialNumber": "1",
        "SoftwareVersions": "1",
        "ContentQualification": "RESEARCH",
        "BurnedInAnnotation": "NO",
        "LossyImageCompression": "00",
        "PresentationLUTShape": "IDENTITY",
        "DimensionOrganizationSequence": organisation,
        "DimensionIndexSequence": organisation
        | {"DimensionIndexPointer": 0x00200032, "FunctionalGroupPointer": 0x00209113},
        "SharedFunctionalGroupsSequence": shared,
        "PerFrameFunctionalGroupsSequence": [
            {"PlanePositionSequence": position, "FrameContentSequence": {"DimensionIndexValues": z}}
            for z, position in enumerate(positions, 1)
        ],
    }
    if tags.get("ContrastBolusAgent"):
        own["ContrastBolusAgentSequence"] = _code("58281002", "Gadolinium") | {"ContrastBolusAgentNumber": 1}
        shared["ContrastBolusUsageSequence"] = {
            "ContrastBolusAgentNumber": 1,
            "ContrastBolusAgentAdministered": "YES",
        }
    return tags | dict.fromkeys(f"{classic} {timing}".split()) | picture | own


def _code(value: str, meaning: str) -> dict[str, Any]:
    return {"CodeValue": value, "CodingSchemeDesignator": "SCT", "CodeMeaning": meaning}


def _write(data: Dataset, pixels: np.ndarray, syntax: uid.UID, path: Path) -> None:
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if syntax.is_compressed else syntax
    data.add_new("PixelData", "OW", pixels.astype("<u2" if syntax.is_little_endian else ">u2").tobytes())
    if syntax.is_compressed:
        data.compress(syntax, generate_instance_uid=False)
    data.save_as(path, enforce_file_format=True)
