"""Score rows by linear functions, and correct the weights at each mistake.

Rows are flat: ``values[starts[i] : starts[i + 1]]``, beside their ``columns`` unless they are
dense. The weights have a row for each class, which ends in the intercept.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .compile import inlined, kernel


class UpdateRule(NamedTuple):
    """With ``x`` the row followed by ``constant``, and ``u = gain @ x``, the right class gains
    ``u / (1 + damping * x @ u)`` and the wrong one loses it. A ``gain`` of one row is a diagonal.
    """

    gain: Floats
    damping: float
    constant: float


@inlined
def _score(values: Floats, columns: Ints, first: int, last: int, weights: Floats, c: int) -> float:
    total = 0.0
    if len(columns):
        for entry in range(np.uint64(first), np.uint64(last)):
            total += values[entry] * weights[c, np.uint32(columns[entry])]
    else:
        for column in range(np.uint64(last - first)):
            total += values[np.uint64(first) + column] * weights[c, column]
    return total + weights[c, weights.shape[1] - 1]  # type: ignore[no-any-return]


@inlined
def _winner(
    values: Floats, columns: Ints, first: int, last: int, weights: Floats, known: Bools
) -> int:
    """The first of the known classes with the top score, or -1 if none is known."""
    winner, top = -1, -np.inf
    for c in range(len(known)):
        if known[c]:
            score = _score(values, columns, first, last, weights, c)
            winner = c if score > top else winner
            top = max(score, top)
    return winner


@kernel
def score_rows(values: Floats, columns: Ints, starts: Ints, weights: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for c in range(len(weights)):
            out[row, c] = _score(values, columns, starts[row], starts[row + 1], weights, c)


@kernel
def classify_rows(
    values: Floats, columns: Ints, starts: Ints, weights: Floats, known: Bools, out: Ints
) -> None:
    for row in range(len(out)):
        out[row] = _winner(values, columns, starts[row], starts[row + 1], weights, known)


@kernel
def correct_weights(
    values: Floats,
    columns: Ints,
    starts: Ints,
    labels: Ints,
    start: int,
    state: tuple[Floats, Floats, Bools],
    n_updates: int,
    rule: UpdateRule,
    places: Ints,
) -> int:
    """Update at each mistake from row ``start`` on, until ``places`` is full; say how often.

    ``lag`` sums each change times the weight, in the average, of the states before it.
    """
    weights, lag, known = state
    gain, damping, constant = rule
    width = weights.shape[1]
    where, x, u = np.empty(width, np.int64), np.empty(width), np.empty(width)
    count = 0
    for row in range(start, len(labels)):
        first, last, right = starts[row], starts[row + 1], labels[row]
        wrong = _winner(values, columns, first, last, weights, known)
        if wrong == right:
            continue
        size = last - first + 1
        for k in range(size - 1):
            where[k], x[k] = columns[first + k] if len(columns) else k, values[first + k]
        where[size - 1], x[size - 1] = width - 1, constant
        for k in range(size):
            u[k] = gain[0, where[k]] * x[k] if len(gain) == 1 else 0.0
        if len(gain) > 1:  # only dense rows have a full matrix, and it is symmetric
            for k in range(size):
                entry, line = x[k], gain[k]
                if entry != 0:
                    for j in range(size):
                        u[j] += line[j] * entry
        length = 0.0
        for k in range(size):
            length += x[k] * u[k]
        factor, time = 1 / (1 + damping * max(length, 0.0)), n_updates + count + 1.0
        for k in range(size):
            change = factor * u[k]
            weights[right, where[k]] += change
            lag[right, where[k]] += change * (time * (time + 1) / 2)
            if wrong >= 0:
                weights[wrong, where[k]] -= change
                lag[wrong, where[k]] -= change * (time * (time + 1) / 2)
        known[right] = True
        places[count] = row
        count += 1
        if count == len(places):
            break
    return count
