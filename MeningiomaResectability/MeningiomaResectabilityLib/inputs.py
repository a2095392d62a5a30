"""Which loaded volume plays which part, and the options for preparing them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from neuroonc.imaging.sequences import Sequence, recognise
from NeuroOncSlicer.study_nodes import StudyNodes
from NeuroOncSlicer.volumes import loaded_scans, loose_scan

STUDY = "study"


@dataclass(frozen=True)
class Options:
    scheme: str | None = None
    aligned: bool = False


class Inputs(StudyNodes):
    def assign_by_name(self) -> None:
        """Only what is unambiguous, and never beside the scans of a stored result."""
        t1c = self.node(STUDY, Sequence.T1C)
        if t1c and t1c is self.used(STUDY).get(Sequence.T1C):
            return
        nodes = loaded_scans()
        names = recognise(node.GetName() for node in nodes)
        if not self.chosen(STUDY, Sequence.T1C):
            t1c = _only([node for node in nodes if node.GetName() in names.get(Sequence.T1C, ())])
            self.assign(STUDY, Sequence.T1C, t1c)
        if not self.chosen(STUDY, Sequence.T1):
            plain = [
                node for node in nodes if node.GetName() in names.get(Sequence.T1, ()) and node is not t1c
            ]
            beside = [node for node in plain if t1c and loose_scan(node).folder == loose_scan(t1c).folder]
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


def _only(nodes: list) -> Any:
    return nodes[0] if len(nodes) == 1 else None
