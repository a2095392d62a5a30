"""One workflow running in a worker process, seen from Slicer."""

import contextlib
import json
import pickle
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer

from neuroonc.errors import InputError
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.workflows.progress import Progress
from neuroonc.workflows.worker import ANSWER, REQUEST

SCRIPT = Path(__file__).with_name("worker_script.py")


class Job:
    """`on_finished` gets the workflow's result or an InputError, once, unless the job is cancelled."""

    def __init__(self, on_progress: Progress, on_finished: Callable[[Any], None]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="NeuroOnc-", dir=slicer.app.temporaryPath))
        self.running = False
        self._callbacks: tuple[Progress, Callable[[Any], None]] | None = on_progress, on_finished
        self._output = b""
        self._process = qt.QProcess()
        self._process.setStandardErrorFile(str(self.folder / "stderr"))  # and so never in Slicer's log
        self._process.connect("readyReadStandardOutput()", self._read)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._exited)
        self._process.connect("errorOccurred(QProcess::ProcessError)", self._failed)

    def start(self, workflow: Callable[..., Any], **arguments: Any) -> None:
        (self.folder / REQUEST).write_bytes(pickle.dumps((workflow, arguments)))
        self.running = True
        self._process.start(
            shutil.which("PythonSlicer") or "PythonSlicer", ["-u", str(SCRIPT), str(self.folder)]
        )

    def wait(self) -> None:
        if self.running:
            self._process.waitForFinished(-1)

    def cancel(self) -> None:
        """PythonSlicer only launches the worker, which outlives a kill but stops when its request is gone."""
        self.running, self._callbacks = False, None
        (self.folder / REQUEST).unlink(missing_ok=True)
        self._process.kill()
        self._process.waitForFinished(1000)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self) -> None:
        *lines, self._output = (self._output + self._process.readAllStandardOutput().data()).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):  # libraries print things of their own
                step, share = json.loads(line)
                if self._callbacks:
                    self._callbacks[0](str(step), float(share))

    def _exited(self, code: int) -> None:
        try:
            with (self.folder / ANSWER).open("rb") as file:
                answer = pickle.load(file)
        except (OSError, EOFError, pickle.UnpicklingError):
            answer = InputError(
                f"The worker process stopped without a result (exit code {code}). Memory or disk space may "
                "have run out: close other programs and run again."
            )
        self._finish(answer)

    def _failed(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:  # the one error after which Qt does not send `finished`
            self._finish(InputError("The worker process, PythonSlicer, could not be started."))

    def _finish(self, answer: Any) -> None:
        """The process's connections keep this object alive, so it must let go of whatever holds scans."""
        callbacks, self._callbacks, self.running = self._callbacks, None, False
        shutil.rmtree(self.folder, ignore_errors=True)
        if callbacks:
            callbacks[1](answer)


def write_for_worker(volume: Volume, path: Path) -> None:
    try:
        write_volume(volume, path)
    except RuntimeError as error:
        raise InputError("The scans could not be written to Slicer's temporary folder.") from error
