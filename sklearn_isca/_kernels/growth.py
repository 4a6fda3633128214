"""Choose the splits of many nodes, and the order in which a tree takes them."""

import math
from typing import Any

import numpy as np

from .._arrays import Array, Bools, Floats, Ints
from .cell_weights import COLUMN, IS_MISSING, NAMED, UNIT
from .compile import kernel
from .gains import NO_SPLIT
from .histograms import OTHER, first_from

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("child", np.int64),  # the left one, once it is examined
        ("depth", np.int64),
        ("size", np.int64),
        ("errors", np.float64),
        ("score", np.float64),  # of its split; NaN until it is examined
        ("nats", np.float64),
        ("unpaid", np.int64),  # how many splits in a row, down to here, did not pay
        ("can_split", np.bool_),  # under the limits on size and depth, at the least price of a nat
    ],
    align=True,
)

CHEAPEST_SPLIT = 5.0  # nats; a node with fewer errors than they cost stays a leaf

_GAIN_PER_ERROR, _MOST_GAIN_PER_NAT = 2.0, 1.5  # what a split must gain to pay
_DEBT = 4  # times as many errors are needed below a split that did not pay, under a penalty
_LEAST_ERRORS_TO_EXPLORE = 25


@kernel
def best_splits(
    starts: Ints,
    bins: Ints,
    gains: Floats,
    offsets: Ints,
    is_categorical: Bools,
    book_bin: Ints,
    prior_starts: Ints,
    prior_bins: Ints,
    factors: Floats,
    tables: Floats,
    reaches: Ints,
    below: Floats,
    price: float,
    name_nats: float,
    margin: float,
    scores: Floats,
    places: Ints,
) -> None:
    """Write, for each node and column, the best gain less ``price`` times nats, and its flat bin.

    ``book_bin`` leads from the search's bins to the prior's, and is -1 at a cut that names a row.
    A column that cannot come within ``margin`` of an earlier one may get NO_SPLIT.
    """
    for node in range(len(tables)):
        leader, table, reach = NO_SPLIT, tables[node], reaches[node]
        for column in range(len(is_categorical)):
            place, last = node * len(is_categorical) + column, offsets[column + 1] - 2
            run, stop, prior_run = starts[place], starts[place + 1], prior_starts[place]
            best, best_bin, top, floor = NO_SPLIT, bins[run] + 0, NO_SPLIT, 0.0
            for own in range(run, stop):
                top = max(top, gains[np.uint64(own)])
            if top > NO_SPLIT and top + margin >= leader:
                floor = price * math.log(table[COLUMN, column])  # no cut outweighs its column
            if is_categorical[column]:
                best, stop = top + floor, run
            for own in range(run, stop if top + floor + margin >= leader else run):
                own_gain = gains[np.uint64(own)]
                if own_gain + floor <= best or own_gain + floor + margin < leader:
                    continue
                for b in range(bins[own], bins[own + 1] if own + 1 < stop else last + 1):
                    at, weight, gain = book_bin[b], 0.0, own_gain
                    if at < 0:
                        weight, gain = table[NAMED, column], gain - price * name_nats
                    elif b == last or reach[0, column] <= at < reach[1, column]:
                        end = prior_starts[place + 1] - 1
                        while prior_run < end and prior_bins[prior_run + 1] <= at:
                            prior_run += 1
                        weight = below[at + 1] - below[at]
                        weight = table[IS_MISSING, column] if b == last else weight
                        weight *= table[UNIT, column] * factors[prior_run]
                    if weight > 0 and gain + floor > best:
                        score = gain + price * math.log(weight)
                        if score > best + 1e-12:
                            best, best_bin = score, b
            scores[node, column], places[node, column] = best, best_bin
            leader = max(leader, best)


@kernel
def describe_cuts(
    splits: Array,
    entries: Ints,
    keys: Ints,
    counts: Ints,
    starts: Ints,
    bins: Ints,
    gains: Floats,
    missing_left: Bools,
    offsets: Ints,
    own_gains: Floats,
    left_rows: Ints,
) -> None:
    """Write each split's gain; and for a cut, its route and the rows by class that go left."""
    width = left_rows.shape[1]
    for i in range(len(splits)):
        split = splits[i]
        own, last = split.place * (len(offsets) - 1) + split.column, offsets[split.column + 1] - 2
        run = first_from(bins, starts[own], starts[own + 1], split.bin + 1) - 1
        own_gains[i], split.missing_left = gains[run], missing_left[run] and split.bin < last
        split.is_free, stop = split.kind != OTHER and split.bin < last, entries[split.place + 1]
        entry = first_from(keys, entries[split.place], stop, offsets[split.column] * width)
        while entry < stop and keys[entry] < (last + 2) * width:
            at = keys[entry] // width
            split.is_free &= at <= last
            if at <= split.bin or (at > last and split.missing_left):
                left_rows[i, keys[entry] - at * width] += counts[entry]
            entry += 1


