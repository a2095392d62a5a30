"""A meningioma at a further visit, outlined by the wizard from another visit's outline."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label, Region
from neuroonc.measurement.series import PlacedVisit
from neuroonc.measurement.visit import Evidence, Visit
from neuroonc.segmentation.meningioma.click import follow
from neuroonc.segmentation.meningioma.head import head_of
from neuroonc.segmentation.runtime import Models
from neuroonc.workflows.progress import silent
from neuroonc.workflows.segment import OpenStudy, outline_study

FOLLOWED = "It was outlined from the outline of {}. New tumours elsewhere were not looked for."
LOST = "the tumour of {} was not found again. Correct its old outline, or erase it if it has gone."


def is_followed(files: StudyFiles) -> bool:
    return files.meningioma and not files.labels


def outlines_to_follow(series: Mapping[date, PlacedVisit]) -> dict[date, Volume]:
    """In the common frame. A placeholder is no outline of its visit."""
    return {
        day: placed.visit.outline.region(Region.CORE).cropped().moved(placed.to_common)
        for day, placed in series.items()
        if placed.visit.edited or not placed.visit.record.placeholder
    }


def followed_visit(
    study: OpenStudy,
    scans: Mapping[Sequence, Volume],
    day: date,
    outlines: Mapping[date, Volume],
    to_common: np.ndarray,
    models: Models,
) -> Visit:
    """From the last outline before this visit; failing that, from the first after it."""
    if Sequence.T1C not in scans:
        raise InputError("A meningioma is outlined on a T1c, and there is none.")
    if not (days := [other for other in outlines if other != day and outlines[other].values.any()]):
        raise InputError("There is no outline of the meningioma to follow. Give one visit its mask.")
    source = min(days, key=lambda other: (other > day, abs(other - day)))
    earlier = outlines[source].moved(np.linalg.inv(to_common))
    found = follow(head_of(study.prepared, scans), earlier, models)
    mask = earlier.on(study.prepared.grid.clip(earlier.grid)) if found is None else found
    visit = outline_study(
        replace(study, mask=mask.with_values(mask.values * np.uint8(Label.ENHANCING))), models, silent
    )
    record = replace(
        visit.record,
        unmeasured={Region.WHOLE: "only the meningioma itself is outlined."},
        doubts=[*visit.record.doubts, FOLLOWED.format(source)],
        placeholder=LOST.format(source) if found is None else None,
    )
    return Visit(visit.outline, Evidence(record, visit.evidence.maps))
