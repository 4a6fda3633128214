"""Count the rows of many nodes by bin and class, and divide them between the children.

A node's rows are a span of one array. Its histogram is a stretch of ``keys``, which are
``flat bin * classes + class`` and rise, and of ``counts``. ``starts`` marks the stretches.
"""

import numpy as np

from .._arrays import Array, Ints
from .compile import kernel

# A cut at the end of a flat bin, a cut inside one, and any other split.
BY_BIN, IN_BIN, OTHER = range(3)
SPLIT = np.dtype(
    [
        ("node", np.int64),
        ("child", np.int64),  # the left one; the right one has the next number
        ("place", np.int64),  # of the node among those that are examined together
        ("column", np.int64),
        ("bin", np.int64),
        ("kind", np.int8),
        ("missing_left", np.bool_),
        ("is_free", np.bool_),  # no row has a missing value, so their route is open
    ],
    align=True,
)

_TILE = 64
_KEYS_FOR_A_VALUE = 3  # with more, sorting a node's values is quicker than reading every tally


@kernel
def first_from(rising: Ints, low: int, high: int, value: int) -> int:
    """The first place from ``low`` on that holds at least ``value``, or else ``high``."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return low


@kernel
def _count_many(
    binned: Ints, labels: Ints, rows: Ints, offsets: Ints, tallies: Ints, keys: Ints, counts: Ints
) -> int:
    """Count in ``tallies``, which has and keeps a zero for every key. Return how many are held."""
    width = np.uint64(len(tallies) // offsets[-1])
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for i in range(len(tile)):  # scattered rows arrive from memory side by side
            keys[i], counts[i] = binned[tile[i], 0] + binned[tile[i], -1], labels[tile[i]]
        for i in range(0, len(tile) - 3, 4):  # four rows share the work of a column
            a, b, c, d = tile[i], tile[i + 1], tile[i + 2], tile[i + 3]
            for_a, for_b = np.uint64(counts[i]), np.uint64(counts[i + 1])
            for_c, for_d = np.uint64(counts[i + 2]), np.uint64(counts[i + 3])
            for column in range(binned.shape[1]):
                offset = np.uint64(offsets[column])
                tallies[(offset + binned[a, column]) * width + for_a] += 1
                tallies[(offset + binned[b, column]) * width + for_b] += 1
                tallies[(offset + binned[c, column]) * width + for_c] += 1
                tallies[(offset + binned[d, column]) * width + for_d] += 1
        for i in range(len(tile) - len(tile) % 4, len(tile)):
            for column in range(binned.shape[1]):
                at = np.uint64(offsets[column]) + binned[tile[i], column]
                tallies[at * width + np.uint64(counts[i])] += 1
    size = np.uint64(0)
    for key in range(len(tallies)):
        keys[size], counts[size] = key, tallies[key]
        size += np.uint64(tallies[key] != 0)
        tallies[key] = 0
    return np.int64(size)  # type: ignore[return-value]


@kernel
def _in_class_order(rows: Ints, labels: Ints, ends: Ints) -> Ints:
    """``ends`` becomes the place where each class ends."""
    ordered, place = np.empty(len(rows), np.int64), 0
    for label in range(len(ends)):
        ends[label] = 0
    for i in range(len(rows)):
        ends[labels[rows[i]]] += 1
    for label in range(len(ends)):
        ends[label], place = place, place + ends[label]
    for i in range(len(rows)):
        label = labels[rows[i]]
        ordered[ends[label]] = rows[i]
        ends[label] += 1
    return ordered


@kernel
def count_dense(
    binned: Ints, labels: Ints, rows: Ints, spans: Ints, offsets: Ints, n_classes: int, widest: int
) -> tuple[Ints, Ints, Ints]:
    """The histograms' starts, keys and counts. No column has more than ``widest`` bins."""
    n_columns, n_keys, most, largest = binned.shape[1], offsets[-1] * n_classes, _TILE, 0
    for node in range(len(spans)):
        largest = max(largest, (spans[node, 1] - spans[node, 0]) * n_columns)
        most += min((spans[node, 1] - spans[node, 0]) * n_columns, n_keys)
    starts, keys = np.empty(len(spans) + 1, np.int64), np.empty(most, np.int64)
    counts, ends = np.empty(most, np.int64), np.empty(max(widest, n_classes), np.int64)
    tallies = np.empty(n_keys if n_keys <= _KEYS_FOR_A_VALUE * largest else 0, np.int32)
    for key in range(len(tallies)):
        tallies[key] = 0
    size = starts[0] = 0
    for node in range(len(spans)):
        own = rows[spans[node, 0] : spans[node, 1]]
        if n_keys <= _KEYS_FOR_A_VALUE * len(own) * n_columns:
            size += _count_many(binned, labels, own, offsets, tallies, keys[size:], counts[size:])
        elif len(own) > 0:  # a counting sort of each column
            few = _in_class_order(own, labels, ends[:n_classes])
            values, ordered = np.empty(len(few), np.int64), np.empty(len(few), np.int64)
            for column in range(n_columns):
                low, high, place = widest, 0, 0
                for i in range(len(few)):
                    values[i] = binned[np.uint64(few[i]), column]
                    low, high = min(low, values[i]), max(high, values[i])
                stretch = ends[low : high + 1]
                for b in range(len(stretch)):
                    stretch[b] = 0
                for i in range(len(few)):
                    ends[np.uint64(values[i])] += 1
                for b in range(len(stretch)):
                    stretch[b], place = place, place + stretch[b]
                for i in range(len(few)):
                    value, label = values[i], labels[np.uint64(few[i])]
                    place = ends[np.uint64(value)]
                    ordered[np.uint64(place)] = (offsets[column] + value) * n_classes + label
                    ends[np.uint64(value)] = place + 1
                last, count = -1, 0
                for i in range(len(few)):
                    size += ordered[i] != last
                    count, last = (1 if ordered[i] != last else count + 1), ordered[i]
                    keys[np.uint64(size - 1)], counts[np.uint64(size - 1)] = last, count
        starts[node + 1] = size
    return starts, keys[:size], counts[:size]


