"""The arguments of `neuroonc resectability`. Help must be instant, so this imports nothing heavy."""

import argparse
from pathlib import Path

from neuroonc.cli.arguments import Jobs, add_delivery, add_job, add_networks, add_study
from neuroonc.clinical.resectability import FEATURES
from neuroonc.clinical.resectability_score import Dominant
from neuroonc.labels import SCHEMES


def add_resectability(jobs: Jobs, eor: argparse.ArgumentParser) -> None:
    """`eor` makes the same prediction, so it takes the same answers."""
    summary = "a glioblastoma's chance of complete resection"
    job = add_job(jobs, "resectability", "resectability_job:resectability", summary)
    job.add_argument("study", type=Path, nargs="?", metavar="STUDY", help="the study before surgery")
    job.add_argument(
        "--features",
        action="append",
        metavar="NAME,...",
        help=f"instead of a study, all that are present, or none: {', '.join(FEATURES)}",
    )
    add = add_study(job, "", "the study").add_argument
    add("--labels", type=Path, metavar="FILE", help="a mask, instead of the network")
    add("--scheme", choices=list(SCHEMES), metavar="NAME", help=f"of that mask: {', '.join(SCHEMES)}")
    add_networks(job)
    add_delivery(job)
    for each in (job, eor):
        add = each.add_argument_group(
            "resectability", f"The features are {', '.join(FEATURES)}."
        ).add_argument
        sides = list(map(str, Dominant))
        add("--dominant", type=str.lower, choices=sides, help="the side of language; default: left")
        for word in ("present", "absent"):
            add(f"--{word}", action="append", metavar="NAME,...", help=f"{word}, whatever is measured")
        add(
            "--resectability-model",
            type=Path,
            metavar="FILE",
            help="from `study resectability`, or its folder",
        )
