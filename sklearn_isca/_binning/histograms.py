"""Binned rows, dense or sparse, and their counts by bin and class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._arrays import Bools, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import bin_stored
from .._kernels.histograms import count_few, count_many, merge, partition
from .._limits import MAX_HISTOGRAM_ENTRIES, refuse_past
from .._threads import ONE_THREAD, Threads
from .bins import Bins
from .cuts import stored_values

_LEAST_ROWS_TO_COPY_A_COLUMN = 50_000


@dataclass(frozen=True, slots=True)
class Histogram:
    """Only the pairs of bin and class that hold a row are listed. Histograms of parts add up."""

    keys: Ints  # flat bin * n_classes + class, rising
    counts: Ints
    n_classes: int

    def __add__(self, other: Histogram) -> Histogram:
        return Histogram(
            *merge(self.keys, self.counts, other.keys, other.counts, 1), self.n_classes
        )

    def __sub__(self, part: Histogram) -> Histogram:
        return Histogram(*merge(self.keys, self.counts, part.keys, part.counts, -1), self.n_classes)

    @classmethod
    def of(cls, counts: Ints, n_classes: int) -> Histogram:
        """From a count for every key."""
        keys = np.flatnonzero(counts != 0)
        return cls(keys, counts.take(keys).astype(np.int64, copy=False), n_classes)

    def between(self, first: int, stop: int) -> tuple[Ints, Ints, Ints]:
        """The entries of these flat bins: their bins counted from ``first``, classes and counts."""
        low, high = self.keys.searchsorted((first * self.n_classes, stop * self.n_classes)).tolist()
        bins, classes = np.divmod(self.keys[low:high], self.n_classes)
        return bins - first, classes, self.counts[low:high]

    def table(self, first: int, stop: int) -> Ints:
        """The counts of these flat bins, by bin and class."""
        bins, classes, counts = self.between(first, stop)
        table = np.zeros((stop - first, self.n_classes), dtype=np.int64)
        table[bins, classes] = counts
        return table


class BinnedTable:
    """Rows are given by number, as uint32."""

    def __init__(self, bins: Bins, labels: Ints, n_classes: int) -> None:
        self.bins, self.n_classes = bins, max(n_classes, 1)
        self.labels = labels.astype(np.int16, copy=False)

    def count(self, rows: Ints) -> Histogram:
        raise NotImplementedError

    def work(self, n_rows: int) -> float:
        """About how many values are read to count so many rows."""
        raise NotImplementedError

    def count_all(self) -> Histogram:
        return self.count(np.arange(len(self.labels), dtype=np.uint32))

    def column(self, column: int, n_rows: int = 0) -> Ints:
        """Each row's bin within this column. ``n_rows`` of them will be read."""
        raise NotImplementedError

    def block(self, rows: Ints, columns: Ints) -> Ints:
        """The bins of these rows, with one of ``columns`` in each row."""
        return np.array([self.column(column).take(rows) for column in columns.tolist()])

    def divide(self, rows: Ints, values: Ints, goes_left: Bools) -> tuple[Ints, Ints]:
        """``values`` comes from ``column``, and ``goes_left`` has an entry for each of its bins."""
        left, right = np.empty_like(rows), np.empty_like(rows)
        n_left = partition(values, rows, goes_left, left, right)
        left, right = left[:n_left], right[: len(rows) - n_left]
        return (left.copy(), right) if len(left) < len(right) else (left, right.copy())


