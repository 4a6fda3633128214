"""Weighted sums of numeric columns, binned as if they were columns themselves."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import add_up
from .bins import Bins

_MOST_COLUMNS_KEPT = 256
_BLOCK_ROWS = 2**13


class ColumnReader:
    """Reads a few columns of a table at scattered rows, again and again."""

    def __init__(self, encoder: Encoder, table: Table) -> None:
        self._matrix = None if table.is_sparse or encoder.categories else table.matrix
        self._column = lru_cache(_MOST_COLUMNS_KEPT)(
            lambda column: encoder.encode(table, np.array([column]))[:, 0]
        )

    def column(self, column: int, rows: Ints) -> Floats:
        if self._matrix is not None:
            return np.asarray(self._matrix[rows, column], dtype=np.float64)
        return np.asarray(self._column(column).take(rows))

    def columns(self, columns: Ints, rows: Ints) -> Floats:
        """With one of ``columns`` in each row."""
        return np.array([self.column(column, rows) for column in columns.tolist()])


class Sums(NamedTuple):
    """``weights`` has a row for each sum, with 0 for those of ``columns`` that it leaves out."""

    columns: Ints
    weights: Floats
    bins: Bins

    def binned(self, reader: ColumnReader, rows: Ints) -> Ints:
        """Each row's bin within each sum."""
        binned = np.empty((len(rows), len(self.weights)), dtype=np.uint8)
        bin_into = self.bins.binner(len(rows))
        for first in range(0, len(rows), _BLOCK_ROWS):
            part = slice(first, first + _BLOCK_ROWS)
            totals = add_up(reader.columns(self.columns, rows[part]), self.weights)
            totals.flags.writeable = False  # as the encoder's blocks are
            bin_into(totals, binned[part])
        return binned
