"""The prior weights of some cells' splits, and the cells that the splits make.

Gains come in runs, as ``gains.cut_gains`` returns them. A cell's ``reach`` has three rows: each
column's first and last flat bin that reach into it, and whether its missing values do.
"""

import math

import numpy as np

from .._arrays import Array, Bools, Floats, Ints
from .compile import kernel
from .histograms import BY_BIN, IN_BIN, OTHER, first_from

RARE = 0.01  # the weight of what the reference rows give no sign of, beside the rest

_LEAST_LOG_TILT = -18.0  # below it, the blind weight is all that counts
_INHERITED_ROWS = 0.7  # the weight of the class shares of the cells above

# The rows of the table that `weigh_splits` returns for a cell, with an entry for each column.
COLUMN, INFORMED, BEST_GAIN, UNIT, IS_MISSING, NAMED = range(6)

CELL = np.dtype(
    [
        ("parent", np.int64),
        ("column", np.int64),  # whose reach the parent's split narrowed to the next three, or -1
        ("low", np.int64),
        ("high", np.int64),
        ("missing", np.int64),
        ("size", np.int64),  # of its reference rows
        ("is_mixed", np.bool_),  # they have several classes
        ("evidence", np.float64),  # for splitting; NaN until its splits are weighed
    ],
    align=True,
)

# The cost of a split: three kinds of nats; how many values it names, whose pointers come on top;
# and how far a sum's gain on its own rows flatters it, which only steers.
COLUMN_NATS, CUT_NATS, ROUTE_NATS, N_NAMED, OPTIMISM = range(5)


@kernel
def narrow(cells: Array, nodes: Ints, reach: Ints) -> None:
    """Narrow the root's reach to that of each of these cells."""
    for place in range(len(nodes)):
        cell = cells[nodes[place]]
        while cell.parent >= 0:
            column = cell.column
            if column >= 0:
                reach[place, 0, column] = max(reach[place, 0, column], cell.low)
                reach[place, 1, column] = min(reach[place, 1, column], cell.high)
                reach[place, 2, column] *= cell.missing
            cell = cells[cell.parent]


@kernel
def weigh_splits(
    all_starts: Ints,
    bins: Ints,
    gains: Floats,
    is_categorical: Bools,
    has_missing: Bools,
    below: Floats,
    reaches: Ints,
    column_priors: Floats,
    trusts: Floats,
    sharpness: float,
    tables: Floats,
    factors: Floats,
    evidence: Floats,
) -> None:
    """Mix a blind distribution over splits with one that is tilted by the reference gains.

    ``below`` is the running sum of the cuts' blind weights. Writes each cell's table, a factor for
    each run, and the log of each cell's mean tilt, which is evidence for splitting. A cut weighs
    its blind weight times ``UNIT`` times its run's factor. ``IS_MISSING`` is the blind weight of
    that split, and ``NAMED`` the whole weight of a cut that names a row. ``COLUMN`` sums to 1.
    """
    n_columns = len(is_categorical)
    for cell in range(len(tables)):
        table, reach, starts = tables[cell], reaches[cell], all_starts[cell * n_columns :]
        top = blind_total = 0.0
        for column in range(n_columns):
            low, high = np.uint64(reach[0, column]), np.uint64(reach[1, column])
            parts_missing = reach[2, column] > 0 and low <= high
            total = below[high] - below[low] if low < high else 0.0
            scale = total if total > 0 else 1.0
            missing = scale * (0.25 if has_missing[column] else RARE) if parts_missing else 0.0
            named = scale * (2 * RARE if total > 0 else 0.25)
            is_open = low < high or (parts_missing and has_missing[column])
            best = 0.0
            for run in range(starts[column], starts[column + 1]):
                best = max(best, gains[np.uint64(run)])
            top = max(top, best)
            table[BEST_GAIN, column], table[IS_MISSING, column] = best, missing
            table[UNIT, column], table[NAMED, column] = 1 / (total + missing + named), named
            table[COLUMN, column] = column_priors[cell, column] * (1.0 if is_open else RARE)
            blind_total += table[COLUMN, column]

        # The noise in a gain grows with its root, so a large gain is tilted by less.
        rate = min(1.0, sharpness / math.sqrt(top + 1e-9))
        no_gain, informed_total = math.exp(max(-rate * top, _LEAST_LOG_TILT)), 0.0
        for column in range(n_columns):
            table[COLUMN, column] /= blind_total
            table[UNIT, column] *= table[COLUMN, column]
            low, high, stop = reach[0, column], reach[1, column], starts[column + 1]
            total, tilt = table[NAMED, column] * no_gain, no_gain
            for run in range(starts[column], stop):
                at = np.uint64(run)
                exponent = rate * (gains[at] - top)
                is_tilted = gains[at] > 0 and exponent > _LEAST_LOG_TILT
                tilt = factors[at] = math.exp(exponent) if is_tilted else no_gain
                end = min(np.int64(bins[np.uint64(run + 1)]), high) if run + 1 < stop else high
                first = max(np.int64(bins[at]), low)
                total += tilt * max(below[np.uint64(end)] - below[np.uint64(first)], 0.0)
            total = (total + tilt * table[IS_MISSING, column]) * table[UNIT, column]
            total = table[COLUMN, column] * tilt if is_categorical[column] else total
            table[INFORMED, column] = total
            informed_total += total

        blind, scale = 1 - trusts[cell], trusts[cell] / max(informed_total, 1e-300)
        for run in range(starts[0], starts[n_columns]):
            factors[np.uint64(run)] = blind + scale * factors[np.uint64(run)]
        for column in range(n_columns):
            table[INFORMED, column] *= scale
            table[COLUMN, column] = blind * table[COLUMN, column] + table[INFORMED, column]
            table[NAMED, column] *= table[UNIT, column] * (blind + scale * no_gain)
        evidence[cell] = rate * top + math.log(informed_total)


