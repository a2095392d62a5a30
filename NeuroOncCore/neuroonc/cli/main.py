"""The command's arguments. The heavy imports wait until a job runs, so that help is instant."""

import argparse
import sys
from collections.abc import Sequence as Arguments
from datetime import datetime
from pathlib import Path

from neuroonc import __version__
from neuroonc.clinical.resection import GTR_LIMIT_ML, Basis
from neuroonc.errors import InputError, WouldOverwriteError
from neuroonc.imaging.sequences import Sequence
from neuroonc.labels import SCHEMES, Stage


def main(arguments: Arguments[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    options.out = options.out or Path(f"neuroonc-{options.job}-{datetime.now():%Y%m%d-%H%M%S}")
    from neuroonc.cli import jobs

    try:
        getattr(jobs, options.job)(options)
    except InputError as error:
        advice = (
            " Choose another --out, or pass --overwrite." if isinstance(error, WouldOverwriteError) else ""
        )
        print(f"neuroonc: {error}{advice}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neuroonc", description="Measures brain tumours on MRI. Research software, not a medical device."
    )
    parser.add_argument("--version", action="version", version=__version__)
    jobs = parser.add_subparsers(dest="job", required=True, metavar="JOB")
    demo = jobs.add_parser("demo", help="generate a synthetic patient and measure the resection")
    segment = jobs.add_parser("segment", help="outline the tumour in one study")
    eor = jobs.add_parser("eor", help="extent of resection from studies before and after surgery")

    segment.add_argument("study", type=Path, metavar="STUDY", help="a folder with one visit's scans")
    segment.add_argument("--stage", choices=list(map(str, Stage)), default="before", help="default: before")
    _add_study(segment, "", "the study")

    eor.add_argument(
        "pre", type=Path, nargs="?", metavar="PRE", help="the study before surgery, if there is one"
    )
    eor.add_argument("post", type=Path, metavar="POST", help="the study after surgery")
    _add_resection(eor)

    for job in (segment, eor):
        job.add_argument("--aligned", action="store_true", help="each study's scans are already registered")
        job.add_argument(
            "--model", type=Path, metavar="DIR", help="a folder of models to use instead of ours"
        )
    for job in (demo, segment, eor):
        job.add_argument(
            "--out", type=Path, metavar="DIR", help="default: a new folder named by job and time"
        )
        job.add_argument("--overwrite", action="store_true", help="replace even corrected results in DIR")
    return parser


def _add_study(job: argparse.ArgumentParser, prefix: str, title: str) -> argparse._ArgumentGroup:
    group = job.add_argument_group(
        title, "Scans are recognised by name. Name a file, or 'none', to override."
    )
    for sequence in Sequence:
        group.add_argument(f"--{prefix}{sequence}", metavar="FILE")
    group.add_argument(f"--{prefix}brain-mask", type=Path, metavar="FILE", help="instead of the model's")
    return group


def _add_resection(eor: argparse.ArgumentParser) -> None:
    add = eor.add_argument
    add("--post-stage", choices=["early", "follow-up"], help="default: early, or follow-up by the dates")
    add("--basis", choices=list(map(str, Basis)), help="of the headline; default: by the enhancement")
    add("--gtr-limit-ml", type=float, default=GTR_LIMIT_ML, metavar="ML", help="default: %(default)s")
    add("--surgery-date", metavar="DATE", help="2026-03-31 or '2026-03-31 14:30'")
    add("--scan-date", metavar="DATE", help="of the post-operative scan")
    add("--biopsy", action="store_true", help="the operation was a biopsy")
    add("--non-enhancing", type=Path, metavar="FILE", help="your mask of non-enhancing tumour after surgery")
    add(
        "--scheme",
        choices=list(SCHEMES),
        metavar="NAME",
        help=f"of both visits' labels: {', '.join(SCHEMES)}",
    )
    add(
        "--no-register-visits",
        action="store_true",
        help="measure each visit alone; the verdict is provisional",
    )
    for prefix, title in (("pre-", "before surgery"), ("post-", "after surgery")):
        group = _add_study(eor, prefix, title)
        group.add_argument(
            f"--{prefix}labels", type=Path, metavar="FILE", help="a mask, instead of the network"
        )
        group.add_argument(
            f"--{prefix}scheme", choices=list(SCHEMES), metavar="NAME", help="of that mask alone"
        )
