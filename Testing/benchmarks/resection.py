"""Time and peak memory of `segment` and `eor` through command, library and panel, for docs/performance.md.

Testing/run --exec python Testing/benchmarks/resection.py
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import measured, on_large_grid, until_it_changes


def write_large(folder):
    from neuroonc.workflows.demo import synthetic_scans
    from support.real import write_study

    for key, scans in synthetic_scans().items():
        write_study({name: on_large_grid(scan) for name, scan in scans.items()}, folder / key)


def time_panel(studies):
    import numpy as np

    import host

    import slicer  # isort: skip
    from support.panel import GliomaPanel

    host.load_extension()
    slicer.util.selectModule("GliomaEOR")
    panel, rows = GliomaPanel(), {}
    panel.load(*studies)
    start = time.perf_counter()
    panel.run()
    rows["Run to result"] = time.perf_counter() - start
    remnant, strokes, rejections = panel.segment("post", "enhancing"), [], []
    panel.ui.editor.setActiveEffectByName("Erase")

    for k in np.argsort(remnant.sum((1, 2)))[-5:]:
        host.stroke(panel.ui.editor, remnant & (np.arange(len(remnant)) == k)[:, None, None])
        strokes.append(until_it_changes(lambda: panel.ui.headline.text))
    for _ in range(3):
        start = time.perf_counter()
        host.click_cell(panel.ui.lesions, 0, 2)
        rejections.append(time.perf_counter() - start + until_it_changes(lambda: panel.ui.headline.text))
        panel.click(panel.ui.undo)
    rows["End of a stroke to new numbers"] = statistics.median(strokes)
    rows["Reject to new numbers"] = statistics.median(rejections)
    print("; ".join(f"{name} {seconds:.2f} s" for name, seconds in rows.items()))


LIBRARY = """
import sys
from pathlib import Path
from neuroonc.imaging.study import StudyFiles, find_scans
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.eor import segment_case
assess(segment_case(*(StudyFiles(find_scans(Path(folder))) for folder in sys.argv[1:])))
"""


def main():
    data = (
        Path(os.environ.get("NEUROONC_DATA", Path(__file__).resolve().parents[3] / "shared/data")) / "studies"
    )
    pair = data / "glioblastoma/before", data / "glioblastoma/early-simulated"
    with TemporaryDirectory() as temporary:
        large = Path(temporary, "pre"), Path(temporary, "post")
        subprocess.run([sys.executable, __file__, "write", temporary], check=True)
        jobs = {
            "`segment --aligned`, stripped, 1 mm": ("segment", pair[0], "--aligned"),
            "`segment`, the same": ("segment", pair[0]),
            "`segment`, whole head, 5.5 mm slices": ("segment", data / "whole-head"),
            "`segment`, whole head, 512 × 512 × 190": ("segment", large[0]),
            "`eor`, stripped, 1 mm": ("eor", *pair),
            "`eor`, whole head, 512 × 512 × 190": ("eor", *large),
            "`--help`": ("--help",),
        }
        rows = {
            name: measured("-m", "neuroonc", *job, "--out", Path(temporary, f"out{number}"))
            for number, (name, job) in enumerate(jobs.items())
        }
        rows["Library, the 1 mm pair, nothing written"] = measured("-c", LIBRARY, *pair)
        unit = next(iter(rows.values()))[0]
        print("| Job | Seconds | Ratio to the first row | Peak memory (GB) |\n|---|---|---|---|")
        for name, (seconds, peak) in rows.items():
            print(f"| {name} | {seconds:.1f} | {seconds / unit:.2f} | {peak:.2f} |", flush=True)
        for studies in (pair, large):
            subprocess.run([sys.executable, __file__, "panel", *studies], check=True)


if __name__ == "__main__":
    part, *folders = sys.argv[1:] or ["all"]
    if part == "write":
        write_large(Path(folders[0]))
    elif part == "panel":
        time_panel(list(map(Path, folders)))
    else:
        main()
