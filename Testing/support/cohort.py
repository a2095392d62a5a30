"""Cohorts of small masks, and a real Dask cluster on loopback."""

import csv
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import psutil

from neuroonc.imaging.files import write_volume
from neuroonc.imaging.volume import Volume

WITH_MISHAPS = os.environ | {
    "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    "DASK_DISTRIBUTED__WORKER__PRELOAD": f"['{__name__}']",
}


def dask_setup(worker):
    """In each worker: files beside a mask make its job die or wait, and each finished job leaves a mark."""
    from neuroonc.cli import series_jobs

    measure = series_jobs.measure

    def eventful(options):
        folder = options.labels.parent
        if (folder / "die").exists() or (folder / "die-once").exists():
            (folder / "die-once").unlink(missing_ok=True)
            psutil.Process().kill()
        while (folder / "wait").exists():
            (folder / "waiting").touch()
            time.sleep(0.01)
        measure(options)
        with (folder / "finished").open("a") as marks:
            marks.write("x")

    series_jobs.measure = eventful


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def write_block(path, length_mm, side=40):
    """A block of enhancing tumour, `length_mm` × 10 × 10 mm: a tenth of a millilitre to the millimetre."""
    values = np.zeros((16, 16, side), np.uint8)
    values[3:13, 3:13, 2 : 2 + length_mm] = 3
    path.parent.mkdir(parents=True, exist_ok=True)
    write_volume(Volume(values, np.eye(4)), path)
    return path


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=WITH_MISHAPS, **options)


@contextmanager
def dask_cluster(folder):
    """Dask's own commands, as a centre starts them. Gives a client; their output goes to folder/log."""
    from distributed import Client

    file, quiet = folder / "scheduler.json", ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common = ["--host", "127.0.0.1", "--scheduler-file", file, *quiet]
    workers = ["--nworkers", 2, "--nthreads", 1, "--memory-limit", 0, "--local-directory", folder]
    with (folder / "log").open("w") as log:
        processes = [
            start("-m", "dask", *arguments, *common, stdout=log, stderr=log)
            for arguments in (["scheduler", "--port", 0], ["worker", *workers])
        ]
        try:
            with Client(scheduler_file=str(file), set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
                yield client
        finally:
            for process in reversed(processes):
                process.terminate()
                process.wait()
