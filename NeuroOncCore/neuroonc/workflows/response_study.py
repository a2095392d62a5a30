"""The response study: from a centre's table, and the results of `rano`, to a result folder."""

from pathlib import Path

from neuroonc.errors import InputError
from neuroonc.reporting.folder import Content, write_result
from neuroonc.research.response.evaluation import Evaluation
from neuroonc.research.response.plots import study_plots
from neuroonc.research.response.rano_results import add_rano_results
from neuroonc.research.response.report import Result, study_json, study_tables
from neuroonc.research.response.table import read_study


def study_response(
    table: Path, rano: Path | None = None, corrected: Path | None = None, day_first: bool | None = None
) -> Result:
    """`rano` and `corrected` each hold a result folder for every patient."""
    study = read_study(table, day_first)
    rano = rano or (table if study.holds_rano else None)
    for source, is_corrected in ((rano, False), (corrected, True)):
        if source:
            add_rano_results(study, source, corrected=is_corrected, day_first=day_first)
    evaluation = Evaluation(study)
    parts, reasons = evaluation.parts()
    if not any(parts.values()):
        causes = "; ".join(dict.fromkeys(reasons[name] for name in ("agreement", "progression", "survival")))
        raise InputError(
            f"{table.name}: there is nothing to compare: {causes}. "
            "Add a method's column, such as 'auto mm2' or 'auto ml', or give --rano."
        )
    return Result(evaluation, parts, reasons)


def save_response_study(result: Result, out: Path, *, overwrite: bool = False) -> None:
    files: dict[str, Content] = {**study_tables(result), **study_plots(result)}
    write_result(out, "study response", study_json(result), files, overwrite=overwrite)
