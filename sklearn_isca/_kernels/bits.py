"""Count and score yes-or-no questions over cells of rows.

``layout`` is ``(offsets, order, spans)``: where each column's bins start, the bins in the order in
which questions take them, and for each question the start and stop of its run in that order and
one further bin, or -1.
"""

import math

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel

Layout = tuple[Ints, Ints, Ints]

ERROR, GINI, ENTROPY = range(3)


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
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def add_losses(left: Ints, totals: Ints, weights: Floats, criterion: int, losses: Floats) -> None:
    """Add the loss of one cell's two sides to each question's.

    A class of negative weight counts by the weight's size, and is never a side's label.
    """
    n_classes = len(totals)
    loss = 0.0
    for bit in range(len(left)):
        changed = bit == 0
        for label in range(n_classes):
            changed |= left[bit, label] != left[max(bit - 1, 0), label]
        if changed:
            loss = 0.0
            for side in range(2):
                size = part = 0.0
                for label in range(n_classes):
                    count = totals[label] - left[bit, label] if side else left[bit, label]
                    mass = count * weights[label]
                    size += abs(mass)
                    if criterion == ERROR:
                        part = max(part, mass)
                    else:
                        part += mass * mass if criterion == GINI else _x_log_x(abs(mass))
                if criterion == ERROR:
                    loss += size - part
                elif criterion == ENTROPY:
                    loss += _x_log_x(size) - part
                elif size > 0:
                    loss += 2 * (size - part / size)  # about the entropy's scale
        losses[bit] += loss


@kernel
def score_cells(
    binned: Ints,
    rows: Ints,
    labels: Ints,
    layout: Layout,
    starts: Ints,
    totals: Ints,
    weights: Floats,
    criteria: Ints,
) -> Floats:
    """The loss, by each criterion, of asking each question in the cells that are not pure."""
    n_bits = len(layout[2])
    losses = np.zeros((len(criteria), n_bits))
    left = np.empty((n_bits, totals.shape[1]), dtype=np.int64)
    for cell in range(len(totals)):
        n_present = 0
        for count in totals[cell]:
            n_present += count > 0
        if n_present > 1:
            count_left(binned, rows[starts[cell] : starts[cell + 1]], labels, layout, left)
            for place in range(len(criteria)):
                add_losses(left, totals[cell], weights, criteria[place], losses[place])
    return losses


@kernel
def split_cells(
    binned: Ints, rows: Ints, labels: Ints, starts: Ints, column: int, yes: Bools, totals: Ints
) -> Ints:
    """Put each cell's rows that answer yes first; tally them in ``totals[cell, side, class]``."""
    parted, later = np.empty_like(rows), np.empty_like(rows)
    for cell in range(len(starts) - 1):
        first, n_later = starts[cell], 0
        for row in rows[starts[cell] : starts[cell + 1]]:
            side = 1 - np.int64(yes[binned[row, column]])
            parted[first] = later[n_later] = row
            first += 1 - side
            n_later += side
            totals[cell, side, labels[row]] += 1
        for i in range(n_later):
            parted[first + i] = later[i]
    return parted
