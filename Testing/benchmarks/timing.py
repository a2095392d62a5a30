"""What the benchmarks share. A child's peak memory starts from its parent's, so imports are late."""

import os
import statistics
import subprocess
import sys
import time


def measured(*arguments, repeats=3):
    """Median seconds from process start, and the largest peak in GB."""
    times, peaks = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        times.append(time.perf_counter() - start)
        peaks.append(usage.ru_maxrss * 1024 / 1e9)
    return statistics.median(times), max(peaks)


def seconds(action, repeats=3):
    """The median, within this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def until_it_changes(read):
    """Seconds until the panel shows something else."""
    import host

    start, shown = time.perf_counter(), read()
    host.wait_until(lambda: read() != shown)
    return time.perf_counter() - start


def on_large_grid(scan):
    """512 × 512 × 190, as a 3D protocol leaves the scanner."""
    import numpy as np

    from neuroonc.imaging.volume import Grid

    shape = (190, 512, 512)
    fine = scan.on(
        Grid(shape, scan.affine @ np.diag([*np.divide(scan.values.shape, shape)[::-1], 1])), linear=True
    )
    return fine.with_values(fine.values.astype(np.int16))
