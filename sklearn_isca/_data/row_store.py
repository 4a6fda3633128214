"""The greedy tree's only way to the training rows. Each call serves many nodes at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._arrays import Bools, Ints
from .._threads import ONE_THREAD, Threads
from .grid import Grid
from .histograms import DenseBins, Histogram, bin_table
from .sums import ColumnReader, Sums
from .table import Table

Rows = Any  # a store's own handle on the rows of one node

_LEAST_ROWS_FOR_THREADS = 15_000
_WORK_FOR_AN_ENTRY = 4  # so the kept histograms take a few bytes for each value of the table


class Routing(NamedTuple):
    """The bins of one column of the grid, or of one of ``sums``, whose rows go left."""

    column: int
    goes_left: Bools
    sums: Sums | None = None


class BinnedRows(Protocol):
    """Counts are integers, so how the rows are spread never changes a result."""

    prefetches: bool  # whether a call is so slow that the grower should ask for whole levels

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


class RowStore(Protocol):
    @property
    def n_rows(self) -> int: ...

    def sample(self, rows: Ints) -> Table:
        """These rows, whose numbers rise."""
        ...

    def bin(self, grid: Grid) -> BinnedRows: ...


@dataclass(frozen=True)
class MemoryStore:
    table: Table
    labels: Ints
    n_classes: int
    threads: Threads = ONE_THREAD

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    def sample(self, rows: Ints) -> Table:
        return self.table if len(rows) == self.n_rows else self.table.take(rows)

    def bin(self, grid: Grid) -> BinnedInMemory:
        return BinnedInMemory(self, grid)


class BinnedInMemory:
    """A node's rows are a list of arrays of row numbers, one for each thread."""

    prefetches = False

    def __init__(self, store: MemoryStore, grid: Grid) -> None:
        table, self._threads = store.table, store.threads
        self._binned = bin_table(
            grid.bins, grid.encoder, table, store.labels, store.n_classes, store.threads
        )
        self._reader = ColumnReader(grid.encoder, table)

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
