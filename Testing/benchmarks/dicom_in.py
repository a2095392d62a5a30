"""DICOM in, at full size: the time to sort and to read, and the same results as from NIfTI files."""

import json
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk

from neuroonc.cli.main import main
from neuroonc.imaging.dicom.export import read_export
from neuroonc.imaging.dicom.sniff import files_under, is_dicom
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.course import synthetic_course
from support.dicom import write_series
from support.pacs import DAYS, PATIENTS, noise, write_export
from support.real import write_study


def seconds(function):
    """Of processor time, the least of three, which other work on the machine barely changes."""
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def sorting(folder):
    right = write_export(folder, lambda *_: noise(60))
    files = list(filter(is_dicom, files_under(folder)))
    studies = {(each.patient, study.day): study for each in read_export(folder) for study in each.studies}
    found = {
        key: {s: series.number for s, series in study.choice.scans.items()} for key, study in studies.items()
    }
    print(f"{sum(found[key] == right[key] for key in right)} of {len(right)} studies are sorted rightly")
    ours = seconds(lambda: [study.choice for each in read_export(folder) for study in each.studies])
    plain = seconds(
        lambda: [list(pydicom.dcmread(file, stop_before_pixels=True).iterall()) for file in files]
    )
    print(f"Sorting {len(files)} files: {ours:.1f} s, {ours / plain:.2f} of pydicom's time for their headers")


def reading(folder):
    values = np.random.default_rng(0).integers(0, 4000, (190, 512, 512))
    files = write_series(Volume(values, np.diag([0.5, 0.5, 1, 1])), folder)
    (series,) = read_export(folder)[0].studies[0].series
    ours, itk = seconds(lambda: read_volume(series)), seconds(lambda: sitk.ReadImage(list(map(str, files))))
    print(f"Reading 512 × 512 × 190: {ours:.1f} s, {ours / itk:.2f} of SimpleITK's time")


def response(folder):
    """With the networks. The second patient has every vendor once."""
    visits = [
        {s: Volume.from_sitk(scan) for s, scan in each.scans.items()}
        for each in islice(synthetic_course(), 3)
    ]
    write_export(folder / "export", lambda visit, part: visits[visit].get(part) if part else noise())
    for day, scans in zip(DAYS, visits, strict=True):
        write_study(scans, folder / str(day))
    (folder / "visits.csv").write_text("date,study\n" + "".join(f"{day},{day}\n" for day in DAYS))
    for source, *more in (("visits.csv",), ("export", "--patient", PATIENTS[1].id)):
        with redirect_stdout(StringIO()):
            assert main(["rano", str(folder / source), *more, "--out", str(folder / "result")]) == 0
        found = json.loads((folder / "result/result.json").read_text())["visits"]
        print(f"rano {source}:", *(f"{each['call']} {each['volume_ml']:.3f} ml;" for each in found))


if __name__ == "__main__":
    for part in (sorting, reading, response):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
