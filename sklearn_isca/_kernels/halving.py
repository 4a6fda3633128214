"""Halve columns again and again. Interval ``k`` has the halves ``2k`` and ``2k + 1``."""

import math

import numpy as np

from .._arrays import Floats, Ints
from .compile import inlined, kernel
from .impurity import x_log_x

_TILE = 256
_CENTRING = (1.0, 3.0)  # at the first halving, and at later ones
_DECISIVE = 0.5  # of the entropy; a cut that removes so much may lie anywhere


@inlined
def _move_left(left: Ints, right: Ints, label: int, count: int, table: Floats) -> float:
    """Move rows of one class across a cut, and return the change in the classes' ``x log x``."""
    before = x_log_x(left[label], table) + x_log_x(right[label], table)
    left[label] += count
    right[label] -= count
    return x_log_x(left[label], table) + x_log_x(right[label], table) - before


@kernel
def halve_by_rank(
    columns: tuple[Floats, Ints, Ints],
    totals: Ints,
    trust: float,
    luck: float,
    table: Floats,
    places: Ints,
    gains: Floats,
) -> None:
    """Cut each of some ``SortedColumns`` between two values, then each part, and so on.

    ``totals`` counts the rows by class. ``places[j, k]`` becomes the first entry above the cut of
    interval ``k``, and stays 0 where it has one value. ``gains[j, k]`` becomes the cut's gain in
    nats. The cut is the one nearest the median, moved by ``trust`` times its gain. A gain that
    explains little counts for less away from the median, or the cuts would peel off one run of a
    class after another. The cut moves only if some gain in the interval is more than ``luck``,
    which noise alone might give. The more a gain explains, the less of that it needs.
    """
    values, labels, starts = columns
    n_intervals, n_classes = places.shape[1], len(totals)
    spans = np.zeros((2 * n_intervals, 2), dtype=np.int64)
    left, right, zeros = np.empty_like(totals), np.empty_like(totals), np.empty_like(totals)
    for column in range(len(starts) - 1):
        spans[1, 0], spans[1, 1] = starts[column], starts[column + 1]
        zero = -1  # the entry that stands for all zeros, stored or not
        for c in range(n_classes):
            zeros[c] = totals[c]
        for i in range(starts[column], starts[column + 1]):
            if values[i] == 0:
                zero = i
            else:
                zeros[labels[i]] -= 1
        for k in range(1, n_intervals):
            start, stop = spans[k, 0], spans[k, 1]
            size = n_left = place = 0
            for c in range(n_classes if start < stop else 0):
                left[c], right[c] = 0, zeros[c] * (start <= zero < stop)
                size += right[c]
            for i in range(start, stop):
                if values[i] != 0:
                    right[labels[i]] += 1
                    size += 1
            best, order = -np.inf, x_log_x(size, table)
            entropy = order + 1e-9
            for c in range(n_classes if start < stop else 0):
                entropy -= x_log_x(right[c], table)
            centring = _CENTRING[min(k - 1, 1)]
            median, best_balance, median_gain, has_evidence = 0, 0.0, 0.0, False
            for i in range(start, stop - 1):
                if values[i] != 0:
                    order += _move_left(left, right, labels[i], 1, table)
                    n_left += 1
                for c in range(n_classes if i == zero else 0):
                    order += _move_left(left, right, c, zeros[c], table)
                    n_left += zeros[c]
                if values[i] == values[i] and values[i] != values[i + 1]:
                    gain = order - x_log_x(n_left, table) - x_log_x(size - n_left, table)
                    balance = 4 * n_left * (size - n_left) / (size * size)
                    unexplained = max(1 - gain / (_DECISIVE * entropy), 0.0)
                    log_balance = math.log(balance)
                    pull = gain * math.exp(centring * unexplained * log_balance)
                    score = trust * pull + log_balance
                    if score > best + 1e-9:
                        best, place, gains[column, k] = score, i + 1, gain
                    if balance > best_balance:
                        median, best_balance, median_gain = i + 1, balance, gain
                    has_evidence |= gain > luck * unexplained
            if not has_evidence:
                place, gains[column, k] = median, median_gain
            places[column, k] = place
            if place == 0:
                start = stop = 0
            spans[2 * k, 0], spans[2 * k, 1] = start, place
            spans[2 * k + 1, 0], spans[2 * k + 1, 1] = place, stop


@kernel
def locate(block: Floats, cuts: Floats, n_levels: int, codes: Ints) -> None:
    """Find each value's finest interval, by the test that a fitted tree makes. NaN goes up."""
    values = np.empty(_TILE)
    found = np.empty(_TILE, dtype=np.uint64)
    for first in range(0, block.shape[0], _TILE):
        size = min(_TILE, block.shape[0] - first)
        for column in range(block.shape[1]):
            own = cuts[column]
            for i in range(size):
                values[i] = block[first + i, column]
                found[i] = 1
            for _ in range(n_levels):
                for i in range(size):
                    found[i] += found[i] + np.uint64(not values[i] <= own[found[i]])
            for i in range(size):
                codes[first + i, column] = found[i]
