"""Real scans, read in place from the folder that NEUROONC_DATA names (default: ../shared/data)."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from neuroonc.imaging.files import write_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import RAS_LPS, Volume

DATA = Path(os.environ.get("NEUROONC_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
BEFORE = DATA / "studies/glioblastoma/before"
AFTER = DATA / "studies/glioblastoma/early-simulated"
WHOLE_HEAD = DATA / "studies/whole-head"
VALIDATION = sorted((DATA / "corpus/validation").glob("*.npz"))

needs_scans = pytest.mark.skipif(not DATA.is_dir(), reason="the real scans are absent; set NEUROONC_DATA")


def packed_scans(case):
    """A corpus case's scans are the frames of one video."""
    count, depth, height, width = np.load(case)["shape"]
    video = cv2.VideoCapture(str(case.with_suffix(".mp4")))
    frames = [video.read()[1][:height, :width, 1] for _ in range(count * depth)]
    return np.reshape(frames, (count, depth, height, width)).astype(np.int16)


def unpack(case):
    """A corpus case as (scans, labels, brain)."""
    stored, volumes = np.load(case), packed_scans(case)
    affine = RAS_LPS @ np.diag([*stored["spacing"][::-1], 1])
    if len(volumes) == len(Sequence):  # stripped, but compression has smeared the zeros around the brain
        scans = dict(zip(Sequence, np.maximum(volumes, 1) * stored["brain"], strict=True))
    else:
        scans = dict(zip((Sequence.T1C, Sequence.T1, Sequence.FLAIR), volumes, strict=True))
    scans = {sequence: Volume(values, affine) for sequence, values in scans.items()}
    return scans, Volume(stored["labels"].astype(np.uint8), affine), Volume(stored["brain"] > 0, affine)


def write_study(scans, folder, suffix=".nii"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, scan in scans.items():
        write_volume(scan, folder / f"{name}{suffix}")
    return folder
