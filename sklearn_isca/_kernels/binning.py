"""Choose the gaps that become cuts, and sort values into bins."""

import numpy as np

from .._arrays import Floats, Ints
from .compile import kernel

_TILE = 256


@kernel
def choose_gaps(ordered: Floats, most: int, below: Floats, above: Floats, n_cuts: Ints) -> int:
    """Pick up to ``most`` gaps between distinct values in each row of ``ordered`` (NaN last).

    They are spread evenly, half by rows and half by distinct values, so that a heavy value
    does not starve the rest. Writes their ends one after another; returns how many there are.
    """
    total = 0
    for column in range(ordered.shape[0]):
        values = ordered[column]
        n_gaps = last = 0
        for i in range(len(values) - 1):
            if values[i] < values[i + 1]:
                n_gaps += 1
            if values[i + 1] == values[i + 1]:
                last = i + 1
        taken = seen = mark = 0
        for i in range(last):
            if values[i] < values[i + 1]:
                seen += 1
                position = ((i + 1) / (last + 1) + seen / (n_gaps + 1)) / 2
                reached = int(position * (most + 1))
                if taken < most and (n_gaps <= most or reached > mark):
                    below[total], above[total] = values[i], values[i + 1]
                    mark = reached
                    taken += 1
                    total += 1
        n_cuts[column] = taken
    return total


@kernel
def bin_block(block: Floats, offsets: Ints, edges: Floats, binned: Ints) -> None:
    """Find the first edge at or above each value. NaN takes the column's last bin."""
    values = np.empty(_TILE)
    found = np.empty(_TILE, dtype=np.uint64)
    for first in range(0, block.shape[0], _TILE):
        size = min(_TILE, block.shape[0] - first)
        tile, out = block[first : first + size], binned[first : first + size]
        for column in range(block.shape[1]):
            own_edges = edges[offsets[column] : offsets[column + 1]]
            missing = np.uint64(len(own_edges) - 1)
            for i in range(size):
                values[i] = tile[i, column]
                found[i] = 0
            # One step of the bisection for the whole tile at a time: no branch to mispredict.
            remaining = len(own_edges) - 1
            while remaining > 1:
                half = remaining >> 1
                probes, stride = own_edges[half - 1 :], np.uint64(half)
                for i in range(size):
                    found[i] += stride * np.uint64(probes[found[i]] < values[i])
                remaining -= half
            for i in range(size):
                out[i, column] = found[i] if values[i] == values[i] else missing
