"""One study's scans, evidence and segmentation, kept in the scene.

It has its own copies of the scans, so that it neither moves the user's volumes nor depends on them.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.measurement.visit import Evidence, VisitRecord
from neuroonc.reporting.inputs import source_json
from NeuroOncSlicer import segments
from NeuroOncSlicer.job import write_for_worker
from NeuroOncSlicer.state import OURS, Node, State
from NeuroOncSlicer.volumes import Snapshot, add_node, add_volume, has_image, local_volume

SUBTRACTION = "subtraction"
SCANS = {sequence.value: sequence.display_name for sequence in Sequence} | {SUBTRACTION: "T1c minus T1"}
SUBTRACTION_WINDOW = (-20, 100)  # percent of the brain's median


class ScanNodes:
    derived: tuple[str, ...]  # the roles of its nodes, beside the scans and the evidence

    def __init__(self, state: State, key: str, title: str) -> None:
        self._state, self._key, self.title = state, key, title
        self._evidence: tuple[tuple, Evidence] | None = None
        self._drawn: dict[str, tuple] = {}

    def node(self, role: str) -> Node | None:
        """A Sequence, a map of the evidence, or one of `derived`."""
        return self._state.node(f"{self._key}.{role}")

    @property
    def stored(self) -> bool:
        return self._state.text(self._key) not in ("", "null")

    @property
    def intact(self) -> bool:
        """Stored, and neither its segmentation nor its reference scan has been deleted since."""
        if not (self.stored and self.node("segmentation")):
            return False
        # A long series asks this hundreds of times at each stroke, so the evidence is not checked again.
        text = self._state.text(self._key)
        known = self._evidence[1] if self._evidence and self._evidence[0][0] == text else None
        return bool(self.node((known or self.evidence()).record.reference))

    def scan(self, name: str = Sequence.T1C) -> Node:
        """The aligned copy of a scan, or else of the reference."""
        return self.node(name) or self._needed(self.evidence().record.reference)

    def scan_name(self, name: str) -> str:
        """What the reader calls the scan that `scan` gives."""
        return SCANS[name if self.node(name) else self.evidence().record.reference]

    @property
    def sources(self) -> dict[str, Any]:
        """The scans' files when they were outlined, which stay known if the user's volumes go."""
        return self._state.get(f"{self._key}.sources", {})

    @property
    def edited(self) -> bool:
        raise NotImplementedError

    def owns(self, segment_id: str) -> bool:
        """Whether the figures count this segment, or the module made it."""
        raise NotImplementedError

    def store_scans(
        self,
        evidence: Evidence,
        scans: Mapping[Sequence, Snapshot],
        to_world: np.ndarray | None,
        segment_ids: list[str],
    ) -> Node:
        """Returns the new segmentation, whose segments are empty."""
        record = evidence.record
        for sequence, scan in scans.items():
            moved = Snapshot(
                scan.image, np.array(record.sequences[sequence].get("matrix_ras", np.eye(4))) @ scan.affine
            )
            self._keep(sequence, add_volume(moved, f"{self.title} {sequence.display_name}"))
        for name, volume in evidence.maps.items():
            title, hidden = f"{self.title} {name}", name != SUBTRACTION
            self._keep(name, add_volume(volume, title, hidden=hidden, window=SUBTRACTION_WINDOW))
        self._state.set(self._key, {"record": record.to_json(), "maps": list(evidence.maps)})
        sources = {sequence: scan.source and source_json(scan.source) for sequence, scan in scans.items()}
        self._state.set(f"{self._key}.sources", sources)
        self.move(to_world)
        node = segments.add_segmentation(f"{self.title} labels", self.node(record.reference), segment_ids)
        return self._keep("segmentation", node)

    def move(self, to_world: np.ndarray | None) -> None:
        self._state.remove_node(f"{self._key}.transform")
        parent = None
        if to_world is not None:
            transform = self._keep(
                "transform", add_node("vtkMRMLLinearTransformNode", self.title, hidden=True)
            )
            slicer.util.updateTransformMatrixFromArray(transform, to_world)
            parent = transform.GetID()
        for role in (*self.derived, *Sequence, *self._state.get(self._key)["maps"]):
            if role != "transform" and (node := self.node(role)):
                node.SetAndObserveTransformNodeID(parent)

    def write_scans(
        self, folder: Path, wanted: Collection[Sequence] = (Sequence.T1C, Sequence.FLAIR)
    ) -> dict[Sequence, Path]:
        """For the worker: those of the aligned scans that it has, in the visit's own frame."""
        paths = {s: folder / f"{self._key}-aligned-{s}.nrrd" for s in wanted if self.node(s)}
        for sequence, path in paths.items():
            write_for_worker(local_volume(self.node(sequence)), path)
        return paths

    def clear(self, in_use: Collection[Node] = ()) -> None:
        """A segmentation that is corrected or in use stays, hidden, in the frame of the user's volumes."""
        if (node := self.node("segmentation")) and (node in in_use or self.edited):
            node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{self.title} earlier corrections"))
            node.SetAndObserveTransformNodeID(None)
            node.SetDisplayVisibility(False)
            node.GetDisplayNode().RemoveAllViewNodeIDs()
            node.RemoveAttribute(OURS)
            self._state.set_node(f"{self._key}.segmentation", None)
        for role in (*self.derived, *Sequence, *(self._state.get(self._key) or {}).get("maps", ())):
            self._state.remove_node(f"{self._key}.{role}")
        self._state.set(self._key, None)
        self._state.set(f"{self._key}.sources", {})
        self.forget()

    def forget(self) -> None:
        """Let go of the patient's data in memory."""
        self._evidence, self._drawn = None, {}

    def foreign_segments(self) -> list[str]:
        """The names of segments that somebody added, and that no figure counts."""
        segmentation = self._needed("segmentation").GetSegmentation()
        return [
            segmentation.GetSegment(i).GetName() for i in segmentation.GetSegmentIDs() if not self.owns(i)
        ]

    def evidence(self) -> Evidence:
        stored = self._state.get(self._key)
        nodes = {
            name: self.node(name) for name in stored["maps"] if self.node(name) and has_image(self.node(name))
        }
        foreign = self.foreign_segments()
        source = (self._state.text(self._key), foreign, *nodes.values())
        if not self._evidence or self._evidence[0] != source:
            maps = {name: local_volume(node) for name, node in nodes.items()}
            record = VisitRecord.from_json(stored["record"])
            if lost := sorted(stored["maps"] - maps.keys()):
                record.doubts.append(f"Some evidence is missing from the scene: {', '.join(lost)}.")
            record.doubts.extend(f'The added segment "{name}" is not counted.' for name in foreign)
            self._evidence = source, Evidence(record, maps)
        return self._evidence[1]

    def _outdated(self, role: str, source: tuple) -> bool:
        outdated, self._drawn[role] = self._drawn.get(role) != source, source
        return outdated

    def _keep(self, role: str, node: Node) -> Node:
        return self._state.own(f"{self._key}.{role}", node)

    def _needed(self, role: str) -> Node:
        if not (node := self.node(role)):
            raise InputError(f"{self.title}: its {role} has been removed from the scene. Run again.")
        return node
