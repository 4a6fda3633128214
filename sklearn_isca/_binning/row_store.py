"""The greedy tree's only way to the training rows. Each call serves many nodes at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._arrays import Array, Bools, Ints
from .._input.table import Table
from .._sampling.old_draws import LabelOrder
from .._sampling.row_sets import RowSet
from .._threads import ONE_THREAD, Threads
from .grid import Grid
from .histograms import (
    BinnedTable,
    DenseBins,
    Histogram,
    NodeRows,
    bin_table,
    refuse_large_histograms,
)
from .sums import ColumnReader, Sums

_LEAST_ROWS_FOR_THREADS = 15_000
_WORK_FOR_AN_ENTRY = 6  # so the kept histograms take a few bytes for each value of the table
_LEAST_WORK_TO_KEEP = 20_000


class Routing(NamedTuple):
    """The bins of one column of the grid, or of one of ``sums``, whose rows go left."""

    column: int
    goes_left: Bools
    sums: Sums | None = None


class BinnedRows(Protocol):
    """Nodes are known by number, and the root is 0.

    Counts are integers, so how the rows are spread never changes a result.
    """

    entries_at_once: int  # of the histograms that one call should ask for

    def divide(self, splits: Array, routings: Mapping[int, Routing]) -> None:
        """``routings`` has, by node, those of ``splits`` that are no cuts of the grid."""
        ...

    def histograms(self, nodes: Ints) -> Histogram:
        """The nodes' rows by class and by the bins of the grid."""
        ...

    def sum_histograms(self, requests: Sequence[tuple[int, Sums]]) -> Histogram:
        """Likewise, by the bins of each node's own sums."""
        ...

    def repays_keeping(self, n_entries: int, n_rows: int) -> bool:
        """Whether to keep a node's histogram, so that only its smaller child need be counted."""
        ...


@dataclass(frozen=True)
class RowStore:
    """A table and its labels, in one part or in many.

    A ``work`` function gets the number of a part's first row, and then the part.
    """

    table: Any
    labels: Any
    n_classes: int
    threads: Threads = ONE_THREAD

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    def sample(self, rows: Ints) -> Table:
        """These rows, whose numbers rise."""
        sample: Table = self.table.take(rows)
        return sample

    def view(self, rows: Ints) -> Table:
        """Likewise, but rows that are in memory already need not be copied."""
        return self.sample(rows)

    def bin(self, grid: Grid) -> BinnedRows:
        raise NotImplementedError

    def total(self, work: Callable[[int, Table, Ints], Any]) -> Any:
        """The sum of ``work`` over the parts, in their order."""
        raise NotImplementedError

    def total_of_labels(self, work: Callable[[int, Ints], Any]) -> Any:
        """Likewise, without reading the table."""
        raise NotImplementedError

    def overview(self, wanted_later: Ints) -> RowStore:
        """Rows in memory that show what the table is like: all of them, where they are at hand."""
        raise NotImplementedError

    def relabelled(self, numbers: Ints) -> RowStore:
        """With class ``k`` numbered ``numbers[k]``."""
        raise NotImplementedError

    def select(self, rows: RowSet) -> RowStore:
        raise NotImplementedError

    def label_order(self) -> LabelOrder:
        n_classes, n_rows = self.n_classes, self.n_rows
        order: LabelOrder = self.total_of_labels(
            lambda first, labels: LabelOrder.of(labels, n_classes, first, n_rows)
        )
        return order

    def class_counts(self, rows: RowSet | None = None) -> Ints:
        """Of these rows, or of all."""
        n_classes = self.n_classes

        def count(first: int, labels: Ints) -> Ints:
            own = labels if rows is None else labels[rows.between(first, first + len(labels))]
            return np.bincount(own, minlength=n_classes)

        return np.asarray(self.total_of_labels(count))


