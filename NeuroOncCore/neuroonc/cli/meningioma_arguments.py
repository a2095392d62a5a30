"""The arguments of `neuroonc meningioma`. Help must be instant, so this imports nothing heavy."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from neuroonc.cli.arguments import Jobs, add_delivery, add_job, add_networks, add_study
from neuroonc.clinical.meningioma import Shape, Site
from neuroonc.imaging.sequences import Sequence
from neuroonc.labels import EACH_LABEL, SCHEMES


def add_meningioma(jobs: Jobs) -> None:
    job = add_job(jobs, "meningioma", "meningioma_job:meningioma", "a meningioma's chance of total resection")
    job.add_argument("study", type=Path, metavar="STUDY", help="a folder with a T1c and perhaps a plain T1")
    add_study(job, "", "the study", (Sequence.T1C, Sequence.T1))
    add_networks(job)
    add_delivery(job)

    add = job.add_argument_group(
        "the outline", "Points are in RAS millimetres: --seed=-12,30.5,8"
    ).add_argument
    for name, text in (
        ("seed", "a point inside a tumour; repeat it for each tumour"),
        ("include", "a further point inside the tumour whose seed is nearest"),
        ("exclude", "a point that is not tumour"),
    ):
        add(f"--{name}", type=_numbers(3), action="append", default=[], metavar="R,A,S", help=text)
    add("--box", type=_numbers(6), metavar="R,A,S,R,A,S", help="opposite corners around one tumour")
    add("--threshold", type=_numbers(1), metavar="PERCENT", help="of the brain's median; default: automatic")
    add("--mask", type=Path, metavar="FILE", help="an existing mask, instead of points")
    add(
        "--scheme",
        choices=[EACH_LABEL, *SCHEMES],
        metavar="NAME",
        help=f"of a mask with several labels: {EACH_LABEL}, or the core in {', '.join(SCHEMES)}",
    )

    order = "Repeat each for further tumours, in the order of the seeds or, from a mask, by size or label."
    add = job.add_argument_group("your answers", order).add_argument
    for name, choices, text in (
        ("location", list(Site), "default: the suggested site, if it is clear"),
        ("shape", list(Shape), "default: both shapes pooled"),
        ("recurrent", ("yes", "no"), "it has been operated on before"),
        ("invasion", ("yes", "no"), "it invades a sinus, an artery or bone"),
    ):
        add(
            f"--{name}",
            type=str.lower,
            choices=list(map(str, choices)),
            action="append",
            default=[],
            help=text,
        )

    add = job.add_argument_group("features and model").add_argument
    add("--radiomics-settings", type=Path, metavar="FILE", help="for PyRadiomics; default: the paper's")
    add("--centre-model", type=Path, metavar="FILE", help="from `study meningioma`; its folder will do")
    add(
        "--value",
        type=_named,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="for that model: age=61",
    )


def _numbers(count: int) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, text.strip("()[] ").split(",")))
        except ValueError:
            numbers = ()
        if len(numbers) != count or not all(map(math.isfinite, numbers)):
            raise argparse.ArgumentTypeError(f"give {count} number{'s, with commas between' * (count > 1)}")
        return numbers

    return parse


def _named(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name.strip(), value.strip()
