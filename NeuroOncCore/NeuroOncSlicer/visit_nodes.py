"""One segmented visit, kept in the scene."""

import json
from collections.abc import Mapping

import numpy as np

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label, Region, Stage
from neuroonc.measurement.outline import REJECTED, Outline
from neuroonc.measurement.visit import Visit
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer import segments
from NeuroOncSlicer.scan_nodes import ScanNodes
from NeuroOncSlicer.state import Node, State
from NeuroOncSlicer.surfaces import show_surface
from NeuroOncSlicer.volumes import Snapshot, add_node


class VisitNodes(ScanNodes):
    derived = ("segmentation", "disagreement", "surface", "transform")

    def __init__(self, state: State, key: str, title: str) -> None:
        super().__init__(state, key, title)
        self._visit: tuple[tuple, Visit] | None = None

    def visit(self) -> Visit:
        """As it stands now. It is read and measured again only after a change."""
        segmentation, evidence = self._needed("segmentation"), self.evidence()
        revision = (evidence, segments.revision(segmentation))
        if not self._visit or self._visit[0] != revision:
            self._visit = revision, Visit(segments.read_outline(segmentation, evidence.record.grid), evidence)
        return self._visit[1]

    def reject(self, mask: Volume) -> Volume:
        """Returns the voxels that changed, as `restore` does: each undoes the other on those."""
        return self._rewrite(self.visit().outline.set_aside(mask, *REJECTED))

    def restore(self, mask: Volume) -> Volume:
        return self._rewrite(self.visit().outline.restore(mask))

    @property
    def edited(self) -> bool:
        node = self.node("segmentation")
        return bool(node and (self.visit().edited or self.foreign_segments()))

    def owns(self, segment_id: str) -> bool:
        return segment_id in STYLES

    def store(self, visit: Visit, scans: Mapping[Sequence, Snapshot], to_world: np.ndarray | None) -> None:
        # In the order of their label values, which is how Slicer numbers them on export.
        offered = [label.name.lower() for label in Label if label]
        offered += [] if visit.record.stage is Stage.BEFORE else [segments.NON_ENHANCING]
        node = self.store_scans(visit.evidence, scans, to_world, offered)
        node.SetAttribute(segments.UNMEASURED, json.dumps(visit.record.unmeasured))
        segments.fill_segmentation(node, visit.outline, visit.record.grid)

    def forget(self) -> None:
        super().forget()
        self._visit = None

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
        evidence = self.evidence()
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
