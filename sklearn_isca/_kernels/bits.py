"""Count and score yes-or-no questions over cells of rows.

``layout`` is ``(offsets, order, spans)``: where each column's bins start, the bins in the order in
which questions take them, and for each question the start and stop of its run in that order and
one further bin, or -1.

Rows come as ``dense``, their bins by row and column, or else as ``stored``: the CSR arrays of
their flat bins (``indptr``, ``columns``, ``bins``), and the flat bin of zero in each column.
"""

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel
from .impurity import ERROR, GINI, add_class, impurity

Layout = tuple[Ints, Ints, Ints]
Stored = tuple[Ints, Ints, Ints, Ints]
# A cell's rows by bin and class, the bins that may hold one, and the columns that were counted.
Tally = tuple[Ints, Bools, Ints]

_BATCH = 128  # rows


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
def _count_dense(
    dense: Ints, rows: Ints, labels: Ints, places: Ints, n: int, offsets: Ints, tally: Tally
) -> int:
    counts, is_filled, _ = tally
    n_columns, fetched = dense.shape[1], np.empty(_BATCH, np.int64)
    is_small = len(rows) < 4 * len(is_filled) // n_columns
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        # Rows lie scattered. A short loop lets the processor fetch many of them at once.
        for i in range(len(batch)):
            row = np.uint64(batch[i])
            fetched[i] = dense[row, 0] + dense[row, n_columns - 1] + labels[row]
        for row in batch:
            values, label = dense[row], places[labels[row]]
            for column in range(n_columns):
                counts[np.uint64((offsets[column] + values[column]) * n + label)] += 1
            for column in range(n_columns if is_small else 0):
                is_filled[np.uint64(offsets[column] + values[column])] = True
    for place in range(0 if is_small else len(is_filled)):
        is_filled[place] = True
    return n_columns  # type: ignore[no-any-return]


@kernel
def _count_stored(
    stored: Stored, rows: Ints, labels: Ints, places: Ints, totals: Ints, tally: Tally
) -> int:
    """Only the columns in which these rows store a value are counted, and listed."""
    indptr, columns, bins, zero_bins = stored
    counts, is_filled, listed = tally
    n, n_listed = len(totals), 0
    for row in rows:
        label = places[labels[row]]
        for i in range(indptr[row], indptr[row + 1]):
            zero = zero_bins[columns[i]]
            if not is_filled[zero]:
                listed[n_listed] = columns[i]
                n_listed += 1
                for other in range(n):
                    counts[zero * n + other] = totals[other]
            is_filled[zero] = is_filled[bins[i]] = True
            counts[zero * n + label] -= 1
            counts[bins[i] * n + label] += 1
    return n_listed


@kernel
def score_cells(
    dense: Ints,
    stored: Stored,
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
    listed = np.arange(n_columns)
    tally = counts, is_filled, listed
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
        own_rows = rows[starts[cell] : starts[cell + 1]]
        if len(dense):
            n_listed = _count_dense(dense, own_rows, labels, places, n, offsets, tally)
        else:
            n_listed = _count_stored(stored, own_rows, labels, places, own_totals, tally)

        for column in listed[:n_listed]:
            missing, n_filled = offsets[column + 1] - 1, 0
            for place in range(offsets[column], missing):
                filled[n_filled] = place
                n_filled += is_filled[np.uint64(order[np.uint64(place)])]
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
def split_cells(rows: Ints, labels: Ints, says_no: Bools, starts: Ints, totals: Ints) -> Ints:
    """Put each cell's rows that answer yes first; tally them in ``totals[cell, side, class]``.

    ``labels`` and ``says_no`` are in the order of ``rows``.
    """
    parted, later = np.empty_like(rows), np.empty_like(rows)
    for cell in range(len(starts) - 1):
        first, n_later = starts[cell], 0
        for i in range(starts[cell], starts[cell + 1]):
            row, side = rows[i], 1 if says_no[i] else 0
            parted[first] = later[n_later] = row
            first += 1 - side
            n_later += side
            totals[cell, side, labels[i]] += 1
        for i in range(n_later):
            parted[first + i] = later[i]
    return parted
