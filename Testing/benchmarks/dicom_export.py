"""DICOM export on a 512 × 512 × 190 series, against reading that series: `python dicom_export.py`."""

import statistics
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

from neuroonc.imaging.dicom.series import series_of
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Grid, Volume, translation
from neuroonc.reporting.dicom.objects import check_sources, dicom_files
from neuroonc.reporting.summaries import of_segmentation
from support.dicom import write_series
from support.geometry import balls, centred_grid
from support.visits import visit_of

GRID = Grid((190, 512, 512), np.diag([0.47, 0.47, 1, 1]) @ translation((-256, -256, -95)))


def seconds(work):
    """The median of three, in processor time."""
    taken = []
    for _ in range(3):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return statistics.median(taken)


def cases():
    parts = ((2, (0, 0, 0), 45), (3, (0, 0, 0), 25), (1, (0, 0, 0), 15), (4, (30, 0, 0), 12))
    labels = balls(centred_grid(), *parts).on(GRID)
    yield "A tumour with all four labels", labels
    for z, y, x in np.random.default_rng(0).integers((20, 90, 90), (170, 420, 420), (500, 3)):
        labels.values[z : z + 2, y : y + 3, x : x + 3] = 3
    yield "The same with 500 specks", labels


def main():
    with tempfile.TemporaryDirectory() as folder:
        series = series_of(write_series(Volume(np.zeros(GRID.shape, np.uint16), GRID.affine), Path(folder)))
        studies = {"": StudyFiles({Sequence.T1C: series})}
        reading = seconds(partial(read_volume, series))
        print(f"Reading the series: {reading:.2f} s")
        print(f"The check before the work: {seconds(partial(check_sources, studies)):.2f} s")
        for name, labels in cases():
            export = partial(dicom_files, of_segmentation(visit_of(labels), ""), studies)
            taken = seconds(export)
            tracemalloc.start()
            sizes = ", ".join(f"{file} {len(data) / 1e6:.2f} MB" for file, data in export().items())
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(f"{name}: {taken:.2f} s, {taken / reading:.1f} × reading, {peak:.0f} MB at most; {sizes}")


if __name__ == "__main__":
    main()
