"""The jobs `segment` and `eor`."""

from argparse import Namespace
from dataclasses import replace

from neuroonc.cli.resectability_job import read_scoring
from neuroonc.cli.terminal import check_out, close, delivery_of, print_table, progress_line, study_files
from neuroonc.clinical.resection import Facts
from neuroonc.errors import InputError, naming
from neuroonc.labels import Label, Stage
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES
from neuroonc.reporting import resection
from neuroonc.reporting.summary import ONLY
from neuroonc.segmentation.runtime import SHIPPED, Models
from neuroonc.workflows import segment as segmenting
from neuroonc.workflows.assessment import assess
from neuroonc.workflows.eor import segment_case
from neuroonc.workflows.results import save_resection, save_segmentation


def segment(options: Namespace) -> None:
    check_out(options)
    files, models = study_files(options, options.study, "", "Scans"), Models(options.model or SHIPPED)
    delivery = delivery_of(options, {ONLY: files})
    with progress_line() as progress:
        visit = segmenting.segment(
            files, Stage(options.stage), aligned=options.aligned, models=models, progress=progress
        )
    save_segmentation(visit, models.version, options.out, overwrite=options.overwrite, delivery=delivery)
    for region, amount in visit.amounts.items():
        spread = " (ensemble {:.2f} to {:.2f})".format(*amount.range_ml) if amount.range_ml else ""
        figure = f"not measured: {amount.unmeasured}" if amount.ml is None else f"{amount.ml:7.2f} ml{spread}"
        print(f"{region.capitalize():10}{figure}")
    print(f"{'Cavity':10}{visit.outline.label(Label.CAVITY).ml:7.2f} ml")
    close(visit.record.doubts, options.out)


def eor(options: Namespace) -> None:
    check_out(options)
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
    scoring, studies = read_scoring(options), {}
    for key, name in VISIT_NAMES.items():
        if folder := getattr(options, key):
            with naming(name):
                studies[key] = study_files(options, folder, f"{key}_", name)
    delivery = delivery_of(options, studies)
    with progress_line() as progress:
        case = segment_case(
            studies.get(PRE),
            replace(studies[POST], non_enhancing=options.non_enhancing),
            post_stage=facts.stage(options.post_stage),
            aligned=options.aligned,
            register_visits=not options.no_register_visits,
            models=Models(options.model or SHIPPED),
            progress=progress,
        )
    result = assess(case, facts, scoring)
    save_resection(result, options.out, overwrite=options.overwrite, delivery=delivery)
    print("", resection.headline(result), *resection.verdict_lines(result), "", sep="\n")
    print_table([resection.TABLE_HEADER, *resection.table_rows(result)])
    close(resection.caveat_lines(result), options.out)
