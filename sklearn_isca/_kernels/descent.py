"""Send rows down a flat tree."""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel

_TILE = 256


@kernel
def descend(
    block: Floats,
    column: Ints,
    children: Ints,
    cuts: Floats,
    missing_left: Bools,
    member_offsets: Ints,
    members: Ints,
    doubtful: Bools,
) -> Ints:
    """Return each row's leaf, and mark the rows that fall in the slot of a cut on their way."""
    nodes = np.empty(block.shape[0], dtype=np.int64)
    active = np.empty(_TILE, dtype=np.uint64)
    for first in range(0, block.shape[0], _TILE):
        n_active = min(_TILE, block.shape[0] - first)
        for i in range(n_active):
            active[i] = first + i
            nodes[first + i] = 0
            doubtful[first + i] = False
        # A level at a time for the whole tile, so that no row waits for another's branch.
        while n_active > 0 and column[0] >= 0:
            kept = 0
            for i in range(n_active):
                row = active[i]
                node = np.uint64(nodes[row])
                value = block[row, np.uint64(column[node])]
                right = value > cuts[node, 0]
                if value != value:
                    right = not missing_left[node]
                elif cuts[node, 0] != cuts[node, 0]:
                    low, high = member_offsets[node], member_offsets[node + np.uint64(1)]
                    while high - low > 1:
                        middle = (low + high) >> 1
                        low, high = (middle, high) if members[middle] <= value else (low, middle)
                    right = low == high or members[low] != value
                doubtful[row] |= (value > cuts[node, 1]) & (value <= cuts[node, 2])
                child = children[node, np.uint64(right)]
                nodes[row] = child
                active[np.uint64(kept)] = row
                kept += column[np.uint64(child)] >= 0
            n_active = kept
    return nodes
