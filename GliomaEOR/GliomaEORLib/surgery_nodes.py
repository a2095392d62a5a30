"""A stored visit that can outlast a run, with everything that the reader has done to it."""

from collections.abc import Mapping

import numpy as np

from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.visit_nodes import VisitNodes
from NeuroOncSlicer.volumes import add_volume, has_image, local_volume


class SurgeryNodes(VisitNodes):
    def made_from(self, inputs: Mapping[str, Node]) -> bool:
        """By the voxels of any one scan, since a node can be filled with another patient's."""
        pairs = [(self.node(sequence), inputs.get(sequence)) for sequence in Sequence]
        return any(
            np.array_equal(local_volume(ours).values, local_volume(theirs).values, equal_nan=True)
            for ours, theirs in pairs
            if ours and theirs and has_image(ours) and has_image(theirs)
        )

    def add_map(self, name: str, volume: Volume) -> None:
        node = self._keep(name, add_volume(volume, f"{self.title} {name}", hidden=True))
        node.SetAndObserveTransformNodeID(self.scan().GetTransformNodeID())
        stored = self._state.get(self._key)
        self._state.set(self._key, stored | {"maps": sorted({*stored["maps"], name})})