class DenseBins(BinnedTable):
    def __init__(self, bins: Bins, values: Ints, labels: Ints, n_classes: int) -> None:
        super().__init__(bins, labels, n_classes)
        self.values = values
        self._copies: dict[int, Ints] = {}

    @cached_property
    def _most_bins(self) -> int:
        return int(self.bins.n_cuts.max()) + 2

    def work(self, n_rows: int) -> float:
        return n_rows * int(self.values.shape[1])

    def count(self, rows: Ints) -> Histogram:
        offsets, n_keys = self.bins.offsets, len(self.bins.edges) * self.n_classes
        if n_keys <= 3 * len(rows) * self.values.shape[1]:
            counts = np.zeros(n_keys, dtype=np.int32)
            count_many(self.values, self.labels, rows, offsets, counts)
            return Histogram.of(counts, self.n_classes)
        rows = rows.take(self.labels.take(rows).argsort(kind="stable"))
        scratch = np.empty(self._most_bins, dtype=np.int64)
        entries = count_few(self.values, self.labels, rows, offsets, self.n_classes, scratch)
        return Histogram(*entries, self.n_classes)

    def block(self, rows: Ints, columns: Ints) -> Ints:
        return np.asarray(self.values.take(rows, axis=0).T[columns])

    def column(self, column: int, n_rows: int = 0) -> Ints:
        """A copy of one column fits the processor's cache."""
        has_room = len(self._copies) < self.values.shape[1] // 4
        if has_room and n_rows >= _LEAST_ROWS_TO_COPY_A_COLUMN and column not in self._copies:
            self._copies[column] = self.values[:, column].copy()
        return self._copies.get(column, self.values[:, column])


class SparseBins(BinnedTable):
    """Holds the bins of the stored values, and infers how many rows are in the bin of zero."""

    def __init__(self, bins: Bins, table: Table, labels: Ints, n_classes: int) -> None:
        super().__init__(bins, labels, n_classes)
        matrix = stored_values(table)
        flat = bin_stored(matrix.data, matrix.indices.astype(np.int64), bins.offsets, bins.edges)
        self.by_row = sparse.csr_array((flat, matrix.indices, matrix.indptr), matrix.shape)
        self._by_column = self.by_row.tocsc()
        columns = np.arange(table.n_columns)
        self.zero_bins = bin_stored(np.zeros(len(columns)), columns, bins.offsets, bins.edges)

    def work(self, n_rows: int) -> float:
        return float(16 * self.by_row.nnz * n_rows / len(self.labels))  # they must be sorted

    def count(self, rows: Ints) -> Histogram:
        part, labels, width = self.by_row[rows], self.labels.take(rows), self.n_classes
        classes, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        places = np.repeat(places, np.diff(part.indptr))
        keys, counts = np.unique(part.data * width + classes.take(places), return_counts=True)
        shape = part.shape[1], len(classes)
        cells = part.indices.astype(np.int64) * len(classes) + places
        zeros = sizes - np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        zero_keys = self.zero_bins[:, None] * width + classes
        return Histogram(keys, counts, width) + Histogram(zero_keys.ravel(), zeros.ravel(), width)

    def column(self, column: int, n_rows: int = 0) -> Ints:
        matrix, first = self._by_column, self.bins.offsets[column]
        own = slice(*matrix.indptr[column : column + 2])
        values = np.full(matrix.shape[0], self.zero_bins[column] - first)
        values[matrix.indices[own]] = matrix.data[own] - first
        return values


def refuse_large_histograms(bins: Bins, table: Table, n_classes: int) -> None:
    values = table.n_rows * table.n_columns
    if table.is_sparse:
        values = min(values, table.matrix.nnz + table.n_columns * n_classes)
    refuse_past(
        min(len(bins.edges) * n_classes, values),
        MAX_HISTOGRAM_ENTRIES,
        "pairs of a bin and a class that can hold a row",
        "Lower max_bins, or use fewer columns or classes.",
    )


def bin_table(
    bins: Bins,
    encoder: Encoder,
    table: Table,
    labels: Ints,
    n_classes: int,
    threads: Threads = ONE_THREAD,
) -> BinnedTable:
    if table.is_sparse and not encoder.categories:
        return SparseBins(bins, table, labels, n_classes)
    return DenseBins(bins, bins.apply(encoder, table, threads), labels, n_classes)
