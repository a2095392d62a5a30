"""Marching squares. A cell joins four voxel centres; points are x + iy, in voxel indices."""

import numpy as np

MIDDLES = np.array(
    [0.5, 1 + 0.5j, 0.5 + 1j, 0.5j]
)  # of a cell's sides; they and its corners go anticlockwise
FINE = 4  # parts of a cell's side


def _exits() -> np.ndarray:
    """For each pattern of corners and each side, the side by which the outline goes on, or -1.

    The inside is on its left, and voxels that meet at a corner are joined.
    """
    exits = np.full((16, 4), -1)
    for pattern in range(16):
        inside = [pattern >> corner & 1 for corner in range(4)] * 3
        for side in range(4):
            if inside[side] and not inside[side + 1]:
                exits[pattern, side] = (inside.index(1, side + 1) - 1) % 4
    return exits


def _covered() -> np.ndarray:
    """For each pattern, which of a cell's FINE × FINE parts touch the inside."""
    y, x = np.mgrid[: FINE + 1, : FINE + 1] / FINE
    outside = np.zeros((16, FINE, FINE), bool)
    for pattern, entry in np.argwhere(EXITS >= 0):
        right = (
            (x + 1j * y - MIDDLES[entry]) / (MIDDLES[EXITS[pattern, entry]] - MIDDLES[entry])
        ).imag < -1e-9
        outside[pattern] |= right[:-1, :-1] & right[:-1, 1:] & right[1:, :-1] & right[1:, 1:]
    outside[0] = True
    return ~outside


EXITS = _exits()
COVERED = _covered()


def patterns(pixels: np.ndarray) -> np.ndarray:
    """Which corners of each cell are inside, as four bits."""
    bits = pixels.view(np.uint8)
    return bits[:-1, :-1] + 2 * bits[:-1, 1:] + 4 * bits[1:, 1:] + 8 * bits[1:, :-1]


def covered(cells: np.ndarray) -> np.ndarray:
    """A finer image that is set wherever anything is inside."""
    return COVERED.take(cells, 0).transpose(0, 2, 1, 3).reshape(FINE * len(cells), -1)


def trace(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outline's corners, and the number of the one that follows each."""
    width = cells.shape[1]
    cut = np.flatnonzero((cells > 0) & (cells < 15))
    exits = EXITS[cells.take(cut)]
    used, entry = np.nonzero(exits >= 0)
    cut, exits = cut[used], exits[used, entry]
    neighbours = cut + np.array([-width, 1, width, -1])[exits]
    following = np.searchsorted(4 * cut + entry, 4 * neighbours + (exits ^ 2))
    heading = MIDDLES[exits] - MIDDLES[entry]
    turns = np.empty(len(cut), bool)
    turns[following] = heading[following] != heading
    while not (arrived := turns[following]).all():
        following = np.where(arrived, following, following[following])
    y, x = np.divmod(cut[turns], width)
    return x + 1j * y + MIDDLES[entry[turns]], (np.cumsum(turns) - 1)[following[turns]]
