"""The arguments of `neuroonc study`. Help must be instant, so this imports nothing heavy."""

import argparse
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from neuroonc.cli.arguments import Jobs, add_job
from neuroonc.errors import InputError


def add_studies(jobs: Jobs) -> None:
    study = jobs.add_parser("study", help="the papers' studies on a centre's own table")
    studies = study.add_subparsers(dest="study", required=True, metavar="STUDY")
    _add_meningioma(studies)


def _add_meningioma(studies: Jobs) -> None:
    job = add_job(studies, "meningioma", "study_jobs:meningioma", "a model of gross total resection")
    job.add_argument("table", type=Path, metavar="TABLE", help="one row a patient, with a gtr column")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return parse


def check_study_extra() -> None:
    """Call it before importing `neuroonc.research`."""
    if not (find_spec("sklearn") and find_spec("matplotlib")):
        raise InputError(
            'The studies need scikit-learn and Matplotlib. In NeuroOnc\'s folder, run: pip install ".[study]"'
        )
