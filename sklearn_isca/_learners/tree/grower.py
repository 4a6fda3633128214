"""Best-first growth on histograms. The prior prices the finished tree, so any search is free."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.grid import Grid
from ..._binning.histograms import Histogram
from ..._binning.row_store import BinnedRows, Rows
from ..._limits import MAX_CELL_COUNTS, MAX_LEAVES_TIMES_COLUMNS
from ..._models.splits import Split
from ..._models.tree import LEAF
from .forecast import SlopeForecast
from .ledger_prior import SplitCost, TreeCost
from .monotony import Monotony
from .pairs import Pairs
from .prior import Cell, TreePrior
from .scoring import Scorer
from .splitter import Prospect, SplitChoice, Splitter

_CHEAPEST_SPLIT = 5.0  # nats; a node with fewer errors than they cost stays a leaf
_GAIN_PER_ERROR, _MOST_GAIN_PER_NAT = 2.0, 1.5  # what a split must gain to pay
_DEBT = 4  # times as many errors are needed below a split that did not pay, under a penalty
_EXPLORATION = 32  # splits past patience in the whole tree, for patterns such as parity
_LEAST_ERRORS_TO_EXPLORE = 25
_MOST_COLUMNS_TO_EXPLORE = 200  # among more, a blind split seldom hits a pattern
_PAIR_EVIDENCE = 5.0  # nats
_TRIALS_AT_ONCE = 8
_REFINEMENTS = 3  # of the best opening, by the splits that its children chose


class Growth(NamedTuple):
    """The settings of the search."""

    criterion: str
    max_leaves: float
    max_depth: float
    min_leaf: int
    min_split: int
    lookahead: int
    gain_per_nat: float  # a split is scored by its gain less this much for each of its nats
    least_errors_per_nat: float  # pruning will charge this much,
    penalty: float  # or this share of the bound's own slope if that is more
    monotony: Monotony | None = None


class GrownTree(NamedTuple):
    """An entry for each node; children follow their parent."""

    grid: Grid
    splits: list[Split | None]
    children: Ints
    class_rows: Ints
    cost: TreeCost


@dataclass(slots=True)
class _Node:
    """Its choice depends on its rows and cell alone, so it may be worked out ahead of need."""

    rows: Rows
    class_rows: Ints
    cell: Cell
    depth: int
    size: int
    errors: float
    histogram: Histogram | None = None
    is_trial: bool = False  # grown by look-ahead, only to judge a split above
    is_examined: bool = False
    prospect: Prospect | None = None
    choice: SplitChoice | None = None
    children: Sequence[_Node] = ()
    unpaid: int = 0  # how many splits in a row, down to here, did not pay


class Grower:
    def __init__(
        self,
        rows: BinnedRows,
        grid: Grid,
        prior: TreePrior,
        class_weights: Floats,
        growth: Growth,
        name_nats: float,
    ) -> None:
        most_leaves = min(
            MAX_CELL_COUNTS // (2 * len(class_weights)),
            MAX_LEAVES_TIMES_COLUMNS // len(grid.bins.n_cuts),
        )
        growth = growth._replace(max_leaves=min(growth.max_leaves, most_leaves))
        self._rows, self._grid, self._prior, self._growth = rows, grid, prior, growth
        rules = growth.criterion, growth.min_leaf, growth.gain_per_nat, name_nats
        self._scorer = Scorer(grid.bins, class_weights, Scorer.listed_in(prior.book.bins), *rules)
        self._errors_per_nat = growth.least_errors_per_nat
        self._exploration = _EXPLORATION * (len(grid.bins.n_cuts) <= _MOST_COLUMNS_TO_EXPLORE)
        self._patience = 1 if growth.penalty else 2  # splits in a row that need not pay

    def grow(self, n_counted: int, report: Callable[[str], None]) -> GrownTree:
        growth, root = self._growth, self._root()
        splits: list[Split | None] = []
        costs: list[SplitCost | None] = []
        children, class_rows, leaves = [], [], []
        heap: list[tuple[float, int, _Node]] = []

        def add(node: _Node, is_open: bool) -> None:
            if is_open and node.choice is not None:
                heapq.heappush(heap, (-node.choice.score, len(splits), node))
            splits.append(None)
            costs.append(None)
            children.append((LEAF, LEAF))
            class_rows.append(node.class_rows)
            leaves.append(self._prior.as_leaf(node.cell))

        if is_open := self._may_split(root):
            self._examine([root], growth.lookahead)
        add(root, is_open)
        forecast, n_leaves = SlopeForecast(root.errors, root.size, n_counted), 1
        del root  # a node is dropped with its rows once it has been split
        while heap and n_leaves < growth.max_leaves:
            _, index, node = heapq.heappop(heap)
            if not self._may_split(node):  # a nat has grown dearer since it was queued
                continue
            assert node.choice is not None
            self._divide([node])
            left, right = node.children
            self._note_payment(node, node.choice)
            forecast.add_split(node.errors - left.errors - right.errors, node.choice.cost.nats)
            self._errors_per_nat = max(growth.least_errors_per_nat, growth.penalty * forecast.slope)
            splits[index], costs[index] = node.choice.split, node.choice.cost
            children[index] = len(splits), len(splits) + 1
            n_leaves += 1
            are_open = [n_leaves < growth.max_leaves and self._may_split(n) for n in node.children]
            pairs = list(zip(node.children, are_open, strict=True))
            if wanted := [child for child, is_open in pairs if is_open and not child.is_examined]:
                families = [(node, wanted)]
                if self._rows.prefetches:
                    families += self._foresee(
                        [*(entry[2] for entry in heap), left, right], n_leaves
                    )
                self._examine_children(families, growth.lookahead)
            for child, is_open in pairs:
                add(child, is_open)
            report(f"{n_leaves:,} leaves grown, {len(heap):,} open")
        links = np.array(children)
        cost = TreeCost.of(self._prior.book, links, costs, leaves)
        return GrownTree(self._grid, splits, links, np.array(class_rows), cost)

    def _root(self) -> _Node:
        rows = self._rows.root()
        (histogram,) = self._rows.histograms([(rows, None)])
        _, classes, counts = histogram.between(0, self._grid.bins.offsets[1])
        class_rows = np.bincount(classes, counts, histogram.n_classes).astype(np.int64)
        root = self._node(rows, class_rows, self._prior.root(), 0, False)
        root.histogram = histogram
        return root

    def _node(self, rows: Rows, class_rows: Ints, cell: Cell, depth: int, is_trial: bool) -> _Node:
        weighted = class_rows * self._scorer.class_weights
        errors = float(weighted.sum() - weighted.max())
        return _Node(
            rows, class_rows, cell, depth, int(class_rows.sum()), errors, is_trial=is_trial
        )

    def _can_split(self, node: _Node, errors_per_nat: float) -> bool:
        growth = self._growth
        has_rows = node.size >= max(2 * growth.min_leaf, growth.min_split)
        is_worthy = node.errors > _CHEAPEST_SPLIT * errors_per_nat + 1e-9
        return has_rows and is_worthy and node.depth < growth.max_depth

    def _may_split(self, node: _Node) -> bool:
        explores = self._exploration > 0 and node.errors >= _LEAST_ERRORS_TO_EXPLORE
        owed = self._errors_per_nat * (_DEBT if node.unpaid and self._growth.penalty else 1)
        return (node.unpaid <= self._patience or explores) and self._can_split(node, owed)

    def _pays(self, choice: SplitChoice) -> bool:
        wanted = min(_GAIN_PER_ERROR * self._errors_per_nat, _MOST_GAIN_PER_NAT)
        surcharge = max(wanted - self._growth.gain_per_nat, 0)  # the score has paid the rest
        return choice.score >= surcharge * choice.cost.nats or self._errors_per_nat == 0

    def _note_payment(self, node: _Node, choice: SplitChoice) -> None:
        pays = self._pays(choice)
        if node.unpaid > self._patience:  # a find earns back more than it took
            self._exploration += 4 if pays else -1
        for child in node.children:
            child.unpaid = 0 if pays else node.unpaid + 1

    def _foresee(self, open_nodes: list[_Node], n_leaves: int) -> list[tuple[_Node, list[_Node]]]:
        """Play the growth forward on the known choices, to see whose children it will ask for."""
        heap = [(-n.choice.score, i, n) for i, n in enumerate(open_nodes) if n.choice is not None]
        heapq.heapify(heap)
        families: list[tuple[_Node, list[_Node]]] = []
        count = len(open_nodes)
        while heap and n_leaves < self._growth.max_leaves and len(families) < self._rows.prefetches:
            node = heapq.heappop(heap)[2]
            if node.choice is None or not self._may_split(node):
                continue
            n_leaves += 1
            self._divide([node])
            wanted = []
            for child in node.children:
                child.unpaid = 0 if self._pays(node.choice) else node.unpaid + 1
                if child.choice is not None:
                    heapq.heappush(heap, (-child.choice.score, count := count + 1, child))
                elif not child.is_examined and self._may_split(child):
                    wanted.append(child)
            if wanted:
                families.append((node, wanted))
        return families

    def _divide(self, nodes: Sequence[_Node]) -> None:
        pairs = [(node, node.choice) for node in nodes if node.choice and not node.children]
        parts = self._rows.divide([(node.rows, choice.routing) for node, choice in pairs])
        for (node, choice), rows in zip(pairs, parts, strict=True):
            sides = zip(
                rows,
                (choice.left_rows, node.class_rows - choice.left_rows),
                choice.cells,
                strict=True,
            )
            node.children = [self._node(*side, node.depth + 1, node.is_trial) for side in sides]

    def _examine_children(
        self, families: Sequence[tuple[_Node, list[_Node]]], lookahead: int
    ) -> None:
        """The larger child's histogram is the parent's less the smaller child's."""
        differences = []
        for parent, wanted in families:
            small, large = sorted(parent.children, key=lambda child: child.size)
            if parent.histogram is not None and any(child is large for child in wanted):
                differences.append((parent.histogram, small, large))
        nodes = [child for _, wanted in families for child in wanted]
        if differences or self._rows.prefetches:
            self._examine(nodes, lookahead, differences)
        else:  # so that only one node's counts and weights are held at a time
            for node in nodes:
                self._examine([node], lookahead)

    def _examine(
        self,
        nodes: Sequence[_Node],
        lookahead: int,
        differences: Sequence[tuple[Histogram, _Node, _Node]] = (),
    ) -> None:
        """Choose each node's split, after one call to the store."""
        derived = {id(large) for _, _, large in differences}
        needed = {id(n): n for n in [*nodes, *(small for _, small, _ in differences)]}
        counted = [n for key, n in needed.items() if n.histogram is None and key not in derived]
        offers = [self._prior.offer(node.cell, with_sums=not node.is_trial) for node in nodes]
        requests = [(node.rows, None) for node in counted] + [
            (node.rows, offer.sums.sums)
            for node, offer in zip(nodes, offers, strict=True)
            if offer.sums
        ]
        histograms = iter(self._rows.histograms(requests) if requests else ())
        for node in counted:
            node.histogram = next(histograms)
        for whole, small, large in differences:
            assert small.histogram is not None
            large.histogram = whole - small.histogram
        for node, offer in zip(nodes, offers, strict=True):
            assert node.histogram is not None
            counts = node.class_rows, node.histogram, next(histograms) if offer.sums else None
            tools = self._prior, self._grid, self._scorer, self._growth.monotony
            splitter = Splitter(*tools, node.cell, offer, *counts)
            if node.is_trial and lookahead == 1:
                node.prospect = splitter.prospect()
            elif choice := self._choose(node, splitter, lookahead):
                node.choice, node.prospect = choice, Prospect(choice.score, choice.place)
            node.is_examined = True
        for node in needed.values():  # where counting again is as cheap, memory stays linear
            if node.histogram and not self._rows.repays_keeping(node.histogram, node.size):
                node.histogram = None

    def _choose(self, node: _Node, splitter: Splitter, lookahead: int) -> SplitChoice | None:
        """Unasked, it looks ahead where one split gains little and a pair of columns gains much."""
        has_room = node.depth + 1 < self._growth.max_depth
        if lookahead > 1 and has_room:
            return self._look_ahead(node, splitter, splitter.pairs(), lookahead)
        choice = splitter.best()
        is_stuck = choice and choice.score < _PAIR_EVIDENCE < node.errors / 8
        if choice and is_stuck and has_room:
            pairs = splitter.pairs()
            if pairs and pairs.evidence > _PAIR_EVIDENCE:
                return self._look_ahead(node, splitter, pairs, 2)
        return choice

    def _look_ahead(
        self, node: _Node, splitter: Splitter, pairs: Pairs | None, lookahead: int
    ) -> SplitChoice | None:
        """The opening with the best score, those of ``lookahead - 1`` more levels added.

        A coarse cut of one column of a pattern shows its children the exact cut of another, so
        their splits are tried as openings in turn.
        """
        best, tried, places = None, set(), splitter.openings(pairs)
        for _ in range(1 + _REFINEMENTS):
            untried = [place for place in dict.fromkeys(places) if place not in tried]
            tried.update(untried)
            for first in range(0, len(untried), _TRIALS_AT_ONCE):
                choices = map(splitter.describe, untried[first : first + _TRIALS_AT_ONCE])
                for choice, below in self._try(node, list(filter(None, choices)), lookahead - 1):
                    score = choice.score + sum(max(own.score, 0.0) for own in below)
                    if best is None or score > best.score + 1e-9:
                        best = choice._replace(score=score)
                        places = [own.place for own in below if own.score > max(choice.score, 0)]
        for cell in best.cells if best else ():
            cell.evidence = None  # it was worked out without sums
        return best

    def _try(
        self, node: _Node, choices: list[SplitChoice], lookahead: int
    ) -> list[tuple[SplitChoice, list[Prospect]]]:
        """Each choice, with the best splits of its children."""
        trials = [replace(node, choice=choice, is_trial=True) for choice in choices]
        self._divide(trials)
        least = self._growth.least_errors_per_nat
        self._examine_children(
            [(own, [n for n in own.children if self._can_split(n, least)]) for own in trials],
            lookahead,
        )
        below = ([child.prospect for child in own.children if child.prospect] for own in trials)
        return list(zip(choices, below, strict=True))
