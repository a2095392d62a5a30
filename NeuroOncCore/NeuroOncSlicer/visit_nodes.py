"""One segmented visit, kept in the scene.

It has its own copies of the scans, so that it neither moves the user's volumes nor depends on them.
"""

import json
from collections.abc import Collection, Mapping

import numpy as np
import slicer

from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label, Region, Stage
from neuroonc.measurement.outline import REJECTED, Outline
from neuroonc.measurement.visit import Evidence, Visit, VisitRecord
from NeuroOncSlicer import segments
from NeuroOncSlicer.state import OURS, Node, State
from NeuroOncSlicer.surfaces import show_surface
from NeuroOncSlicer.volumes import Snapshot, add_node, add_volume, has_image, local_volume, set_window

SUBTRACTION = "subtraction"
SUBTRACTION_WINDOW = (-20, 100)  # percent of the brain's median
DERIVED = ("segmentation", "disagreement", "surface", "transform")


class VisitNodes:
    def __init__(self, state: State, key: str, title: str) -> None:
        self._state, self._key, self.title = state, key, title
        self._evidence: tuple[tuple, Evidence] | None = None
        self._visit: tuple[tuple, Visit] | None = None
        self._drawn: dict[str, tuple] = {}

    def node(self, role: str) -> Node | None:
        """A Sequence, a map of the evidence, or one of DERIVED."""
        return self._state.node(f"{self._key}.{role}")

    @property
    def stored(self) -> bool:
        return self._state.text(self._key) not in ("", "null")

    @property
    def intact(self) -> bool:
        """Stored, and neither its segmentation nor its reference scan has been deleted since."""
        return self.stored and bool(
            self.node("segmentation") and self.node(self._read_evidence().record.reference)
        )

    def visit(self) -> Visit:
        """As it stands now. It is read and measured again only after a change."""
        segmentation, evidence = self._needed("segmentation"), self._read_evidence()
        revision = (evidence, segments.revision(segmentation))
        if not self._visit or self._visit[0] != revision:
            self._visit = revision, Visit(segments.read_outline(segmentation, evidence.record.grid), evidence)
        return self._visit[1]

    def reject(self, mask: Volume) -> Volume:
        """Returns the voxels that changed, as `restore` does: each undoes the other on those."""
        return self._rewrite(self.visit().outline.set_aside(mask, *REJECTED))

    def restore(self, mask: Volume) -> Volume:
        return self._rewrite(self.visit().outline.restore(mask))

    def scan(self, name: str = Sequence.T1C) -> Node:
        """The aligned copy of a scan, or else of the reference."""
        return self.node(name) or self._needed(self._read_evidence().record.reference)

    @property
    def edited(self) -> bool:
        node = self.node("segmentation")
        return bool(node and (self.visit().edited or segments.foreign_segments(node)))

    def store(self, visit: Visit, scans: Mapping[Sequence, Snapshot], to_world: np.ndarray | None) -> None:
        record, parent = visit.record, None
        if to_world is not None:
            transform = self._keep(
                "transform", add_node("vtkMRMLLinearTransformNode", self.title, hidden=True)
            )
            slicer.util.updateTransformMatrixFromArray(transform, to_world)
            parent = transform.GetID()
        for sequence, scan in scans.items():
            moved = Snapshot(
                scan.image, np.array(record.sequences[sequence].get("matrix_ras", np.eye(4))) @ scan.affine
            )
            node = self._keep(sequence, add_volume(moved, f"{self.title} {sequence.display_name}"))
            node.SetAndObserveTransformNodeID(parent)
            set_window(node, *np.percentile(local_volume(node).values[::2, ::4, ::4], [0.1, 99.9]))
        for name, volume in visit.evidence.maps.items():
            node = self._keep(name, add_volume(volume, f"{self.title} {name}", hidden=name != SUBTRACTION))
            node.SetAndObserveTransformNodeID(parent)
            if name == SUBTRACTION:
                set_window(node, *SUBTRACTION_WINDOW)
        # In the order of their label values, which is how Slicer numbers them on export.
        offered = [label.name.lower() for label in Label if label]
        offered += [] if record.stage is Stage.BEFORE else [segments.NON_ENHANCING]
        node = segments.add_segmentation(f"{self.title} labels", self.node(record.reference), offered)
        node.SetAttribute(segments.UNMEASURED, json.dumps(record.unmeasured))
        segments.fill_segmentation(self._keep("segmentation", node), visit.outline, record.grid)
        self._state.set(self._key, {"record": record.to_json(), "maps": list(visit.evidence.maps)})

    def clear(self, in_use: Collection[Node] = ()) -> None:
        """A segmentation that is corrected or in use stays, hidden, in the frame of the user's volumes."""
        if (node := self.node("segmentation")) and (node in in_use or self.edited):
            node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{self.title} earlier corrections"))
            node.SetAndObserveTransformNodeID(None)
            node.SetDisplayVisibility(False)
            node.GetDisplayNode().RemoveAllViewNodeIDs()
            node.RemoveAttribute(OURS)
            self._state.set_node(f"{self._key}.segmentation", None)
        for role in (*DERIVED, *Sequence, *(self._state.get(self._key) or {}).get("maps", ())):
            self._state.remove_node(f"{self._key}.{role}")
        self._state.set(self._key, None)
        self.forget()

    def forget(self) -> None:
        """Let go of the patient's data in memory."""
        self._evidence, self._visit, self._drawn = None, None, {}

    def surface(self, region: Region, colour: list[float], opacity: float) -> Node:
        """A model of the region as it stands now."""
        visit = self.visit()
        node = self.node("surface") or self._keep("surface", add_node("vtkMRMLModelNode", f"{self.title} 3D"))
        if self._outdated("surface", (node, visit, region)):
            node.SetAndObserveTransformNodeID(self._needed("segmentation").GetTransformNodeID())
            show_surface(node, visit.outline.region(region), colour, opacity)
        return node

    def disagreement(self, region: Region) -> Node | None:
        """A segmentation of its own, so that painting does not erase it."""
        evidence = self._read_evidence()
        if not evidence.votes:
            return None
        node = self.node("disagreement")
        if not node:
            reference = self._needed(evidence.record.reference)
            node = segments.add_segmentation(f"{self.title} disagreement", reference, [])
            self._keep("disagreement", node).GetDisplayNode().SetOpacity2DFill(1)
        if self._outdated("disagreement", (node, evidence, region)):
            segments.write_mask(
                node, "disagreement", evidence.votes.disagreement(region), evidence.record.grid
            )
        return node

    def _rewrite(self, outline: Outline) -> Volume:
        visit = self.visit()
        segments.write_outline(self._needed("segmentation"), outline, visit.record.grid, visit.outline)
        return outline.labels.with_values(outline.labels.values != visit.outline.labels.values).cropped()

    def _read_evidence(self) -> Evidence:
        stored = self._state.get(self._key)
        nodes = {
            name: self.node(name) for name in stored["maps"] if self.node(name) and has_image(self.node(name))
        }
        foreign = segments.foreign_segments(self._needed("segmentation"))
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
