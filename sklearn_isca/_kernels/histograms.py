"""Count a node's rows by bin and class, and divide them between its children.

A sparse histogram is ``keys``, which are ``flat bin * classes + class`` and rise, and ``counts``.
"""

import numpy as np

from .._arrays import Bools, Ints
from .compile import kernel

_TILE = 64


@kernel
def count_many(binned: Ints, labels: Ints, rows: Ints, offsets: Ints, counts: Ints) -> None:
    """Add the rows to ``counts``, which has an entry for every key."""
    width = np.uint64(len(counts) // offsets[-1])
    fetched = np.empty((2, _TILE), dtype=np.uint64)
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for i in range(len(tile)):  # scattered rows arrive from memory side by side
            fetched[0, i], fetched[1, i] = labels[tile[i]], binned[tile[i], 0] + binned[tile[i], -1]
        for i in range(0, len(tile) - 3, 4):  # four rows share the work of a column
            a, b, c, d = tile[i], tile[i + 1], tile[i + 2], tile[i + 3]
            own = fetched[0, i], fetched[0, i + 1], fetched[0, i + 2], fetched[0, i + 3]
            for column in range(binned.shape[1]):
                offset = np.uint64(offsets[column])
                counts[(offset + binned[a, column]) * width + own[0]] += 1
                counts[(offset + binned[b, column]) * width + own[1]] += 1
                counts[(offset + binned[c, column]) * width + own[2]] += 1
                counts[(offset + binned[d, column]) * width + own[3]] += 1
        for i in range(len(tile) - len(tile) % 4, len(tile)):
            for column in range(binned.shape[1]):
                at = np.uint64(offsets[column]) + binned[tile[i], column]
                counts[at * width + fetched[0, i]] += 1


@kernel
def count_few(
    binned: Ints, labels: Ints, rows: Ints, offsets: Ints, n_classes: int, ends: Ints
) -> tuple[Ints, Ints]:
    """A sparse histogram, by a counting sort of each column. ``rows`` are in order of class.

    ``ends`` is scratch space, with an entry for each bin of the largest column.
    """
    keys = np.empty(len(rows) * binned.shape[1] + 1, np.int64)
    counts = np.empty(len(keys), np.int64)
    values, ordered = np.empty(len(rows), np.uint64), np.empty(len(rows), np.int64)
    entry, keys[0], counts[0] = 0, -1, 0
    for column in range(binned.shape[1]):
        low, high = np.uint64(len(ends)), np.uint64(0)
        for i in range(len(rows)):
            values[i] = binned[rows[i], column]
            low, high = min(low, values[i]), max(high, values[i])
        for b in range(low, high + np.uint64(1)):
            ends[b] = 0
        for value in values:
            ends[value] += 1
        place = 0
        for b in range(low, high + np.uint64(1)):
            ends[b], place = place, place + ends[b]
        for i in range(len(rows)):
            at = offsets[column] + np.int64(values[i])
            ordered[np.uint64(ends[values[i]])] = at * n_classes + labels[rows[i]]
            ends[values[i]] += 1
        last, count = np.int64(-1), 0
        for key in ordered:
            entry += key != last
            count, last = (1 if key != last else count + 1), key
            keys[np.uint64(entry)], counts[np.uint64(entry)] = key, count
    return keys[1 : entry + 1], counts[1 : entry + 1]


@kernel
def merge(keys: Ints, counts: Ints, others: Ints, more: Ints, sign: int) -> tuple[Ints, Ints]:
    """Add ``sign`` times a second sparse histogram, and drop the entries that become 0."""
    merged = np.empty(len(keys) + (len(others) if sign > 0 else 0) + 1, np.int64)
    sums = np.empty(len(merged), np.int64)
    i = j = size = 0
    while i < len(keys) or j < len(others):
        first = keys[np.uint64(i)] if i < len(keys) else 2**62
        second = others[np.uint64(j)] if j < len(others) else 2**62
        count = counts[np.uint64(i)] if first <= second else 0
        count += sign * more[np.uint64(j)] if second <= first else 0
        merged[np.uint64(size)], sums[np.uint64(size)] = min(first, second), count
        i, j, size = i + (first <= second), j + (second <= first), size + (count > 0)
    return merged[:size], sums[:size]


@kernel
def partition(values: Ints, rows: Ints, goes_left: Bools, left: Ints, right: Ints) -> int:
    """Deal out the rows by their bin in ``values``, in order. Return how many go left."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        side = np.uint64(goes_left[values[row]])
        left[n_left] = right[n_right] = row  # write both, advance one: no branch
        n_left += side
        n_right += np.uint64(1) - side
    return np.int64(n_left)  # type: ignore[return-value]
