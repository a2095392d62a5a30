"""What every module's logic has: saved state, one job at a time, and the reader's confirmation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from neuroonc.errors import InputError
from neuroonc.workflows.progress import Progress
from NeuroOncSlicer.job import Job
from NeuroOncSlicer.scan_nodes import ScanNodes
from NeuroOncSlicer.state import State

Done = Callable[[InputError | None], None]


class ModuleLogic(ScriptedLoadableModuleLogic):
    def __init__(self) -> None:
        super().__init__()
        self.state = State(self.getParameterNode)
        self._job: Job | None = None
        self._error: InputError | None = None

    @property
    def stored_visits(self) -> Sequence[ScanNodes]:
        raise NotImplementedError

    def fingerprint(self) -> Any:
        """JSON values that change with anything that the result depends on."""
        raise NotImplementedError

    @property
    def has_result(self) -> bool:
        return bool(self.stored_visits)

    @property
    def edited(self) -> bool:
        return any(nodes.edited for nodes in self.stored_visits)

    @property
    def confirmed(self) -> bool:
        """Once it has been seen not to hold, it stays cleared, even if the change is undone."""
        if self.state.get("confirmed") not in (None, self.fingerprint()):
            self.state.set("confirmed", None)
        return self.state.get("confirmed") is not None

    def confirm(self, confirmed: bool = True) -> None:
        self.state.set("confirmed", self.fingerprint() if confirmed else None)

    @property
    def running(self) -> bool:
        return bool(self._job and self._job.running)

    def wait(self) -> None:
        """For scripts: blocks until the job ends, and raises its error."""
        if self._job:
            self._job.wait()
        if self._error:
            raise self._error

    def cancel(self) -> None:
        if self._job and self.running:
            self._job.cancel()

    def forget(self) -> None:
        """When the scene goes: stop the worker and let go of the patient's data."""
        self.cancel()
        self._error = None
        for nodes in self.stored_visits:
            nodes.forget()

    @contextmanager
    def new_job(self, use: Callable[[Any], None], progress: Progress, done: Done | None) -> Iterator[Job]:
        """A job to start in the block. `use` gets its result, and may raise InputError too."""
        if self.running:
            raise InputError("A job is running already.")

        def finished(answer: Any) -> None:
            try:
                if isinstance(answer, InputError):
                    raise answer
                use(answer)
            except InputError as error:
                self._error = InputError(str(error))  # without the traceback, which holds the scans
            if done:
                done(self._error)

        self._error, self._job = None, Job(progress, finished)
        try:
            yield self._job
        except BaseException:
            self._job.cancel()
            raise
