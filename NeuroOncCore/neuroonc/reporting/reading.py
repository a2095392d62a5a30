"""Everything that a reader decides about a series."""

from dataclasses import dataclass, field
from datetime import date

from neuroonc.clinical.course import Findings, History, Tumour
from neuroonc.clinical.response.criteria import CRITERIA, DEFAULT, Criteria
from neuroonc.labels import Region
from neuroonc.measurement.diameters.result import Diameters
from neuroonc.measurement.parts import Ruler
from neuroonc.measurement.tracking import Anchors


@dataclass(frozen=True)
class Reading:
    criteria: Criteria = CRITERIA[DEFAULT]
    ruler: Ruler = field(default_factory=Ruler)
    history: History = field(default_factory=History)
    findings: dict[date, Findings] = field(default_factory=dict)
    accepted: frozenset[tuple[str, date]] = frozenset()  # new lesions, each with any visit of its episode
    accept_new: bool = False  # all of them, unseen
    dragged: dict[tuple[str, date], Diameters] = field(default_factory=dict)  # by lesion and visit
    anchors: Anchors = field(default_factory=dict)  # from the last assessment, so that names last

    @property
    def regions(self) -> tuple[Region, ...]:
        """The main one first. Enhancement is always measured: in any glioma, new enhancement matters."""
        return {
            Tumour.ENHANCING: (Region.ENHANCING,),
            Tumour.NON_ENHANCING: (Region.WHOLE, Region.ENHANCING),
            Tumour.MIXED: (Region.ENHANCING, Region.WHOLE),
        }[self.history.tumour]
