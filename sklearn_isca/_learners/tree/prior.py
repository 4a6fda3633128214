"""The prior weights of greedy trees.

A :class:`TreePrior` is made from the code book alone. A cell's weights depend on the splits above
it and on the reference rows, so nothing here can depend on a counted row that is not named.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Array, Bools, Floats, Ints
from ..._binning.code_book import CodeBook
from ..._binning.histograms import NodeRows, bin_table, with_room
from ..._binning.sums import ColumnReader
from ..._kernels.cell_weights import (
    BEST_GAIN,
    CELL,
    COLUMN_NATS,
    OPTIMISM,
    ROUTE_NATS,
    divide_cells,
    narrow,
)
from ..._kernels.histograms import BY_BIN, IN_BIN, OTHER, SPLIT
from ..._models.splits import CategorySet, Cut, IsMissing, Split, WeightedSum
from ..._models.tree import LEAF, Tree
from .cut_prior import TRUST, CutWeights, weigh_cuts, whole_reach
from .ledger_prior import TreeCost, TreeLedger
from .scoring import Scorer
from .set_prior import Categories, is_open
from .sum_prior import SumMenu, SumPrior

# Tuned for tightness. Any values give a true bound.
_PURE_ODDS, _PURE_ODDS_PER_LOG_ROW = -0.4, -0.7  # log odds of splitting a cell
_MIXED_ODDS, _MIXED_ODDS_PER_EVIDENCE, _MOST_ODDS = -1.8, 0.35, 3.0
_TO_USED, _TO_HELPFUL, _TO_ALL = 0.1, 0.2, 0.05  # the columns' weight that moves at each split
_MOST_BLIND_ROWS = 20_000  # that a prior which is not informed follows down the tree
_ENTRIES_AT_ONCE = 2**18


class Offers(NamedTuple):
    """The weights of all splits of some cells, each of which is known by its place here."""

    cuts: CutWeights
    columns: Floats  # their weights before a cell's own rows are read
    sums: Mapping[int, SumMenu]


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
        self.book, self.informed, self.has_sums = book, informed, max_terms > 1
        bins, self.table, self.labels = book.bins, book.table, book.labels
        if not (informed or self.has_sums) and book.n_rows > _MOST_BLIND_ROWS:
            rows = np.arange(_MOST_BLIND_ROWS) * book.n_rows // _MOST_BLIND_ROWS
            self.table, self.labels = book.table.view(rows), book.labels[rows]
        self.binned = bin_table(bins, book.encoder, self.table, self.labels, book.n_classes)
        self.scorer = Scorer(bins, np.ones(self.binned.n_classes), Scorer.listed_in(bins))
        self.reader = ColumnReader(book.encoder, self.table)
        self.sums = SumPrior(book, self.reader, max_terms, informed) if self.has_sums else None
        self.least_sum_rows = least_sum_rows
        self.reach = whole_reach(bins, missing=True)
        for column in book.encoder.categories:  # a reach of two bins marks it as open
            first, alive = bins.offsets[column], np.ones(bins.n_cuts[column] + 2, dtype=bool)
            self.reach[0, :, column] = first, first + is_open(book, column, alive), 0
        # The chance of a kind of value that none of the reference rows has.
        surprise = min(2 / (book.n_rows + 2), 0.5)
        self.follower_nats = -math.log1p(-surprise), -math.log(surprise)

    def ledger(self, tree: Tree) -> TreeLedger:
        """What a finished tree costs. Raises ValueError if this prior gives it no weight."""
        cells, children = Cells(self), tree.children.tolist()
        numbers, level, n_cells = [0] * len(children), [0], 1  # siblings' cells are neighbours
        while level:
            inner = [node for node in level if children[node][0] != LEAF]
            # A leaf's weight depends on the splits that it forgoes, if its rows are mixed.
            nodes = inner + [node for node in level if children[node][0] == LEAF]
            level = [child for node in inner for child in children[node]]
            for number, child in enumerate(level, n_cells):
                numbers[child] = number
            n_cells, own = n_cells + len(level), np.array([numbers[node] for node in nodes])
            own = own[cells.records["is_mixed"][own] | (np.arange(len(own)) < len(inner))]
            for batch in batches(cells.entries(own), _ENTRIES_AT_ONCE):
                offers = cells.offer(own[batch])
                splits = [
                    (numbers[n], numbers[children[n][0]], tree.splits[n]) for n in inner[batch]
                ]
                if splits:
                    cells.divide(offers, *self.records(splits))
            cells.forget(own.tolist())
        cost = cells.cost(np.array(numbers), tree.children)
        for node in np.flatnonzero(~np.isfinite(cost.split_nats)).tolist():
            raise ValueError(
                f"The reference rows do not offer the split of node {node}: {tree.splits[node]}."
            )
        return cost.ledger(tree)

    def records(self, splits: list[tuple[int, int, Any]]) -> tuple[Array, dict[int, Split]]:
        """The arguments of ``Cells.divide``, from each cell, its left child and its split."""
        bins, (lows, highs) = self.book.bins, self.book.rounding_bands
        records, others = [], {}
        for place, (node, child, split) in enumerate(splits):
            column, kind = split.used_columns[0], OTHER
            first, at = bins.offsets[column], bins.offsets[column + 1] - 2
            if isinstance(split, IsMissing) and not bins.is_categorical[column]:
                kind = BY_BIN
            elif isinstance(split, Cut) and not bins.is_categorical[column]:
                band, last = split.rounding_band, at  # bands place a cut: they ignore rounding
                at = first + lows[first:last].searchsorted(band[0] if band else split.threshold)
                if band is None:
                    kind = IN_BIN
                elif at < last and (*band, split.threshold) == (
                    lows[at],
                    highs[at],
                    bins.edges[at],
                ):
                    kind = BY_BIN
            if kind != BY_BIN:
                others[place] = split
            records.append((node, child, place, column, at, kind, split.missing_left, False))
        return np.array(records, dtype=SPLIT), others

    @cached_property
    def has_unlisted(self) -> dict[int, bool]:
        rows, categories = np.arange(self.table.n_rows), self.book.encoder.categories.items()
        return {c: bool((self.reader.column(c, rows) >= len(own)).any()) for c, own in categories}


class Cells:
    """The cells of one tree as they are divided, by number. Siblings have neighbouring numbers.

    With ``roots``, each reference row of ``prior.table`` starts in its own one of several roots.
    """

    def __init__(self, prior: TreePrior, roots: Ints | None = None, n_roots: int = 1) -> None:
        self.prior, self.book, width = prior, prior.book, prior.binned.n_classes
        self.rows = NodeRows.of_roots(0, len(prior.labels), roots, n_roots)
        keys = prior.labels if roots is None else roots * width + prior.labels
        self._class_rows = np.bincount(keys, minlength=n_roots * width).reshape(n_roots, width)
        self.records = np.array(
            [(-1, -1, 0, 0, 0, sum(n), sum(n) > max(n), np.nan) for n in self._class_rows.tolist()],
            dtype=CELL,
        )
        self._expected = np.full((n_roots, width), 1 / width)  # class shares, from the cells above
        self.costs = np.empty((n_roots, OPTIMISM + 1))  # of each cell's latest split
        n_columns = self.book.table.n_columns
        self._columns = dict.fromkeys(range(n_roots), np.full(n_columns, 1 / n_columns))
        self._alive: dict[int, Bools] = {}  # below a set: the bins of its column that get there

    def entries(self, nodes: Ints) -> Ints:
        """About how many numbers their offers hold."""
        return entries_of(self.records["size"][nodes], self.prior.scorer)

    def offer(self, nodes: Ints, *, with_sums: bool = True) -> Offers:
        """Without sums it is cheaper, and fit only to steer a search."""
        prior, book, spans = self.prior, self.book, self.rows.spans.take(nodes, axis=0)
        sums = prior.sums if with_sums else None
        is_read = self.records["is_mixed"].take(nodes) & (prior.informed or sums is not None)
        counts = prior.binned.count(self.rows.rows, spans * is_read[:, None])
        gains = prior.scorer.gains(counts, self._class_rows.take(nodes, axis=0))
        reaches = prior.reach.repeat(len(nodes), axis=0)
        narrow(self.records, nodes, reaches)
        columns = np.array([self._columns[node] for node in nodes.tolist()])
        trusts = is_read * (TRUST * prior.informed)
        cuts = weigh_cuts(book.bins, gains, book.has_missing, reaches, columns, trusts)
        evidence, menus = self.records["evidence"], {}
        evidence[nodes] = cuts.evidence
        for place in is_read.nonzero()[0].tolist() if sums else ():
            node, rows = nodes[place], self.rows.of(nodes[place])
            is_large = len(rows) >= prior.least_sum_rows
            if sums and is_large and (menu := sums.menu(rows, self._class_rows[node], cuts, place)):
                menus[place], evidence[node] = menu, max(evidence[node], menu.cuts.evidence[0])
        return Offers(cuts, columns, menus)

    def forget(self, nodes: list[int]) -> None:
        """Free what only an offer of these cells would need."""
        for node in nodes:
            self._columns.pop(node, None)

    def divide(self, offers: Offers, splits: Array, others: Mapping[int, Split]) -> Floats:
        """Make the children of ``splits``, settle their free routes, and return their costs.

        ``others`` has, by its place in ``splits``, each one that is no cut of the book.
        """
        prior, book, cuts = self.prior, self.book, offers.cuts
        nodes, children, places = splits["node"], splits["child"], splits["place"]
        self.rows.divide(prior.binned, splits)
        if (size := len(self.rows.spans)) > len(self.records):
            grown = self.records, self._class_rows, self._expected, self.costs
            self.records, self._class_rows, self._expected, self.costs = (
                with_room(own, size) for own in grown
            )
        for i, split in others.items():
            self.rows.divide_by(nodes[i], children[i], self._sends_left(nodes[i], split))
        costs = cuts.costs(splits)
        divide_cells(
            *(splits, self.rows.rows, self.rows.spans, prior.binned.labels, cuts.reaches),
            *(book.bins.offsets, book.has_missing, prior.follower_nats),
            *(self.records, self._class_rows, self._expected, costs),  # type: ignore[arg-type]
        )
        for i, place in enumerate(places.tolist()) if offers.sums else ():
            if place in offers.sums:
                costs[i, COLUMN_NATS] -= math.log1p(-offers.sums[place].share)

        # Columns that have been used, or have helped the reference rows so far, grow cheaper.
        n_columns = offers.columns.shape[1]
        columns = offers.columns.take(places, axis=0) * (1 - _TO_USED - _TO_HELPFUL - _TO_ALL)
        columns += _TO_ALL / n_columns
        if prior.informed:
            gains = cuts.tables[places, BEST_GAIN]
            columns += gains * (_TO_HELPFUL / (gains.sum(axis=1, keepdims=True) + n_columns))
        used = np.full(len(splits), _TO_USED)
        for i, split in others.items():
            if isinstance(split, WeightedSum):
                split = replace(split, missing_left=bool(splits["missing_left"][i]))
                costs[i] = self._cost_of_sum(splits[i], split, offers.sums.get(places[i]))
                columns[i, split.columns] += _TO_USED / len(split.columns)
                used[i] = 0
            elif isinstance(split, CategorySet):
                self._divide_categories(splits[i], split, cuts, costs[i])
            elif splits["kind"][i] == OTHER:
                costs[i, ROUTE_NATS] = math.inf
        columns[np.arange(len(splits)), splits["column"]] += used
        columns /= columns.sum(axis=1, keepdims=True)
        for child, own in zip(children.tolist(), columns, strict=True):
            self._columns[child] = self._columns[child + 1] = own
        self.costs[nodes] = costs
        return costs

    def cost(self, nodes: Ints, children: Ints) -> TreeCost:
        """Of the tree whose nodes are these cells, and whose links are ``children``."""
        n_known, records = self.book.n_classes, self.records
        odds = np.full(len(nodes), _PURE_ODDS)  # of splitting rather than stopping, as a log
        if self.prior.informed:
            is_mixed = records["is_mixed"].take(nodes)
            unknown = nodes[is_mixed & np.isnan(records["evidence"].take(nodes))]
            for batch in batches(self.entries(unknown), _ENTRIES_AT_ONCE):
                self.offer(unknown[batch])
            odds += _PURE_ODDS_PER_LOG_ROW * np.log1p(records["size"].take(nodes))
            mixed = _MIXED_ODDS + _MIXED_ODDS_PER_EVIDENCE * records["evidence"].take(nodes)
            odds = np.where(is_mixed, np.minimum(mixed, _MOST_ODDS), odds)
            rows, expected = self._class_rows[nodes, :n_known], self._expected[nodes, :n_known]
        else:
            rows = np.zeros((len(nodes), n_known), dtype=np.int64)
            expected = np.full(rows.shape, 1 / max(n_known, 1))
        costs = np.where(children[:, :1] == LEAF, 0.0, self.costs.take(nodes, axis=0))
        stop_nats, go_nats = np.logaddexp(0, [odds, -odds])
        return TreeCost(self.book, children, costs, stop_nats, go_nats, rows, expected)

    def categories(self, node: int, column: int) -> Categories:
        """Missing and unlisted categories are items only if a reference row has one."""
        prior, above, records = self.prior, node, self.records
        columns, parents = records["column"], records["parent"]
        while above >= 0 and columns[above] != column:
            above = parents[above]
        n_bins, width = self.book.bins.n_cuts[column] + 2, prior.binned.n_classes
        alive = self._alive[above] if above >= 0 else np.ones(n_bins, dtype=bool)
        items, rows = alive.copy(), self.rows.of(node)
        items[-2:] &= prior.has_unlisted[column], self.book.has_missing[column]
        keys = prior.binned.column(column)[rows].astype(np.int64) * width + prior.labels.take(rows)
        counts = np.bincount(keys, minlength=n_bins * width).reshape(n_bins, width)
        return Categories(alive, items, counts)

    def _divide_categories(
        self, record: Any, split: CategorySet, cuts: CutWeights, cost: Floats
    ) -> None:
        (node, child, place), column = record.tolist()[:3], split.column
        first, stop = self.book.bins.offsets[column : column + 2].tolist()
        weights = cuts.tables[place, :, column], cuts.gains.sides[place, first:stop]
        sides = self.categories(node, column).price(split, *weights, self.prior.follower_nats, cost)
        for cell, alive in enumerate(sides, child):
            own, self._alive[cell] = self.records[cell], alive
            own["column"], own["low"] = column, first
            own["high"] = first + is_open(self.book, column, alive)

    def _cost_of_sum(self, record: Any, split: WeightedSum, menu: SumMenu | None) -> Floats | float:
        """Infinities can make a sum missing too. The route then moves rows to the larger side."""
        if menu is None:
            return math.inf
        cost, columns, rows = (
            menu.cost(split),
            np.array(split.columns),
            self.rows.of(record["node"]),
        )
        totals = split.feature.of(self.prior.reader.columns(columns, rows).T)
        is_usual = split.missing_left == (2 * len(self.rows.of(record["child"])) > len(rows))
        has_missing = self.book.has_missing[columns].any() or np.isnan(totals).any()
        cost[ROUTE_NATS] = math.log(2) if has_missing else self.prior.follower_nats[not is_usual]
        return cost

    def _sends_left(self, node: int, split: Split) -> Bools:
        """The book's encoder reads a category that is only named as new, so it goes right."""
        rows, reader = self.rows.of(node), self.prior.reader
        if not len(rows):
            return np.zeros(0, dtype=bool)
        if isinstance(split.feature, int):
            return split.sends_left(reader.column(split.feature, rows))
        return split.sends_left(reader.columns(np.array(split.used_columns), rows).T)


def entries_of(sizes: Ints, scorer: Scorer) -> Ints:
    """About how many numbers are held to weigh or score the splits of nodes with so many rows."""
    n_columns, n_bins = len(scorer.bins.is_categorical), len(scorer.bins.edges)
    held = np.minimum(sizes * n_columns, n_bins * len(scorer.class_weights))
    return np.asarray(held + (4 * n_columns + n_bins // 16))


def batches(entries: Ints, most: int) -> Iterator[slice]:
    """Stretches that hold about ``most`` entries, and at least one node."""
    first = held = 0
    for place, own in enumerate(entries.tolist()):
        if (held := held + own) >= most or place == len(entries) - 1:
            yield slice(first, place + 1)
            first, held = place + 1, 0
