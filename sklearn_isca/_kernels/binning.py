"""Choose the gaps that become cuts, and sort values into bins."""

import numpy as np

from .._arrays import Floats, Ints
from .compile import inlined, kernel

_CELLS = 1024  # of the even grid that narrows the search for a bin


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


@inlined
def _cell(value: float, low: float, scale: float) -> int:
    """It never falls as the value rises, so only the cuts in the same cell need comparing."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.uint32(place if place < _CELLS - 1 else _CELLS - 1.0)  # type: ignore[return-value]


@kernel
def bin_block(block: Floats, offsets: Ints, edges: Floats, binned: Ints) -> None:
    """Find the first edge at or above each value. NaN takes the column's last bin."""
    n_rows = len(block)
    values, found = np.empty(n_rows), np.empty(n_rows, dtype=np.uint64)
    cuts_below = np.empty(_CELLS, dtype=np.uint64)
    for column in range(block.shape[1]):
        own = edges[offsets[column] : offsets[column + 1]]
        n_cuts = len(own) - 2
        low, window, cuts_below[0] = own[0], n_cuts + 1, 0
        scale = _CELLS / (own[max(n_cuts - 1, 0)] - low)
        if 0 < scale < np.inf and n_rows > n_cuts + _CELLS // 4:
            window, cut = 1, 0
            for cell in range(_CELLS):
                cuts_below[cell] = first = cut
                while cut < n_cuts and _cell(own[cut], low, scale) == cell:
                    cut += 1
                window = max(window, cut - first + 1)
        else:
            scale = 0.0  # one cell
        latest = np.uint64(n_cuts + 1 - window)
        for i in range(n_rows):
            values[i] = block[i, column]
            found[i] = min(cuts_below[_cell(values[i], low, scale)], latest)
        # One step of the bisection for all rows at a time: no branch to mispredict.
        while window > 1:
            half = window >> 1
            probes, stride = own[half - 1 :], np.uint64(half)
            for i in range(n_rows):
                found[i] += stride * np.uint64(probes[found[i]] < values[i])
            window -= half
        for i in range(n_rows):
            binned[i, column] = found[i] if values[i] == values[i] else np.uint64(n_cuts + 1)
