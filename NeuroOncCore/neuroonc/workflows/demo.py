"""The synthetic patient as files, ready for any job."""

from pathlib import Path

from neuroonc.imaging.study import StudyFiles, find_scans
from neuroonc.imaging.volume import Volume
from neuroonc.reporting.folder import write_result
from neuroonc.synthetic.patient import synthetic_patient

VISITS = ("before", "after")


def write_synthetic_patient(folder: Path, *, overwrite: bool = False) -> tuple[StudyFiles, StudyFiles]:
    """Two study folders, each with the generator's own labels beside the scans."""
    files: dict[str, Volume] = {}
    for name, visit in zip(VISITS, synthetic_patient(), strict=True):
        images = visit.scans | {"truth": visit.truth}
        files |= {
            f"{name}/synthetic_{name}_{key}.nii": Volume.from_sitk(image) for key, image in images.items()
        }
    write_result(folder, "synthetic patient", {}, files, overwrite=overwrite)
    before, after = (StudyFiles(find_scans(folder / name)) for name in VISITS)
    return before, after
