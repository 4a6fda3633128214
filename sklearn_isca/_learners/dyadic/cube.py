"""The map to the unit cube, held as the cuts that halve each column, in the user's units.

It is built from the code book alone, so nothing here depends on a counted row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.code_book import CodeBook
from ..._binning.cuts import SortedColumns, column_batches, sorted_columns
from ..._binning.rounding import round_cuts
from ..._input.encoder import Encoder
from ..._input.table import Table
from ..._kernels.halving import halve_by_rank, locate
from ..._kernels.impurity import X_LOG_X
from ..._models.splits import CategorySet, Cut, IsMissing, Split
from ..._models.tree import Tree
from ..cell_prior import order_categories

MOST_CUTS = 15  # so that an interval's number fits 16 bits

_MOST_INTERVALS = 2**24  # of all columns together
# How far the labels may pull a cut from the median; see `halve_by_rank`.
_TRUST = {"quantile": 0.0, "linear": 0.0, "supervised": 0.7}
_LUCK = 6.0  # nats; on fair labels, the best cut of a column gains more about once in a hundred


@dataclass(frozen=True)
class CubeSettings:
    n_levels: int  # how often a column may be halved
    mapping: str
    declared: Floats | None  # the low and the high end of each column; it makes the map linear
    rounding_bands: bool  # whether cuts between reference values get one; see `_binning.rounding`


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
    """Some columns of the table, as the cube's axes. All other fields are listed by axis.

    Interval 1 is a whole axis, and interval ``k`` has the halves ``2k`` and ``2k + 1``. Values up
    to ``cuts[axis, k]`` lie in the lower half, and missing ones in the upper. The cut is NaN where
    an interval cannot be halved. Categories are cut by their ``ranks``.
    """

    encoder: Encoder
    columns: Ints  # rising
    cuts: Floats
    bands: Floats | None  # (2, axes, intervals): the ends of each cut's rounding band
    ranks: dict[int, Floats]
    extent: Floats  # (2, axes): the least and the greatest finite value
    evidence: Floats  # nats that the first cuts gain on the reference rows' labels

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
        """For each axis and interval, the finest included."""
        return np.hstack([self.cuts == self.cuts, np.zeros(self.cuts.shape, dtype=bool)])

    @property
    def heights(self) -> Ints:
        """How often each axis can be halved at most."""
        last = (self.can_halve * np.arange(self.can_halve.shape[1], dtype=np.uint16)).max(axis=1)
        return halvings(last) + 1

    def whole(self) -> Ints:
        """The cube as a list of one cell. A cell has an interval of each axis."""
        return np.ones((1, len(self.cuts)), dtype=np.uint16)

    def options(self, cells: Ints) -> Bools:
        """The axes along which each cell can be halved."""
        return np.asarray(self.can_halve[np.arange(len(self.cuts)), cells])

    def next_in_turn(self, cells: Ints) -> Ints:
        """Of those, the first that was halved least often."""
        return np.asarray(np.where(self.options(cells), halvings(cells), MOST_CUTS).argmin(axis=1))

    def locate(self, table: Table, report: Callable[[str], None] = lambda message: None) -> Ints:
        """The finest interval of each value."""
        codes = np.empty((table.n_rows, len(self.columns)), dtype=np.uint16)
        some = None if len(self.columns) == table.n_columns else self.columns
        for first, block in self.encoder.blocks(table, some):
            report(f"{first:,} rows placed in the cube")
            if self.ranks:
                block = block.copy()
                for axis, ranks in self.ranks.items():
                    block[:, axis] = _ranked(block[:, axis], ranks)
                block.flags.writeable = False
            locate(block, self.cuts, self.n_levels, codes[first : first + len(block)])
        return codes

    def split(self, axis: int, interval: int) -> Split:
        column, cut = int(self.columns[axis]), float(self.cuts[axis, interval])
        if axis in self.ranks:
            ranks = self.ranks[axis]
            inside = (ranks > self._ends(axis, interval)[0]) & (ranks <= cut)
            return CategorySet(column, tuple(np.flatnonzero(inside).tolist()), missing_left=False)
        if cut == np.inf:
            return IsMissing(column)
        band = None if self.bands is None else tuple(self.bands[:, axis, interval].tolist())
        return Cut(column, cut, False, band)

    def axes_of(self, tree: Tree, nodes: Ints) -> Ints:
        """The axis that each of these nodes splits."""
        return self.columns.searchsorted([tree.inner_splits[n].used_columns[0] for n in nodes])

    def box(self, cell: Ints) -> Box:
        low, high = self.extent.copy()
        for axis in np.flatnonzero(cell > 1).tolist():
            above, up_to = self._ends(axis, int(cell[axis]))
            low[axis], high[axis] = max(low[axis], above), min(high[axis], up_to)
        axes = self.numeric[low[self.numeric] / 2 < high[self.numeric] / 2]
        low, high = low[axes] / 2, high[axes] / 2
        return Box(self.columns[axes], low + high, high - low)

    def _ends(self, axis: int, interval: int) -> tuple[float, float]:
        """The interval holds the values above the first, up to the second."""
        low, high = -np.inf, np.inf
        while interval > 1:
            interval, is_upper = divmod(interval, 2)
            cut = float(self.cuts[axis, interval])
            low, high = (max(low, cut), high) if is_upper else (low, min(high, cut))
        return low, high


def most_cuts(n_columns: int) -> int:
    """The finest cube that fits in memory."""
    return min(MOST_CUTS, (_MOST_INTERVALS // n_columns).bit_length() - 1)


def build_cube(book: CodeBook, settings: CubeSettings, columns: Ints) -> Cube:
    """With neither a declared range nor reference rows, columns are taken to lie in [0, 1].

    A cut depends on the coarser ones of its own column alone. So neither ``n_levels`` nor the
    choice of ``columns`` changes a cut or its evidence.
    """
    n_axes, declared = len(columns), settings.declared
    mapping = "linear" if declared is not None or book.n_rows == 0 else settings.mapping
    n_levels = max(settings.n_levels, 2)  # the evidence reads two
    ranks = {
        axis: np.argsort(order_categories(book, int(columns[axis]))).astype(np.float64)
        for axis in np.flatnonzero(np.isin(columns, list(book.encoder.categories))).tolist()
    }
    cuts = np.full((n_axes, 2**n_levels), np.nan)
    bands = np.full((2, *cuts.shape), np.inf)
    extent, evidence = np.array([np.zeros(n_axes), np.ones(n_axes)]), np.zeros(n_axes)
    has_missing, is_endless = np.zeros((2, n_axes), dtype=bool)
    for part, ordered in _sorted_axes(book, columns, ranks) if book.n_rows and n_axes else ():
        values, starts = ordered.values, ordered.starts
        finite = np.isfinite(values)
        extent[0, part] = np.minimum.reduceat(np.where(finite, values, np.inf), starts[:-1])
        extent[1, part] = np.maximum.reduceat(np.where(finite, values, -np.inf), starts[:-1])
        has_missing[part] = np.isnan(values[starts[1:] - 1])
        is_endless[part] = np.logical_or.reduceat(np.isinf(values), starts[:-1])
        evidence[part] = _cut_by_rank(book, ordered, _TRUST[mapping], cuts[part], bands[:, part])
    if mapping == "linear":
        # Categories, and columns that reach infinity, have no middle but their median.
        numeric = np.setdiff1d(np.flatnonzero(~is_endless | (declared is not None)), list(ranks))
        extent = extent if declared is None else declared[:, columns]
        cuts[numeric] = _cut_evenly(extent[:, numeric], has_missing[numeric], n_levels)
    cuts = np.ascontiguousarray(cuts[:, : 2**settings.n_levels])
    has_bands = settings.rounding_bands and mapping != "linear"
    return Cube(book.encoder, columns, cuts, bands if has_bands else None, ranks, extent, evidence)


def _sorted_axes(
    book: CodeBook, columns: Ints, ranks: dict[int, Floats]
) -> Iterator[tuple[slice, SortedColumns]]:
    if book.table.is_sparse:
        ((_, ordered),) = sorted_columns(book.encoder, book.table, book.labels, columns)
        yield slice(None), ordered
        return
    for part, values in column_batches(book.encoder, book.table, columns):
        for axis in ranks.keys() & range(len(columns))[part]:
            values[axis - part.start] = _ranked(values[axis - part.start], ranks[axis])
        yield part, SortedColumns.of(values, book.labels)


def _cut_by_rank(
    book: CodeBook, ordered: SortedColumns, trust: float, cuts: Floats, bands: Floats
) -> Floats:
    """Fill ``cuts`` and ``bands`` for these columns, and return their evidence."""
    places, gains = np.zeros(cuts.shape, dtype=np.int64), np.zeros(cuts.shape)
    luck = 0.0 if book.before_format_3 else _LUCK
    halve_by_rank((*ordered,), np.bincount(book.labels), trust, luck, X_LOG_X, places, gains)
    where = np.nonzero(places)
    below, above = ordered.values[places[where] - 1], ordered.values[places[where]]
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
