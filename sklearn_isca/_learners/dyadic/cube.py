"""The map to the unit cube, held as the cuts that halve each column, in the user's units.

It is built from the code book alone, so nothing here depends on a counted row.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._data import CodeBook, Encoder, Table
from ..._data.cuts import column_batches
from ..._data.rounding import round_cuts
from ..._kernels.halving import halve_by_rank, locate
from ..._limits import MAX_BINNED_VALUES, refuse_past
from ..._models.splits import CategorySet, Cut, IsMissing, Split
from ..._models.tree import Tree
from ..cell_prior import order_categories

MOST_CUTS = 15  # so that an interval's number fits 16 bits

_MOST_INTERVALS = 2**24  # of all columns together
# How far the labels may pull a cut from the median; see `halve_by_rank`.
_TRUST = {"quantile": 0.0, "linear": 0.0, "supervised": 0.7}


@dataclass(frozen=True)
class CubeSettings:
    n_levels: int  # how often a column may be halved
    mapping: str
    declared: Floats | None  # the low and the high end of each column; it makes the map linear
    rounding_bands: bool  # whether cuts between reference values get one; see `_data.rounding`


class Box(NamedTuple):
    """The numeric columns in which a cell has some width, and its centre and radius in each."""

    columns: Ints
    centres: Floats
    radii: Floats


def halvings(intervals: Ints) -> Ints:
    """How many halvings made each interval."""
    return np.asarray(np.frexp(intervals)[1] - 1)


@dataclass(frozen=True)
class Cube:
    """Interval 1 is a whole column, and interval ``k`` has the halves ``2k`` and ``2k + 1``.

    Values up to ``cuts[column, k]`` lie in the lower half, and missing ones in the upper.
    The cut is NaN where an interval cannot be halved. Categories are cut by their ``ranks``.
    """

    encoder: Encoder
    cuts: Floats
    bands: Floats | None  # (2, columns, intervals): the ends of each cut's rounding band
    ranks: dict[int, Floats]
    extent: Floats  # (2, columns): the least and the greatest finite value
    evidence: Floats  # nats that each column's first cuts gain on the reference rows' labels

    @property
    def n_levels(self) -> int:
        return self.cuts.shape[1].bit_length() - 1

    @property
    def survives_rescaling(self) -> bool:
        return self.bands is not None

    @cached_property
    def numeric(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.cuts)), list(self.ranks))

    @cached_property
    def can_halve(self) -> Bools:
        """For each column and interval, the finest included."""
        return np.hstack([self.cuts == self.cuts, np.zeros(self.cuts.shape, dtype=bool)])

    @property
    def heights(self) -> Ints:
        """How often each column can be halved at most."""
        last = (self.can_halve * np.arange(self.can_halve.shape[1], dtype=np.uint16)).max(axis=1)
        return halvings(last) + 1

    def whole(self) -> Ints:
        """The cube as a list of one cell. A cell has an interval of each column."""
        return np.ones((1, len(self.cuts)), dtype=np.uint16)

    def options(self, cells: Ints) -> Bools:
        """The columns in which each cell can be halved."""
        return np.asarray(self.can_halve[np.arange(len(self.cuts)), cells])

    def next_in_turn(self, cells: Ints) -> Ints:
        """Of those, the first that was halved least often."""
        return np.asarray(np.where(self.options(cells), halvings(cells), MOST_CUTS).argmin(axis=1))

    def locate(self, table: Table, report: Callable[[str], None] = lambda message: None) -> Ints:
        """The finest interval of each value."""
        size = table.n_rows * table.n_columns
        refuse_past(
            size, MAX_BINNED_VALUES // 2, "values in X, zeros included", "Use fewer columns."
        )
        codes = np.empty((table.n_rows, table.n_columns), dtype=np.uint16)
        for first, block in self.encoder.blocks(table):
            report(f"{first:,} rows placed in the cube")
            if self.ranks:
                block = block.copy()
                for column, ranks in self.ranks.items():
                    block[:, column] = _ranked(block[:, column], ranks)
                block.flags.writeable = False
            locate(block, self.cuts, self.n_levels, codes[first : first + len(block)])
        return codes

    def split(self, column: int, interval: int) -> Split:
        cut = float(self.cuts[column, interval])
        if column in self.ranks:
            ranks = self.ranks[column]
            inside = (ranks > self._ends(column, interval)[0]) & (ranks <= cut)
            return CategorySet(column, tuple(np.flatnonzero(inside).tolist()), missing_left=False)
        if cut == np.inf:
            return IsMissing(column)
        band = None if self.bands is None else tuple(self.bands[:, column, interval].tolist())
        return Cut(column, cut, False, band)

    def columns_of(self, tree: Tree, nodes: Ints) -> Ints:
        """The column that each of these nodes splits."""
        return np.array([tree.inner_splits[node].used_columns[0] for node in nodes], dtype=np.int64)

    def box(self, cell: Ints) -> Box:
        low, high = self.extent.copy()
        for column in np.flatnonzero(cell > 1).tolist():
            above, up_to = self._ends(column, int(cell[column]))
            low[column], high[column] = max(low[column], above), min(high[column], up_to)
        columns = self.numeric[low[self.numeric] / 2 < high[self.numeric] / 2]
        low, high = low[columns] / 2, high[columns] / 2
        return Box(columns, low + high, high - low)

    def _ends(self, column: int, interval: int) -> tuple[float, float]:
        """The interval holds the values above the first, up to the second."""
        low, high = -np.inf, np.inf
        while interval > 1:
            interval, is_upper = divmod(interval, 2)
            cut = float(self.cuts[column, interval])
            low, high = (max(low, cut), high) if is_upper else (low, min(high, cut))
        return low, high


def most_cuts(n_columns: int) -> int:
    """The finest cube that fits in memory."""
    return min(MOST_CUTS, (_MOST_INTERVALS // n_columns).bit_length() - 1)


def build_cube(book: CodeBook, settings: CubeSettings) -> Cube:
    """With neither a declared range nor reference rows, columns are taken to lie in [0, 1].

    A cut depends on the coarser ones alone, so ``n_levels`` changes no cut and no evidence.
    """
    n_columns, declared = book.table.n_columns, settings.declared
    mapping = "linear" if declared is not None or book.n_rows == 0 else settings.mapping
    n_levels = max(settings.n_levels, 2)  # the evidence reads two
    ranks = {
        column: np.argsort(order_categories(book, column)).astype(np.float64)
        for column in book.encoder.categories
    }
    cuts = np.full((n_columns, 2**n_levels), np.nan)
    bands = np.full((2, *cuts.shape), np.inf)
    extent = np.array([np.zeros(n_columns), np.ones(n_columns)])
    evidence = np.zeros(n_columns)
    has_missing, is_endless = np.zeros((2, n_columns), dtype=bool)
    columns = np.arange(n_columns)
    for part, values in column_batches(book.encoder, book.table, columns) if book.n_rows else ():
        for place, column in enumerate(columns[part].tolist()):
            if column in ranks:
                values[place] = _ranked(values[place], ranks[column])
        finite = np.isfinite(values)
        extent[0, part] = values.min(axis=1, where=finite, initial=np.inf)
        extent[1, part] = values.max(axis=1, where=finite, initial=-np.inf)
        has_missing[part] = np.isnan(values).any(axis=1)
        is_endless[part] = np.isinf(values).any(axis=1) & (declared is None)
        evidence[part] = _cut_by_rank(book, values, _TRUST[mapping], cuts[part], bands[:, part])
    if mapping == "linear":
        # Categories, and columns that reach infinity, have no middle but their median.
        numeric = np.setdiff1d(columns[~is_endless], list(ranks))
        extent = extent if declared is None else declared
        cuts[numeric] = _cut_evenly(extent[:, numeric], has_missing[numeric], n_levels)
    cuts = np.ascontiguousarray(cuts[:, : 2**settings.n_levels])
    has_bands = settings.rounding_bands and mapping != "linear"
    return Cube(book.encoder, cuts, bands if has_bands else None, ranks, extent, evidence)


def _cut_by_rank(
    book: CodeBook, values: Floats, trust: float, cuts: Floats, bands: Floats
) -> Floats:
    """Fill ``cuts`` and ``bands`` for the columns in the rows of ``values``; return their gains."""
    order = np.argsort(values, axis=1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=1)
    places, gains = np.zeros(cuts.shape, dtype=np.int64), np.zeros(cuts.shape)
    labels = book.labels.astype(np.int64)[order]
    halve_by_rank(ordered, labels, book.n_classes, trust, places, gains)
    where = np.nonzero(places)
    below, above = ordered[where[0], places[where] - 1], ordered[where[0], places[where]]
    rounded = np.where(np.isnan(above), np.inf, round_cuts(below, above))
    cuts[where], bands[0][where], bands[1][where] = rounded
    return np.asarray(gains[:, :4].sum(axis=1))


def _cut_evenly(extent: Floats, has_missing: Bools, n_levels: int) -> Floats:
    """Midpoints. Where the reference rows have missing values, the first cut parts them off."""
    cuts = np.full((extent.shape[1], 2**n_levels), np.nan)
    low, high = extent[:, :, None]
    for level in range(n_levels):
        with np.errstate(invalid="ignore", under="ignore"):
            middle = np.maximum(low / 2 + high / 2, low)
        middle = np.where(low < high, np.where(middle < high, middle, low), np.nan)
        cuts[:, 2**level : 2 ** (level + 1)] = middle
        low = np.stack([low, middle], axis=2).reshape(len(cuts), 2 ** (level + 1))
        high = np.stack([middle, high], axis=2).reshape(low.shape)
    for level in range(n_levels - 1, 0, -1):
        half = 2 ** (level - 1)
        cuts[has_missing, 2 * half : 3 * half] = cuts[has_missing, half : 2 * half]
        cuts[has_missing, 3 * half : 4 * half] = np.nan
    cuts[has_missing, 1] = np.inf
    return cuts


def _ranked(codes: Floats, ranks: Floats) -> Floats:
    """New categories join the missing ones."""
    return np.append(ranks, np.nan)[np.fmin(codes, len(ranks)).astype(np.int64)]
