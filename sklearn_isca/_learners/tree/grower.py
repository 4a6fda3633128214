"""Best-first growth on histograms. Under the counting lemma, any search is free."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._data import Grid
from ..._kernels.gains import NO_SPLIT, best_bins
from ..._limits import MAX_HISTOGRAM_CELLS, refuse_past
from ..._models.splits import CategorySet, ColumnSplit, Cut, IsMissing
from ..._models.tree import LEAF
from ..._threads import ONE_THREAD
from ..training import TrainingData
from .forecast import SlopeForecast
from .node_rows import Rows, RowSorter
from .prior import Cell, SplitCost, SplitWeights, TreePrior
from .scoring import Scorer

_CHEAPEST_SPLIT = 5.0  # nats; a node with fewer errors than they cost stays a leaf
_PATIENCE = 2  # splits in a row that may gain less than their price
_GAIN_PER_ERROR, _MOST_GAIN_PER_NAT = 2.0, 1.5  # what such a split must gain
_LEAST_CELLS_FOR_THREADS = 5_000
_COARSE_CUTS = 7  # of each column that look-ahead tries, beside its best one


class Growth(NamedTuple):
    """The settings of the search."""

    criterion: str
    max_leaves: float
    max_depth: float
    min_leaf: int
    lookahead: int
    gain_per_nat: float  # a split is scored by its gain less this much for each of its nats
    least_price: float  # pruning will charge this many errors for a nat,
    penalty: float  # or this share of the bound's own slope if that is more


class GrownTree(NamedTuple):
    """A list or a row for each node; children follow their parent."""

    splits: list[ColumnSplit | None]
    prices: list[SplitCost | None]
    children: Ints
    class_rows: Ints
    reference_rows: Ints
    expected: Floats
    split_log_odds: Floats


@dataclass(slots=True)
class _Node:
    rows: Rows
    class_rows: Ints
    cell: Cell
    depth: int
    losses: int  # how many splits in a row, down to here, gained less than their price
    counts: Ints | None = None


class _Choice(NamedTuple):
    score: float
    split: ColumnSplit
    goes_left: Bools
    left_rows: Ints  # by class
    weights: SplitWeights


class Grower:
    def __init__(self, training: TrainingData, grid: Grid, code: TreePrior, growth: Growth) -> None:
        bins, book = grid.bins, training.book
        self._cells = len(bins.edges) * training.n_classes
        refuse_past(self._cells, MAX_HISTOGRAM_CELLS, "bins times classes", "Lower max_bins.")
        self._training, self._grid, self._code, self._growth = training, grid, code, growth
        self._sorter = RowSorter(training, grid)
        self._scorer = Scorer(
            bins,
            Scorer.listed_in(book),
            training.class_weights,
            growth.criterion,
            growth.min_leaf,
            growth.gain_per_nat,
            math.log(training.table.n_rows),
        )
        naming = book.bins.offsets[1:][bins.column] - 1
        self._price = growth.least_price
        self._weight_index = np.where(grid.book_bin < 0, -naming, grid.book_bin)

    def grow(self) -> GrownTree:
        rows = self._sorter.root()
        counts = self._sorter.count(rows)
        class_rows = counts[: self._grid.bins.offsets[1]].sum(axis=0, dtype=np.int64)
        splits: list[ColumnSplit | None] = []
        prices: list[SplitCost | None] = []
        children, tallies = [], []
        heap: list[tuple[float, int, _Node, _Choice]] = []

        def add(node: _Node, choice: _Choice | None) -> None:
            if choice is not None:
                heapq.heappush(heap, (-choice.score, len(splits), node, choice))
            if node.rows.size * self._grid.binned.shape[1] < 2 * self._cells:
                node.counts = None  # counting again is as cheap, and memory stays linear
            splits.append(None)
            prices.append(None)
            children.append((LEAF, LEAF))
            cell = node.cell
            log_odds = self._code.split_log_odds(cell)
            tallies.append((node.class_rows, cell.class_rows, cell.expected, log_odds))

        root = _Node(rows, class_rows, self._code.root(), 0, 0, counts)
        add(root, self._choose(root, self._growth.lookahead))
        training, n_leaves = self._training, 1
        forecast = SlopeForecast(self._errors(class_rows), rows.size, training.n_counted)
        while heap and n_leaves < self._growth.max_leaves:
            _, index, node, choice = heapq.heappop(heap)
            if not self._may_split(node):  # the price has risen since it was queued
                continue
            price, left, right = self._divide(node, choice)
            errors = [self._errors(part.class_rows) for part in (node, left, right)]
            forecast.add_split(errors[0] - errors[1] - errors[2], sum(price[:3]))
            self._price = max(self._growth.least_price, self._growth.penalty * forecast.slope)
            prices[index] = price
            splits[index], children[index] = choice.split, (len(splits), len(splits) + 1)
            n_leaves += 1
            is_last = n_leaves >= self._growth.max_leaves
            choices = [None, None] if is_last else self._choose_both(left, right)
            add(left, choices[0])
            add(right, choices[1])
            self._training.report(f"{n_leaves:,} leaves grown, {len(heap):,} open")
        return GrownTree(
            splits, prices, np.array(children), *map(np.array, zip(*tallies, strict=True))
        )

    def _may_split(self, node: _Node) -> bool:
        growth = self._growth
        if node.depth >= growth.max_depth or node.rows.size < 2 * growth.min_leaf:
            return False
        errors = self._errors(node.class_rows)
        return errors > _CHEAPEST_SPLIT * self._price + 1e-9 and node.losses <= _PATIENCE

    def _errors(self, class_rows: Ints) -> float:
        weighted = (class_rows * self._training.class_weights).tolist()
        return float(sum(weighted) - max(weighted))

    def _choose_both(self, *nodes: _Node) -> list[_Choice | None]:
        """Side by side where that repays, and where neither needs the threads for its rows."""
        lookahead, are_counted = self._growth.lookahead, all(n.counts is not None for n in nodes)
        shares = lookahead == 1 and are_counted and self._cells >= _LEAST_CELLS_FOR_THREADS
        threads = self._training.threads if shares else ONE_THREAD
        return threads.map(self._choose, [(node, lookahead) for node in nodes])

    def _choose(self, node: _Node, lookahead: int) -> _Choice | None:
        """The split with the best gain less price, those of ``lookahead - 1`` more levels added."""
        if not self._may_split(node):
            return None
        if node.counts is None:
            node.counts = self._sorter.count(node.rows)
        weights = self._code.weigh(node.cell)
        gains, sides = self._scorer.gains(node.counts, node.class_rows)
        scores, best = self._best_bins(gains, weights)
        if lookahead == 1 or node.depth + 1 >= self._growth.max_depth:
            column = int(scores.argmax())
            if scores[column] == NO_SPLIT:
                return None
            return self._describe(node, weights, sides, column, best[column], scores[column])

        chosen = None
        for (column, flat_bin), score in self._openings(gains, weights).items():
            choice = self._describe(node, weights, sides, column, flat_bin, score)
            trial = _Node(node.rows.copy(), node.class_rows, node.cell, node.depth, 0, node.counts)
            for child in self._divide(trial, choice)[1:]:
                if (next_choice := self._choose(child, lookahead - 1)) is not None:
                    score += max(next_choice.score, 0.0)
            if chosen is None or score > chosen.score + 1e-9:
                chosen = choice._replace(score=score)
        return chosen

    def _best_bins(self, gains: Floats, weights: SplitWeights) -> tuple[Floats, Ints]:
        bins, scorer = self._grid.bins, self._scorer
        return best_bins(
            gains,
            bins.offsets,
            bins.is_categorical,
            self._weight_index,
            weights.cuts,
            weights.columns,
            scorer.price,
            scorer.name_nats,
        )

    def _openings(self, gains: Floats, weights: SplitWeights) -> dict[tuple[int, int], float]:
        """Each column's best split and its coarsest cuts, as column and bin, with their scores."""
        bins, book_bin = self._grid.bins, self._grid.book_bin
        scores, best = self._best_bins(gains, weights)
        openings = {}
        for column in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > NO_SPLIT)]:
            openings[int(column), int(best[column])] = float(scores[column])
            own = np.arange(bins.offsets[column], bins.offsets[column + 1] - 1)
            if not bins.is_categorical[column]:
                own = own[(book_bin[own] >= 0) & (gains[own] > NO_SPLIT)]
                own = own[weights.cuts[book_bin[own]] > 0]
                prior = self._training.book.cut_weights[book_bin[own]]
                for flat_bin in own[np.argsort(-prior, kind="stable")[:_COARSE_CUTS]].tolist():
                    nats = -math.log(weights.cuts[book_bin[flat_bin]])
                    openings[int(column), flat_bin] = gains[flat_bin] - self._scorer.price * nats
        return openings

    def _describe(
        self, node: _Node, weights: SplitWeights, sides: Bools, column: int, at: int, score: float
    ) -> _Choice:
        """Turn a flat bin into a split in the user's values."""
        assert node.counts is not None
        grid = self._grid
        first, stop = grid.bins.offsets[column : column + 2].tolist()
        counts = node.counts[first:stop]
        split: ColumnSplit
        if grid.bins.is_categorical[column]:
            listed, is_free = self._scorer.n_listed[column], np.asarray(~counts.any(axis=1))
            is_free[listed:-1] = is_free[listed:-1].all()  # unlisted categories move as one
            goes_left = sides[first:stop].copy()
            in_book = np.append(goes_left[:listed], goes_left[-2:])
            goes_left[is_free] = self._code.usual_side(node.cell, weights, column, in_book)
            if goes_left[-2]:  # new categories go right
                goes_left = ~goes_left
            goes_left[:listed] &= node.cell.alive[grid.book_bin[first] :][:listed]
            members = tuple(np.flatnonzero(goes_left[:-2]).tolist())
            split = CategorySet(column, members, bool(goes_left[-1]))
        else:
            threshold, missing_left, band = float(grid.bins.edges[at]), bool(sides[at]), None
            if (book_bin := grid.book_bin[at]) >= 0:
                low, high = self._training.book.slots
                band = float(low[book_bin]), float(high[book_bin])
            if not counts[-1].any():
                missing_left = self._code.usual_route(node.cell, column, threshold)
            is_cut = threshold < math.inf
            split = Cut(column, threshold, missing_left, band) if is_cut else IsMissing(column)
            goes_left = np.zeros(stop - first, dtype=bool)
            goes_left[: at - first + 1], goes_left[-1] = True, split.missing_left
        left_rows = counts[goes_left].sum(axis=0, dtype=np.int64)
        return _Choice(float(score), split, goes_left, left_rows, weights)

    def _divide(self, node: _Node, choice: _Choice) -> tuple[SplitCost, _Node, _Node]:
        price, *cells = self._code.divide(node.cell, choice.weights, choice.split)
        rows = self._sorter.divide(node.rows, choice.split.column, choice.goes_left)
        wanted = min(_GAIN_PER_ERROR * self._price, _MOST_GAIN_PER_NAT)
        surcharge = max(wanted - self._growth.gain_per_nat, 0)  # the score has paid the rest
        is_loss = choice.score < surcharge * sum(price[:3]) and self._price > 0
        depth, losses = node.depth + 1, node.losses + 1 if is_loss else 0
        left = _Node(rows[0], choice.left_rows, cells[0], depth, losses)
        right = _Node(rows[1], node.class_rows - choice.left_rows, cells[1], depth, losses)
        small, large = (left, right) if left.rows.size <= right.rows.size else (right, left)
        if node.counts is not None and self._may_split(large):
            small.counts = self._sorter.count(small.rows)
            large.counts = node.counts - small.counts
        return price, left, right
