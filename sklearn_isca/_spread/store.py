"""The row store on Dask. The binned rows stay on the workers, which send back counts."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .._arrays import Ints
from .._binning.grid import Grid
from .._binning.histograms import BinnedTable, Histogram, bin_table, refuse_large_histograms
from .._binning.row_store import BinnedInMemory, MemoryStore, Routing, Rows, RowStore
from .._binning.sums import ColumnReader, Sums
from .._input.table import Table
from .._sampling.row_sets import RowSet
from .._threads import Threads
from .partitions import Partitions
from .table import SpreadLabels, SpreadTable

_OVERVIEW_ROWS, _OVERVIEW_VALUES = 10_000, 2_000_000
_ENTRIES_HELD = 2**22  # of the histograms of one round, and again of those that the client keeps
_KEY_BITS = 44  # the rest of a key says which request it answers
_LABEL_BYTES = 2
_ROOT = 0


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
    """A node's rows are a number: division ``k`` makes the nodes ``2k + 1`` and ``2k + 2``.

    A division is carried out only once a histogram needs it. Workers then drop the parent's rows.
    """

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
        self._divisions: list[tuple[int, Routing]] = []
        self._held: set[int] = set()  # the nodes whose rows are listed
        self.prefetches = max(_ENTRIES_HELD // (len(bins.edges) * n_classes), 16)

    def root(self) -> int:
        return _ROOT

    def divide(self, requests: Sequence[tuple[int, Routing]]) -> list[tuple[int, int]]:
        first = len(self._divisions)
        self._divisions += requests
        return [(2 * k + 1, 2 * k + 2) for k in range(first, len(self._divisions))]

    def histograms(self, requests: Sequence[tuple[int, Sums | None]]) -> list[Histogram]:
        self._reach({node for node, _ in requests})
        counts = self._map(partial(_count, requests), [sums for _, sums in requests])
        joined: Histogram = counts.total()
        edges = joined.keys.searchsorted(np.arange(len(requests) + 1) << _KEY_BITS)
        return [
            Histogram(
                joined.keys[a:b] - (k << _KEY_BITS), joined.counts[a:b].copy(), joined.n_classes
            )
            for k, (a, b) in enumerate(pairwise(edges))
        ]

    def repays_keeping(self, histogram: Histogram, n_rows: int) -> bool:
        """Each node may use the share of the client's memory that it has of the rows."""
        return len(histogram.keys) * self._tables.n_rows <= _ENTRIES_HELD * n_rows

    def _reach(self, nodes: set[int]) -> None:
        """Have the workers list the rows of these nodes."""
        needed: dict[int, tuple[int, Routing]] = {}
        for node in nodes:
            while node != _ROOT and node not in self._held and (k := (node - 1) // 2) not in needed:
                needed[k] = self._divisions[k]
                node = needed[k][0]
        if needed:
            self._held.update(2 * k + side for k in needed for side in (1, 2))
            self._held -= {parent for parent, _ in needed.values()} - nodes
            # Where the table is read, a whole batch would follow each of its partitions.
            if self._lists is None and not self._reads_table:
                self._shards = self._shards.in_batches(self._row_bytes).map(_after_reading)
                self._shards = self._shards.persist()
            work = partial(_divide, needed, frozenset(self._held))
            self._lists = self._map(work, [own.sums for _, own in needed.values()]).persist()

    def _map(self, work: Callable[..., Any], sums: Sequence[Sums | None]) -> Partitions:
        """Only weighted sums need the table's values, and not just their bins."""
        encoder = self._encoder
        self._reads_table |= any(sums)

        def on_shard(_: int, shard: _Shard, lists: _Lists, table: Table | None = None) -> Any:
            reader = None if table is None else ColumnReader(encoder, table)
            return work(lists.rows, BinnedInMemory(shard.binned, reader))

        lists = self._lists or self._shards.map(lambda *_: _Lists({}))
        return self._shards.map(on_shard, lists, *([self._tables] if any(sums) else []))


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
    """One partition's rows in each node that may still be asked for."""

    rows: Mapping[int, Rows]

    def __sizeof__(self) -> int:
        return sum(part.nbytes for parts in self.rows.values() for part in parts)


def _after_reading(_: int, shard: _Shard) -> _Shard:
    """Arrow keeps the memory that it has read files into, for which Dask would spill the bins."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    return shard


def _divide(
    divisions: Mapping[int, tuple[int, Routing]],
    kept: Collection[int],
    listed: Mapping[int, Rows],
    local: BinnedInMemory,
) -> _Lists:
    rows = dict(listed)
    for k, (parent, routing) in sorted(divisions.items()):
        own = local.root() if parent == _ROOT else rows[parent]
        ((rows[2 * k + 1], rows[2 * k + 2]),) = local.divide([(own, routing)])
    return _Lists({node: rows[node] for node in kept})


def _count(
    requests: Sequence[tuple[int, Sums | None]], listed: Mapping[int, Rows], local: BinnedInMemory
) -> Histogram:
    """The histograms for all the requests, joined so that they add up in one step."""
    own = local.histograms(
        [(local.root() if node == _ROOT else listed[node], sums) for node, sums in requests]
    )
    keys = np.concatenate([part.keys + (k << _KEY_BITS) for k, part in enumerate(own)])
    return Histogram(keys, np.concatenate([part.counts for part in own]), own[0].n_classes)
