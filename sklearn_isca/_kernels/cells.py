"""Halve dyadic cells, and find the cheapest tree among them.

A cell is a row of ``intervals``, with one interval of each column, numbered as in ``halving``.
Its training rows are ``rows[spans[cell, 0] : spans[cell, 1]]``.
"""

import numpy as np

from .._arrays import Floats, Ints
from .compile import inlined, kernel

_LOOKAHEAD = 3  # halvings of one column
_DISCOUNT = 0.8  # on the gain of a cut, for each halving that must come before it


@inlined
def _halvings_left(interval: int, n_levels: int) -> int:
    remaining, rest = n_levels, np.int64(interval)
    while rest > 1:
        remaining -= 1
        rest >>= 1
    return remaining


@kernel
def name_halves(
    intervals: Ints, parents: Ints, columns: Ints, salts: Ints, halves: Ints, found: Ints
) -> int:
    """Number the two halves of each parent along its column; equal cells get one number.

    Writes the distinct cells to ``found``, and returns how many there are.
    """
    n_columns, bits = intervals.shape[1], 2
    while 1 << bits < 3 * len(parents):
        bits += 1
    table = np.full(1 << bits, -1, dtype=np.int32)
    count = 0
    for edge in range(len(parents)):
        parent, column = intervals[parents[edge]], columns[edge]
        for side in range(2):
            key = np.uint64(0)
            for j in range(n_columns):
                found[count, j] = 2 * parent[j] + side if j == column else parent[j]
                key += salts[j] * np.uint64(found[count, j])
            key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
            slot = np.int64(key >> np.uint64(64 - bits))
            while table[slot] >= 0:
                j = 0
                while j < n_columns and found[table[slot], j] == found[count, j]:
                    j += 1
                if j == n_columns:
                    break
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] < 0:
                table[slot] = count
                count += 1
            halves[edge, side] = table[slot]
    return count


@kernel
def part_rows(
    codes: Ints,
    n_levels: int,
    states: Ints,
    level: tuple[Ints, Ints, Ints],
    edges: tuple[Ints, Ints, Ints],
    below: tuple[Ints, Ints, Ints],
) -> None:
    """Hand the parents' rows to their halves, and count each half's rows by state."""
    intervals, rows, spans = level
    parents, columns, halves = edges
    new_rows, new_spans, counts = below
    used = n_filled = 0
    for edge in range(len(parents)):
        if max(halves[edge, 0], halves[edge, 1]) < n_filled:
            continue
        parent, column = parents[edge], np.uint64(columns[edge])
        shift = _halvings_left(intervals[parent, column], n_levels) - 1
        own = rows[spans[parent, 0] : spans[parent, 1]]
        low, high = used, used + len(own) - 1
        for row in own:
            up = (codes[np.uint64(row), column] >> shift) & 1
            new_rows[np.uint64(low)] = new_rows[np.uint64(high)] = row  # one of them stays
            low += 1 - up
            high -= up
        for side in range(2):
            half = halves[edge, side]
            if half >= n_filled:
                start, stop = (low, used + len(own)) if side else (used, low)
                new_spans[half, 0], new_spans[half, 1] = start, stop
                tally = counts[half]
                for row in new_rows[start:stop]:
                    tally[np.uint64(states[np.uint64(row)])] += 1
                n_filled += 1
        used += len(own)


@kernel
def score_columns(
    codes: Ints,
    n_levels: int,
    labels: Ints,
    class_weights: Floats,
    level: tuple[Ints, Ints, Ints],
    cells: Ints,
    scores: Floats,
) -> None:
    """The best Gini gain among the cuts that the next few halvings of each column reach."""
    intervals, rows, spans = level
    n_columns, n_bins = codes.shape[1], 1 << _LOOKAHEAD
    shifts = np.empty(n_columns, dtype=np.int64)
    slots = np.full(len(class_weights), -1, dtype=np.int64)
    present = np.empty(len(class_weights), dtype=np.int64)
    totals = np.empty(len(class_weights))
    histogram = np.zeros((len(class_weights), n_columns * n_bins), dtype=np.int32)
    sums = np.empty((3, n_bins))
    for place in range(len(cells)):
        cell, n_present = cells[place], 0
        for j in range(n_columns):
            shifts[j] = _halvings_left(intervals[cell, j], n_levels)
        for row in rows[spans[cell, 0] : spans[cell, 1]]:
            label = labels[row]
            if slots[label] < 0:
                slots[label], present[n_present], totals[n_present] = n_present, label, 0.0
                n_present += 1
            totals[slots[label]] += class_weights[label]
            own, values = histogram[slots[label]], codes[row]
            for j in range(n_columns):
                bin_ = ((np.int64(values[j]) << _LOOKAHEAD) >> (shifts[j] & 31)) & (n_bins - 1)
                own[np.uint64(j * n_bins + bin_)] += 1
        total = squares = 0.0
        for k in range(n_present):
            slots[present[k]] = -1
            total += totals[k]
            squares += totals[k] ** 2
        for j in range(n_columns):
            for b in range(n_bins):
                sums[0, b] = sums[1, b] = sums[2, b] = 0.0
            for k in range(n_present):
                weight, running = class_weights[present[k]], 0.0
                for b in range(n_bins):
                    running += weight * histogram[k, j * n_bins + b]
                    histogram[k, j * n_bins + b] = 0
                    sums[0, b] += running
                    sums[1, b] += running**2
                    sums[2, b] += (totals[k] - running) ** 2
            best = 0.0
            for b in range(n_bins - 1):
                if 1e-9 < sums[0, b] < total - 1e-9:
                    gain = sums[1, b] / sums[0, b] + sums[2, b] / (total - sums[0, b])
                    scale = 1.0 if b == 3 else _DISCOUNT if b & 1 else _DISCOUNT**2
                    best = max(best, (gain - squares / total) * scale)
            scores[place, j] = best


@kernel
def cheapest(
    terms: tuple[Floats, Floats, Floats],
    edges: tuple[Ints, Ints],
    slope: float,
    choices: Ints,
) -> tuple[float, float]:
    """Minimise ``loss + slope * size`` from the deepest cells up; return the root's two sums.

    ``choices`` gets each cell's best edge, or -1 where a leaf is as good.
    """
    leaf_loss, leaf_size, edge_size = terms
    first_edge, halves = edges
    best = np.empty((len(choices), 2))
    for cell in range(len(choices) - 1, -1, -1):
        loss, size, choice = np.inf, 0.0, -1
        for k in range(leaf_loss.shape[1]):
            if leaf_loss[cell, k] + slope * leaf_size[cell, k] < loss + slope * size:
                loss, size = leaf_loss[cell, k], leaf_size[cell, k]
        for edge in range(first_edge[cell], first_edge[cell + 1]):
            low, high = halves[edge, 0], halves[edge, 1]
            new_loss = best[low, 0] + best[high, 0]
            new_size = best[low, 1] + best[high, 1] + edge_size[edge]
            if (new_loss - loss) + slope * (new_size - size) < -1e-11:
                loss, size, choice = new_loss, new_size, edge
        best[cell, 0], best[cell, 1], choices[cell] = loss, size, choice
    return best[0, 0], best[0, 1]
