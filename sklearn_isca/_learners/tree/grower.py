"""Best-first growth on histograms. The prior prices the finished tree, so any search is free.

A node's split depends on its rows and its cell alone. So the growth is played on the splits that
are known, the nodes that it missed are examined together, and it is played again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Array, Bools, Floats, Ints
from ..._binning.grid import Grid
from ..._binning.histograms import Histogram, with_room
from ..._binning.row_store import BinnedRows, Routing
from ..._kernels.gains import NO_SPLIT
from ..._kernels.growth import CHEAPEST_SPLIT, NODE, add_children, grow_best_first
from ..._kernels.histograms import SPLIT
from ..._limits import MAX_CELL_COUNTS, MAX_LEAVES_TIMES_COLUMNS
from ..._models.splits import Cut, IsMissing, Split
from ..._models.tree import LEAF
from .ledger_prior import TreeCost
from .monotony import Monotony
from .prior import Cells, batches, entries_of
from .scoring import Scorer
from .splitter import Choices, Opening, Splitter

_EXPLORATION = 32  # splits past patience in the whole tree, for patterns such as parity
_MOST_COLUMNS_TO_EXPLORE = 200  # among more, a blind split seldom hits a pattern
_PAIR_EVIDENCE = 5.0  # nats
_SKETCHED_SCORE = 1e12  # puts the splits of a sketch before all others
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


@dataclass
class Sketch:
    """A split on the grid for growth to start from, and the sketches below it."""

    routing: Routing
    below: list[Sketch | None]


class GrownTree(NamedTuple):
    """An entry for each node; children follow their parent."""

    grid: Grid
    splits: Array  # on the grid
    others: Mapping[int, tuple[Split, Routing]]  # the sets and sums, by their splits' "node"
    children: Ints
    class_rows: Ints
    cost: TreeCost

    def describe(self, nodes: Ints | None = None) -> list[Split | None]:
        """The splits of these nodes, or of all, in the user's values. ``LEAF`` gives ``None``."""
        if nodes is None:
            nodes = np.where(self.children[:, 0] == LEAF, LEAF, np.arange(len(self.children)))
        book, grid, splits = self.cost.book, self.grid, self.splits.take(nodes[nodes != LEAF])
        at = grid.book_bin.take(splits["bin"])
        is_last = splits["bin"] == grid.bins.offsets.take(splits["column"] + 1) - 2
        thresholds = np.where(at < 0, grid.bins.edges.take(splits["bin"]), book.bins.edges.take(at))
        bands = zip(*(own.take(at).tolist() for own in book.rounding_bands), strict=True)
        columns = (splits[name].tolist() for name in ("node", "column", "missing_left"))
        fields = zip(
            *columns, is_last.tolist(), thresholds.tolist(), at.tolist(), bands, strict=True
        )

        def describe_next() -> Split:
            node, column, missing_left, is_last, threshold, at, band = next(fields)
            if node in self.others:
                return replace(self.others[node][0], missing_left=missing_left)  # type: ignore[type-var]
            if is_last:
                return IsMissing(column)
            return Cut(column, threshold, missing_left, band if at >= 0 else None)

        return [None if node == LEAF else describe_next() for node in nodes.tolist()]

    def sketch(self, is_split: Bools, node: int = 0) -> Sketch | None:
        """Of the subtree in which these nodes are split."""
        if not is_split[node]:
            return None
        below = [self.sketch(is_split, child) for child in self.children[node].tolist()]
        if (split := self.splits[node])["node"] in self.others:
            return Sketch(self.others[split["node"]][1], below)
        goes_left = np.arange(*self.grid.bins.offsets[split["column"] :][:2]) <= split["bin"]
        goes_left[-1] = split["missing_left"]
        return Sketch(Routing(int(split["column"]), goes_left), below)


