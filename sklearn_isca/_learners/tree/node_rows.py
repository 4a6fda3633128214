"""The training rows of each node, in shards that threads work on side by side."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Ints
from ..._data import Grid
from ..._kernels.histograms import count_bins, partition
from ..._threads import ONE_THREAD
from ..training import TrainingData

_LEAST_ROWS_FOR_THREADS = 15_000
_LEAST_ROWS_TO_COPY_A_COLUMN = 50_000


class Rows(NamedTuple):
    """Each shard holds row numbers and as much scratch space; a child's are views of these."""

    shards: list[tuple[Ints, Ints]]
    size: int

    def copy(self) -> Rows:
        return Rows([(rows.copy(), scratch) for rows, scratch in self.shards], self.size)


class RowSorter:
    """Histograms are sums of integers, so the number of threads never changes the model."""

    def __init__(self, training: TrainingData, grid: Grid) -> None:
        self._training, self._grid = training, grid
        self._copies: dict[int, Ints] = {}

    def root(self) -> Rows:
        n_rows = self._training.table.n_rows
        shards = [
            (np.arange(start, stop, dtype=np.uint32), np.empty(stop - start, dtype=np.uint32))
            for start, stop in self._training.threads.spans(n_rows)
        ]
        return Rows(shards, n_rows)

    def count(self, rows: Rows) -> Ints:
        training, grid = self._training, self._grid
        threads = training.threads if rows.size >= _LEAST_ROWS_FOR_THREADS else ONE_THREAD
        tasks = [
            (grid.binned, training.labels, shard, grid.bins.offsets, training.n_classes)
            for shard, _ in rows.shards
        ]
        counts, *others = threads.map(count_bins, tasks)
        for other in others:
            counts += other
        return counts

    def divide(self, rows: Rows, column: int, goes_left: Bools) -> tuple[Rows, Rows]:
        """Reorders ``rows`` in place. ``goes_left`` has an entry for each bin of the column."""
        threads = self._training.threads if rows.size >= 2 * _LEAST_ROWS_FOR_THREADS else ONE_THREAD
        binned, column = self._column(column, rows.size)
        tasks = [(binned, shard, column, goes_left, spare) for shard, spare in rows.shards]
        sizes = threads.map(partition, tasks)
        pairs = list(zip(rows.shards, sizes, strict=True))
        left = [(shard[:size], spare[:size]) for (shard, spare), size in pairs]
        right = [(shard[size:], spare[size:]) for (shard, spare), size in pairs]
        return Rows(left, sum(sizes)), Rows(right, rows.size - sum(sizes))

    def _column(self, column: int, n_rows: int) -> tuple[Ints, int]:
        """An array and a place in it. A copy of one column fits the processor's cache."""
        binned, threads = self._grid.binned, self._training.threads
        has_room = len(self._copies) < binned.shape[1] // 4
        if has_room and n_rows >= _LEAST_ROWS_TO_COPY_A_COLUMN and column not in self._copies:
            copy = self._copies[column] = np.empty((len(binned), 1), dtype=binned.dtype)
            parts = [slice(*span) for span in threads.spans(len(binned))]
            threads.map(np.copyto, [(copy[part, 0], binned[part, column]) for part in parts])
        return (self._copies[column], 0) if column in self._copies else (binned, column)