@kernel
def count_sparse(
    stored: tuple[Ints, Ints, Ints],
    labels: Ints,
    rows: Ints,
    spans: Ints,
    offsets: Ints,
    n_classes: int,
) -> tuple[Ints, Ints, Ints]:
    """As ``count_dense``. ``stored`` has the starts of the rows, their flat bins, and the flat bin
    of each column's zero, which holds all rows that are not stored.
    """
    row_starts, bins, zero_bins = stored
    most = 1
    for node in range(len(spans)):
        most += len(zero_bins) * min(n_classes, spans[node, 1] - spans[node, 0])
        for row in rows[spans[node, 0] : spans[node, 1]]:
            most += row_starts[row + 1] - row_starts[row]
    starts, keys = np.empty(len(spans) + 1, np.int64), np.empty(most, np.int64)
    counts, ends = np.empty(most, np.int64), np.empty(offsets[-1] + 1, np.int64)
    class_ends, rest = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    present = np.empty(n_classes, np.int64)
    size = starts[0] = 0
    for node in range(len(spans)):
        own = _in_class_order(rows[spans[node, 0] : spans[node, 1]], labels, class_ends)
        n_present = place = 0
        for label in range(n_classes):
            rest[label], place = class_ends[label] - place, class_ends[label]
            present[n_present] = label
            n_present += rest[label] > 0
        # A counting sort of the stored values by their flat bins.
        for b in range(len(ends)):
            ends[b] = 0
        for row in own:
            for b in bins[row_starts[row] : row_starts[row + 1]]:
                ends[b + 1] += 1
        for b in range(1, len(ends)):
            ends[b] += ends[b - 1]
        ordered = np.empty(ends[-1], np.int64)
        for row in own:
            for b in bins[row_starts[row] : row_starts[row + 1]]:
                ordered[ends[b]] = b * n_classes + labels[row]
                ends[b] += 1
        stop = 0
        for column in range(len(zero_bins)):
            first, stop, zero = stop, ends[offsets[column + 1] - 1], zero_bins[column] * n_classes
            below = first
            for i in range(first, stop):
                rest[ordered[i] % n_classes] -= 1
                below += ordered[i] < zero
            for i in range(first, stop + 1):
                for k in range(n_present if i == below else 0):
                    keys[size], counts[size] = zero + present[k], rest[present[k]]
                    size += rest[present[k]] > 0
                if i < stop:
                    is_new = i == first or ordered[i] != ordered[i - 1]
                    size += is_new
                    keys[size - 1] = ordered[i]
                    counts[size - 1] = 1 if is_new else counts[size - 1] + 1
            for i in range(first, stop):
                rest[ordered[i] % n_classes] += 1
        starts[node + 1] = size
    return starts, keys[:size], counts[:size]


