"""The fall in impurity that each split of a histogram gives, and the best one less its price."""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel

ENTROPY, GINI, ERROR = 0, 1, 2
NO_SPLIT = -np.inf

_MOST_ORDERS = 6  # categories are ordered by the share of each of this many classes


@inlined
def _x_log_x(x: float, table: Floats) -> float:
    whole = np.uint32(np.int64(x))  # the direct cast to unsigned is slow
    return table[whole] if whole < len(table) and whole == x else x * math.log(x)  # type: ignore[no-any-return]


@inlined
def _impurity(left: Floats, totals: Floats, criterion: int, table: Floats) -> float:
    """Of both sides together, times their weight. ``table`` holds ``x ln x`` of small integers."""
    n_left = n_right = of_left = of_right = 0.0
    for k in range(len(totals)):
        a, b = left[k], max(totals[k] - left[k], 0.0)
        n_left += a
        n_right += b
        if criterion == ENTROPY:
            of_left += _x_log_x(a, table)
            of_right += _x_log_x(b, table)
        elif criterion == GINI:
            of_left += a * a
            of_right += b * b
        else:
            of_left, of_right = max(of_left, a), max(of_right, b)
    if criterion == ENTROPY:
        return _x_log_x(n_left, table) + _x_log_x(n_right, table) - of_left - of_right
    if criterion == GINI:
        return n_left + n_right - of_left / max(n_left, 1e-300) - of_right / max(n_right, 1e-300)
    return n_left + n_right - of_left - of_right


@kernel
def _impurity_of(left: Floats, totals: Floats, criterion: int, table: Floats) -> float:
    """One shared copy for the rarer callers, which keeps compilation short."""
    return _impurity(left, totals, criterion, table)


@kernel
def _argsort(keys: Floats, size: int, order: Ints) -> None:
    """Shell's sort, with ties by place. NumPy's own takes seconds to compile."""
    for i in range(size):
        order[i] = i
    gap = size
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
    counts: Ints,
    n_listed: int,
    present: Ints,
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

    Bins from ``n_listed`` up to the last but one need a name to be told from new categories.
    """
    n_bins, n_classes = len(counts), len(present)
    other = n_bins - 2
    held, rows = np.zeros((n_bins, n_classes)), np.zeros(n_bins)
    items, order = np.empty(n_bins, dtype=np.int64), np.empty(n_bins, dtype=np.int64)
    keys, left = np.empty(n_bins), np.zeros(n_classes)
    parent = _impurity_of(left, totals, criterion, table)
    n_items = n_named = 0
    n_rows = total = 0.0
    for b in range(n_bins):
        size = 0
        for k in range(n_classes):
            size += counts[b, present[k]]
            left[k] = counts[b, present[k]] * weights[k]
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
        _argsort(keys, n_items, order)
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
def split_gains(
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
) -> tuple[Floats, Bools]:
    """Return a gain and a side for each flat bin. ``n_listed`` is -1 for a numeric column.

    Numeric: the gain of the cut at the bin's upper edge, and whether missing values go left.
    Categorical: the first bin has the best set's net gain, and the sides mark that set.
    """
    gains, sides = np.empty(len(counts)), np.empty(len(counts), dtype=np.bool_)
    order, keys = np.empty(len(class_rows), dtype=np.int64), np.empty(len(class_rows))
    n_classes = n_rows = 0
    for k in range(len(class_rows)):
        keys[k] = -class_rows[k]
        n_classes += class_rows[k] > 0
        n_rows += class_rows[k]
    _argsort(keys, len(keys), order)
    present = order[:n_classes]
    weights, totals = np.empty(n_classes), np.empty(n_classes)
    left, with_gaps = np.zeros(n_classes), np.empty(n_classes)
    for k in range(n_classes):
        weights[k] = class_weights[present[k]]
        totals[k] = weights[k] * class_rows[present[k]]
    parent = _impurity_of(left, totals, criterion, table)

    for b in range(len(counts)):
        gains[b], sides[b] = NO_SPLIT, False
    for column in range(len(n_listed)):
        first, missing = offsets[column], offsets[column + 1] - 1
        if n_listed[column] >= 0:
            gains[first] = _best_set(
                counts[first : missing + 1], n_listed[column], present, weights, totals,
                criterion, min_leaf, price, name_nats, table, sides[first : missing + 1],
            )  # fmt: skip
            continue
        n_left = n_missing = 0
        for k in range(n_classes):
            left[k] = 0.0
            n_missing += counts[missing, present[k]]
        gain, gaps_left = NO_SPLIT, False
        for b in range(np.uint64(first), np.uint64(missing)):
            size = 0
            for k in range(n_classes):
                size += counts[b, np.uint64(present[k])]
            if size > 0:
                n_left += size
                for k in range(n_classes):
                    left[k] += counts[b, np.uint64(present[k])] * weights[k]
                gain, gaps_left = NO_SPLIT, False
                if n_left == n_rows:
                    break
                if min(n_left, n_rows - n_left) >= min_leaf:
                    gain = parent - _impurity(left, totals, criterion, table)
                if (
                    n_missing > 0
                    and min(n_left + n_missing, n_rows - n_left - n_missing) >= min_leaf
                ):
                    for k in range(n_classes):
                        with_gaps[k] = left[k] + counts[missing, present[k]] * weights[k]
                    other_gain = parent - _impurity_of(with_gaps, totals, criterion, table)
                    gain, gaps_left = max(gain, other_gain), other_gain > gain
            gains[b], sides[b] = gain, gaps_left
    return gains, sides


@kernel
def best_bins(
    gains: Floats,
    offsets: Ints,
    is_categorical: Bools,
    weight_index: Ints,
    cut_weights: Floats,
    column_weights: Floats,
    price: float,
    name_nats: float,
) -> tuple[Floats, Ints]:
    """For each column, the best gain less ``price`` times nats, and the flat bin that has it.

    ``weight_index`` leads from a bin to its cut's weight; it is negated for a named cut.
    """
    scores, bins = np.empty(len(is_categorical)), np.empty(len(is_categorical), dtype=np.int64)
    for column in range(len(scores)):
        first = offsets[column]
        best, best_bin = NO_SPLIT, first
        if is_categorical[column]:
            best = gains[first] + price * math.log(column_weights[column])
        else:
            floor = price * math.log(column_weights[column])  # no cut weighs more than its column
            for b in range(first, offsets[column + 1] - 1):
                index = weight_index[b]
                ceiling = gains[b] - (price * name_nats if index < 0 else 0.0)
                if ceiling + floor > best and cut_weights[abs(index)] > 0:
                    score = ceiling + price * math.log(cut_weights[abs(index)])
                    if score > best + 1e-12:
                        best, best_bin = score, b
        scores[column], bins[column] = best, best_bin
    return scores, bins
