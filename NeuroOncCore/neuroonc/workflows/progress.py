from collections.abc import Callable

Progress = Callable[[str, float], None]  # the step that is starting, and the share of the job done before it


def silent(step: str, share: float) -> None:
    """The progress callback of a caller who wants none."""


def within(progress: Progress, start: float, end: float, prefix: str) -> Progress:
    """For a part of a job that reports its own progress from 0 to 1."""
    return lambda step, share: progress(f"{prefix}: {step}", start + share * (end - start))
