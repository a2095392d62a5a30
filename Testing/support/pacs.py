"""An export of two patients with three visits of ten series each, named as three vendors name them."""

from datetime import date
from itertools import product

import numpy as np
from pydicom import uid

from neuroonc.imaging.dicom.series import Patient
from neuroonc.imaging.volume import Volume
from support.dicom import PATIENT, write_series

PATIENTS = [PATIENT, Patient("ID-4712", "Müller^Jürgen", date(1951, 2, 3))]
DAYS = [date(2026, 1, 5), date(2026, 3, 9), date(2026, 5, 11)]
AGENT = {"ContrastBolusAgent": "Gadovist"}
GRADIENT = {"ScanningSequence": "GR", "RepetitionTime": 8, "EchoTime": 3.2}
MPRAGE = {"ScanningSequence": ["GR", "IR"], "RepetitionTime": 2300, "EchoTime": 2.9, "InversionTime": 900}
ECHO_PLANAR = {"ScanningSequence": "EP", "EchoTime": 80}
T2_STAR = {"ScanningSequence": "GR", "RepetitionTime": 28, "EchoTime": 20}


def derived(*kind):
    return {"ImageType": ["DERIVED", "SECONDARY", *kind]}


# Number, description, timing, tags, and the part that the series should be given.
SIEMENS = [  # the agent is copied onto every series
    (1, "AAHead_Scout", "t1", GRADIENT | AGENT, None),
    (2, "t1_mprage_sag_p2_iso", "t1", MPRAGE | AGENT, "t1"),
    (3, "t2_tse_tra", "t2", AGENT, "t2"),
    (4, "t2_tirm_tra_dark-fluid", "flair", AGENT, None),  # repeated
    (5, "t2_tirm_tra_dark-fluid", "flair", AGENT, "flair"),
    (6, "resolve_4scan_trace_tra", "t2", ECHO_PLANAR | AGENT, None),
    (7, "t2_swi_tra", "t1", T2_STAR | AGENT, None),
    (8, "t1_mprage_sag_p2_iso_KM", "t1", MPRAGE | AGENT, "t1c"),
    (9, "t1_mprage_sag_p2_iso_KM_MPR_cor", "t1", MPRAGE | AGENT | derived("MPR"), None),
    (10, "t1_se_tra_KM_SUB", "t1c", derived("OTHER", "SUB"), None),
]
GE = [  # JPEG-LS; contrast is in the tag alone
    (1, "3-Plane Loc SSFSE", "t2", {}, None),
    (2, "ASSET Cal", "t1", GRADIENT, None),
    (3, "Ax DWI b1000", "t2", ECHO_PLANAR, None),
    (4, "Ax T1 FLAIR", "flair", {"RepetitionTime": 2000, "EchoTime": 22, "InversionTime": 860}, "t1"),
    (5, "Ax T2 PROPELLER", "t2", {"ScanningSequence": "RM", "InversionTime": 0}, "t2"),
    (6, "Sag CUBE", "flair", {"RepetitionTime": 6000, "InversionTime": 1860}, "flair"),
    (7, "Ax GRE", "t1", T2_STAR | {"RepetitionTime": 600}, None),
    (8, "Ax 3D BRAVO", "t1", GRADIENT | AGENT | {"InversionTime": 450}, "t1c"),
    (300, "Apparent Diffusion Coefficient (mm2/s)", "t2", ECHO_PLANAR | derived("ADC"), None),
    (800, "Cor reformat", "t1", GRADIENT | AGENT | derived("REFORMATTED"), None),
]
PHILIPS = [  # enhanced; contrast is in the description alone, and the FLAIR has no inversion time
    (101, "SURVEY", "t1", GRADIENT, None),
    (201, "SmartBrain", "t1", GRADIENT, None),
    (301, "sT1W_3D_TFE sans gado", "t1", GRADIENT, "t1"),
    (401, "T2W_TSE", "t2", {}, "t2"),
    (501, "3D_Brain_VIEW_FLAIR", "t2", {"EchoTime": 290}, "flair"),
    (601, "DWI_SENSE", "t2", ECHO_PLANAR, None),
    (602, "dADC", "t2", ECHO_PLANAR | derived("ADC"), None),
    (701, "PDW_TSE", "t2", {"EchoTime": 15}, None),
    (801, "sT1W_3D_TFE après injection", "t1", GRADIENT, "t1c"),
    (802, "COR T1 GADO", "t1", GRADIENT | derived("MPR"), None),
]
VENDORS = [(SIEMENS, {}), (GE, {"syntax": uid.JPEGLSLossless}), (PHILIPS, {"enhanced": True})]


def noise(slices=8, slice_mm=3, seed=0):
    values = np.random.default_rng(seed).integers(0, 999, (slices, 9, 11))
    return Volume(values, np.diag([-1, -1, slice_mm, 1.0]))


def write_export(folder, scan=lambda visit, part: noise()):
    """`scan` gives a visit's picture for a part, if any. Returns the right series numbers."""
    right = {}
    for (p, patient), (v, day) in product(enumerate(PATIENTS), enumerate(DAYS)):
        protocol, options = VENDORS[(p + v) % 3]
        right[patient, day] = {part: number for number, *_, part in protocol if part}
        for number, description, like, tags, part in protocol:
            place = folder / "DICOM" / f"ST{(5 * v + 3 * p) % 7}" / f"SE{number % 3}"
            about = {"patient": patient, "day": day, "number": number, "description": description}
            if picture := scan(v, part):
                write_series(picture, place, like=like, shuffle=True, **about, **options, **tags)
    (folder / "README.TXT").write_text("Open with the viewer.")
    (folder / "DICOM" / "empty").touch()
    return right
