"""Propose the rules that are worth a closer look, from histograms of the loss's slopes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import gammaln

from ..._arrays import Bools, Floats, Ints
from ..._kernels.card import screen_cuts, screen_sets
from ..._models.card import Premise, Side
from ..._models.splits import CategorySet, ColumnSplit, Cut, IsMissing
from .logistic import RIDGE
from .rows import CardRows

_LARGEST_SET = 25  # categories in one condition, so that the card stays short
_POOL = 12  # columns, or pairs of a rule and a column, that are judged exactly at each step


class Proposer:
    """``signs`` constrains the table's columns, and ``rate`` is the charge for a nat of choice."""

    def __init__(self, rows: CardRows, signs: dict[int, int], rate: float) -> None:
        self._rows, self._rate, bins = rows, rate, rows.bins
        self._signs = np.array([signs.get(column, 0) for column in rows.columns.tolist()])
        self._column = bins.column
        self._is_category = bins.is_categorical[self._column]
        # The nats for choosing a cut, or a set of so many categories as the bin's place tells.
        n_items = np.add.reduceat(rows.bin_sizes > 0, bins.offsets[:-1], dtype=int)[self._column]
        size = np.minimum(np.arange(len(n_items)) - bins.offsets[self._column] + 1, n_items)
        of_sets = gammaln(n_items + 1) - gammaln(size + 1) - gammaln(n_items - size + 1)
        of_cuts = np.log(np.maximum(bins.n_cuts[self._column], 1)) * bins.is_cut
        self._nats = np.where(self._is_category, of_sets, of_cuts) + math.log(len(rows.columns))
        self._charges, self._flat_bins = rate * self._nats, dict[ColumnSplit, int]()
        self._charges[self._is_category & (np.minimum(size, n_items - size) > _LARGEST_SET)] = (
            np.inf
        )

    def nats(self, premise: Premise) -> float:
        """The logarithm of the number of conditions from which this rule's were chosen."""
        return sum(self._nats[self._flat_bins[side.split]] for side in premise)

    def propose(
        self, premises: Sequence[Premise], members: Bools, slopes: Floats, max_conditions: int
    ) -> Iterator[Premise]:
        """A new rule has one condition, or adds one to a rule of the card or to its opposite."""
        rows = self._rows
        whole = rows.sum_by_bin(slopes, rows.everyone)
        parents: dict[Premise, Floats] = {(): whole}
        for premise, own in zip(premises, members, strict=True):
            if len(premise) < max_conditions:
                parents[premise] = rows.sum_by_bin(slopes, own)
            if len(premise) == 1 < max_conditions:
                rest = whole - parents[premise]
                opposite = (Side(premise[0].split, not premise[0].left),)
                parents[opposite] = rest * (rest[:, 1:] > 1e-9)
        screened = [self._screen(parent, sums, premises) for parent, sums in parents.items()]
        nets, listed = np.concatenate([best[:, 0] for best, _ in screened]), list(parents.items())
        for flat in np.argsort(-nets, kind="stable")[:_POOL].tolist():
            if nets[flat] == -np.inf:
                return
            number, place = divmod(flat, len(rows.columns))
            (parent, sums), (best, order) = listed[number], screened[number]
            side = self._side(place, int(best[place, 1]), bool(best[place, 2]), sums, order)
            for left in (side.left, not side.left) if parent else (side.left,):
                sides = (*parent, Side(side.split, left))
                yield tuple(sorted(sides, key=lambda own: own.split.column))

    def _screen(
        self, parent: Premise, sums: Floats, premises: Sequence[Premise]
    ) -> tuple[Floats, Ints]:
        """The best condition on each column within ``parent``, and the order of the categories."""
        rows, bins = self._rows, self._rows.bins
        is_taken = np.zeros(len(sums), dtype=bool)
        for premise in () if parent else premises:
            if len(premise) == 1 and isinstance(cut := premise[0].split, Cut):
                is_taken[self._flat_bins[cut]] = True
        best = screen_cuts(sums, bins.offsets, is_taken, self._signs, self._charges, RIDGE)
        order = np.flatnonzero(self._is_category)
        if len(order):
            leaning = self._is_category * sums[:, 0] / (sums[:, 1] + RIDGE)
            order = np.lexsort((leaning, self._column))
            of_sets = screen_sets(sums, bins.offsets, order, self._charges, RIDGE)
            best[bins.is_categorical] = of_sets[bins.is_categorical]
        best[[rows.places[side.split.column] for side in parent], 0] = -np.inf
        best[:, 0] -= self._rate * self.nats(parent)
        return best, order

    def _side(self, place: int, end: int, missing_left: bool, sums: Floats, order: Ints) -> Side:
        """The side with fewer rows. So values that the rows lack get no points."""
        rows, column = self._rows, int(self._rows.columns[place])
        first, stop = rows.bins.offsets[place : place + 2].tolist()
        sizes, is_held = rows.bin_sizes[first:stop], sums[first:stop, 1] > 0
        left, half = np.zeros(stop - first, dtype=bool), sizes.sum() / 2
        if rows.bins.is_categorical[place]:
            left[order[first : first + end + 1] - first] = True
            left &= is_held
            end = int(left.sum()) - 1
            if left[-2] or (not is_held[-2] and sizes[left].sum() > half):
                left = is_held & ~left  # unlisted categories lie on the right
            listed = tuple(np.flatnonzero(left[:-2]).tolist())
            side = Side(CategorySet(column, listed, bool(left[-1])), sizes[left].sum() <= half)
        elif end == len(left) - 2:
            side = Side(IsMissing(column), False)
        else:
            below = sizes[: end + 1].sum()
            missing_left = missing_left if is_held[-1] else bool(below > half)
            cut = Cut(column, float(rows.bins.edges[first + end]), missing_left)
            side = Side(cut, below + missing_left * sizes[-1] <= half)
        # The bin that a cut ends, or the one whose place tells the size of a set.
        self._flat_bins.setdefault(side.split, first + end)
        return Side(side.split, bool(side.left))
