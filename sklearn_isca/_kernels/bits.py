"""Count and score yes-or-no questions over cells of rows.

``layout`` is ``(offsets, order, spans)``: where each column's bins start, the bins in the order in
which questions take them, and for each question the start and stop of its run in that order and
one further bin, or -1.
"""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel
from .impurity import ERROR, GINI, add_class, impurity

Layout = tuple[Ints, Ints, Ints]

_BATCH = 128  # rows


@kernel
def count_left(binned: Ints, rows: Ints, labels: Ints, layout: Layout, left: Ints) -> None:
    """Fill ``left[question, class]`` with the rows that answer yes."""
    offsets, order, spans = layout
    n_classes = left.shape[1]
    counts = np.zeros(len(order) * n_classes, dtype=np.int32)
    for row in rows:
        values, label = binned[row], labels[row]
        for column in range(len(values)):
            counts[np.uint64((offsets[column] + values[column]) * n_classes + label)] += 1
    running = np.zeros(len(order) + 1, dtype=np.int64)
    for label in range(n_classes):
        for place in range(len(order)):
            running[place + 1] = running[place] + counts[order[place] * n_classes + label]
        for bit in range(len(spans)):
            left[bit, label] = running[spans[bit, 1]] - running[spans[bit, 0]]
            if spans[bit, 2] >= 0:
                left[bit, label] += counts[spans[bit, 2] * n_classes + label]


@inlined
def _loss(left: Ints, totals: Ints, weights: Floats, criterion: int, table: Floats) -> float:
    """Of a cell's two sides. A class of negative weight counts by its size, and is no label."""
    yes_size = no_size = yes_purity = no_purity = 0.0
    for label in range(len(totals)):
        weight = abs(weights[label])
        yes, no = left[label] * weight, (totals[label] - left[label]) * weight
        yes_size, no_size = yes_size + yes, no_size + no
        if criterion != ERROR or weights[label] > 0:
            yes_purity = add_class(yes_purity, yes, criterion, table)
            no_purity = add_class(no_purity, no, criterion, table)
    loss = impurity(yes_size, yes_purity, criterion, table)
    loss += impurity(no_size, no_purity, criterion, table)
    return 2 * loss if criterion == GINI else loss  # about the entropy's scale


@kernel
def score_sides(left: Ints, totals: Ints, weights: Floats, criterion: int, table: Floats) -> Floats:
    """The loss of each question in one cell. ``table`` is ``X_LOG_X``."""
    losses = np.empty(len(left))
    for bit in range(len(left)):
        losses[bit] = _loss(left[bit], totals, weights, criterion, table)
    return losses


