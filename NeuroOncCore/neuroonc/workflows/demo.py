"""The synthetic patient, ready for any job."""

from pathlib import Path

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting.folder import write_result
from neuroonc.synthetic.patient import synthetic_patient
from neuroonc.workflows.progress import Progress, silent


def synthetic_scans(progress: Progress = silent) -> dict[str, dict[Sequence, Volume]]:
    progress("Generating a synthetic patient", 0)
    return {
        key: {Sequence(name): Volume.from_sitk(scan) for name, scan in visit.scans.items()}
        for key, visit in zip((PRE, POST), synthetic_patient(), strict=True)
    }


def write_synthetic_patient(
    folder: Path, *, overwrite: bool = False, progress: Progress = silent
) -> tuple[StudyFiles, StudyFiles]:
    """Two study folders, for before and after surgery."""
    visits = synthetic_scans(progress)
    names = {key: {s: f"{key}/synthetic_{s}.nii" for s in scans} for key, scans in visits.items()}
    files = {names[key][s]: scan for key, scans in visits.items() for s, scan in scans.items()}
    write_result(folder, "synthetic patient", {}, files, overwrite=overwrite)
    pre, post = (StudyFiles({s: folder / name for s, name in names[key].items()}) for key in (PRE, POST))
    return pre, post
