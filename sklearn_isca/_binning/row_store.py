"""The greedy tree's only way to the training rows. Each call serves many nodes at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._arrays import Bools, Ints
from .._input.table import Table
from .._sampling.old_draws import LabelOrder
from .._sampling.row_sets import RowSet
from .._threads import ONE_THREAD, Threads
from .grid import Grid
from .histograms import BinnedTable, DenseBins, Histogram, bin_table, refuse_large_histograms
from .sums import ColumnReader, Sums

Rows = Any  # a store's own handle on the rows of one node

_LEAST_ROWS_FOR_THREADS = 15_000
_WORK_FOR_AN_ENTRY = 6  # so the kept histograms take a few bytes for each value of the table


class Routing(NamedTuple):
    """The bins of one column of the grid, or of one of ``sums``, whose rows go left."""

    column: int
    goes_left: Bools
    sums: Sums | None = None


class BinnedRows(Protocol):
    """Counts are integers, so how the rows are spread never changes a result."""

    prefetches: int  # where each call is slow: for how many nodes the grower should ask ahead

    def root(self) -> Rows: ...

    def divide(self, requests: Sequence[tuple[Rows, Routing]]) -> list[tuple[Rows, Rows]]:
        """Each node's two children. The node itself stays usable."""
        ...

    def histograms(self, requests: Sequence[tuple[Rows, Sums | None]]) -> list[Histogram]:
        """Each node's rows by class, and by the bins of the grid or else of its sums."""
        ...

    def repays_keeping(self, histogram: Histogram, n_rows: int) -> bool:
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

    def bin(self, grid: Grid) -> BinnedInMemory:
        table, threads = self.table, self.threads
        refuse_large_histograms(grid.bins, table, self.n_classes)
        binned = bin_table(grid.bins, grid.encoder, table, self.labels, self.n_classes, threads)
        return BinnedInMemory(binned, ColumnReader(grid.encoder, table), threads)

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


class BinnedInMemory:
    """A node's rows are a list of arrays of row numbers, one for each thread."""

    prefetches = 0

    def __init__(self, binned: BinnedTable, reader: Any, threads: Threads = ONE_THREAD) -> None:
        """``reader`` is the table's ``ColumnReader``, which only weighted sums need."""
        self._binned, self._reader, self._threads = binned, reader, threads

    def root(self) -> Rows:
        spans = self._threads.spans(len(self._binned.labels))
        return [np.arange(*span, dtype=np.uint32) for span in spans]

    def divide(self, requests: Sequence[tuple[Rows, Routing]]) -> list[tuple[Rows, Rows]]:
        sides = (self._map(self._divide, rows, routing) for rows, routing in requests)
        return [([left for left, _ in own], [right for _, right in own]) for own in sides]

    def histograms(self, requests: Sequence[tuple[Rows, Sums | None]]) -> list[Histogram]:
        return [reduce(add, self._map(self._count, rows, sums)) for rows, sums in requests]

    def repays_keeping(self, histogram: Histogram, n_rows: int) -> bool:
        return self._binned.work(n_rows) >= _WORK_FOR_AN_ENTRY * len(histogram.keys)

    def _map(self, work: Any, shards: Rows, argument: Any) -> list[Any]:
        if len(shards) > 1 and sum(map(len, shards)) < _LEAST_ROWS_FOR_THREADS:
            shards = [np.concatenate(shards)]
        return self._threads.map(work, [(rows, argument) for rows in shards])

    def _divide(self, rows: Ints, routing: Routing) -> tuple[Ints, Ints]:
        if routing.sums is None:
            values = self._binned.column(routing.column, len(rows))
            return self._binned.divide(rows, values, routing.goes_left)
        left = routing.goes_left[routing.sums.binned(self._reader, rows)[:, routing.column]]
        return rows[left], rows[~left]

    def _count(self, rows: Ints, sums: Sums | None) -> Histogram:
        if sums is None:
            return self._binned.count(rows)
        values, labels = sums.binned(self._reader, rows), self._binned.labels.take(rows)
        return DenseBins(sums.bins, values, labels, self._binned.n_classes).count_all()