@kernel
def score_cells(
    binned: Ints,
    rows: Ints,
    labels: Ints,
    layout: Layout,
    starts: Ints,
    totals: Ints,
    weights: Floats,
    criterion: int,
    table: Floats,
) -> Floats:
    """The loss of asking each question in all these cells.

    A cell adds to the losses only where they change, at the bins that hold one of its rows. So
    a small cell is cheap, however many questions there are.
    """
    offsets, order, spans = layout
    n_bins, n_columns = len(order), len(offsets) - 1
    # A question's kind: 1 if it takes the missing values, and 2 more if it takes a lone bin.
    kinds, has_kind = np.empty(len(spans), np.int64), np.zeros((n_columns, 4), np.bool_)
    column = 0
    for bit in range(len(spans)):
        while spans[bit, 0] >= offsets[column + 1]:
            column += 1
        kinds[bit] = (spans[bit, 2] >= 0) + 2 * (spans[bit, 0] > offsets[column])
        has_kind[column, kinds[bit]] = True

    n_classes = totals.shape[1]
    counts, is_filled = np.zeros(n_bins * n_classes, np.int32), np.zeros(n_bins, np.bool_)
    places, left = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    present, own_weights = np.empty(n_classes, np.int64), np.empty(n_classes)
    filled, changes, unasked = np.empty(n_bins, np.int64), np.zeros((4, n_bins)), 0.0
    fetched = np.empty(_BATCH, np.int64)
    for cell in range(len(totals)):
        n = 0  # the cell's own classes come first
        for label in range(n_classes):
            if totals[cell, label]:
                places[label], present[n], own_weights[n] = n, totals[cell, label], weights[label]
                left[n] = 0
                n += 1
        own_totals = present[:n]
        whole = _loss(left, own_totals, own_weights, criterion, table)
        unasked += whole
        if n < 2:
            continue
        is_small = starts[cell + 1] - starts[cell] < 4 * n_bins // n_columns
        for start in range(starts[cell], starts[cell + 1], _BATCH):
            batch = rows[start : min(start + _BATCH, starts[cell + 1])]
            # Rows lie scattered. A short loop lets the processor fetch many of them at once.
            for i in range(len(batch)):
                row = np.uint64(batch[i])
                fetched[i] = binned[row, 0] + binned[row, n_columns - 1] + labels[row]
            for row in batch:
                values, label = binned[row], places[labels[row]]
                for column in range(n_columns):
                    counts[np.uint64((offsets[column] + values[column]) * n + label)] += 1
                for column in range(n_columns if is_small else 0):
                    is_filled[np.uint64(offsets[column] + values[column])] = True

        for column in range(n_columns):
            missing, n_filled = offsets[column + 1] - 1, 0
            for place in range(offsets[column], missing):
                filled[n_filled] = place
                n_filled += is_filled[np.uint64(order[np.uint64(place)])] | (not is_small)
            for kind in range(4):
                if not has_kind[column, kind]:
                    continue
                for label in range(n):
                    left[label] = counts[missing * n + label] * (kind & 1)
                last = _loss(left, own_totals, own_weights, criterion, table) if kind & 1 else whole
                changes[kind, offsets[column]] += last - whole
                for place in filled[:n_filled]:
                    first = order[place] * n
                    for label in range(n):
                        left[label] += counts[first + label]
                    loss = _loss(left, own_totals, own_weights, criterion, table)
                    changes[kind, place] += loss - last
                    if kind < 2:
                        last = loss
                    else:
                        changes[kind, place + 1] -= loss - last
                        for label in range(n):
                            left[label] -= counts[first + label]
            filled[n_filled] = missing
            for place in filled[: n_filled + 1]:
                is_filled[order[place]] = False
                for label in range(n):
                    counts[order[place] * n + label] = 0

    for column in range(n_columns):
        for place in range(offsets[column] + 1, offsets[column + 1]):
            for kind in range(4):
                changes[kind, place] += changes[kind, place - 1]
    losses = np.empty(len(spans))
    for bit in range(len(spans)):
        losses[bit] = unasked + changes[kinds[bit], spans[bit, 1] - 1]
    return losses


@kernel
def split_cells(
    binned: Ints, rows: Ints, labels: Ints, starts: Ints, column: int, yes: Bools, totals: Ints
) -> Ints:
    """Put each cell's rows that answer yes first; tally them in ``totals[cell, side, class]``."""
    parted, later = np.empty_like(rows), np.empty_like(rows)
    sides, own_labels = np.empty(len(rows), np.int8), np.empty(len(rows), labels.dtype)
    for i in range(len(rows)):  # apart from the rest, so that many rows are fetched at once
        row = np.uint64(rows[i])
        sides[i], own_labels[i] = not yes[binned[row, column]], labels[row]
    for cell in range(len(starts) - 1):
        first, n_later = starts[cell], 0
        for i in range(starts[cell], starts[cell + 1]):
            row, side = rows[i], sides[i]
            parted[first] = later[n_later] = row
            first += 1 - side
            n_later += side
            totals[cell, side, own_labels[i]] += 1
        for i in range(n_later):
            parted[first + i] = later[i]
    return parted