@kernel
def merge(
    ones: tuple[Ints, Ints, Ints], others: tuple[Ints, Ints, Ints], recipes: Ints
) -> tuple[Ints, Ints, Ints]:
    """For each ``(a, b, sign)``: histogram ``a`` of ``ones``, if it is not -1, plus ``sign`` times
    histogram ``b`` of ``others``. Entries that become 0 are dropped.
    """
    (starts, keys, counts), (more_starts, more_keys, more) = ones, others
    most = len(keys) + len(more_keys) + 1
    ends, merged = np.empty(len(recipes) + 1, np.int64), np.empty(most, np.int64)
    sums = np.empty(most, np.int64)
    size = ends[0] = 0
    for place in range(len(recipes)):
        a, b, sign = recipes[place, 0], recipes[place, 1], recipes[place, 2]
        i, i_stop, j, j_stop = starts[max(a, 0)], starts[a + 1], more_starts[b], more_starts[b + 1]
        while i < i_stop or j < j_stop:
            first = keys[np.uint64(i)] if i < i_stop else 2**62
            second = more_keys[np.uint64(j)] if j < j_stop else 2**62
            count = counts[np.uint64(i)] if first <= second else 0
            count += sign * more[np.uint64(j)] if second <= first else 0
            merged[np.uint64(size)], sums[np.uint64(size)] = min(first, second), count
            i, j, size = i + (first <= second), j + (second <= first), size + (count > 0)
        ends[place + 1] = size
    return ends, merged[:size], sums[:size]


@kernel
def partition(
    binned: Ints, offsets: Ints, splits: Array, rows: Ints, spans: Ints, spare: Ints
) -> None:
    """Carry out the cuts that end a bin. Each side keeps the order of its rows.

    ``binned`` may also be the one column that all the cuts read.
    """
    for place in range(len(splits)):
        split = splits[place]
        if split.kind != BY_BIN:
            continue
        start, stop, first = spans[split.node, 0], spans[split.node, 1], offsets[split.column]
        column, last = np.uint64(min(split.column, binned.shape[1] - 1)), split.bin - first
        missing = offsets[split.column + 1] - first - 1 if split.missing_left else -1
        own, n_left, n_right = rows[start:stop], np.uint64(0), np.uint64(0)
        for i in range(len(own)):
            value = np.int64(binned[own[i], column])
            side = np.uint64((value <= last) | (value == missing))
            own[n_left] = spare[n_right] = own[i]  # write both, advance one: no branch
            n_left += side
            n_right += np.uint64(1) - side
        right = own[np.int64(n_left) :]
        for i in range(len(right)):
            right[i] = spare[i]
        spans[split.child, 0], spans[split.child + 1, 1] = start, stop
        spans[split.child, 1] = spans[split.child + 1, 0] = stop - len(right)
