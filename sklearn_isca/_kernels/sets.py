"""The best way to divide a column's categories in two."""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import kernel
from .gains import NO_SPLIT
from .impurity import add_class_by_call, impurity_by_call

_MOST_ORDERS = 6  # categories are ordered by the share of each of this many classes


@kernel
def _impurity_of(left: Floats, totals: Floats, criterion: int, table: Floats) -> float:
    """Of both sides together."""
    n_left = n_right = of_left = of_right = 0.0
    for k in range(len(totals)):
        right = max(totals[k] - left[k], 0.0)
        n_left, of_left = n_left + left[k], add_class_by_call(of_left, left[k], criterion, table)
        n_right, of_right = n_right + right, add_class_by_call(of_right, right, criterion, table)
    return impurity_by_call(n_left, of_left, criterion, table) + impurity_by_call(
        n_right, of_right, criterion, table
    )


@kernel
def _argsort(keys: Floats, order: Ints) -> None:
    """Shell's sort, with ties by place. NumPy's own takes seconds to compile."""
    size = gap = len(keys)
    for i in range(size):
        order[i] = i
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, size):
            item, j = order[i], i
            while j >= gap and (keys[order[j - gap]], order[j - gap]) > (keys[item], item):
                order[j] = order[j - gap]
                j -= gap
            order[j] = item


@kernel
def _best_set(
    counts: Floats,
    n_listed: int,
    weights: Floats,
    totals: Floats,
    criterion: int,
    min_leaf: int,
    price: float,
    name_nats: float,
    table: Floats,
    sides: Bools,
) -> float:
    """The best gain less ``price`` times the set's nats; ``sides`` marks the bins that go left.

    ``counts`` has a row for each bin and a column for each class, the commonest first.
    Bins from ``n_listed`` up to the last but one need a name to be told from new categories.
    """
    n_bins, n_classes = counts.shape
    other = n_bins - 2
    held, rows = np.zeros((n_bins, n_classes)), np.zeros(n_bins)
    items, order = np.empty(n_bins, np.int64), np.empty(n_bins, np.int64)
    keys, left = np.zeros(n_bins), np.zeros(n_classes)
    parent = _impurity_of(left, totals, criterion, table)
    n_items = n_named = 0
    n_rows = total = 0.0
    for b in range(n_bins):
        size = 0.0
        for k in range(n_classes):
            size += counts[b, k]
            left[k] = counts[b, k] * weights[k]
            total += left[k]
        n_rows += size
        item = b
        if size > 0 and n_listed <= b < other:
            worthy = parent - _impurity_of(left, totals, criterion, table) >= price * name_nats / 2
            item = b if worthy else other
            n_named += worthy
        rows[item] += size
        for k in range(n_classes):
            held[item, k] += left[k]
        if item == b and (rows[b] > 0 or (b == other and n_named > 0)):
            items[n_items] = b
            n_items += 1

    best = NO_SPLIT
    shrink = min(price, 1.0)  # rare categories stay near the middle of the order
    for target in range(1 if n_classes == 2 else min(n_classes, _MOST_ORDERS)):
        for i in range(n_items):
            weight = shrink + 1e-300
            for k in range(n_classes):
                weight += held[items[i], k]
            keys[i] = (held[items[i], target] + shrink * totals[target] / total) / weight
        _argsort(keys[:n_items], order)
        for k in range(n_classes):
            left[k] = 0.0
        n_left, log_choose, named_left, other_left, best_size = 0.0, 0.0, 0, False, 0
        for i in range(n_items - 1):
            b = items[order[i]]
            n_left += rows[b]
            for k in range(n_classes):
                left[k] += held[b, k]
            named_left += n_listed <= b < other
            other_left |= b == other
            log_choose += math.log((n_items - i) / (i + 1))
            if min(n_left, n_rows - n_left) >= min_leaf:
                names = n_named - named_left if other_left else named_left
                nats = log_choose + math.log(min(i + 1, n_items - 1 - i) / 2) + names * name_nats
                score = parent - _impurity_of(left, totals, criterion, table) - price * nats
                if score > best + 1e-9:
                    best, best_size, larger_left = score, i + 1, 2 * n_left > n_rows
        if best_size > 0:
            for b in range(n_bins):
                sides[b] = larger_left  # where bins without rows go
            for i in range(n_items):
                sides[items[order[i]]] = i < best_size
            for b in range(n_listed, other):
                if rows[b] == 0:
                    sides[b] = sides[other]
    return best


@kernel
def best_sets(
    entries: Ints,
    keys: Ints,
    counts: Ints,
    class_rows: Ints,
    offsets: Ints,
    n_listed: Ints,
    class_weights: Floats,
    criterion: int,
    min_leaf: int,
    price: float,
    name_nats: float,
    table: Floats,
    starts: Ints,
    gains: Floats,
    sides: Bools,
) -> None:
    """Fill in what ``cut_gains`` left open: each categorical column's gain, net of its set's nats.

    ``n_listed`` is -1 for a numeric column. ``sides`` marks each node's flat bins that go left.
    """
    width = class_rows.shape[1]
    order, place = np.empty(width, np.int64), np.empty(width, np.int64)
    sizes, weights = np.empty(width, np.float64), np.empty(width, np.float64)
    totals = np.empty(width, np.float64)
    for node in range(len(class_rows)):
        n_classes, entry, last = 0, entries[node], entries[node + 1]
        for k in range(width):
            sizes[k] = -class_rows[node, k]
            n_classes += class_rows[node, k] > 0
        _argsort(sizes, order)
        for k in range(n_classes):
            place[order[k]], weights[k] = k, class_weights[order[k]]
            totals[k] = weights[k] * class_rows[node, order[k]]
        for column in range(len(n_listed) if entry < last else 0):
            first, stop = offsets[column], offsets[column + 1]
            if n_listed[column] >= 0:
                own = np.zeros((stop - first, n_classes))
                while entry < last and keys[entry] < stop * width:
                    if keys[entry] >= first * width:
                        at, label = keys[entry] // width - first, keys[entry] % width
                        own[at, place[label]] = counts[entry]
                    entry += 1
                gains[starts[node * len(n_listed) + column]] = _best_set(
                    own, n_listed[column], weights, totals[:n_classes], criterion, min_leaf, price,
                    name_nats, table, sides[node, first:stop],
                )  # fmt: skip