@kernel
def price_cuts(
    splits: Array,
    starts: Ints,
    bins: Ints,
    factors: Floats,
    tables: Floats,
    reaches: Ints,
    offsets: Ints,
    below: Floats,
    costs: Floats,
) -> None:
    """Write the nats of each split's column, and those of a cut given its column."""
    for i in range(len(splits)):
        place, column, at = splits[i].place, splits[i].column, splits[i].bin
        weight, own = tables[place, NAMED, column], place * tables.shape[2] + column
        if splits[i].kind == BY_BIN:
            run = first_from(bins, starts[own], starts[own + 1], at + 1) - 1
            weight = tables[place, UNIT, column] * factors[run]
            if at == offsets[column + 1] - 2:
                weight *= tables[place, IS_MISSING, column]
            else:
                is_inside = reaches[place, 0, column] <= at < reaches[place, 1, column]
                weight *= below[at + 1] - below[at] if is_inside else 0.0
        costs[i, COLUMN_NATS] = -math.log(tables[place, COLUMN, column])
        costs[i, CUT_NATS] = -math.log(weight / tables[place, COLUMN, column])
        costs[i, N_NAMED] = splits[i].kind == IN_BIN


@kernel
def divide_cells(
    splits: Array,
    rows: Ints,
    spans: Ints,
    labels: Ints,
    reaches: Ints,
    offsets: Ints,
    has_missing: Bools,
    follower_nats: tuple[float, float],
    cells: Array,
    class_rows: Ints,
    expected: Floats,
    costs: Floats,
) -> None:
    """Describe the children, whose rows are in place, and price the routes of the cuts.

    ``follower_nats`` are for missing values that go with the larger side, and for those that do
    not, in a column where no reference row has one. A free route becomes the first.
    """
    for i in range(len(splits)):
        split = splits[i]
        node, left, column = split.node, split.child, split.column
        for k in range(class_rows.shape[1]):
            class_rows[left, k], class_rows[left + 1, k] = 0, class_rows[node, k]
            share = class_rows[node, k] + _INHERITED_ROWS * expected[node, k]
            expected[left, k] = expected[left + 1, k] = share / (cells[node].size + _INHERITED_ROWS)
        for at in range(spans[left, 0], spans[left, 1]):
            class_rows[left, labels[rows[np.uint64(at)]]] += 1
        n_left = spans[left, 1] - spans[left, 0]
        usual = 2 * n_left > cells[node].size
        split.missing_left = usual if split.is_free else split.missing_left
        is_cut = split.kind != OTHER
        is_routed = is_cut and (split.kind == IN_BIN or split.bin != offsets[column + 1] - 2)
        # Where no missing value arrives, both routes are the same classifier.
        if is_routed and reaches[split.place, 2, column]:
            follower = follower_nats[0] if split.missing_left == usual else follower_nats[1]
            costs[i, ROUTE_NATS] = math.log(2.0) if has_missing[column] else follower
        for side in range(2):
            cell, most = cells[left + side], 0
            for k in range(class_rows.shape[1]):
                class_rows[left + side, k] -= side * class_rows[left, k]
                most = max(most, class_rows[left + side, k])
            cell.size = spans[left + side, 1] - spans[left + side, 0]
            cell.parent, cell.is_mixed, cell.evidence = node, cell.size > most, np.nan
            cell.column, cell.missing = (column if is_cut else -1), split.missing_left != side
            cell.low = side * (split.bin + (split.kind == BY_BIN))
            cell.high = offsets[-1] if side else split.bin
