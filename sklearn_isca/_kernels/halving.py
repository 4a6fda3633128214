"""Halve columns again and again. Interval ``k`` has the halves ``2k`` and ``2k + 1``."""

import math

import numpy as np

from .._arrays import Floats, Ints
from .compile import kernel

_TILE = 256


@kernel
def halve_by_rank(
    ordered: Floats, labels: Ints, n_classes: int, trust: float, places: Ints, gains: Floats
) -> None:
    """Cut each row of ``ordered`` (NaN last) at a gap, then each part, and so on.

    ``places[j, k]`` becomes the first entry above the cut of interval ``k``, and stays 0 where
    it has no gap. The gap is the one nearest the median, moved towards one that parts the
    labels by ``trust`` times its gain in nats. ``gains[j, k]`` becomes that gain.
    """
    n_values, n_intervals = ordered.shape[1], places.shape[1]
    x_log_x = np.zeros(n_values + 1)
    for count in range(1, n_values + 1):
        x_log_x[count] = count * math.log(count)
    spans = np.zeros((2 * n_intervals, 2), dtype=np.int64)
    left, right = np.zeros(n_classes, dtype=np.int64), np.zeros(n_classes, dtype=np.int64)
    for column in range(ordered.shape[0]):
        values, own = ordered[column], labels[column]
        spans[1, 1] = n_values
        for k in range(1, n_intervals):
            start, stop = spans[k, 0], spans[k, 1]
            for i in range(start, stop):
                right[own[i]] += 1
            best, place, order = -np.inf, 0, x_log_x[stop - start]
            for i in range(start + 1, stop):
                c = own[i - 1]
                order += x_log_x[left[c] + 1] - x_log_x[left[c]]
                order += x_log_x[right[c] - 1] - x_log_x[right[c]]
                left[c] += 1
                right[c] -= 1
                if values[i - 1] == values[i - 1] and values[i - 1] != values[i]:
                    gain = order - x_log_x[i - start] - x_log_x[stop - i]
                    score = trust * gain + math.log((i - start) * (stop - i))
                    if score > best + 1e-12:
                        best, place, gains[column, k] = score, i, gain
            for i in range(start, stop):
                left[own[i]] = right[own[i]] = 0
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