class Grower:
    """A node has the same number here, in ``rows`` and in ``cells``."""

    def __init__(
        self,
        rows: BinnedRows,
        grid: Grid,
        cells: Cells,
        class_weights: Floats,
        growth: Growth,
        name_nats: float,
        sketch: Sketch | None = None,
    ) -> None:
        most_leaves = min(
            MAX_CELL_COUNTS // (2 * len(class_weights)),
            MAX_LEAVES_TIMES_COLUMNS // len(grid.bins.n_cuts),
        )
        growth = growth._replace(max_leaves=min(growth.max_leaves, most_leaves))
        self._rows, self._grid, self._cells, self._growth = rows, grid, cells, growth
        rules = growth.criterion, growth.min_leaf, float(growth.gain_per_nat), name_nats
        self._scorer = Scorer(grid.bins, class_weights, cells.prior.scorer.n_listed, *rules)
        self._limits = (
            max(2 * growth.min_leaf, growth.min_split),
            CHEAPEST_SPLIT * growth.least_errors_per_nat + 1e-9,
            float(growth.max_depth),
        )
        self._others: dict[int, tuple[Split, Routing]] = {}
        self._sketches = {0: sketch} if sketch else {}
        self._divided: set[int] = set()
        self._kept: dict[int, tuple[Ints, Ints]] = {}  # histograms

    def grow(self, class_rows: Ints, n_counted: int, report: Callable[[str], None]) -> GrownTree:
        """``class_rows`` counts the rows of each root."""
        growth, n_roots = self._growth, len(class_rows)
        self._plant(class_rows)
        explores = len(self._grid.bins.n_cuts) <= _MOST_COLUMNS_TO_EXPLORE
        rates = growth.gain_per_nat, growth.least_errors_per_nat, growth.penalty
        rules: Any = n_roots, *map(float, (growth.max_leaves, *rates)), _EXPLORATION * explores
        rules += (n_counted / int(class_rows.sum()),)
        while True:
            nodes, missed = grow_best_first(self._nodes[: self._n_nodes], *rules)
            if not len(missed):
                break
            report(f"{(len(nodes) + n_roots) // 2:,} leaves grown, {len(missed):,} open")
            parents = dict.fromkeys(self._nodes["parent"].take(missed).tolist())
            self._divide([node for node in parents if node >= 0 and node not in self._divided])
            self._divided.update(parents)
            for splitter in self._splitters(missed, is_trial=False):
                self._choose(splitter, growth.lookahead)
            for node in parents:
                self._kept.pop(node, None)

        places, children = np.empty(self._n_nodes, dtype=np.int64), np.full((len(nodes), 2), LEAF)
        places[nodes] = np.arange(len(nodes))
        parents = places[self._nodes["parent"].take(nodes[n_roots::2])]
        children[parents] = np.arange(n_roots, len(nodes)).reshape(-1, 2)
        splits, cost = self._splits.take(nodes), self._cells.cost(nodes, children)
        return GrownTree(self._grid, splits, self._others, children, self._class_rows[nodes], cost)

    def _plant(self, class_rows: Ints) -> None:
        self._class_rows, self._n_nodes = class_rows.astype(np.int64), len(class_rows)
        self._splits = np.zeros(len(class_rows), dtype=SPLIT)
        weighted, (least_size, _, max_depth) = class_rows * self._scorer.class_weights, self._limits
        roots = zip(
            class_rows.sum(axis=1), weighted.sum(axis=1) - weighted.max(axis=1), strict=True
        )
        self._nodes = np.array(
            [(-1, 0, 0, n, e, np.nan, 0, 0, n >= least_size and max_depth > 0) for n, e in roots],
            dtype=NODE,
        )

    def _divide(self, nodes: list[int]) -> None:
        if nodes:
            routings = {node: self._others[node][1] for node in nodes if node in self._others}
            self._rows.divide(self._splits.take(nodes), routings)

    def _splitters(self, nodes: Ints, *, is_trial: bool) -> Iterator[Splitter]:
        """Count the nodes' rows, a batch at a time. A trial only judges a split above it."""
        entries = entries_of(self._nodes["size"].take(nodes), self._scorer)
        for batch in batches(entries, self._rows.entries_at_once):
            own, sums = nodes[batch], {}
            offers = self._cells.offer(own, with_sums=not is_trial)
            self._cells.forget(own.tolist())
            if offers.sums:
                menus = offers.sums.items()
                counts = self._rows.sum_histograms([(own[at], menu.sums) for at, menu in menus])
                for k, place in enumerate(offers.sums):
                    sums[place] = Histogram.joined([counts.entries(k)], counts.n_classes)
            first, self._n_nodes = self._n_nodes, self._n_nodes + 2 * len(own)
            if self._n_nodes > len(self._nodes):
                self._nodes, self._splits, self._class_rows = (
                    with_room(array, self._n_nodes)
                    for array in (self._nodes, self._splits, self._class_rows)
                )
            tools = self._cells, self._grid, self._scorer, self._growth.monotony
            children, class_rows = np.arange(first, self._n_nodes, 2), self._class_rows.take(own, 0)
            yield Splitter(*tools, own, children, offers, class_rows, self._count(own), sums)

    def _count(self, nodes: Ints) -> Histogram:
        """The larger child's histogram is its parent's, if that was kept, less its sibling's."""
        sizes, kept = self._nodes["size"], self._kept
        counted: dict[int, int] = {}
        wholes, recipes = list[tuple[Ints, Ints]](), []
        for node, parent in zip(nodes.tolist(), self._nodes["parent"][nodes].tolist(), strict=True):
            if parent in kept:
                left = int(self._nodes["child"][parent])
                smaller = left + int(sizes[left + 1] < sizes[left])
                if node != smaller:
                    recipes.append((len(wholes), counted.setdefault(smaller, len(counted)), -1))
                    wholes.append(kept[parent])
                    continue
            recipes.append((-1, counted.setdefault(node, len(counted)), 1))
        counts = self._rows.histograms(np.array(list(counted)))
        if wholes:
            counts = Histogram.joined(wholes, counts.n_classes).merged(counts, np.array(recipes))
        starts = counts.starts.tolist()
        for place, (node, size) in enumerate(
            zip(nodes.tolist(), sizes[nodes].tolist(), strict=True)
        ):
            kept.pop(node, None)  # a trial may have had this number
            if self._rows.repays_keeping(starts[place + 1] - starts[place], size):
                keys, own = counts.entries(place)
                kept[node] = keys.copy(), own.copy()
        return counts

    def _choose(self, splitter: Splitter, lookahead: int) -> None:
        """Unasked, it looks ahead where one split gains little and a pair of columns gains much."""
        nodes, openings = splitter.nodes, {}
        scores = (
            self._follow(splitter) if self._sketches else self._settle(splitter, splitter.best({}))
        )
        errors, depths = self._nodes["errors"], self._nodes["depth"]
        for place, (node, score) in enumerate(zip(nodes.tolist(), scores.tolist(), strict=True)):
            is_stuck = NO_SPLIT < score < _PAIR_EVIDENCE and errors[node] / 8 > _PAIR_EVIDENCE
            is_asked = lookahead > 1 and score != _SKETCHED_SCORE
            if (is_asked or is_stuck) and depths[node] + 1 < self._growth.max_depth:
                pairs = splitter.pairs(place)
                if lookahead > 1 or (pairs and pairs.evidence > _PAIR_EVIDENCE):
                    openings[place] = splitter.openings(place, pairs)
        if openings:
            self._look_ahead(splitter, openings, max(lookahead, 2))

    def _follow(self, splitter: Splitter) -> Floats:
        """Take the sketched splits where they are allowed. Elsewhere the growth is free again.

        A weighted sum must be on its own cell's menu, so it is chosen anew.
        """
        nodes = splitter.nodes.tolist()
        sketches = {p: self._sketches.pop(n) for p, n in enumerate(nodes) if n in self._sketches}
        given = {place: own.routing for place, own in sketches.items() if not own.routing.sums}
        choices = splitter.best(given)
        scores = self._settle(splitter, choices)
        for place, sketch in sketches.items():
            _, child, _, column = choices.splits[place].tolist()[:4]
            own, below = sketch.routing, sketch.below
            made = (
                choices.others[place][1]
                if place in choices.others
                else own._replace(column=column, sums=None)
            )
            if scores[place] > NO_SPLIT and (made.column, not made.sums) == (
                own.column,
                not own.sums,
            ):
                scores[place] = self._nodes["score"][nodes[place]] = _SKETCHED_SCORE
                is_turned = (
                    place in choices.others
                    and not own.sums
                    and splitter.is_turned(place, own, made)
                )
                sides = enumerate(below[::-1] if is_turned else below, child)
                self._sketches.update((node, side) for node, side in sides if side)
        return scores

    def _settle(self, splitter: Splitter, choices: Choices) -> Floats:
        """Make these the nodes' splits, and return their scores."""
        scores, nats = splitter.divide_cells(choices)
        splits, nodes = choices.splits, choices.splits["node"]
        self._splits.put(nodes, splits)
        records = self._nodes
        records["score"][nodes], records["nats"][nodes] = scores, nats
        records["child"][nodes] = splits["child"]
        for node in nodes.tolist() if self._others else ():
            self._others.pop(node, None)
        self._others.update((int(nodes[i]), other) for i, other in choices.others.items())
        weights = self._scorer.class_weights
        add_children(splits, choices.left_rows, weights, *self._limits, records, self._class_rows)
        return scores

    def _look_ahead(
        self, splitter: Splitter, openings: dict[int, list[Opening]], lookahead: int
    ) -> None:
        """Give each node its opening with the best score, those of more levels added.

        A coarse cut of one column of a pattern shows its children the exact cut of another, so
        their splits are tried as openings in turn.
        """
        best: dict[int, tuple[float, Opening]] = {}
        tried: dict[int, set[Opening]] = {place: set() for place in openings}
        for _ in range(1 + _REFINEMENTS):
            queues = {
                p: [o for o in dict.fromkeys(own) if o not in tried[p]]
                for p, own in openings.items()
            }
            for turn in range(max(map(len, queues.values()))):
                trials = {place: own[turn] for place, own in queues.items() if turn < len(own)}
                for place, own, below in self._try(splitter, trials, lookahead - 1):
                    tried[place].add(trials[place])
                    score = own + sum(max(prospect, 0.0) for prospect, _ in below)
                    if score > best.get(place, (NO_SPLIT,))[0] + 1e-9:
                        best[place] = score, trials[place]
                        openings[place] = [at for prospect, at in below if prospect > max(own, 0)]
        self._nodes["score"][splitter.nodes[list(openings)]] = NO_SPLIT
        if best:
            scores, chosen = zip(*best.values(), strict=True)
            self._settle(splitter, splitter.describe(np.array(list(best)), *np.array(chosen).T))
            self._nodes["score"][splitter.nodes[list(best)]] = scores

    def _try(
        self, splitter: Splitter, trials: dict[int, Opening], lookahead: int
    ) -> list[tuple[int, float, list[tuple[float, Opening]]]]:
        """Each place, its opening's own score, and the best splits of the children."""
        places, n_nodes = np.array(list(trials)), self._n_nodes
        scores = self._settle(splitter, splitter.describe(places, *np.array([*trials.values()]).T))
        parents = splitter.nodes[places]
        self._divide(parents[scores > NO_SPLIT].tolist())
        children: Ints = (splitter.children[places[scores > NO_SPLIT], None] + (0, 1)).ravel()
        below: dict[int, list[tuple[float, Opening]]] = {node: [] for node in parents.tolist()}
        for own in self._splitters(children[self._nodes["can_split"][children]], is_trial=True):
            if lookahead == 1:
                found = own.prospects()
            else:
                self._choose(own, lookahead)
                splits = self._splits.take(own.nodes)
                found = self._nodes["score"][own.nodes], splits["column"], splits["bin"]
            for parent, score, column, at in zip(
                self._nodes["parent"][own.nodes], *found, strict=True
            ):
                below[parent].append((score, (int(column), int(at))))
        self._n_nodes = n_nodes
        return list(zip(trials, scores.tolist(), below.values(), strict=True))
