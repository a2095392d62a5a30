"""Time and peak memory of `rano` and its panel over 2, 10 and 30 visits, for docs/performance.md.

Testing/run --exec python Testing/benchmarks/response.py
"""

import resource
import statistics
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import measured, on_large_grid, until_it_changes

COUNTS = (2, 10, 30)


def write_course(folder):
    """The synthetic follow-ups in turn, each in a new head position, with and without their masks."""
    import numpy as np

    from neuroonc.imaging.volume import Volume
    from neuroonc.synthetic.course import synthetic_course
    from support.geometry import motion
    from support.real import write_study

    rng, visits = np.random.default_rng(0), list(synthetic_course())
    days = [date(2020, 1, 6) + timedelta(weeks=9 * number) for number in range(max(COUNTS))]
    for number, day in enumerate(days):
        visit, moved = visits[number % len(visits)], motion(rng, 10, 6)
        images = {
            name: Volume.from_sitk(image).moved(moved)
            for name, image in (visit.scans | {"labels": visit.truth}).items()
        }
        write_study(images, folder / str(day))
        if number < 2:
            write_study({name: on_large_grid(images[name]) for name in visit.scans}, folder / f"large-{day}")
    (folder / "large.csv").write_text("date,study\n" + "".join(f"{day},large-{day}\n" for day in days[:2]))
    for count in COUNTS:
        (folder / f"{count}.csv").write_text(
            "date,study\n" + "".join(f"{day},{day}\n" for day in days[:count])
        )
        rows = "".join(f"{day},{day},labels.nii\n" for day in days[:count])
        (folder / f"{count}-masks.csv").write_text("date,study,labels\n" + rows)


def time_panel(table):
    import host  # isort: skip
    import numpy as np
    import slicer

    from support.panel import RanoPanel

    host.load_extension()
    slicer.util.selectModule("LongitudinalRANO")
    panel, start = RanoPanel(), time.perf_counter()
    panel.logic.load(table)
    panel.finish()
    panel.run()
    seconds, strokes = time.perf_counter() - start, []
    panel.select("A", 1)
    target = panel.segment(1, "enhancing")
    panel.ui.editor.setActiveEffectByName("Erase")
    for j in np.unique(target.nonzero()[1])[2:22:4]:
        host.stroke(panel.ui.editor, target & (np.arange(target.shape[1]) <= j)[:, None])
        strokes.append(until_it_changes(lambda: panel.ui.lesion.text))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"| {table.stem} | {seconds:.0f} | {statistics.median(strokes):.2f} | {peak:.2f} |", flush=True)


def main():
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        subprocess.run([sys.executable, __file__, "write", folder], check=True)
        print("| Table | Seconds | Seconds a visit | Ratio to 2 visits | Peak memory (GB) |")
        for suffix in ("", "-masks"):
            unit = None
            for count in COUNTS:
                table = folder / f"{count}{suffix}.csv"
                seconds, peak = measured(
                    "-m", "neuroonc", "rano", table, "--out", folder / table.stem, repeats=1
                )
                unit = unit or seconds
                print(
                    f"| {table.stem} | {seconds:.1f} | {seconds / count:.1f} | {seconds / unit:.1f} |",
                    f"{peak:.2f} |",
                    flush=True,
                )
        print(
            "\n| Panel | Load and run (s) | Stroke to new calls (s) | Peak memory without the worker (GB) |"
        )
        for name in (*(f"{count}-masks" for count in COUNTS), "large"):
            subprocess.run([sys.executable, __file__, "panel", folder / f"{name}.csv"], check=True)


if __name__ == "__main__":
    part, *paths = sys.argv[1:] or ["all"]
    {"all": main, "write": write_course, "panel": time_panel}[part](*map(Path, paths))
