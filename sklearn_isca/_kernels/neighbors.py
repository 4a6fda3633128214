"""Find each row's nearest prototype, and add the rows that it misclassifies.

Rows and prototypes are flat, as in the perceptron's kernels, and both dense or both sparse. A
distance is the sum of squared, or absolute, differences. Every route adds them in the same
order, so a row's result does not depend on the rows beside it. Ties go to the earlier prototype.
"""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Ints
from .compile import inlined, kernel

Flat = tuple[Floats, Ints, Ints]

_TILE = 128  # rows that meet a prototype side by side


@inlined
def _size(difference: float, squared: bool) -> float:
    return difference * difference if squared else abs(difference)


@kernel
def _approach_row(
    rows: Flat, row: int, others: Flat, which: Ints, squared: bool, spread: Floats, nearest: float
) -> tuple[float, int]:
    """The nearest of ``which``, or -1 if none beats ``nearest``. ``spread`` is all 0 outside."""
    values, columns, starts = rows
    their_values, their_columns, their_starts = others
    first, last, winner, own = starts[row], starts[row + 1], -1, 0.0
    is_sparse = len(spread) > 0
    if is_sparse:
        for entry in range(first, last):
            spread[columns[entry]] = values[entry]
            own += _size(values[entry], squared)
    for other in which:
        distance, shared = 0.0, 0.0
        low, high = np.uint64(their_starts[other]), np.uint64(their_starts[other + 1])
        if is_sparse:
            for at in range(low, high):
                value = spread[np.uint32(their_columns[at])]
                distance += _size(value - their_values[at], squared)
                shared += _size(value, squared)
            distance += own - shared  # the row's columns that the prototype lacks
        else:
            for k in range(high - low):
                distance += _size(values[np.uint64(first) + k] - their_values[low + k], squared)
        if distance < nearest:
            nearest, winner = distance, other
    if is_sparse:
        for entry in range(first, last):
            spread[columns[entry]] = 0.0
    return nearest, winner


@kernel
def approach_by_rows(
    rows: Flat,
    prototypes: Flat,
    which: Ints,
    squared: bool,
    spread: Floats,
    distances: Floats,
    winners: Ints,
) -> None:
    """Lower ``distances``, and set ``winners``, where one of ``which`` is nearer."""
    for row in range(len(winners)):
        distances[row], winner = _approach_row(
            rows, row, prototypes, which, squared, spread, distances[row]
        )
        if winner >= 0:
            winners[row] = winner


@kernel
def approach_by_tiles(
    rows: Floats, prototypes: Floats, which: Ints, squared: bool, distances: Floats, winners: Ints
) -> None:
    """The same for dense matrices, with the rows in the lanes of the processor's vectors."""
    width = rows.shape[1]
    tile, sums = np.zeros((width, _TILE)), np.empty(_TILE)
    nearest, winner = np.zeros(_TILE), np.zeros(_TILE, np.int64)
    for first in range(0, len(rows), _TILE):
        count = min(_TILE, len(rows) - first)
        for i in range(count):
            nearest[i], winner[i] = distances[first + i], winners[first + i]
            for k in range(width):
                tile[k, i] = rows[first + i, k]
        for other in which:
            for i in range(_TILE):
                sums[i] = 0.0
            for k in range(0, width - 3, 4):
                a, b = prototypes[other, k], prototypes[other, k + 1]
                c, d = prototypes[other, k + 2], prototypes[other, k + 3]
                for i in range(_TILE):
                    total = sums[i] + _size(tile[k, i] - a, squared)
                    total += _size(tile[k + 1, i] - b, squared)
                    total += _size(tile[k + 2, i] - c, squared)
                    sums[i] = total + _size(tile[k + 3, i] - d, squared)
            for k in range(width - width % 4, width):
                a = prototypes[other, k]
                for i in range(_TILE):
                    sums[i] += _size(tile[k, i] - a, squared)
            for i in range(_TILE):
                is_nearer = sums[i] < nearest[i]
                winner[i] = other if is_nearer else winner[i]
                nearest[i] = sums[i] if is_nearer else nearest[i]
        for i in range(count):
            distances[first + i], winners[first + i] = nearest[i], winner[i]


@kernel
def condense(
    rows: Flat,
    labels: Ints,
    start: int,
    squared: bool,
    spread: Floats,
    distances: Floats,
    predicted: Ints,
    places: Ints,
) -> int:
    """Pick each mistake from row ``start`` on, until ``places`` is full; say how many.

    ``distances`` and ``predicted`` are those of the prototypes before this call. A row at
    distance 0 is passed over, since it could never win a tie.
    """
    count = 0
    for row in range(start, len(labels)):
        distance, winner = _approach_row(
            rows, row, rows, places[:count], squared, spread, distances[row]
        )
        if distance > 0 and labels[row] != (labels[winner] if winner >= 0 else predicted[row]):
            places[count] = row
            count += 1
            if count == len(places):
                break
    return count
