"""Binned rows, dense or sparse, and their counts by bin and class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from .._arrays import Array, Bools, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import bin_stored
from .._kernels.histograms import BY_BIN, count_dense, count_sparse, merge, partition
from .._limits import MAX_HISTOGRAM_ENTRIES, refuse_past
from .._threads import ONE_THREAD, Threads
from .bins import Bins
from .cuts import stored_values

_LEAST_ROWS_TO_COPY_A_COLUMN = 50_000


@dataclass(slots=True)
class Histogram:
    """The counts of one node or of several. Histograms of parts of the rows add up.

    Only the pairs of bin and class that hold a row are listed.
    """

    starts: Ints  # of each node's entries, and then the end
    keys: Ints  # flat bin * n_classes + class, rising within a node
    counts: Ints
    n_classes: int

    def __add__(self, other: Histogram) -> Histogram:
        places = np.arange(len(self.starts) - 1)
        return self.merged(other, np.column_stack([places, places, np.ones_like(places)]))

    def merged(self, other: Histogram, recipes: Ints) -> Histogram:
        """For each ``(a, b, sign)``: node ``a`` unless -1, plus ``sign`` times the other's b."""
        ones, others = ((own.starts, own.keys, own.counts) for own in (self, other))
        return Histogram(*merge(ones, others, recipes), self.n_classes)

    @classmethod
    def joined(cls, nodes: Sequence[tuple[Ints, Ints]], n_classes: int) -> Self:
        """From the keys and counts of each node."""
        keys, counts = zip(*nodes, strict=True)
        starts = np.array([0, *map(len, keys)]).cumsum()
        return cls(starts, np.concatenate(keys), np.concatenate(counts), n_classes)

    def entries(self, node: int) -> tuple[Ints, Ints]:
        own = slice(self.starts[node], self.starts[node + 1])
        return self.keys[own], self.counts[own]

    def table(self, first: int, stop: int, node: int = 0) -> Ints:
        """The counts of these flat bins, by bin and class."""
        (keys, counts), width = self.entries(node), self.n_classes
        low, high = keys.searchsorted((first * width, stop * width)).tolist()
        table = np.zeros((stop - first) * width, dtype=np.int64)
        table[keys[low:high] - first * width] = counts[low:high]
        return table.reshape(-1, width)


def with_room(array: Array, size: int) -> Array:
    """The array, or a longer one that starts with it."""
    if size <= len(array):
        return array
    longer = np.empty((max(2 * size, 128), *array.shape[1:]), dtype=array.dtype)
    longer[: len(array)] = array
    return longer


@dataclass
class NodeRows:
    """The rows of each node, as a span of one array. A node stays usable once it is divided."""

    rows: Ints  # uint32
    spans: Ints  # by node

    @classmethod
    def of_roots(cls, first: int, stop: int, roots: Ints | None = None, n_roots: int = 1) -> Self:
        """These rows, all in node 0, or each in its entry of ``roots``."""
        if roots is None:
            return cls(np.arange(first, stop, dtype=np.uint32), np.array([[0, stop - first]]))
        sizes = np.bincount(roots[first:stop], minlength=n_roots)
        rows = first + roots[first:stop].astype(np.min_scalar_type(n_roots)).argsort(kind="stable")
        return cls(rows.astype(np.uint32), sizes.cumsum()[:, None] - sizes[:, None] * (1, 0))

    def of(self, node: int) -> Ints:
        return self.rows[self.spans[node, 0] : self.spans[node, 1]]

    def divide(self, binned: BinnedTable, splits: Array) -> None:
        """Carry out those of ``splits`` that cut at the end of a bin. Make room for the rest."""
        self.spans = with_room(self.spans, max(splits["child"].tolist(), default=0) + 2)
        binned.partition(splits, self.rows, self.spans)

    def divide_by(self, node: int, child: int, goes_left: Bools) -> None:
        """``goes_left`` has an entry for each of the node's rows."""
        (start, stop), rows = self.spans[node].tolist(), self.of(node)
        left, right = rows.compress(goes_left), rows.compress(~goes_left)
        rows[: len(left)], rows[len(left) :] = left, right
        self.spans[child : child + 2] = (start, start + len(left)), (start + len(left), stop)


