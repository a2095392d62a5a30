"""The synthetic patient, ready for any job."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from neuroonc.clinical.course import Clinical, Event, EventKind, Findings
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting.folder import Content, write_result
from neuroonc.segmentation.meningioma.hints import Point
from neuroonc.synthetic.course import synthetic_course
from neuroonc.synthetic.meningioma import synthetic_meningioma
from neuroonc.synthetic.patient import SyntheticVisit, synthetic_patient
from neuroonc.workflows.loading import LoadedSeries, LoadedVisit
from neuroonc.workflows.progress import Progress, silent

RADIOTHERAPY_END = date(2025, 1, 6)
FOLLOW_UPS = (date(2025, 2, 3), date(2025, 4, 7), date(2025, 6, 9), date(2025, 8, 11))
WELL = Findings(steroid_mg=0, clinical=Clinical.STABLE)


@dataclass(frozen=True, eq=False)
class MeningiomaExample:
    scans: dict[Sequence, Volume]
    click: Point
    truth: Volume


def synthetic_scans(progress: Progress = silent) -> dict[str, dict[Sequence, Volume]]:
    progress("Generating a synthetic patient", 0)
    return dict(zip((PRE, POST), map(_volumes, synthetic_patient()), strict=True))


def synthetic_series(progress: Progress = silent) -> LoadedSeries:
    progress("Generating a synthetic patient's follow-up", 0)
    visits = [
        LoadedVisit(f"Synthetic {day}", day, _volumes(visit), None, WELL)
        for day, visit in zip(FOLLOW_UPS, synthetic_course(), strict=True)
    ]
    return LoadedSeries(visits, (Event(EventKind.RADIOTHERAPY_END, RADIOTHERAPY_END),))


def meningioma_example(progress: Progress = silent) -> MeningiomaExample:
    progress("Generating a synthetic patient with a meningioma", 0)
    visit = synthetic_meningioma("skull-base")
    return MeningiomaExample(_volumes(visit), visit.click, Volume.from_sitk(visit.truth).cropped())


def write_synthetic_patient(folder: Path, *, overwrite: bool = False, progress: Progress = silent) -> Point:
    """The studies `pre` and `post`, one for each follow-up with their `visits.csv`, and `meningioma`.

    Returns a point inside that meningioma.
    """
    meningioma = meningioma_example(progress)
    studies = (
        synthetic_scans(progress)
        | {"meningioma": meningioma.scans}
        | {str(visit.date): visit.scans for visit in synthetic_series(progress).visits}
    )
    files: dict[str, Content] = {
        f"{name}/synthetic_{sequence}.nii": scan
        for name, scans in studies.items()
        for sequence, scan in scans.items()
    }
    files["visits.csv"] = [
        {
            "date": RADIOTHERAPY_END,
            "study": None,
            "steroids": None,
            "clinical": None,
            "event": "end of radiotherapy",
        },
        *(
            {"date": day, "study": day, "steroids": 0, "clinical": "stable", "event": None}
            for day in FOLLOW_UPS
        ),
    ]
    write_result(folder, "synthetic patient", {}, files, overwrite=overwrite)
    return meningioma.click


def _volumes(visit: SyntheticVisit) -> dict[Sequence, Volume]:
    return {Sequence(name): Volume.from_sitk(scan) for name, scan in visit.scans.items()}
