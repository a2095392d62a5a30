"""What each member of the ensemble outlined, and what that means once the labels have been corrected."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroonc.imaging.morphology import widened
from neuroonc.imaging.volume import Grid, Volume
from neuroonc.labels import Region

ENSEMBLE = 0  # members count from 1
EDIT_REACH_MM = 3  # a correction also settles the members' disagreement this close to it


def pack_votes(labels: np.ndarray, member: int) -> np.ndarray:
    bits = [sum(_bit(region, member) for region in Region if label in region.labels) for label in range(256)]
    return np.array(bits, np.uint32)[labels]


def _bit(region: Region, member: int) -> int:
    return 1 << (len(Region) * member + list(Region).index(region))


@dataclass(frozen=True, eq=False)
class Votes:
    bits: Volume  # bit 3 × member + region, in a box of the visit's grid
    members: int

    @classmethod
    def collect(cls, labels: Volume, member_bits: Volume, grid: Grid, members: int) -> "Votes":
        box = grid.clip(member_bits.cropped(1).grid, labels.grid)
        bits = member_bits.on(box).values | pack_votes(labels.on(box).values, ENSEMBLE)
        tight = Volume(bits, box.affine).cropped()
        return cls(tight.with_values(tight.values.copy()), members)

    def member_ml(self, mask: Volume, region: Region) -> np.ndarray:
        """Each member's volume of the region, had it been given the corrections that `mask` has."""
        proposed = self._proposed[region]
        box = mask.grid.around(mask.grid, proposed.grid)
        current = mask.on(box)
        edits = current.with_values(current.values != proposed.on(box).values).cropped()
        counts = self._counts[region]
        if edits.values.any():
            zone = edits.grid.padded(EDIT_REACH_MM)
            settled = widened(edits.on(zone).values, zone, EDIT_REACH_MM)
            counts = counts - self._count(self.bits.on(zone).values[settled], region)
            counts = counts + np.count_nonzero(current.on(zone).values[settled])
        return counts * mask.grid.voxel_ml

    def support(self, points: np.ndarray, region: Region) -> int | None:
        """How many members found at least a quarter of a lesion; None if the reader drew it."""
        bits = self.bits.at(points)
        if not (bits & _bit(region, ENSEMBLE)).any():
            return None
        return int((self._count(bits, region) >= len(points) / 4).sum())

    def member_ratios(self, lesion: Volume, region: Region) -> np.ndarray:
        """Each member's volume around a lesion, over the ensemble's; ones if the reader drew it."""
        zone = lesion.grid.padded(EDIT_REACH_MM)
        bits = self.bits.on(zone).values[widened(lesion.on(zone).values, zone, EDIT_REACH_MM)]
        proposed = np.count_nonzero(bits & _bit(region, ENSEMBLE))
        return self._count(bits, region) / proposed if proposed else np.ones(self.members)

    def disagreement(self, region: Region) -> Volume:
        """Where some members outlined the region and others did not."""
        everyone = sum(_bit(region, member) for member in range(1, self.members + 1))
        votes = self.bits.values & everyone
        return self.bits.with_values((votes != 0) & (votes != everyone)).cropped()

    def _count(self, bits: np.ndarray, region: Region) -> np.ndarray:
        bits = bits[bits != 0]
        return np.array([np.count_nonzero(bits & _bit(region, m)) for m in range(1, self.members + 1)])

    @cached_property
    def _counts(self) -> dict[Region, np.ndarray]:
        bits = self.bits.values[self.bits.values != 0]
        return {region: self._count(bits, region) for region in Region}

    @cached_property
    def _proposed(self) -> dict[Region, Volume]:
        return {r: self.bits.with_values(self.bits.values & _bit(r, ENSEMBLE) != 0).cropped() for r in Region}
