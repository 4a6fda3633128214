"""The price of dividing a column's categories in two. It reads reference rows only."""

from __future__ import annotations

import math

import numpy as np

from ..._arrays import Bools, Ints

_UNDIVIDED = 0.01  # all listed categories on one side: the split is about gaps or new ones
_LEAST_CHANCE = 0.01  # that a category goes against its reference rows


def blind_log_weight(n_items: int, n_left: int) -> float:
    """Over unordered partitions: the smaller side's size ``k`` weighs ``1/k``, then any set."""
    smaller = min(n_left, n_items - n_left)
    if smaller == 0:
        return math.log(_UNDIVIDED) if n_items > 1 else 0.0
    n_sets = (
        math.lgamma(n_items + 1) - math.lgamma(smaller + 1) - math.lgamma(n_items - smaller + 1)
    )
    if 2 * smaller == n_items:
        n_sets -= math.log(2)
    harmonic = sum(1 / size for size in range(1, n_items // 2 + 1))
    return math.log((1 - _UNDIVIDED) / (smaller * harmonic)) - n_sets


def informed_log_weight(counts: Ints, suggested: Bools, left: Bools) -> float:
    """Over unordered partitions: each category leans to the side that its labels resemble.

    ``counts`` holds the reference rows by category and class, and ``suggested`` their best split.
    """
    sides = np.array([suggested, ~suggested]) @ counts + 0.5
    sizes = sides.sum(axis=1)
    size_odds = math.log(sizes[0] / sizes[1])
    log_odds = counts @ (np.log(sides[0] / sides[1]) - size_odds) + size_odds / 2
    chance = 0.5 + (0.5 - _LEAST_CHANCE) * np.tanh(log_odds / 2)
    chance = np.where(left, chance, 1 - chance)
    return float(np.logaddexp(np.log(chance).sum(), np.log1p(-chance).sum()))