@kernel
def add_children(
    splits: Array,
    left_rows: Ints,
    class_weights: Floats,
    least_size: int,
    least_errors: float,
    max_depth: float,
    nodes: Array,
    class_rows: Ints,
) -> None:
    for i in range(2 * len(splits)):
        parent, child = splits[i >> 1].node, splits[i >> 1].child + (i & 1)
        node, size, total, most = nodes[child], 0, 0.0, 0.0
        for k in range(len(class_weights)):
            count = class_rows[parent, k] - left_rows[i >> 1, k] if i & 1 else left_rows[i >> 1, k]
            class_rows[child, k], weight = count, count * class_weights[k]
            size, total, most = size + count, total + weight, max(most, weight)
        node.parent, node.depth, node.score = parent, nodes[parent].depth + 1, np.nan
        node.size, node.errors = size, total - most
        node.can_split = size >= least_size and node.errors > least_errors
        node.can_split &= node.depth < max_depth


@kernel
def _may_split(node: Any, rate: float, penalty: float, exploration: int) -> bool:
    """Under a penalty one split in a row need not pay, and otherwise two."""
    explores = exploration > 0 and node.errors >= _LEAST_ERRORS_TO_EXPLORE
    owed = CHEAPEST_SPLIT * rate * (_DEBT if node.unpaid and penalty else 1) + 1e-9
    return node.can_split and (node.unpaid <= 1 + (penalty == 0) or explores) and node.errors > owed


@kernel
def grow_best_first(
    nodes: Array,
    n_roots: int,
    max_leaves: float,
    gain_per_nat: float,
    least_rate: float,
    penalty: float,
    exploration: int,
    counted_share: float,
) -> tuple[Ints, Ints]:
    """Grow from the roots on the splits that are known. Return its nodes, and those that it missed.

    A missed node is one that would have been examined. If there is none, the tree is final.
    Each pair of nodes after the roots are siblings. ``rate`` foresees the errors that pruning
    will charge for a nat: ``penalty`` times the bound's slope at the best tree so far, by the
    normal approximation. ``exploration`` splits may go on past patience, for patterns such as
    parity.
    """
    grown, missed = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    heap, keys = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.float64)
    n_grown, n_leaves, n_open, n_missed, n_rows, first = n_roots, n_roots, 0, 0, 0, 0
    errors, nats, lowest, rate, slope, promise = 0.0, 3.0, np.inf, least_rate, 0.0, 0.0
    for root in range(n_roots):
        grown[root], errors, n_rows = root, errors + nodes[root].errors, n_rows + nodes[root].size
    while True:
        variance = errors * counted_share * max(1 - errors / n_rows, 0.0)
        limit = errors * counted_share + math.sqrt(2 * variance * nats) + nats / 2
        if limit < lowest:
            lowest, slope = limit, math.sqrt(variance / (2 * nats))
        rate = max(least_rate, penalty * slope) if first else rate
        for place in range(first, n_grown if n_leaves < max_leaves else first):
            node = nodes[grown[place]]
            is_open = _may_split(node, rate, penalty, exploration)
            if is_open and node.score != node.score:
                missed[n_missed], n_missed = grown[place], n_missed + 1
                promise += max(nodes[node.parent].score, 0.0) if first else 0.0
            elif is_open and node.score > NO_SPLIT:
                at, n_open, keys[place] = n_open, n_open + 1, node.score
                while at > 0 and keys[heap[(at - 1) >> 1]] < node.score:
                    heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
                heap[at] = place
        first = n_grown
        if n_open == 0 or n_leaves >= max_leaves:
            break
        node, n_open, at = nodes[grown[heap[0]]], n_open - 1, 0
        while 2 * at + 1 < n_open:  # the earlier node wins a tie
            below = 2 * at + 1
            one, other, moved = heap[below], heap[min(below + 1, n_open - 1)], heap[n_open]
            if keys[other] > keys[one] or (keys[other] == keys[one] and other < one):
                below, one = below + 1, other
            if keys[moved] > keys[one] or (keys[moved] == keys[one] and moved < one):
                break
            heap[at], at = one, below
        heap[at] = heap[n_open]
        # Below a missed node, about so many splits will outscore this one. They may fill the tree.
        if n_leaves + promise / (2 * max(node.score, 1.0)) > max_leaves:
            break
        if not _may_split(node, rate, penalty, exploration):  # a nat has grown dearer
            continue
        surcharge = max(min(_GAIN_PER_ERROR * rate, _MOST_GAIN_PER_NAT) - gain_per_nat, 0.0)
        pays = node.score >= surcharge * node.nats or rate == 0  # the score has paid the rest
        if node.unpaid > 1 + (penalty == 0):  # a find earns back more than it took
            exploration += 4 if pays else -1
        left, right = nodes[node.child], nodes[node.child + 1]
        left.unpaid = right.unpaid = 0 if pays else node.unpaid + 1
        grown[n_grown], grown[n_grown + 1] = node.child, node.child + 1
        n_grown, n_leaves, nats = n_grown + 2, n_leaves + 1, nats + node.nats
        errors = max(errors - (node.errors - left.errors - right.errors), 0.0)
    return grown[:n_grown], missed[:n_missed]
