"""The prior weights of greedy trees.

A :class:`TreePrior` is made from the code book alone. A cell's weights depend on the splits above
it and on the reference rows, so nothing here can depend on a counted row that is not named.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.code_book import CodeBook
from ..._binning.histograms import BinnedTable, Histogram, bin_table
from ..._binning.sums import ColumnReader
from ..._kernels.cell_weights import BEST_GAIN, COLUMN, INFORMED
from ..._models.splits import CategorySet, Cut, IsMissing, Split, WeightedSum
from ..._models.tree import Tree
from .cut_prior import TRUST, CutWeights, weigh_cuts, whole_reach
from .ledger_prior import SplitCost, TreeCost, TreeLedger
from .scoring import Scorer
from .set_prior import blind_log_weight, informed_log_weight
from .sum_prior import SumMenu, SumPrior

# Tuned for tightness. Any values give a true bound.
_PURE_ODDS, _PURE_ODDS_PER_LOG_ROW = -0.4, -0.7  # log odds of splitting a cell
_MIXED_ODDS, _MIXED_ODDS_PER_EVIDENCE, _MOST_ODDS = -1.8, 0.35, 3.0
_TO_USED, _TO_HELPFUL, _TO_ALL = 0.1, 0.2, 0.05  # the columns' weight that moves at each split
_INHERITED_ROWS = 0.7  # the weight of the class shares of the cells above
_MOST_BLIND_ROWS = 20_000  # that a prior which is not informed follows down the tree


@dataclass(slots=True)
class Cell:
    rows: Ints  # the reference rows inside
    class_rows: Ints
    expected: Floats  # class shares, from the reference rows of the cells above
    reach: dict[int, tuple[int, int, int]]  # of the columns that the path has narrowed
    alive: dict[int, Bools]  # of the categorical ones among them: the bins that reach the cell
    column_prior: Floats
    evidence: float | None = None  # for splitting; `offer` works it out

    @property
    def is_mixed(self) -> bool:
        return len(self.rows) > max(self.class_rows.tolist(), default=0)


class Offer(NamedTuple):
    """The weights of all splits of one cell."""

    cuts: CutWeights
    histogram: Histogram  # of its reference rows, if a column has categories
    sums: SumMenu | None


class TreePrior:
    """With ``informed=False`` no weight follows the reference rows' labels; only sums do."""

    def __init__(
        self,
        book: CodeBook,
        *,
        informed: bool = True,
        max_terms: float = 1,
        least_sum_rows: float = 0,
    ) -> None:
        self.book, self._informed, self.has_sums = book, informed, max_terms > 1
        self._bins = bins = book.bins
        self._n_classes = max(book.n_classes, 1)
        self._scorer = Scorer(bins, np.ones(self._n_classes), Scorer.listed_in(bins))
        self._reader = ColumnReader(book.encoder, book.table)
        self._sums = SumPrior(book, self._reader, max_terms, informed) if max_terms > 1 else None
        self._least_sum_rows = least_sum_rows
        self._reach = whole_reach(bins, missing=True)
        for column in book.encoder.categories:
            self._reach[:, column] = self._set_reach(column, self._alive(None, column))
        self._no_rows = Histogram(np.arange(0), np.arange(0), self._n_classes)
        # The chance of a kind of value that none of the reference rows has.
        self._surprise = min(2 / (book.n_rows + 2), 0.5)

    def ledger(self, tree: Tree) -> TreeLedger:
        """What a finished tree costs. Raises ValueError if this prior gives it no weight."""
        cells, costs = {0: self.root()}, list[SplitCost | None]()
        leaves = []
        for node, split in enumerate(tree.splits):
            cell, cost = cells.pop(node), None
            if split is not None:
                cost, *below = self.divide(cell, self.offer(cell), split)
                cells.update(zip(tree.children[node].tolist(), below, strict=True))
            costs.append(cost)
            leaves.append(self.as_leaf(cell))
        return TreeCost.of(self.book, tree.children, costs, leaves).ledger(tree)

    def root(self) -> Cell:
        n_rows, n_columns = self.book.n_rows, self.book.table.n_columns
        count = n_rows if self._informed or self.has_sums else min(n_rows, _MOST_BLIND_ROWS)
        rows = (np.arange(count) * n_rows // max(count, 1)).astype(np.uint32)
        shares = np.full(self.book.n_classes, 1 / self._n_classes)
        return Cell(rows, self._class_rows(rows), shares, {}, {}, np.full(n_columns, 1 / n_columns))

    def offer(self, cell: Cell, *, with_sums: bool = True) -> Offer:
        """Without sums it is cheaper, and fit only to steer a search."""
        is_mixed = cell.is_mixed and (self._informed or (self.has_sums and with_sums))
        is_read = is_mixed or (len(cell.rows) > 0 and bool(self.book.encoder.categories))
        counts = self.binned.count(cell.rows) if is_read else self._no_rows
        class_rows = cell.class_rows if is_mixed else np.zeros(self._n_classes, dtype=np.int64)
        gains = self._scorer.gains(counts if is_mixed else self._no_rows, class_rows)
        reach = self._reach.copy()
        for column, own in cell.reach.items():
            reach[:, column] = own
        trust = TRUST * (is_mixed and self._informed)
        cuts = weigh_cuts(self._bins, gains, self.book.has_missing, reach, cell.column_prior, trust)
        sums = None
        if (
            self._sums is not None
            and is_mixed
            and with_sums
            and len(cell.rows) >= self._least_sum_rows
        ):
            sums = self._sums.menu(cell.rows, cell.class_rows, cuts)
        cell.evidence = cuts.evidence if sums is None else max(cuts.evidence, sums.cuts.evidence)
        return Offer(cuts, counts if self.book.encoder.categories else self._no_rows, sums)

    def as_leaf(self, cell: Cell) -> tuple[float, Ints, Floats]:
        """The log odds of splitting rather than stopping, and what sets the labels' weights."""
        if not self._informed:
            even = np.full(self.book.n_classes, 1 / self._n_classes)
            return _PURE_ODDS, np.zeros_like(cell.class_rows), even
        odds = _PURE_ODDS + _PURE_ODDS_PER_LOG_ROW * math.log1p(len(cell.rows))
        if cell.is_mixed:
            if cell.evidence is None:
                self.offer(cell)
            assert cell.evidence is not None
            odds = min(_MIXED_ODDS + _MIXED_ODDS_PER_EVIDENCE * cell.evidence, _MOST_ODDS)
        return odds, cell.class_rows, cell.expected

    def usual_route(self, cell: Cell, split: Split) -> bool:
        """Whether missing values go left when nothing speaks for a side: with the larger one."""
        return 2 * int(np.count_nonzero(self._sends_left(cell, split))) > len(cell.rows)

    def usual_side(self, cell: Cell, offer: Offer, column: int, left: Bools) -> bool:
        """Whether the bins marked ``left`` hold more reference rows than the others.

        A tie goes with the first item, so that the answer turns round with the marks.
        """
        bins, _, counts = offer.histogram.between(*self._bins.offsets[column : column + 2])
        lead = 2 * counts[left[bins]].sum() - len(cell.rows)
        return bool(lead > 0 or (lead == 0 and left[self._items(cell, column)][:1].any()))

    def reachable(self, cell: Cell, column: int) -> Bools:
        """The listed categories that reach the cell."""
        return self._alive(cell, column)[:-2]

    def divide(self, cell: Cell, offer: Offer, split: Split) -> tuple[SplitCost, Cell, Cell]:
        """The cost of a split, and the two cells that it makes."""
        goes_left = self._sends_left(cell, split)
        reaches, alives = (dict(cell.reach), dict(cell.reach)), (cell.alive, cell.alive)
        is_usual = split.missing_left == (2 * np.count_nonzero(goes_left) > len(cell.rows))
        if isinstance(split, WeightedSum):
            cost = SplitCost(math.inf, 0.0, 0.0) if offer.sums is None else offer.sums.cost(split)
            cost = cost._replace(route=self._route_of_sum(cell, split, is_usual))
        elif isinstance(split, CategorySet):
            cost, sides = self._divide_categories(cell, offer, split)
            alives = {**cell.alive, split.column: sides[0]}, {**cell.alive, split.column: sides[1]}
            for reach, alive in zip(reaches, sides, strict=True):
                reach[split.column] = self._set_reach(split.column, alive)
        else:
            assert isinstance(split, (Cut, IsMissing))
            cost, *ranges = self._divide_numbers(offer.cuts, split, is_usual)
            reaches[0][split.column], reaches[1][split.column] = ranges
        if offer.sums is not None and not isinstance(split, WeightedSum):
            cost = cost._replace(column=cost.column - math.log1p(-offer.sums.share))

        gains = offer.cuts.table[BEST_GAIN] * self._informed
        prior = _column_prior_below(cell.column_prior, gains, split.used_columns)
        expected = cell.class_rows + _INHERITED_ROWS * cell.expected
        expected /= len(cell.rows) + _INHERITED_ROWS
        rows = cell.rows.compress(goes_left), cell.rows.compress(~goes_left)
        class_rows = self._class_rows(rows[0])
        left = Cell(rows[0], class_rows, expected, reaches[0], alives[0], prior)
        right = Cell(rows[1], cell.class_rows - class_rows, expected, reaches[1], alives[1], prior)
        return cost, left, right

    def _sends_left(self, cell: Cell, split: Split) -> Bools:
        """The book's encoder reads a category that is only named as new, so it goes right."""
        if not len(cell.rows):
            return np.zeros(0, dtype=bool)
        if isinstance(split.feature, int):
            return split.sends_left(self._reader.column(split.feature, cell.rows))
        return split.sends_left(self._reader.columns(np.array(split.used_columns), cell.rows).T)

    def _route_of_sum(self, cell: Cell, split: WeightedSum, is_usual: bool) -> float:
        """Infinities can make a sum missing too. The route then moves rows, and so ``is_usual``."""
        columns = np.array(split.columns)
        totals = split.feature.of(self._reader.columns(columns, cell.rows).T)
        if self.book.has_missing[columns].any() or np.isnan(totals).any():
            return math.log(2)
        return self._follower_nats(is_usual)

    def _divide_numbers(
        self, cuts: CutWeights, split: Cut | IsMissing, is_usual: bool
    ) -> tuple[SplitCost, tuple[int, int, int], tuple[int, int, int]]:
        column = split.column
        first, stop = self._bins.offsets[column : column + 2].tolist()
        low, high, missing = cuts.reach[:, column].tolist()
        place, is_listed, route = stop - 2, True, 0.0
        named: tuple[float, ...] = ()
        if isinstance(split, Cut):
            # Bands place a cut, since they ignore rounding.
            lows, highs = self.book.rounding_bands
            band, is_listed = split.rounding_band, split.rounding_band is not None
            named = () if is_listed else (split.threshold,)
            place = first + int(lows[first:stop].searchsorted(band[0] if band else split.threshold))
            listed = lows[place], highs[place], self._bins.edges[place]
            if band and (place >= stop - 2 or (*band, split.threshold) != listed):
                route = math.inf
            elif missing:  # where none arrives, both routes are the same classifier
                has_missing = self.book.has_missing[column]
                route = math.log(2) if has_missing else self._follower_nats(is_usual)
        cut = cuts.cut_nats(column, place if is_listed else None)
        if self._bins.is_categorical[column]:
            cut = math.inf
        cost = SplitCost(cuts.column_nats(column), cut, route, named)
        left = low, min(high, place), missing * split.missing_left
        right = max(low, place + is_listed), high, missing * (not split.missing_left)
        return cost, left, right

    def _divide_categories(
        self, cell: Cell, offer: Offer, split: CategorySet
    ) -> tuple[SplitCost, tuple[Bools, Bools]]:
        """A set and its complement are one partition, and new categories lie on the right."""
        column, table = split.column, offer.cuts.table
        first, stop = self._bins.offsets[column : column + 2].tolist()
        alive, items = self._alive(cell, column), self._items(cell, column)
        members, other = np.array(split.members, dtype=np.int64), stop - first - 2
        named = members[members >= other]
        left = np.zeros(stop - first, dtype=bool)
        left[members[members < other]], left[-1] = True, split.missing_left
        # The bins that are no items are expected to follow the larger side.
        usual = self.usual_side(cell, offer, column, left)
        followers = left[-2:][(alive & ~items)[-2:]]
        route = sum(self._follower_nats(side == usual) for side in followers)

        log_weight = blind_log_weight(int(items.sum()), int(left[items].sum()))
        suggested = offer.cuts.gains.sides[first:stop][items]
        if table[INFORMED, column] > 0 and suggested.any():
            share = table[INFORMED, column] / table[COLUMN, column]
            counts = offer.histogram.table(first, stop)[items]
            informed = math.log(share) + informed_log_weight(counts, suggested, left[items])
            log_weight = float(np.logaddexp(math.log1p(-share) + log_weight, informed))
        if alive[-2]:
            log_weight -= self._follower_nats(len(named) == 0) + len(named) * math.log(2)
        elif len(named):
            log_weight = -math.inf
        to_right = alive & ~left
        left[-2] = len(named) > 0  # named categories share a bin with the new ones
        cost = SplitCost(offer.cuts.column_nats(column), -log_weight, route, tuple(named.tolist()))
        return cost, (alive & left, to_right)

    def _follower_nats(self, is_usual: bool) -> float:
        return -math.log1p(-self._surprise) if is_usual else -math.log(self._surprise)

    def _alive(self, cell: Cell | None, column: int) -> Bools:
        if cell is not None and column in cell.alive:
            return cell.alive[column]
        return np.ones(self._bins.n_cuts[column] + 2, dtype=bool)

    def _set_reach(self, column: int, alive: Bools) -> tuple[int, int, int]:
        """``weigh_splits`` takes a column of categories to be open if its reach has two bins."""
        n_items = np.count_nonzero(alive[:-2]) + (alive[-1] and self.book.has_missing[column])
        first = int(self._bins.offsets[column])
        return first, first + int(n_items > 1), 0

    def _items(self, cell: Cell, column: int) -> Bools:
        """The bins that a set divides. Missing and unlisted categories need a reference row."""
        items = self._alive(cell, column).copy()
        items[-2:] &= self._has_unlisted[column], self.book.has_missing[column]
        return items

    @cached_property
    def binned(self) -> BinnedTable:
        book = self.book
        return bin_table(self._bins, book.encoder, book.table, book.labels, book.n_classes)

    @cached_property
    def _has_unlisted(self) -> dict[int, bool]:
        rows, categories = np.arange(self.book.n_rows), self.book.encoder.categories.items()
        return {c: bool((self._reader.column(c, rows) >= len(own)).any()) for c, own in categories}

    def _class_rows(self, rows: Ints) -> Ints:
        return np.bincount(self.book.labels.take(rows), minlength=self.book.n_classes)


def _column_prior_below(prior: Floats, gains: Floats, used: tuple[int, ...]) -> Floats:
    """Columns that have been used, or have helped the reference rows so far, grow cheaper."""
    prior = prior * (1 - _TO_USED - _TO_HELPFUL - _TO_ALL) + _TO_ALL / len(prior)
    prior += gains * (_TO_HELPFUL / (gains.sum() + len(prior)))
    for column in used:
        prior[column] += _TO_USED / len(used)
    return np.asarray(prior / prior.sum())
