"""What the reader has decided about lesions, stored by visit key so that it survives a corrected date."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from LongitudinalRANOLib.plan import Plan
from neuroonc.clinical.course import History, Tumour
from neuroonc.measurement.diameters.result import Diameters, Plane
from neuroonc.measurement.parts import Ruler
from neuroonc.measurement.tracking import Anchors
from neuroonc.reporting.reading import Reading


@dataclass
class Decisions:
    accepted: dict[str, list[str]] = field(
        default_factory=dict
    )  # new lesions, by the visit where it was done
    targets: dict[str, list[str]] = field(default_factory=dict)  # by baseline visit
    lines: dict[str, dict[str, dict]] = field(default_factory=dict)  # by visit, lesion and plane

    def reading(self, plan: Plan, anchors: Anchors) -> Reading:
        settings, entries = plan.settings, plan.entries
        days: dict[str, date] = {entry.key: entry.date for entry in entries if entry.date}
        targets = {days[key]: tuple(names) for key, names in self.targets.items() if key in days}
        return Reading(
            criteria=settings.checked_criteria(),
            ruler=Ruler(Plane(settings.plane), settings.across_necrosis),
            history=History(Tumour(settings.tumour), plan.events, settings.no_recent_radiotherapy, targets),
            findings={entry.date: entry.findings for entry in entries if entry.date},
            accepted=frozenset(
                (name, day) for key, day in days.items() for name in self.accepted.get(key, ())
            ),
            dragged={
                (name, day): Diameters(*np.array(planes[settings.plane]))
                for key, day in days.items()
                for name, planes in self.lines.get(key, {}).items()
                if settings.plane in planes
            },
            anchors=anchors,
        )
