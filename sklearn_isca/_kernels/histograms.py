"""Count a node's rows by bin and class, and divide them between its children."""

import numpy as np

from .._arrays import Bools, Ints
from .compile import kernel

_TILE = 64


@kernel
def count_bins(binned: Ints, labels: Ints, rows: Ints, offsets: Ints, n_classes: int) -> Ints:
    """Return counts of shape (flat bins, classes)."""
    counts = np.empty(offsets[-1] * n_classes, dtype=np.int32)
    for i in range(len(counts)):
        counts[i] = 0
    width = np.uint64(n_classes)
    fetched = np.empty((2, _TILE), dtype=np.uint64)
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for i in range(len(tile)):  # scattered rows arrive from memory side by side
            fetched[0, i], fetched[1, i] = labels[tile[i]], binned[tile[i], 0] + binned[tile[i], -1]
        for i in range(len(tile)):
            label, own = fetched[0, i], binned[tile[i]]
            for column in range(len(own)):
                counts[(np.uint64(offsets[column]) + np.uint64(own[column])) * width + label] += 1
    return counts.reshape((offsets[-1], n_classes))


@kernel
def partition(binned: Ints, rows: Ints, column: int, goes_left: Bools, scratch: Ints) -> int:
    """Move the rows that go left to the front, keeping their order. Return their number."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        left = np.uint64(goes_left[binned[row, np.uint64(column)]])
        rows[n_left] = scratch[n_right] = row  # write both, advance one: no branch
        n_left += left
        n_right += np.uint64(1) - left
    for i in range(np.int64(n_right)):
        rows[n_left + np.uint64(i)] = scratch[i]
    return np.int64(n_left)  # type: ignore[return-value]
