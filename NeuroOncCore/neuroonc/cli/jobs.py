"""Each job of the command: arguments to a workflow, and its result to the terminal."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neuroonc.clinical.resection import Facts
from neuroonc.clinical.timing import stage_from_dates
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles, find_scans
from neuroonc.labels import Label, Stage
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES
from neuroonc.reporting import resection
from neuroonc.reporting.folder import NOTICE, check_replaceable
from neuroonc.segmentation.runtime import SHIPPED, Models
from neuroonc.workflows import segment as segmenting
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.demo import write_synthetic_patient
from neuroonc.workflows.eor import naming, segment_case
from neuroonc.workflows.progress import Progress, silent
from neuroonc.workflows.results import save_resection, save_segmentation


def segment(options: Namespace) -> None:
    _check_out(options)
    files, models = _study(options, options.study, "", "Scans"), Models(options.model or SHIPPED)
    with _progress_line() as progress:
        visit = segmenting.segment(
            files, Stage(options.stage), aligned=options.aligned, models=models, progress=progress
        )
    save_segmentation(visit, models.version, options.out, overwrite=options.overwrite)
    for region, amount in visit.amounts.items():
        spread = " (ensemble {:.2f} to {:.2f})".format(*amount.range_ml) if amount.range_ml else ""
        figure = f"not measured: {amount.unmeasured}" if amount.ml is None else f"{amount.ml:7.2f} ml{spread}"
        print(f"{region.capitalize():10}{figure}")
    print(f"{'Cavity':10}{visit.outline.label(Label.CAVITY).ml:7.2f} ml")
    _close(visit.record.doubts, options.out)


def eor(options: Namespace) -> None:
    _check_out(options)
    facts = Facts(
        basis=options.basis,
        gtr_limit_ml=options.gtr_limit_ml,
        biopsy=options.biopsy,
        non_enhancing_outlined=bool(options.non_enhancing),
        surgery_date=options.surgery_date,
        scan_date=options.scan_date,
    )
    if not options.pre and any(value for name, value in vars(options).items() if name.startswith("pre_")):
        raise InputError("The --pre options need a study from before surgery: neuroonc eor PRE POST.")
    studies = {}
    for key, name in VISIT_NAMES.items():
        if folder := getattr(options, key):
            with naming(name):
                studies[key] = _study(options, folder, f"{key}_", name)
    with _progress_line() as progress:
        case = segment_case(
            studies.get(PRE),
            studies[POST],
            post_stage=Stage(options.post_stage or stage_from_dates(facts.surgery_date, facts.scan_date)),
            non_enhancing=options.non_enhancing,
            aligned=options.aligned,
            register_visits=not options.no_register_visits,
            models=Models(options.model or SHIPPED),
            progress=progress,
        )
    _finish_resection(assess(case, facts), options)


def demo(options: Namespace) -> None:
    _check_out(options)
    patient = options.out / "synthetic-patient"
    print(f"A synthetic patient, generated into {patient}")
    with _progress_line() as progress:
        before, after = write_synthetic_patient(patient, overwrite=options.overwrite, progress=progress)
        case = segment_case(before, after, progress=progress)
    _finish_resection(assess(case), options)


def _check_out(options: Namespace) -> None:
    if not options.overwrite:
        check_replaceable(options.out)


def _study(options: Namespace, folder: Path, prefix: str, title: str) -> StudyFiles:
    given = {
        name.removeprefix(prefix): value for name, value in vars(options).items() if name.startswith(prefix)
    }
    chosen = {s: None if given[s].lower() == "none" else Path(given[s]) for s in Sequence if given[s]}
    scans = find_scans(folder, chosen)
    print(
        f"{title}: {', '.join(f'{sequence.display_name} = {path.name}' for sequence, path in scans.items())}"
    )
    scheme = given.get("scheme") or getattr(options, "scheme", None)
    return StudyFiles(scans, frozenset(chosen), given["brain_mask"], given.get("labels"), scheme)


def _finish_resection(result: resection.Assessment, options: Namespace) -> None:
    save_resection(result, options.out, overwrite=options.overwrite)
    print("", resection.headline(result), *resection.verdict_lines(result), "", sep="\n")
    for row in (resection.TABLE_HEADER, *resection.table_rows(result)):
        print("{:10}{:>12}{:>12}{:>10}".format(*row))
    _close(resection.caveat_lines(result), options.out)


def _close(caveats: list[str], out: Path) -> None:
    print("", *caveats, f"Not reviewed. {NOTICE}", f"Written to {out}", sep="\n")


@contextmanager
def _progress_line() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    try:
        yield lambda step, share: print(f"\r{share:4.0%} {step:70}", end="", file=sys.stderr, flush=True)
    finally:
        print(f"\r{'':75}\r", end="", file=sys.stderr)
