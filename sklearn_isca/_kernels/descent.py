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
    term_offsets: Ints,
    term_columns: Ints,
    term_weights: Floats,
    doubtful: Bools,
) -> Ints:
    """Return each row's leaf, and mark the rows that fall in the rounding band of a cut.

    ``block`` is (rows, columns). ``column`` is the first that a node reads, and -1 at a leaf.
    ``cuts`` is (nodes, 4): a cut's threshold, the two ends of its band, and a sum's threshold,
    each NaN where it does not apply. Node ``i`` owns the ``members`` of its set, or the terms of
    its sum, from ``offsets[i]`` to ``offsets[i + 1]``.
    """
    nodes = np.empty(block.shape[0], dtype=np.int64)
    active, goes_on = np.empty(_TILE, dtype=np.uint64), np.empty(_TILE, dtype=np.bool_)
    for first in range(0, block.shape[0], _TILE):
        n_active = min(_TILE, block.shape[0] - first)
        for i in range(n_active):
            active[i] = first + i
            nodes[first + i] = 0
            doubtful[first + i] = False
        # A level at a time for the whole tile, so that no row waits for another's branch.
        while n_active > 0 and column[0] >= 0:
            for i in range(n_active):
                row = active[i]
                node = np.uint64(nodes[row])
                value = block[row, np.uint64(column[node])]
                right = value > cuts[node, 0]
                if value != value:
                    right = not missing_left[node]
                elif cuts[node, 0] != cuts[node, 0]:
                    after = node + np.uint64(1)
                    if cuts[node, 3] == cuts[node, 3]:
                        total = 0.0
                        for term in range(term_offsets[node], term_offsets[after]):
                            total += term_weights[term] * block[row, np.uint64(term_columns[term])]
                        right = total > cuts[node, 3] if total == total else not missing_left[node]
                    else:
                        low, high = member_offsets[node], member_offsets[after]
                        while high - low > 1:
                            middle = (low + high) >> 1
                            low, high = (
                                (middle, high) if members[middle] <= value else (low, middle)
                            )
                        right = low == high or members[low] != value
                doubtful[row] |= (value > cuts[node, 1]) & (value <= cuts[node, 2])
                child = children[node, np.uint64(right)]
                nodes[row], goes_on[i] = child, column[np.uint64(child)] >= 0
            kept = 0  # a loop of its own is faster
            for i in range(n_active):
                row, step = active[i], goes_on[i]
                active[np.uint64(kept)] = row
                kept += step
            n_active = kept
    return nodes
