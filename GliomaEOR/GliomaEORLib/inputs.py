"""Which loaded volume plays which part, and the options of the next run."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from neuroonc.errors import InputError
from neuroonc.imaging.files import write_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.sorting import LooseScan, sort_scans
from neuroonc.imaging.study import StudyFiles, reference_sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import OUR_SCHEME
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES
from NeuroOncSlicer import segments, volumes
from NeuroOncSlicer.state import Node, State

LABELS, BRAIN_MASK = "labels", "brain"
ROLES = (*Sequence, LABELS, BRAIN_MASK)


@dataclass(frozen=True)
class RunOptions:
    post_stage: str | None = None  # None: by the dates
    pre_scheme: str | None = None
    post_scheme: str | None = None
    aligned: bool = False
    register_visits: bool = True


class Inputs:
    def __init__(self, state: State) -> None:
        self._state = state

    def node(self, key: str, role: str) -> Node | None:
        return self._state.node(f"input.{key}.{role}")

    def choose(self, key: str, role: str, node: Node | None) -> None:
        """The reader's choice, which `assign_by_name` leaves alone, even if it is None."""
        self._state.set("chosen", sorted({*self._state.get("chosen", []), f"{key}.{role}"}))
        self._state.set_node(f"input.{key}.{role}", node)

    def assign_by_name(self) -> None:
        slots = [(key, sequence) for key in VISIT_NAMES for sequence in Sequence]
        chosen = {slot: self.node(*slot) for slot in slots if self._chosen(*slot)}
        nodes = {node.GetID(): node for node in volumes.loaded_scans()}
        known = {node.GetID(): key == POST for (key, _), node in chosen.items() if node}
        found = sort_scans({node_id: _loose(node) for node_id, node in nodes.items()}, known)
        named = {(POST if after else PRE, s): nodes[node_id] for (after, s), node_id in found.items()}
        taken = [*chosen.values(), *named.values()]
        for slot in (slot for slot in slots if slot not in chosen):
            # What is no longer recognised stays: saving a scene moves the files out of their telling folders.
            kept = None if self.node(*slot) in taken else self.node(*slot)
            self._state.set_node("input.{}.{}".format(*slot), named.get(slot, kept))

    @property
    def options(self) -> RunOptions:
        return RunOptions(**self._state.get("options", {}))

    def set_options(self, **changes: Any) -> None:
        self._state.set("options", asdict(replace(self.options, **changes)))

    @property
    def missing(self) -> str | None:
        """What stands in the way of a run."""
        for key in (POST, PRE):
            given = [role for role in ROLES if self.node(key, role)]
            if (given or key == POST) and not reference_sequence([s for s in Sequence if s in given]):
                return f"Choose a T1c or a FLAIR from {VISIT_NAMES[key].lower()}."
        scans = [node for key in VISIT_NAMES for s in Sequence if (node := self.node(key, s))]
        if twice := next((node for node in scans if scans.count(node) > 1), None):
            return f"{twice.GetName()} is chosen twice."
        return None

    @property
    def signature(self) -> list:
        """Equal while a run would be given the same things."""
        nodes = (self.node(key, role) for key in VISIT_NAMES for role in ROLES)
        return [node.GetName() if node else None for node in nodes] + list(asdict(self.options).values())

    def export(self, key: str, folder: Path) -> tuple[StudyFiles, dict[Sequence, Volume]] | None:
        """One visit as files for the worker, with its scans as they were at this moment."""
        scans = {s: volumes.world_volume(node) for s in Sequence if (node := self.node(key, s))}
        if not scans:
            return None
        scheme = self.options.pre_scheme if key == PRE else self.options.post_scheme
        images = {sequence.value: scan for sequence, scan in scans.items()}
        for role in (LABELS, BRAIN_MASK):
            if (node := self.node(key, role)) and node.IsA("vtkMRMLSegmentationNode"):
                images[role], ours = segments.as_label_map(node)
                scheme = OUR_SCHEME if ours and role == LABELS else scheme
            elif node:
                images[role] = volumes.world_volume(node)
        paths = {role: folder / f"{key}-{role}.nrrd" for role in images}
        try:
            for role, image in images.items():
                write_volume(image, paths[role])
        except RuntimeError as error:
            raise InputError(
                "The scans could not be written to Slicer's temporary folder. Is the disk full?"
            ) from error
        chosen = frozenset(sequence for sequence in scans if self._chosen(key, sequence))
        files = StudyFiles(
            {s: paths[s] for s in scans}, chosen, paths.get(BRAIN_MASK), paths.get(LABELS), scheme
        )
        return files, scans

    def _chosen(self, key: str, role: str) -> bool:
        return f"{key}.{role}" in self._state.get("chosen", [])


def _loose(node: Node) -> LooseScan:
    file = volumes.source_file(node)
    return LooseScan(node.GetName(), file.parent if file else None)
