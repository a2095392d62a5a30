"""Which of the user's nodes make up each visit's study."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import slicer

from neuroonc.imaging.dicom.series import of_one_patient
from neuroonc.imaging.dicom.weighting import may_be_enhanced
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles, reference_sequence
from neuroonc.labels import OUR_SCHEME, Region
from neuroonc.workflows.opening import OpenedStudy
from NeuroOncSlicer import segments
from NeuroOncSlicer.dicom import dicom_series
from NeuroOncSlicer.job import write_for_worker
from NeuroOncSlicer.provenance import add_scan, source_of
from NeuroOncSlicer.state import Node, State
from NeuroOncSlicer.volumes import Snapshot, to_world, world_volume

LABELS, BRAIN_MASK = "labels", "brain"
ROLES = (*Sequence, LABELS, BRAIN_MASK)


@dataclass(frozen=True, eq=False)
class TakenStudy:
    """A study as it was when a run began: files for the worker, and the scans for the result to show."""

    files: StudyFiles
    scans: dict[Sequence, Snapshot]
    nodes: dict[str, Node]
    conditions: list


def several_patients(nodes: list[Node]) -> str | None:
    """By their DICOM files, or where those are gone, by their place in the Data module."""
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    level = slicer.vtkMRMLSubjectHierarchyConstants.GetDICOMLevelPatient()
    patients = {
        tree.GetItemAncestorAtLevel(item, level) for item in filter(None, map(tree.GetItemByDataNode, nodes))
    }
    if len(patients - {0}) > 1 or not of_one_patient(map(dicom_series, nodes)):
        return "These volumes belong to more than one patient. Keep one patient's."
    return None


class StudyNodes:
    def __init__(self, state: State) -> None:
        self.state = state

    def node(self, key: str, role: str) -> Node | None:
        return self.state.node(f"input.{key}.{role}")

    def nodes(self, key: str) -> dict[str, Node]:
        return {role: node for role in ROLES if (node := self.node(key, role))}

    def assign(self, key: str, role: str, node: Node | None) -> None:
        self.state.set_node(f"input.{key}.{role}", node)

    def choose(self, key: str, role: str, node: Node | None) -> None:
        """The reader's choice, which stands even if it is None."""
        self.state.set("chosen", sorted({*self.state.get("chosen", []), f"{key}.{role}"}))
        self.assign(key, role, node)

    def chosen(self, key: str, role: str) -> bool:
        return f"{key}.{role}" in self.state.get("chosen", [])

    def reference(self, key: str) -> Sequence | None:
        """The sequence that a run would align the others to."""
        return reference_sequence([sequence for sequence in Sequence if self.node(key, sequence)])

    def runnable(self, key: str) -> bool:
        return bool(self.reference(key))

    def conflict(self, keys: list[str]) -> str | None:
        """Why these visits' nodes cannot go together."""
        used = [node for key in keys for role, node in self.nodes(key).items() if role != BRAIN_MASK]
        twice = next((node for node in used if used.count(node) > 1), None)
        if twice:
            return f"{twice.GetName()} is chosen twice."
        # Slicer loads a series with missing or doubled slices all the same.
        damaged = next((series for series in map(dicom_series, used) if series and series.fault), None)
        return str(damaged.refusal(damaged.fault)) if damaged else several_patients(used)

    def take(self, key: str, folder: Path, scheme: str | None, options: list) -> TakenStudy:
        """`options` are the settings that the result will depend on, as JSON values."""
        nodes = self.nodes(key)
        images, unmeasured = {}, {}
        for role, node in nodes.items():
            if not node.IsA("vtkMRMLSegmentationNode"):
                images[role] = world_volume(node)
            elif role == LABELS and segments.is_ours(node):
                # This visit's own outline is shown in the common frame, but belongs where its scans lie.
                own = node is self.state.node(f"{key}.segmentation")
                images |= segments.our_maps(node, np.eye(4) if own else to_world(node))
                scheme = OUR_SCHEME
            else:
                images[role] = segments.as_label_map(node)
        if LABELS in nodes and (lacks := nodes[LABELS].GetAttribute(segments.UNMEASURED)):
            scheme, unmeasured = OUR_SCHEME, json.loads(lacks)
        paths = {role: folder / f"{key}-{role}.nrrd" for role in images}
        for role, image in images.items():
            write_for_worker(image, paths[role])
        sequences = [sequence for sequence in Sequence if sequence in nodes]
        plain = dicom_series(nodes[Sequence.T1]) if Sequence.T1 in nodes else None
        files = StudyFiles(
            scans={sequence: paths[sequence] for sequence in sequences},
            chosen=frozenset(sequence for sequence in sequences if self.chosen(key, sequence)),
            brain_mask=paths.get(BRAIN_MASK),
            labels=paths.get(LABELS),
            scheme=scheme,
            unmeasured={Region(region): reason for region, reason in unmeasured.items()},
            non_enhancing=paths.get(segments.NON_ENHANCING),
            guessed_t1=bool(plain and may_be_enhanced(plain)),
        )
        scans = {s: Snapshot.of(nodes[s], source_of(nodes[s])) for s in sequences}
        return TakenStudy(files, scans, nodes, self._conditions(key, options))

    def adopt(self, key: str, title: str, study: OpenedStudy, options: list) -> TakenStudy:
        """An opened result's scans become the inputs, as if it had been made from them here."""
        for role in ROLES:
            self.choose(key, role, None)
        for sequence, scan in study.scans.items():
            self.choose(
                key, sequence, add_scan(scan, f"{title} {sequence.display_name}", study.files.scans[sequence])
            )
        scans = {s: Snapshot.of(self.node(key, s), study.files.scans[s]) for s in study.scans}
        return TakenStudy(study.files, scans, self.nodes(key), self._conditions(key, options))

    def mark_used(self, key: str, taken: TakenStudy | None) -> None:
        for role in ROLES:
            node = taken.nodes.get(role) if taken else None
            self.state.set_node(f"used.{key}.{role}", node if node and node.GetScene() else None)
        self.state.set(f"used.{key}", taken.conditions if taken else None)
        if taken and (mask := taken.nodes.get(LABELS)) and mask.IsA("vtkMRMLSegmentationNode"):
            mask.SetDisplayVisibility(False)  # it would be drawn over its own copy, in every visit's view

    def used(self, key: str) -> dict[str, Node]:
        """By the stored result."""
        return {role: node for role in ROLES if (node := self.state.node(f"used.{key}.{role}"))}

    def changed(self, key: str, options: list) -> bool:
        """Whether a run would be given something else now. Deleting an input changes nothing."""
        nodes, stored = self.nodes(key), self.state.get(f"used.{key}")
        if not nodes:
            return bool(self.used(key))
        options_now, places = self._conditions(key, options)
        moved = any(stored[1].get(role) != place for role, place in places.items()) if stored else True
        return moved or nodes != self.used(key) or options_now != stored[0]

    def _conditions(self, key: str, options: list) -> list:
        places = {
            role: to_world(node, strict=False).round(3).tolist() for role, node in self.nodes(key).items()
        }
        return [options, places]
