"""The row store on Dask. The binned rows stay on the workers, which send back counts."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Array, Ints
from .._binning.grid import Grid
from .._binning.histograms import (
    BinnedTable,
    Histogram,
    NodeRows,
    bin_table,
    refuse_large_histograms,
)
from .._binning.row_store import BinnedInMemory, MemoryStore, Routing, RowStore
from .._binning.sums import ColumnReader, Sums
from .._input.table import Table
from .._sampling.row_sets import RowSet
from .._threads import Threads
from .partitions import Partitions
from .table import SpreadLabels, SpreadTable

_OVERVIEW_ROWS, _OVERVIEW_VALUES = 10_000, 2_000_000
_ENTRIES_HELD = 2**22  # of the histograms of one round, and again of those that the client keeps
_LABEL_BYTES = 2


@dataclass(frozen=True)
class DaskStore(RowStore):
    table: SpreadTable
    labels: SpreadLabels

    def total(self, work: Callable[[int, Table, Ints], Any]) -> Any:
        return self.table.tables.map(work, self.labels.parts).total()

    def total_of_labels(self, work: Callable[[int, Ints], Any]) -> Any:
        return self.labels.parts.map(work).total()

    def overview(self, wanted_later: Ints) -> MemoryStore:
        size = min(_OVERVIEW_ROWS, max(_OVERVIEW_VALUES // self.table.n_columns, 100), self.n_rows)
        rows = np.linspace(0, self.n_rows - 1, size).astype(np.int64)
        self.table.fetch(np.append(rows, wanted_later))
        return MemoryStore(self.table.take(rows), self.labels[rows], self.n_classes)

    def relabelled(self, numbers: Ints) -> DaskStore:
        parts = self.labels.parts.map(lambda _, labels: numbers[labels])
        return replace(self, labels=SpreadLabels(parts))

    def select(self, rows: RowSet) -> DaskStore:
        labels = self.labels.parts.map(lambda at, own: own[rows.between(at, at + len(own))])
        labels = labels.persist()
        sizes = labels.map(lambda _, own: len(own)).compute()
        tables = self.table.tables.map(lambda at, own: own.take(rows.between(at, at + own.n_rows)))
        return replace(
            self,
            table=SpreadTable(tables.resized(sizes), self.table.n_columns),
            labels=SpreadLabels(labels.resized(sizes)),
        )

    def bin(self, grid: Grid) -> BinnedOnDask:
        if not self.table.take(np.arange(0)).is_sparse:  # the client holds whole histograms
            shape = Table(self.n_rows, self.table.n_columns)
            refuse_large_histograms(grid.bins, shape, self.n_classes)
        return BinnedOnDask(self, grid)


def store_of(table: Any, labels: Any, n_classes: int, threads: Threads) -> RowStore:
    if isinstance(table, SpreadTable):
        return DaskStore(table, labels, n_classes)
    return MemoryStore(table, labels, n_classes, threads)


class BinnedOnDask:
    """A division is carried out only once a histogram is asked for."""

    entries_at_once = _ENTRIES_HELD

    def __init__(self, store: DaskStore, grid: Grid) -> None:
        bins, encoder, n_classes = grid.bins, grid.encoder, store.n_classes
        self._tables, self._encoder = store.table.tables, encoder
        self._shards = self._tables.map(
            lambda _, table, labels: _Shard(bin_table(bins, encoder, table, labels, n_classes)),
            store.labels.parts,
        ).persist()
        # Apart from the bins, which Dask would otherwise count twice in each round, and spill.
        self._lists: Partitions | None = None
        self._row_bytes = store.table.n_columns + _LABEL_BYTES
        self._reads_table = False
        self._divisions: list[tuple[Array, Mapping[int, Routing]]] = []

    def divide(self, splits: Array, routings: Mapping[int, Routing]) -> None:
        self._divisions.append((splits, routings))

    def histograms(self, nodes: Ints) -> Histogram:
        return self._total(lambda local: local.histograms(nodes), reads_table=False)

    def sum_histograms(self, requests: Sequence[tuple[int, Sums]]) -> Histogram:
        return self._total(lambda local: local.sum_histograms(requests), reads_table=True)

    def repays_keeping(self, n_entries: int, n_rows: int) -> bool:
        """Each node may use the share of the client's memory that it has of the rows."""
        return n_entries * self._tables.n_rows <= _ENTRIES_HELD * n_rows

    def _total(self, count: Callable[[BinnedInMemory], Histogram], reads_table: bool) -> Histogram:
        divisions, self._divisions = self._divisions, []
        if divisions:
            # Where the table is read, a whole batch would follow each of its partitions.
            if self._lists is None and not self._reads_table:
                self._shards = self._shards.in_batches(self._row_bytes).map(_after_reading)
                self._shards = self._shards.persist()
            has_sums = any(own.sums for _, routings in divisions for own in routings.values())
            self._lists = self._map(lambda local: _divide(divisions, local), has_sums).persist()
        total: Histogram = self._map(count, reads_table).total()
        return total

    def _map(self, work: Callable[[BinnedInMemory], Any], reads_table: bool) -> Partitions:
        """Only weighted sums need the table's values, and not just their bins."""
        encoder = self._encoder
        self._reads_table |= reads_table

        def on_shard(_: int, shard: _Shard, lists: _Lists, table: Table | None = None) -> Any:
            reader = None if table is None else ColumnReader(encoder, table)
            rows = lists.rows or NodeRows.of_roots(0, len(shard.binned.labels))
            return work(BinnedInMemory(shard.binned, reader, [rows]))

        lists = self._lists or self._shards.map(lambda *_: _Lists(None))
        return self._shards.map(on_shard, lists, *([self._tables] if reads_table else []))


@dataclass(frozen=True)
class _Shard:
    """One partition's bins."""

    binned: BinnedTable

    def __sizeof__(self) -> int:
        """Dask reads it to decide what to move or spill."""
        n_rows = len(self.binned.labels)
        return int(self.binned.work(n_rows)) + _LABEL_BYTES * n_rows


@dataclass(frozen=True)
class _Lists:
    """One partition's rows in each node; ``None`` until the root is divided."""

    rows: NodeRows | None

    def __sizeof__(self) -> int:
        return 0 if self.rows is None else self.rows.rows.nbytes + self.rows.spans.nbytes


def _after_reading(_: int, shard: _Shard) -> _Shard:
    """Arrow keeps the memory that it has read files into, for which Dask would spill the bins."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    return shard


def _divide(
    divisions: Sequence[tuple[Array, Mapping[int, Routing]]], local: BinnedInMemory
) -> _Lists:
    """On a copy, since a task may be run again."""
    (rows,) = local.shards
    rows = NodeRows(rows.rows.copy(), rows.spans.copy())
    for division in divisions:
        replace(local, shards=[rows]).divide(*division)
    return _Lists(rows)
