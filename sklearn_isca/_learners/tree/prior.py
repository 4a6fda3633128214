"""The weights of greedy trees.

A :class:`TreePrior` is made from the code book alone. A cell's prices depend on the splits above
it and on the reference rows, so nothing here can depend on a counted row that is not named.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._data import CodeBook
from ..._kernels.cell_weights import weigh_splits
from ..._kernels.histograms import count_bins
from ..._models.splits import CategorySet, ColumnSplit, Cut
from .scoring import Scorer
from .set_prior import blind_log_weight, informed_log_weight

# Tuned for tightness. Any values give a true bound.
_TRUST = 0.9  # the share of the splits' weight that the reference rows' gains tilt
_SHARPNESS = 3.0
_PURE_ODDS, _PURE_ODDS_PER_LOG_ROW = -0.4, -0.7  # log odds of splitting a cell
_MIXED_ODDS, _MIXED_ODDS_PER_EVIDENCE, _MOST_ODDS = -1.2, 0.25, 3.0
_TO_USED, _TO_HELPFUL, _TO_ALL = 0.1, 0.2, 0.05  # the columns' weight that moves at each split
_INHERITED_ROWS = 2.0  # the weight of the class shares of the cells above


class SplitCost(NamedTuple):
    """Nats, without those of the ``names`` pointers to rows."""

    column: float
    cut: float
    route: float
    names: int


class SplitWeights(NamedTuple):
    """What ``weigh_splits`` returns; then the reference histogram and its best sets."""

    cuts: Floats
    columns: Floats
    informed: Floats
    best_gains: Floats
    evidence: float
    counts: Ints
    sides: Bools


@dataclass(slots=True)
class Cell:
    rows: Ints  # the reference rows inside
    class_rows: Ints
    expected: Floats  # class shares, from the reference rows of the cells above
    alive: Bools  # the book's bins that reach into the cell
    column_prior: Floats
    weights: SplitWeights | None = None  # once they have been worked out

    @property
    def is_mixed(self) -> bool:
        return len(self.rows) > max(self.class_rows.tolist(), default=0)


class TreePrior:
    """With ``informed=False`` the weights ignore the reference rows' labels."""

    def __init__(self, book: CodeBook, *, informed: bool = True) -> None:
        self.book = book
        self._bins = bins = book.bins
        self._n_classes = max(book.n_classes, 1)
        self._informed = informed
        self._scorer = Scorer(bins, Scorer.listed_in(book), np.ones(self._n_classes))
        self._values: dict[int, Floats] = {}
        self._no_gains = np.full(len(bins.edges), -np.inf), np.zeros(len(bins.edges), dtype=bool)
        # The chance of a kind of value that none of the reference rows has.
        self._surprise = min(2 / (book.n_rows + 2), 0.5)

    def root(self) -> Cell:
        rows = np.arange(self.book.n_rows if self._informed else 0, dtype=np.uint32)
        shares = np.full(self.book.n_classes, 1 / self._n_classes)
        alive, n_columns = np.ones(len(self._bins.edges), dtype=bool), self.book.table.n_columns
        return Cell(rows, self._class_rows(rows), shares, alive, np.full(n_columns, 1 / n_columns))

    def weigh(self, cell: Cell) -> SplitWeights:
        if cell.weights is None:
            cell.weights = self._weigh(cell)
        return cell.weights

    def _weigh(self, cell: Cell) -> SplitWeights:
        book, bins = self.book, self._bins
        counts = count_bins(book.binned, book.labels, cell.rows, bins.offsets, self._n_classes)
        is_mixed = cell.is_mixed
        gains, sides = self._scorer.gains(counts, cell.class_rows) if is_mixed else self._no_gains
        weights = weigh_splits(
            gains,
            bins.offsets,
            bins.is_categorical,
            book.has_gaps,
            book.cut_weights,
            cell.alive,
            cell.column_prior,
            _TRUST if is_mixed else 0.0,
            _SHARPNESS,
        )
        return SplitWeights(*weights, counts, sides)

    def split_log_odds(self, cell: Cell) -> float:
        """The log of the weight of splitting the cell over that of stopping there."""
        if not cell.is_mixed:
            return _PURE_ODDS + _PURE_ODDS_PER_LOG_ROW * math.log1p(len(cell.rows))
        return min(_MIXED_ODDS + _MIXED_ODDS_PER_EVIDENCE * self.weigh(cell).evidence, _MOST_ODDS)

    def usual_route(self, cell: Cell, column: int, threshold: float) -> bool:
        """Whether missing values go left at a cut when nothing speaks for a side."""
        left = np.count_nonzero(self._column(column).take(cell.rows) <= threshold)
        return bool(2 * left > len(cell.rows))

    def usual_side(self, cell: Cell, weights: SplitWeights, column: int, left: Bools) -> bool:
        """Whether the bins marked ``left`` hold more reference rows than the others.

        A tie goes with the first item, so that the answer turns round with the marks.
        """
        sizes = weights.counts[self._own_bins(column)].sum(axis=1)
        lead = sizes[left].sum() - sizes[~left].sum()
        return bool(lead > 0 or (lead == 0 and left[self._items(cell, column)][:1].any()))

    def divide(
        self, cell: Cell, weights: SplitWeights, split: ColumnSplit
    ) -> tuple[SplitCost, Cell, Cell]:
        """The price of a split, and the two cells that it makes."""
        column = split.column
        own = self._own_bins(column)
        to_left, to_right = self._reach(split, own)
        if isinstance(split, CategorySet):
            price = self._set_price(cell, weights, split, own, to_left)
            goes_left = to_left[self.book.binned[cell.rows, column]]
            if price.names:  # named categories share a bin with the new ones, which go right
                goes_left &= self.book.binned[cell.rows, column] != len(to_left) - 2
        else:
            price = self._cut_price(cell, weights, split, own)
            goes_left = split.sends_left(self._column(column).take(cell.rows))

        prior = _column_prior_below(cell.column_prior, weights.best_gains, column)
        expected = cell.class_rows + _INHERITED_ROWS * cell.expected
        expected /= len(cell.rows) + _INHERITED_ROWS
        children = []
        for reach, is_inside in (to_left, goes_left), (to_right, ~goes_left):
            rows = cell.rows.compress(is_inside)
            alive = cell.alive.copy()
            alive[own] &= reach
            children.append(Cell(rows, self._class_rows(rows), expected, alive, prior))
        return price, children[0], children[1]

    def _reach(self, split: ColumnSplit, own: slice) -> tuple[Bools, Bools]:
        """The bins of the split's column that reach into each side."""
        to_left = np.zeros(own.stop - own.start, dtype=bool)
        shared = None
        if isinstance(split, CategorySet):
            other = len(to_left) - 2
            to_left[[min(code, other) for code in split.members]] = True
            shared = other if to_left[other] else None
        else:
            place, is_listed = self._locate(split, own)
            to_left[: place + 1] = True
            shared = None if is_listed else place
        to_left[-1] = split.missing_left
        to_right = ~to_left
        if shared is not None:
            to_right[shared] = True
        return to_left, to_right

    def _locate(self, split: ColumnSplit, own: slice) -> tuple[int, bool]:
        """The bin that a cut ends, or lies in. Slots place it, since they ignore rounding."""
        middle, is_listed = math.inf, True  # "is missing" comes after the last number
        if isinstance(split, Cut):
            is_listed = split.rounding_band is not None
            middle = split.rounding_band[0] if split.rounding_band else split.threshold
        return int(self.book.slots[0][own].searchsorted(middle)), is_listed

    def _cut_price(
        self, cell: Cell, weights: SplitWeights, split: ColumnSplit, own: slice
    ) -> SplitCost:
        place, is_listed = self._locate(split, own)
        column_weight = weights.columns[split.column]
        cut_weight = weights.cuts[own][place if is_listed else -1] / column_weight
        if not isinstance(split, Cut):
            route = 0.0
        elif not cell.alive[own.stop - 1]:
            route = 0.0  # no missing value arrives, so both routes are the same classifier
        elif self.book.has_gaps[split.column]:
            route = math.log(2)
        else:
            usual = self.usual_route(cell, split.column, split.threshold)
            route = self._follower_nats(split.missing_left == usual)
        cut = -math.log(cut_weight) if cut_weight > 0 else math.inf
        return SplitCost(-math.log(column_weight), cut, route, int(not is_listed))

    def _set_price(
        self, cell: Cell, weights: SplitWeights, split: CategorySet, own: slice, to_left: Bools
    ) -> SplitCost:
        """A set and its complement are one partition, and new categories lie on the right."""
        column, alive, counts = split.column, cell.alive[own], weights.counts[own]
        left, items = to_left.copy(), self._items(cell, column)
        left[-2] = False
        counts, item_left = counts[items], left[items]
        # The bins that are no items are expected to follow the larger side.
        usual = self.usual_side(cell, weights, column, left)
        followers = left[-2:][(alive & ~items)[-2:]]
        route = sum(self._follower_nats(side == usual) for side in followers)

        column_weight = weights.columns[column]
        log_weight = blind_log_weight(len(item_left), int(item_left.sum()))
        suggested = weights.sides[own][items]
        if weights.informed[column] > 0 and suggested.any():
            share = weights.informed[column] / column_weight
            informed = math.log(share) + informed_log_weight(counts, suggested, item_left)
            log_weight = float(np.logaddexp(math.log1p(-share) + log_weight, informed))
        names = sum(code >= len(left) - 2 for code in split.members)
        if alive[-2]:
            log_weight -= self._follower_nats(names == 0) + names * math.log(2)
        elif names:
            log_weight = -math.inf
        return SplitCost(-math.log(column_weight), -log_weight, route, names)

    def _follower_nats(self, is_usual: bool) -> float:
        return -math.log1p(-self._surprise) if is_usual else -math.log(self._surprise)

    def _own_bins(self, column: int) -> slice:
        return slice(*self._bins.offsets[column : column + 2].tolist())

    def _items(self, cell: Cell, column: int) -> Bools:
        """The bins that a set divides. Gaps and unlisted categories need a reference row."""
        items = cell.alive[self._own_bins(column)].copy()
        items[-2:] &= self._has_unlisted[column], self.book.has_gaps[column]
        return items

    @cached_property
    def _has_unlisted(self) -> Bools:
        return np.asarray((self.book.binned == self._bins.n_cuts).any(axis=0))

    def _class_rows(self, rows: Ints) -> Ints:
        return np.bincount(self.book.labels.take(rows), minlength=self.book.n_classes)

    def _column(self, column: int) -> Floats:
        if column not in self._values:
            book = self.book
            self._values[column] = book.encoder.encode(book.table, np.array([column]))[:, 0]
        return self._values[column]


def _column_prior_below(prior: Floats, gains: Floats, used: int) -> Floats:
    """Columns that have been used, or have helped the reference rows so far, grow cheaper."""
    prior = prior * (1 - _TO_USED - _TO_HELPFUL - _TO_ALL) + _TO_ALL / len(prior)
    prior += gains * (_TO_HELPFUL / (gains.sum() + len(prior)))
    prior[used] += _TO_USED
    return np.asarray(prior / prior.sum())
