"""The job `demo`: a synthetic patient through the other jobs, by their own command lines."""

import shlex
from argparse import Namespace

from neuroonc.cli.terminal import check_out, progress_line
from neuroonc.workflows.demo import write_synthetic_patient


def demo(options: Namespace) -> None:
    check_out(options)
    out, patient = options.out, options.out / "synthetic-patient"
    print(f"A synthetic patient, generated into {patient}")
    with progress_line() as progress:
        click = write_synthetic_patient(patient, overwrite=options.overwrite, progress=progress)
    for job in (
        ("eor", patient / "pre", patient / "post", "--out", out),
        ("measure", out / "pre" / "labels.nii.gz", "--out", out / "measure"),
        ("rano", patient / "visits.csv", "--out", out / "rano"),
        ("resectability", patient / "pre", "--out", out / "resectability"),
        (
            "meningioma",
            patient / "meningioma",
            "--seed={:.0f},{:.0f},{:.0f}".format(*click),
            "--out",
            out / "meningioma",
        ),
    ):
        arguments = [*map(str, job), *["--overwrite"] * options.overwrite]
        print(f"\n$ neuroonc {shlex.join(arguments)}")
        options.run(arguments)
