"""A cohort's time and memory against its size: `rano` on two small supplied masks a patient.

Run: Testing/run --exec python Testing/benchmarks/cohort.py
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

ROOT = Path(__file__).resolve().parents[2]
sys.path[0:1] = [str(ROOT / "NeuroOncCore"), str(ROOT / "Testing")]

from support.cohort import start, write_block  # noqa: E402

SIZES = (2, 100, 1000)  # the first gives the cost of starting


def timed(source, out):
    """Seconds from process start, and the peak in MB of the command and of its largest worker."""
    arguments = "cohort", "rano", source, "--masks", "mask.nii", "--scheme", "neuroonc", "--workers", 2
    began, peaks = time.perf_counter(), {}
    process = start("-m", "neuroonc", *arguments, "--out", out, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            for each in (parent := psutil.Process(process.pid), *parent.children()):
                peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss / 1e6)
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - began, peaks.pop(process.pid), max(peaks.values())


def main():
    seconds = {}
    print("Patients  First run (s)  Command (MB)  Worker (MB)  Rerun (s)  Sheet (kB)")
    for size in SIZES:
        with TemporaryDirectory() as folder:
            source, out = Path(folder, "in"), Path(folder, "out")
            for n in range(size):
                write_block(source / f"P{n:04}/2025-01-01/mask.nii", 12 + n % 10)
                write_block(source / f"P{n:04}/2025-04-01/mask.nii", 12 + n % 20)
            runs = []
            for expected in ("computed", "unchanged"):
                runs.append(timed(source, out))
                assert json.loads((out / "result.json").read_bytes())["cases"][expected] == size
            (seconds[size], command, worker), (again, _, _) = runs
            sheet = (out / "contact-sheet.html").stat().st_size / 1e3
            print(
                f"{size:8}{seconds[size]:15.1f}{command:14.0f}{worker:13.0f}{again:11.1f}{sheet:12.0f}",
                flush=True,
            )
    least, small, large = seconds.values()
    print(f"1000 / 100: {large / small:.1f}; without starting, {(large - least) / (small - least):.1f}")


if __name__ == "__main__":
    main()
