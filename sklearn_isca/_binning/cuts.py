"""Sort columns, and list the cuts between their values."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import MIXED, choose_intervals
from .._threads import Threads
from .bins import Bins
from .rounding import Cuts, round_cuts

_SORTED_AT_ONCE = 2**17


class SortedColumns(NamedTuple):
    """Column ``j`` has ``values[starts[j] : starts[j + 1]]``, rising, with NaN last.

    Where that is fewer than the rows, one zero stands for all that are not stored.
    """

    values: Floats
    labels: Ints
    starts: Ints

    @classmethod
    def of(cls, columns: Floats, labels: Ints) -> SortedColumns:
        """``columns`` has one column in each row."""
        with np.errstate(invalid="ignore"):
            whole = columns.astype(np.int8)
        is_small = (whole == columns).all(axis=1)  # a radix sort is ten times as fast on these
        order = np.empty(columns.shape, dtype=np.intp)
        order[is_small] = whole[is_small].argsort(axis=1, kind="stable")
        order[~is_small] = columns[~is_small].argsort(axis=1)
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        labels = labels.astype(np.int16, copy=False).take(order.ravel())
        order += starts[:-1, None]
        return cls(columns.take(order.ravel()), labels, starts)

    def cut(self, n_rows: int, most: int, is_clock: Bools | None = None) -> tuple[Ints, Cuts]:
        """How many cuts each column gets, and all of them in turn."""
        n_cuts = np.empty(len(self.starts) - 1, dtype=np.int64)
        ends = np.empty((2, min(len(n_cuts) * most, len(self.values))))
        below, above = ends[:, : choose_intervals(*self, n_rows, most, ends, n_cuts)]
        clocks = None if is_clock is None else np.repeat(is_clock, n_cuts)
        return n_cuts, round_cuts(below, above, clocks)


class ListedCuts(NamedTuple):
    bins: Bins
    band_low: Floats  # of each bin's upper edge
    band_high: Floats
    has_missing: Bools  # by column


def list_cuts(
    encoder: Encoder, table: Table, labels: Ints, max_bins: int | None, threads: Threads
) -> ListedCuts:
    """Cuts for the numeric columns, and a bin for each listed category."""
    n_rows, n_columns = table.n_rows, table.n_columns
    is_categorical, is_clock, has_missing = np.zeros((3, n_columns), dtype=bool)
    is_categorical[list(encoder.categories)] = True
    is_clock[[column for column, unit in encoder.units.items() if unit != "bool"]] = True
    numeric, n_cuts = np.flatnonzero(~is_categorical), np.ones(n_columns, dtype=np.int64)
    # With no reference rows, one cut at 0.5 suits columns of 0 and 1.
    parts = [Cuts(*np.full((3, 0 if n_rows else len(numeric)), 0.5))]
    most = n_rows if max_bins is None else min(max_bins - 1, n_rows)

    def cut(share: Ints) -> list[Cuts]:
        found = []
        for columns, ordered in sorted_columns(encoder, table, labels, share):
            n_cuts[columns], cuts = ordered.cut(n_rows, most, is_clock[columns])
            has_missing[columns] = np.isnan(ordered.values[ordered.starts[1:] - 1])
            found.append(cuts)
        return found

    if n_rows:
        shares = np.array_split(numeric, len(threads.spans(n_rows * len(numeric))))
        parts += chain.from_iterable(threads.map(cut, [(share,) for share in shares]))
    for column, levels in encoder.categories.items():
        n_cuts[column] = len(levels)
        has_missing[column] = (table.column(column).coded().codes < 0).any()

    offsets = np.append(0, np.cumsum(n_cuts + 2))
    edges, low, high = fields = np.full((3, offsets[-1]), np.inf)
    bins = Bins(offsets, edges, is_categorical)
    is_numeric_cut = bins.is_cut & ~np.repeat(is_categorical, n_cuts + 2)
    for field, values in zip(fields, zip(*parts, strict=True), strict=True):
        field[is_numeric_cut] = np.concatenate(values)
    for column in encoder.categories:
        fields[:, offsets[column] : offsets[column + 1] - 2] = np.arange(n_cuts[column])
    return ListedCuts(bins, low, high, has_missing)


def sorted_columns(
    encoder: Encoder, table: Table, labels: Ints, columns: Ints
) -> Iterator[tuple[Ints, SortedColumns]]:
    """Yield some of these numeric columns at a time. Of a sparse table, only what is stored."""
    if table.is_sparse and len(columns):
        yield columns, _sort_stored(stored_values(table).tocsc()[:, columns], labels)
        return
    for part, values in column_batches(encoder, table, columns):
        yield columns[part], SortedColumns.of(values, labels)


def column_batches(encoder: Encoder, table: Table, columns: Ints) -> Iterator[tuple[slice, Floats]]:
    """Yield a slice of ``columns`` and a new array with one of them in each row."""
    step = max(_SORTED_AT_ONCE // table.n_rows, 1)
    for first in range(0, len(columns), step):
        part = slice(first, first + step)
        yield part, np.ascontiguousarray(encoder.encode(table, columns[part]).T)


def stored_values(table: Table) -> Any:
    """A copy of a sparse table's matrix in float64, with each entry stored at most once."""
    matrix = table.matrix.copy()
    matrix.sum_duplicates()
    return matrix.astype(np.float64, copy=False)


def _sort_stored(matrix: Any, labels: Ints) -> SortedColumns:
    n_rows, n_columns = matrix.shape
    n_stored, labels = np.diff(matrix.indptr), labels.astype(np.int64)
    columns, own = np.repeat(np.arange(n_columns), n_stored), labels[matrix.indices]
    # The zeros of a column have one class exactly if their labels have no variance.
    padded = np.flatnonzero(n_stored < n_rows)
    n_zeros, sums, squares = (
        (labels**power).sum() - np.bincount(columns, own**power, n_columns)[padded]
        for power in range(3)
    )
    mean = np.round(sums / n_zeros)
    is_pure = (sums == mean * n_zeros) & (squares == mean**2 * n_zeros)
    own = np.append(own, np.where(is_pure, mean, MIXED)).astype(np.int16)
    values, columns = np.append(matrix.data, np.zeros(len(padded))), np.append(columns, padded)
    order = np.lexsort((values, columns))
    starts = np.append(0, np.cumsum(n_stored + (n_stored < n_rows)))
    return SortedColumns(values[order], own[order], starts)