@dataclass(frozen=True)
class MemoryStore(RowStore):
    table: Table
    labels: Ints

    def sample(self, rows: Ints) -> Table:
        # `take` lists categories in the order of the rows, whatever container they came in.
        is_ready = len(rows) == self.n_rows and self.table.matrix is not None
        return self.table if is_ready else self.table.take(rows)

    def view(self, rows: Ints) -> Table:
        return self.table.view(rows)

    def bin(self, grid: Grid, *roots: Any) -> BinnedInMemory:
        """``roots`` may hold the node in which each row starts, and the number of such nodes."""
        table, threads = self.table, self.threads
        refuse_large_histograms(grid.bins, table, self.n_classes)
        binned = bin_table(grid.bins, grid.encoder, table, self.labels, self.n_classes, threads)
        shards = [NodeRows.of_roots(*span, *roots) for span in threads.spans(table.n_rows)]
        return BinnedInMemory(binned, ColumnReader(grid.encoder, table), shards, threads)

    def total(self, work: Callable[[int, Table, Ints], Any]) -> Any:
        return work(0, self.table, self.labels)

    def total_of_labels(self, work: Callable[[int, Ints], Any]) -> Any:
        return work(0, self.labels)

    def overview(self, wanted_later: Ints) -> MemoryStore:
        return self

    def relabelled(self, numbers: Ints) -> MemoryStore:
        return replace(self, labels=numbers[self.labels])

    def select(self, rows: RowSet) -> MemoryStore:
        own = rows.between(0, self.n_rows)
        return replace(self, table=self.table.view(own), labels=self.labels[own])


@dataclass
class BinnedInMemory:
    binned: BinnedTable
    reader: Any  # the table's ColumnReader, which only weighted sums need
    shards: Sequence[NodeRows]  # one for each thread
    threads: Threads = ONE_THREAD
    entries_at_once: int = 2**18  # they stay in the processor's cache

    def divide(self, splits: Array, routings: Mapping[int, Routing]) -> None:
        self._map(self._divide, splits["node"], splits, routings)

    def histograms(self, nodes: Ints) -> Histogram:
        return self._total(self._count, nodes, nodes)

    def sum_histograms(self, requests: Sequence[tuple[int, Sums]]) -> Histogram:
        return self._total(self._count_sums, np.array([node for node, _ in requests]), requests)

    def repays_keeping(self, n_entries: int, n_rows: int) -> bool:
        return self.binned.work(n_rows) >= _WORK_FOR_AN_ENTRY * n_entries + _LEAST_WORK_TO_KEEP

    def _map(self, work: Any, nodes: Ints, *arguments: Any) -> list[Any]:
        if len(self.shards) == 1:
            return [work(self.shards[0], *arguments)]
        n_rows = sum(np.diff(shard.spans[nodes]).sum() for shard in self.shards)
        threads = self.threads if n_rows >= _LEAST_ROWS_FOR_THREADS else ONE_THREAD
        return threads.map(work, [(shard, *arguments) for shard in self.shards])

    def _total(self, work: Any, nodes: Ints, request: Any) -> Histogram:
        total: Histogram = reduce(add, self._map(work, nodes, request))
        return total

    def _divide(self, shard: NodeRows, splits: Array, routings: Mapping[int, Routing]) -> None:
        shard.divide(self.binned, splits)
        for node, child in splits[["node", "child"]].tolist() if routings else ():
            if node in routings:
                rows, (column, goes_left, sums) = shard.of(node), routings[node]
                if sums is None:
                    values = self.binned.column(column, len(rows))[rows]
                else:
                    values = sums.binned(self.reader, rows)[:, column]
                shard.divide_by(node, child, goes_left.take(values))

    def _count(self, shard: NodeRows, nodes: Ints) -> Histogram:
        return self.binned.count(shard.rows, shard.spans.take(nodes, axis=0))

    def _count_sums(self, shard: NodeRows, requests: Sequence[tuple[int, Sums]]) -> Histogram:
        parts, n_classes = [], self.binned.n_classes
        for node, sums in requests:
            rows = shard.of(node)
            values, labels = sums.binned(self.reader, rows), self.binned.labels.take(rows)
            parts.append(DenseBins(sums.bins, values, labels, n_classes).count_all().entries(0))
        return Histogram.joined(parts, n_classes)
