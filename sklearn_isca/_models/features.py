"""Rows as vectors, for the learners that add or compare them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.features import standardize
from .checks import require_arrays, require_indexes
from .conditions import Condition
from .decisions import ByCategory, Points, Product, Scaled, Total

# A dense array or a CSR array. The reference rows decide which, not the input's container.
Vectors = Any

NARROW = 256  # up to this many features, vectors are always dense

_SPARSE_BLOCK_VALUES = 2**18
_BLOCK_VALUES = 2**19


@dataclass(frozen=True)
class Features:
    """First each numeric column, centred and scaled; then a 0/1 flag for each category.

    A missing value stands at the centre, and the columns in ``flags_missing`` have a last flag
    for it. A category that is not listed raises no flag. A value outside its column's range in
    ``valid_ranges`` counts as missing.
    """

    encoder: Encoder
    numeric: Ints
    centers: Floats
    scales: Floats
    flags_missing: Ints
    is_sparse: bool = False
    limit: float = 1e100  # on a scaled value's size; sums of products of such cannot overflow
    valid_ranges: dict[int, tuple[float, float]] = field(default_factory=dict)
    resolution: float = 0.0  # if positive, scaled values are rounded to its multiples

    @property
    def width(self) -> int:
        n_levels = sum(map(len, self.encoder.categories.values()))
        return len(self.numeric) + n_levels + len(self.flags_missing)

    def check(self) -> None:
        shape = (len(self.numeric),)
        require_arrays(self, numeric=("i", shape), centers=("f", shape), scales=("f", shape))
        columns = np.append(self.numeric, self.flags_missing)
        require_indexes(columns, self.encoder.n_columns, "a column")
        require_indexes(list(self.valid_ranges), self.encoder.n_columns, "a column")

    def flags(self) -> list[tuple[int, Any]]:
        """The column and level of each flag; the level of a missing value is ``None``."""
        categories = self.encoder.categories.items()
        levels = [(column, level) for column, listed in categories for level in listed]
        return levels + [(column, None) for column in self.flags_missing.tolist()]

    def total(self, weights: list[float]) -> Total:
        """The features times these weights, and the last weight as the intercept."""
        scalings = self.numeric.tolist(), self.centers.tolist(), self.scales.tolist()
        left = iter(weights)
        return [
            *(Product(next(left), (Scaled(*s, self.limit),)) for s in zip(*scalings, strict=True)),
            *(
                ByCategory(column, {code: next(left) for code in range(len(levels))})
                for column, levels in self.encoder.categories.items()
            ),
            *(
                Points(next(left), (Condition(column, missing=True, negated=False),))
                for column in self.flags_missing.tolist()
            ),
            Product(next(left)),
        ]

    def blocks(self, table: Table) -> Iterator[Vectors]:
        """The vectors of all rows, a few at a time."""
        if table.n_rows == 0:
            yield (sparse.csr_array if self.is_sparse else np.empty)((0, self.width))
        elif table.is_sparse and self.is_sparse and not self.encoder.categories:
            per_row = table.matrix.nnz // table.n_rows + int(np.count_nonzero(self.centers)) + 1
            step = max(_SPARSE_BLOCK_VALUES // per_row, 1)
            for first in range(0, table.n_rows, step):
                yield self._from_sparse(table.matrix[first : first + step])
        else:
            held = len(self.numeric) if self.is_sparse else self.width
            step = max(_BLOCK_VALUES // max(held, 1), 1)
            for _, block in self.encoder.blocks(table):
                for first in range(0, len(block), step):
                    yield self._from_dense(block[first : first + step])

    def of(self, table: Table) -> Vectors:
        """The vectors of all rows at once."""
        return stack(list(self.blocks(table)))

    @cached_property
    def _ranges(self) -> Floats:
        """The low end of every column's range, and the high end."""
        ranges = np.tile([-np.inf, np.inf], (self.encoder.n_columns, 1))
        ranges[list(self.valid_ranges)] = list(self.valid_ranges.values())
        return ranges.T

    def _valid(self, values: Floats, columns: Ints | slice) -> Floats:
        """With NaN for values out of range. Read-only, so that the kernel is compiled once."""
        if self.valid_ranges:
            low, high = self._ranges[:, columns]
            values = np.where((values < low) | (values > high), np.nan, values)
        values.flags.writeable = False
        return values

    def _from_dense(self, block: Floats) -> Vectors:
        block, numbers = self._valid(block, slice(None)), np.empty((len(block), len(self.numeric)))
        scaling = self.centers, self.scales, self.limit, self.resolution
        standardize(block, self.numeric, *scaling, numbers)
        n_flags = self.width - len(self.numeric)
        if n_flags == 0:
            return sparse.csr_array(numbers) if self.is_sparse else numbers
        sizes = np.array([len(levels) for levels in self.encoder.categories.values()], dtype=int)
        codes = block[:, list(self.encoder.categories)]
        rows, places = np.nonzero(codes < sizes)
        flags = (np.cumsum(sizes) - sizes)[places] + codes[rows, places].astype(np.int64)
        nan_rows, nan_places = np.nonzero(np.isnan(block[:, self.flags_missing]))
        raised = np.append(rows, nan_rows), np.append(flags, sizes.sum() + nan_places)
        if self.is_sparse:
            return _beside(sparse.csr_array(numbers), raised, n_flags)
        vectors = np.zeros((len(block), self.width))
        vectors[:, : len(self.numeric)] = numbers
        vectors[raised[0], len(self.numeric) + raised[1]] = 1
        return vectors

    def _from_sparse(self, block: Any) -> Vectors:
        block = canonical(block)
        shifted = np.flatnonzero(self.centers)
        if len(shifted):  # these columns are mostly non-zero, and their zeros must be stored too
            entries = block.tocoo()
            rows = np.append(entries.row, np.repeat(np.arange(block.shape[0]), len(shifted)))
            columns = np.append(entries.col, np.tile(shifted, block.shape[0]))
            values = np.append(entries.data, np.zeros(block.shape[0] * len(shifted)))
            block = sparse.csr_array((values, (rows, columns)), shape=block.shape)
            block.sum_duplicates()
        values, columns = self._valid(block.data[None].copy(), block.indices), block.indices
        scaling = self.centers[columns], self.scales[columns], self.limit, self.resolution
        standardize(values, np.arange(len(columns)), *scaling, block.data[None])
        if len(self.flags_missing) == 0:
            return canonical(block)
        missing = np.flatnonzero(np.isnan(values[0]) & np.isin(columns, self.flags_missing))
        rows = block.indptr.searchsorted(missing, side="right") - 1
        flags = self.flags_missing.searchsorted(columns[missing])
        return _beside(block, (rows, flags), len(self.flags_missing))


