"""From a centre's table to a study's result folder. Importing this needs the extra `study`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from neuroonc.clinical.resectability import FEATURES
from neuroonc.errors import naming
from neuroonc.reporting.folder import write_result
from neuroonc.research.meningioma import report as meningioma_report
from neuroonc.research.meningioma import study as meningioma
from neuroonc.research.resectability import report as resectability_report
from neuroonc.research.resectability import study as resectability
from neuroonc.tables.patients import Patients, read_patients
from neuroonc.tables.predictors import MeningiomaTable
from neuroonc.workflows.progress import Progress, silent

_SPELLINGS = {"oedema": "edema, associated oedema, associated edema", "large": "large size"}


def read_resectability_table(path: Path) -> Patients:
    with naming(path.name or str(path)):
        return read_patients(path, dict.fromkeys(FEATURES, "") | _SPELLINGS, FEATURES)


def study_meningioma(
    table: MeningiomaTable,
    settings: meningioma.Settings,
    out: Path,
    *,
    overwrite: bool = False,
    cores: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    document, files = meningioma_report.report(
        meningioma.run_study(table, settings, cores, _counting(progress))
    )
    write_result(out, "study meningioma", document, files, overwrite=overwrite)
    return document


def study_resectability(
    patients: Patients,
    settings: resectability.Settings,
    out: Path,
    *,
    overwrite: bool = False,
    cores: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    study = resectability.run_study(patients, settings, cores, _counting(progress))
    document, files = resectability_report.report(study)
    write_result(out, "study resectability", document, files, overwrite=overwrite)
    return document


def _counting(progress: Progress) -> Callable[[int, int], None]:
    return lambda done, total: progress(f"{done} of {total} training sets done", done / total)
