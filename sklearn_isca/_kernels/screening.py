"""Find nearest neighbours exactly, after a float32 matrix product has ruled most of them out."""

from __future__ import annotations

import numpy as np

from .._arrays import Array, Floats, Ints
from .compile import inlined, kernel

SPAN = 16  # candidates that one comparison can rule out


@inlined
def _cutoff(distance: float, offset: float) -> np.float32:
    """``distance - offset`` in float32, rounded up. The last term allows for underflow."""
    cutoff = distance - offset
    return np.float32(cutoff + abs(cutoff) * 2.0**-22 + 1e-30 if distance > 0 else -np.inf)


@inlined
def _lower(a: np.float32, b: np.float32) -> np.float32:
    return a if a < b else b


@kernel
def approach_screened(
    rows: Floats,
    others: Floats,
    first: int,
    floors: Array,
    offsets: Floats,
    distances: Floats,
    winners: Ints,
) -> None:
    """Merge ``others[first:]`` into each row's list of nearest ones, which is sorted by distance.

    ``floors[j, i] + offsets[i]`` is at most the squared distance from ``rows[i]`` to
    ``others[first + j]``. The length of ``floors`` is a multiple of ``SPAN``, and past the end of
    ``others`` it is infinite. ``distances`` and ``winners`` have the shape (n_rows, n_nearest).
    Distances are added up as in ``neighbors.py``, and the earlier of two at one distance wins.
    """
    n_rows, last = floors.shape[1], distances.shape[1] - 1
    cutoffs, lowest = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    for i in range(n_rows):
        cutoffs[i] = _cutoff(distances[i, last], offsets[i])
    for span in range(len(floors) // SPAN):
        low = span * SPAN
        for i in range(n_rows):
            lowest[i] = np.inf
        for four in range(SPAN // 4):
            j = low + 4 * four
            for i in range(n_rows):
                a = _lower(floors[j, i], floors[j + 1, i])
                b = _lower(floors[j + 2, i], floors[j + 3, i])
                # In the other order this compiles to a masked store, which is slow.
                lowest[i] = _lower(_lower(lowest[i], a), b)
        for i in range(n_rows):
            if lowest[i] >= cutoffs[i]:
                continue
            for j in range(low, low + SPAN):
                if floors[np.uint64(j), i] >= cutoffs[i]:
                    continue
                distance = 0.0
                for k in range(rows.shape[1]):
                    difference = rows[i, k] - others[np.uint64(first + j), k]
                    distance += difference * difference
                if distance < distances[i, last]:
                    place = last
                    while place > 0 and distance < distances[i, place - 1]:
                        distances[i, place] = distances[i, place - 1]
                        winners[i, place] = winners[i, place - 1]
                        place -= 1
                    distances[i, place], winners[i, place] = distance, first + j
                    cutoffs[i] = _cutoff(distances[i, last], offsets[i])