def _beside(numbers: Any, raised: tuple[Ints, Ints], n_flags: int) -> Vectors:
    flags = sparse.csr_array((np.ones(len(raised[0])), raised), shape=(numbers.shape[0], n_flags))
    return canonical(sparse.hstack([numbers, flags], format="csr"))


def canonical(vectors: Vectors) -> Any:
    """A new CSR array of floats, with sorted columns and no stored zero."""
    vectors = sparse.csr_array(vectors, copy=True)
    vectors.sum_duplicates()
    vectors.eliminate_zeros()
    return vectors.astype(np.float64, copy=False)


def stack(blocks: list[Vectors]) -> Vectors:
    if len(blocks) == 1:
        return blocks[0]
    if sparse.issparse(blocks[0]):
        return sparse.vstack(blocks, format="csr")
    return np.concatenate(blocks)


def flatten(vectors: Vectors) -> tuple[Floats, Ints, Ints]:
    """Values, columns and row starts for a kernel. Dense vectors list no columns."""
    if sparse.issparse(vectors):
        columns = vectors.indices.astype(np.int32, copy=False)
        return vectors.data, columns, vectors.indptr.astype(np.int64, copy=False)
    n_rows, width = vectors.shape
    return vectors.ravel(), np.empty(0, dtype=np.int32), np.arange(n_rows + 1) * width
