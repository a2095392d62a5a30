"""Which loaded volume plays which part, and the options for preparing them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from neuroonc.imaging.sequences import Sequence, recognise
from neuroonc.imaging.sorting import LooseStudy, dicom_studies
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.study_nodes import StudyNodes
from NeuroOncSlicer.volumes import loaded_scans, loose_scan

STUDY = "study"


@dataclass(frozen=True)
class Options:
    scheme: str | None = None
    aligned: bool = False


class Inputs(StudyNodes):
    def assign(self, key: str, role: str, node: Node | None) -> None:
        """Another T1c may be another patient's, so what went with the last result is not kept beside it."""
        used = self.used(key)
        if role == Sequence.T1C and node and node not in (self.node(key, role), used.get(role)):
            for other, earlier in used.items():
                if self.node(key, other) is earlier:
                    super().assign(key, other, None)
            if self.conditions == (self.state.get(f"used.{key}") or [None])[0]:
                self.state.set("options", {})
        super().assign(key, role, node)

    def assign_by_name(self) -> None:
        """Only what is unambiguous, and never beside the scans of a stored result."""
        t1c = self.node(STUDY, Sequence.T1C)
        if t1c and t1c is self.used(STUDY).get(Sequence.T1C):
            return
        nodes = {node.GetID(): node for node in loaded_scans()}
        scans = {key: loose_scan(node) for key, node in nodes.items()}
        studies = dicom_studies(scans)
        names = recognise(scan.name for scan in scans.values() if not scan.series)

        def candidates(sequence: Sequence, among: list[LooseStudy]) -> list:
            keys = [
                key for key, scan in scans.items() if not scan.series and scan.name in names.get(sequence, ())
            ]
            return [nodes[key] for key in keys + [s.chosen[sequence] for s in among if sequence in s.chosen]]

        if not self.chosen(STUDY, Sequence.T1C):
            t1c = _only(candidates(Sequence.T1C, studies))
            self.assign(STUDY, Sequence.T1C, t1c)
        if not self.chosen(STUDY, Sequence.T1):
            own = [study for study in studies if t1c and t1c.GetID() in study.keys]
            plain = [node for node in candidates(Sequence.T1, own) if t1c and node is not t1c]
            earlier = self.used(STUDY).get(Sequence.T1)
            beside = [node for node in plain if _place(node) == _place(t1c) and node is not earlier]
            self.assign(STUDY, Sequence.T1, _only(beside))

    @property
    def options(self) -> Options:
        return Options(**self.state.get("options", {}))

    def set_options(self, **changes: Any) -> None:
        self.state.set("options", asdict(replace(self.options, **changes)))

    @property
    def conditions(self) -> list:
        return list(asdict(self.options).values())

    @property
    def missing(self) -> str | None:
        return self.conflict([STUDY]) if self.node(STUDY, Sequence.T1C) else "Choose the T1c."


def _place(node: Any) -> object:
    """One study's series lie in folders of their own."""
    scan = loose_scan(node)
    return scan.series.day if scan.series else scan.folder


def _only(nodes: list) -> Any:
    return nodes[0] if len(nodes) == 1 else None
