"""The price of dividing a column's categories in two. It reads reference rows only."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.code_book import CodeBook
from ..._kernels.cell_weights import COLUMN, CUT_NATS, INFORMED, N_NAMED, ROUTE_NATS
from ..._models.splits import CategorySet

_UNDIVIDED = 0.01  # all listed categories on one side: the split is about gaps or new ones
_LEAST_CHANCE = 0.01  # that a category goes against its reference rows


class Categories(NamedTuple):
    """One column in one cell. Its last two bins are for unlisted categories and missing values."""

    alive: Bools  # the bins that reach the cell
    items: Bools  # those among them that a set divides
    counts: Ints  # of the reference rows, by bin and class

    def usual_side(self, left: Bools) -> bool:
        """Whether the bins marked ``left`` hold more reference rows than the others.

        A tie goes with the first item, so that the answer turns round with the marks.
        """
        lead = 2 * self.counts[left].sum() - self.counts.sum()
        return bool(lead > 0 or (lead == 0 and left[self.items][:1].any()))

    def price(
        self,
        split: CategorySet,
        weights: Floats,
        suggested: Bools,
        follower_nats: tuple[float, float],
        cost: Floats,
    ) -> tuple[Bools, Bools]:
        """Fill in the ``cost``, and return the bins that reach each side.

        ``weights`` is the column's part of the cell's table, and ``suggested`` the set that is best
        for its reference rows. A set and its complement are one partition, and new categories lie
        on the right.
        """
        alive, items, counts = self
        members, other = np.array(split.members, dtype=np.int64), len(alive) - 2
        n_named = int(np.count_nonzero(members >= other))
        left = np.zeros(len(alive), dtype=bool)
        left[members[members < other]], left[-1] = True, split.missing_left
        # The bins that are no items are expected to follow the larger side.
        usual, followers = self.usual_side(left), left[-2:][(alive & ~items)[-2:]].tolist()
        cost[ROUTE_NATS] = sum(follower_nats[side != usual] for side in followers)

        log_weight = blind_log_weight(int(items.sum()), int(left[items].sum()))
        if weights[INFORMED] > 0 and suggested[items].any():
            share = weights[INFORMED] / weights[COLUMN]
            informed = informed_log_weight(counts[items], suggested[items], left[items])
            log_weight = np.logaddexp(math.log1p(-share) + log_weight, math.log(share) + informed)
        if alive[-2]:
            log_weight -= follower_nats[n_named > 0] + n_named * math.log(2)
        elif n_named:
            log_weight = -math.inf
        cost[CUT_NATS], cost[N_NAMED] = -log_weight, n_named
        to_right = alive & ~left
        left[-2] = n_named > 0  # named categories share a bin with the new ones
        return alive & left, to_right


def is_open(book: CodeBook, column: int, alive: Bools) -> bool:
    """Whether two listed categories reach a cell, or one and a missing value that the book has."""
    return bool(np.count_nonzero(alive[:-2]) + (alive[-1] and book.has_missing[column]) > 1)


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
