"""The bins that the greedy tree searches: the code book's, and more that name a row.

A grid reads counted rows. It may steer a search, and must never set a weight.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.binning import bin_stored
from .._limits import MAX_CATEGORIES
from .bins import Bins
from .code_book import FEW_CATEGORIES, CodeBook, list_categories
from .cuts import column_batches, sorted_columns

_LEAST_ROWS_TO_NAME = 3  # for a category among many; fewer cannot repay the name
_ENOUGH_CUTS = 64  # a column with so many listed cuts gets no more, unless max_bins is None
_MOST_ROWS_TO_NAME = 100_000


@dataclass(frozen=True)
class Grid:
    """``book_bin`` gives, for each flat bin, the book's with the same upper edge or category.

    It is -1 where the book has none, and a model must name a row that holds the value.
    """

    encoder: Encoder
    bins: Bins
    book_bin: Ints

    @classmethod
    def of(cls, encoder: Encoder, bins: Bins) -> Grid:
        """These bins, and no more."""
        return cls(encoder, bins, np.arange(len(bins.edges)))


def rows_to_name(book: CodeBook, n_rows: int) -> Ints:
    """The rows in which a tree looks for the values that the book lacks, if any column needs it."""
    if not (book.encoder.categories or len(_coarse_columns(book))):
        return np.arange(0)
    count = n_rows if book.max_bins is None else min(n_rows, _MOST_ROWS_TO_NAME)
    return np.arange(count) * n_rows // count


def build_grid(book: CodeBook, sample: Table, groups: Ints | None, *, rounded: bool = True) -> Grid:
    """Add to the book's bins the categories and cuts that only these rows have.

    Unless ``rounded``, each of the book's cuts lies at the low end of its rounding band, which
    moves with any scaler.
    """
    bins = book.bins if rounded else replace(book.bins, edges=book.rounding_bands[0])
    if sample.n_rows == 0:
        return Grid.of(book.encoder, bins)
    encoder = _with_new_categories(book.encoder, sample, groups)
    found = [(np.arange(0), np.zeros(0)), *_new_cuts(book, bins, sample)]
    for column, levels in encoder.categories.items():
        codes = np.arange(bins.n_cuts[column], len(levels), dtype=np.float64)
        found.append((np.full(len(codes), bins.offsets[column + 1] - 2), codes))
    places, values = map(np.concatenate, zip(*found, strict=True))
    if not len(places):
        return Grid.of(encoder, bins)
    offsets = bins.offsets + np.sort(places).searchsorted(bins.offsets)
    finer = Bins(offsets, np.insert(bins.edges, places, values), bins.is_categorical)
    return Grid(encoder, finer, np.insert(np.arange(len(bins.edges)), places, -1))


def _with_new_categories(encoder: Encoder, table: Table, groups: Ints | None) -> Encoder:
    categories = {}
    for index, listed in encoder.categories.items():
        column, known = table.column(index).coded(), set(listed)
        least = 1 if np.count_nonzero(column.counts()) <= FEW_CATEGORIES else _LEAST_ROWS_TO_NAME
        levels = list_categories(column, least, groups)
        categories[index] = [*listed, *(v for v in levels if v not in known)][:MAX_CATEGORIES]
    return replace(encoder, categories=categories)


def _coarse_columns(book: CodeBook) -> Ints:
    enough = np.inf if book.max_bins is None else min(book.max_bins * 3 // 4, _ENOUGH_CUTS)
    return np.flatnonzero(~book.bins.is_categorical & (book.bins.n_cuts < enough))


def _sorted_values(book: CodeBook, table: Table) -> Iterator[tuple[Floats, Ints]]:
    """The values of some coarse columns at a time, rising within each, and the column of each."""
    columns = _coarse_columns(book)
    if table.is_sparse:
        unlabelled = np.zeros(table.n_rows, dtype=np.int16)
        for own, ordered in sorted_columns(book.encoder, table, unlabelled, columns):
            yield ordered.values, np.repeat(own, np.diff(ordered.starts))
        return
    # A column of 0 and 1 that has its cut needs no other.
    is_flag = (book.bins.n_cuts == 1) & (book.bins.edges[book.bins.offsets[:-1]] == 0.5)
    for _, block in book.encoder.blocks(table) if is_flag.any() else ():
        is_flag &= ((block == 0) | (block == 1)).all(axis=0)
    columns = columns[~is_flag[columns]]
    for part, values in column_batches(book.encoder, table, columns):
        values.sort(axis=1)
        yield values.ravel(), np.repeat(columns[part], table.n_rows)


def _new_cuts(book: CodeBook, bins: Bins, table: Table) -> list[tuple[Ints, Floats]]:
    """Values that part the rows as no cut of the book does, each with the book's bin around it."""
    found = []
    for values, owners in _sorted_values(book, table):
        steps = np.flatnonzero((values[:-1] < values[1:]) & (owners[:-1] == owners[1:]))
        places = bin_stored(values[steps], owners[steps], bins.offsets, bins.edges)
        is_new = bins.edges[places] >= values[steps + 1]
        places, values, owners = places[is_new], values[steps[is_new]], owners[steps[is_new]]
        if book.max_bins is not None:  # thin them evenly to fit
            first, stop = owners.searchsorted(owners), owners.searchsorted(owners, side="right")
            room, rank = book.max_bins - 1 - bins.n_cuts[owners], np.arange(len(owners)) - first
            kept = rank * room // (stop - first) < (rank + 1) * room // (stop - first)
            places, values = places[kept], values[kept]
        found.append((places, values))
    return found
