"""Turn a table into float64 blocks, row by row: numbers as they are, categories as codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Floats, Ints
from .columns import NumberColumn, Unit, category_key
from .kinds import plain_spelling
from .row_view import RowView
from .table import Table

NEW_CATEGORY = 2**31 - 1  # the code of every category that is not listed

_BLOCK_VALUES = 2**17  # a block fits the processor's cache


@dataclass(frozen=True)
class Encoder:
    """How each column is read. Missing values become NaN in columns of either kind.

    ``categories`` lists the levels of each categorical column; a level's code is its place.
    ``units`` holds the numeric columns that are not plain numbers, for printing.
    """

    n_columns: int
    categories: dict[int, list[Any]]
    units: dict[int, Unit]

    @cached_property
    def codes(self) -> dict[int, dict[Any, int]]:
        """For each categorical column, the code of each ``category_key``."""
        return {
            index: {category_key(level): code for code, level in enumerate(levels)}
            for index, levels in self.categories.items()
        }

    @cached_property
    def spellings(self) -> dict[int, dict[Any, Any]]:
        """For each categorical column, its categories by their ``plain_spelling``."""
        return {
            index: {plain_spelling(level): level for level in levels}
            for index, levels in self.categories.items()
        }

    def passes_through(self, table: Table) -> bool:
        """Whether blocks of all columns are views of the input, and so cost nothing."""
        matrix = table.matrix
        is_ready = isinstance(matrix, np.ndarray) and matrix.dtype == np.float64
        return is_ready and matrix.flags.c_contiguous and not self.categories

    def blocks(
        self, table: Table, columns: Ints | None = None, span: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, Floats]]:
        """Yield the first row and the values of each block, C-contiguous and read-only."""
        start, stop = span or (0, table.n_rows)
        width = table.n_columns if columns is None else len(columns)
        matrix, matrix_columns = table.matrix, columns
        if table.is_sparse and columns is not None:
            matrix, matrix_columns = matrix[:, columns], None
        sources = self._sources(table, columns)
        step = max(_BLOCK_VALUES // max(width, 1), 1 if len(sources) < 32 else 4096)
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            if matrix is None:
                block = np.empty((rows.stop - first, width))
            elif isinstance(matrix, RowView) and columns is not None:
                block = matrix.block(rows, columns).astype(np.float64, order="C", copy=False)
            else:
                part = matrix[rows].toarray() if table.is_sparse else matrix[rows]
                part = part if matrix_columns is None else part[:, matrix_columns]
                block = part.astype(np.float64, order="C", copy=bool(sources))
            for place, values, lookup in sources:
                block[:, place] = values[rows] if lookup is None else lookup[values[rows]]
            block.flags.writeable = False  # so that each kernel is compiled once
            yield first, block

    def encode(self, table: Table, columns: Ints | None = None) -> Floats:
        """All the blocks as one new array."""
        encoded = np.empty((table.n_rows, table.n_columns if columns is None else len(columns)))
        for first, block in self.blocks(table, columns):
            encoded[first : first + len(block)] = block
        return encoded

    def _sources(
        self, table: Table, columns: Ints | None
    ) -> list[tuple[int, Array, Floats | None]]:
        """The columns that are not copied from a matrix: place, values, and a lookup for codes."""
        if table.matrix is not None and not self.categories:
            return []
        indexes: Sequence[int] = range(table.n_columns) if columns is None else columns.tolist()
        return [
            (place, *self._source(table, index))
            for place, index in enumerate(indexes)
            if table.matrix is None or index in self.categories
        ]

    def _source(self, table: Table, index: int) -> tuple[Array, Floats | None]:
        column = table.column(index)
        if index in self.categories:
            coded, codes = column.coded(), self.codes[index]
            lookup = [codes.get(category_key(level), NEW_CATEGORY) for level in coded.levels]
            return coded.codes, np.array([*lookup, np.nan])
        if isinstance(column, NumberColumn):
            return column.values, None
        return column.codes, np.append(column.level_numbers(table.describe(index)), np.nan)
