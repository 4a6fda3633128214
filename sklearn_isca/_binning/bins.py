"""A layout of bins for all columns, and the binning of a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import bin_block, index_cuts
from .._limits import MAX_BINNED_VALUES, refuse_past
from .._threads import ONE_THREAD, Threads

_MOST_CELLS = 2048  # of the even grid that narrows the search for a bin


@dataclass(frozen=True)
class Bins:
    """Column ``j`` owns the flat bins from ``offsets[j]`` up to ``offsets[j + 1]``.

    ``edges`` holds each bin's upper edge, which belongs to it. A column with ``k`` cuts has
    ``k + 2`` bins: one below each cut, one up to infinity, and the last for missing values.
    A categorical column has its codes as cuts, so its last but one takes the new categories.
    """

    offsets: Ints
    edges: Floats
    is_categorical: Bools

    @classmethod
    def lay_out(cls, n_cuts: Ints, cuts: Floats, is_categorical: Bools) -> Bins:
        """``cuts`` holds those of each column in turn, in rising order."""
        offsets = np.append(0, np.cumsum(n_cuts + 2))
        bins = cls(offsets, np.full(offsets[-1], np.inf), is_categorical)
        bins.edges[bins.is_cut] = cuts
        return bins

    @cached_property
    def n_cuts(self) -> Ints:
        return np.diff(self.offsets) - 2

    @property
    def column(self) -> Ints:
        """The column of each bin."""
        return np.repeat(np.arange(len(self.is_categorical)), np.diff(self.offsets))

    @cached_property
    def is_cut(self) -> Bools:
        """Whether each bin ends at a cut, or is a listed category."""
        is_cut = np.ones(len(self.edges), dtype=bool)
        is_cut[self.offsets[1:] - 1] = is_cut[self.offsets[1:] - 2] = False
        return is_cut

    @cached_property
    def weight_below(self) -> Floats:
        """The running sum of the numeric cuts' weights, from 0. It is exact: see ``_by_level``."""
        counts = zip(self.n_cuts.tolist(), self.is_categorical.tolist(), strict=True)
        parts = (np.zeros(n + 2) if is_set else _by_level(n) for n, is_set in counts)
        weights = np.concatenate([np.zeros(1), *parts])
        return np.cumsum(weights, out=weights)

    def spread(self, per_cut: Floats | Ints, fill: float) -> Floats | Ints:
        """Lay out one value for each cut as one for each bin."""
        per_bin = np.full(len(self.edges), fill, dtype=per_cut.dtype)
        per_bin[self.is_cut] = per_cut
        return per_bin

    def binner(self, n_rows: int) -> Callable[[Floats, Ints], None]:
        """A function that writes the bins of a read-only block, made ready for so many rows."""
        n_columns = len(self.n_cuts)
        n_cells = max(min(n_rows // 8, _MOST_CELLS, 8 * int(self.n_cuts.mean())), 1)
        index = np.empty((n_columns, n_cells), dtype=np.uint32), np.empty((n_columns, 3))
        index_cuts(self.offsets, self.edges, *index)
        return lambda block, binned: bin_block(block, self.offsets, self.edges, *index, binned)

    def apply(self, encoder: Encoder, table: Table, threads: Threads = ONE_THREAD) -> Ints:
        """Each value's bin within its column, in the narrowest unsigned type."""
        refuse_many_values(table)
        dtype = np.min_scalar_type(int(self.n_cuts.max()) + 1)
        binned = np.empty((table.n_rows, table.n_columns), dtype=dtype)
        bin_into = self.binner(table.n_rows)

        def fill(*span: int) -> None:
            for first, block in encoder.blocks(table, span=(span[0], span[1])):
                bin_into(block, binned[first : first + len(block)])

        threads.map(fill, threads.spans(table.n_rows))
        return binned


def refuse_many_values(table: Table) -> None:
    size = table.n_rows * table.n_columns
    refuse_past(size, MAX_BINNED_VALUES, "values in X, zeros included", "Use fewer columns.")


@lru_cache(maxsize=512)
def _by_level(n_cuts: int) -> Floats:
    """A weight for each bin of a numeric column: 1 for the middle cut, 1/2 for the next two, ...

    So each level of halving has about the same weight in all, and coarse cuts weigh most.
    """
    if n_cuts == 0:
        return np.zeros(2)
    left, right = (_by_level(size)[:-2] / 2 for size in (n_cuts // 2, (n_cuts - 1) // 2))
    return np.concatenate([left, [1.0], right, [0.0, 0.0]])
