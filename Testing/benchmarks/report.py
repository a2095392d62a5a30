"""The report's time at 2 and 30 visits and on large scans, for docs/report.md.

Testing/run --exec python Testing/benchmarks/report.py [--picture]

With --picture it draws Resources/report.png instead: the first page for the synthetic patient.
"""

import statistics
import sys
import time
import tracemalloc
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2

from benchmarks.timing import on_large_grid
from neuroonc.cli.main import main
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Stage
from neuroonc.measurement.series import PlacedVisit
from neuroonc.reporting.report.slices import key_slice
from neuroonc.synthetic.course import synthetic_course
from neuroonc.workflows.delivery import REPORT, Delivery
from neuroonc.workflows.demo import write_synthetic_patient
from neuroonc.workflows.response import assess_series
from neuroonc.workflows.results import save_series
from support.visits import visit_of

PICTURE = Path(__file__).parents[2] / "Resources" / "report.png"


def draw_picture(folder):
    write_synthetic_patient(folder / "patient")
    assert main(["rano", str(folder / "patient/visits.csv"), "--report", "--out", str(folder / "out")]) == 0
    page = pypdfium2.PdfDocument((folder / "out" / REPORT).read_bytes())[0]
    page.render(scale=1.6).to_pil().save(PICTURE, optimize=True)


def seconds(work):
    """Of the processor, so that other jobs on the machine do not count."""

    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return statistics.median(once() for _ in range(3))


def time_course(title, examples, count, folder):
    """Writing the result with and without its report. The scans are read from disk."""
    series, studies = {}, {}
    for number in range(count):
        day, (path, visit) = date(2020, 1, 6) + timedelta(weeks=9 * number), examples[number % len(examples)]
        series[day], studies[str(day)] = PlacedVisit.unmoved(visit), StudyFiles({Sequence.T1C: path})
    result = assess_series(series)

    def save(report):
        save_series(result, folder / title, overwrite=True, delivery=Delivery(studies, report))

    plain, reported = seconds(lambda: save(False)), seconds(lambda: save(True))
    tracemalloc.start()
    save(True)
    peak, pdf = tracemalloc.get_traced_memory()[1], (folder / title / REPORT).read_bytes()
    tracemalloc.stop()
    print(
        f"{title}: {plain:.2f} s without, {reported:.2f} s with the report ({reported / plain:.1f} times); "
        f"{len(pypdfium2.PdfDocument(pdf))} pages, {len(pdf) / 1e6:.1f} MB; heap peak {peak / 1e6:.0f} MB"
    )


def time_reports(folder):
    small, large = [], []
    for number, visit in enumerate(synthetic_course()):
        scan, truth = Volume.from_sitk(visit.scans["t1c"]), Volume.from_sitk(visit.truth)
        for examples in (small, large) if number < 2 else (small,):
            scan = on_large_grid(scan) if examples is large else scan
            write_volume(scan, path := folder / f"{number}-{len(scan.values)}.nii")
            examples.append((path, visit_of(truth.on(scan.grid), Stage.FOLLOW_UP)))
            if number == 0:
                labels = examples[0][1].outline.labels
                point = labels.points(2).mean(0)
                taken = seconds(lambda scan=scan, labels=labels, point=point: key_slice(scan, labels, point))
                print(f"One key slice of {scan.values.shape[::-1]}: {1000 * taken:.0f} ms")
    time_course("2 visits", small, 2, folder)
    time_course("30 visits", small, 30, folder)
    time_course("2 visits of 512 × 512 × 190", large, 2, folder)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        (draw_picture if "--picture" in sys.argv else time_reports)(Path(temporary))