class BinnedTable:
    """Rows are given by number, as uint32."""

    def __init__(self, bins: Bins, labels: Ints, n_classes: int) -> None:
        self.bins, self.n_classes = bins, max(n_classes, 1)
        self.labels = labels.astype(np.int16, copy=False)

    def count(self, rows: Ints, spans: Ints | None = None) -> Histogram:
        """Of all these rows, or of each of their ``spans``."""
        spans = np.array([[0, len(rows)]]) if spans is None else spans
        return Histogram(*self._count(rows, spans), self.n_classes)

    def _count(self, rows: Ints, spans: Ints) -> tuple[Ints, Ints, Ints]:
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

    def partition(self, splits: Array, rows: Ints, spans: Ints) -> None:
        spare = np.empty(len(rows) + 1, dtype=np.uint32)
        for place in np.flatnonzero(splits["kind"] == BY_BIN).tolist():
            start, stop = spans[splits["node"][place]]
            values = self.column(int(splits["column"][place]), stop - start)
            self._partition(values, splits[place : place + 1], rows, spans, spare)

    def _partition(self, values: Ints, *arguments: Array) -> None:
        partition(values[:, None], self.bins.offsets, *arguments)


class DenseBins(BinnedTable):
    def __init__(self, bins: Bins, values: Ints, labels: Ints, n_classes: int) -> None:
        super().__init__(bins, labels, n_classes)
        self.values, self._widest = values, int(bins.n_cuts.max()) + 2
        self._copies: dict[int, Ints] = {}

    def work(self, n_rows: int) -> float:
        return n_rows * int(self.values.shape[1])

    def _count(self, rows: Ints, spans: Ints) -> tuple[Ints, Ints, Ints]:
        layout = self.bins.offsets, self.n_classes, self._widest
        return count_dense(self.values, self.labels, rows, spans, *layout)

    def block(self, rows: Ints, columns: Ints) -> Ints:
        return np.asarray(self.values.take(rows, axis=0).T[columns])

    def column(self, column: int, n_rows: int = 0) -> Ints:
        """A copy of one column fits the processor's cache."""
        has_room = len(self._copies) < self.values.shape[1] // 4
        if has_room and n_rows >= _LEAST_ROWS_TO_COPY_A_COLUMN and column not in self._copies:
            self._copies[column] = self.values[:, column].copy()
        return self._copies.get(column, self.values[:, column])

    def partition(self, splits: Array, rows: Ints, spans: Ints) -> None:
        if len(rows) >= _LEAST_ROWS_TO_COPY_A_COLUMN and len(splits) < len(rows) // 1_000:
            super().partition(splits, rows, spans)
        else:
            spare = np.empty(len(rows) + 1, dtype=np.uint32)
            partition(self.values, self.bins.offsets, splits, rows, spans, spare)

    def _partition(self, values: Ints, *arguments: Array) -> None:
        own = values[:, None] if values.flags.c_contiguous else self.values
        partition(own, self.bins.offsets, *arguments)


class SparseBins(BinnedTable):
    """Holds the bins of the values outside the bin of zero, and infers how many rows are in it."""

    def __init__(self, bins: Bins, table: Table, labels: Ints, n_classes: int) -> None:
        super().__init__(bins, labels, n_classes)
        matrix, columns = stored_values(table), np.arange(table.n_columns)
        self.zero_bins = bin_stored(np.zeros(len(columns)), columns, bins.offsets, bins.edges)
        flat = bin_stored(matrix.data, matrix.indices.astype(np.int64), bins.offsets, bins.edges)
        is_kept = flat != self.zero_bins[matrix.indices]
        starts = np.append(0, is_kept.cumsum())[matrix.indptr].astype(matrix.indptr.dtype)
        self.by_row = sparse.csr_array(
            (flat[is_kept], matrix.indices[is_kept], starts), matrix.shape
        )
        self._by_column = self.by_row.tocsc()

    def work(self, n_rows: int) -> float:
        return float(4 * self.by_row.nnz * n_rows / max(len(self.labels), 1))  # they must be sorted

    def _count(self, rows: Ints, spans: Ints) -> tuple[Ints, Ints, Ints]:
        stored = self.by_row.indptr, self.by_row.data, self.zero_bins
        return count_sparse(stored, self.labels, rows, spans, self.bins.offsets, self.n_classes)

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
