"""The search's view of all training rows: the code book's bins, and more that name a row.

A grid is built from all rows. It may steer a search, and must never set a price.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Floats, Ints
from .._limits import MAX_CATEGORIES
from .._threads import ONE_THREAD, Threads
from .bins import Bins
from .code_book import FEW_CATEGORIES, CodeBook, sorted_columns
from .encoder import Encoder
from .table import Table

_LEAST_ROWS_TO_NAME = 3  # for a category among many; fewer cannot repay the name


@dataclass(frozen=True)
class Grid:
    """``book_bin`` gives, for each flat bin, the book's with the same upper edge or category.

    It is -1 where the book has none, and a model must name a row that holds the value.
    """

    encoder: Encoder
    bins: Bins
    book_bin: Ints
    binned: Ints


def build_grid(
    book: CodeBook, table: Table, *, named: bool = True, threads: Threads = ONE_THREAD
) -> Grid:
    """Bin all rows. With ``named``, add the categories that the book lacks, and spare cuts."""
    encoder, bins, book_bin = book.encoder, book.bins, np.arange(len(book.bins.edges))
    if named:
        encoder = _with_new_categories(book.encoder, table)
        columns, values = np.concatenate([_new_codes(book, encoder), *_new_cuts(book, table)], 1)
        all_columns = np.append(bins.column, columns.astype(np.int64))
        edges = np.append(bins.edges, values)
        order = np.lexsort((edges, all_columns))
        offsets = np.append(0, np.cumsum(np.bincount(all_columns)))
        bins = Bins(offsets, edges[order], bins.is_categorical)
        book_bin = np.where(order < len(book_bin), order, -1)
    return Grid(encoder, bins, book_bin, bins.apply(encoder, table, threads))


def _with_new_categories(encoder: Encoder, table: Table) -> Encoder:
    categories = {}
    for index, listed in encoder.categories.items():
        column, known = table.column(index).coded(), set(listed)
        counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        least = 1 if np.count_nonzero(counts) <= FEW_CATEGORIES else _LEAST_ROWS_TO_NAME
        order = np.argsort(-counts, kind="stable")
        levels = (column.levels[code] for code in order[counts[order] >= least])
        categories[index] = [*listed, *(v for v in levels if v not in known)][:MAX_CATEGORIES]
    return replace(encoder, categories=categories)


def _new_codes(book: CodeBook, encoder: Encoder) -> Floats:
    pairs = [
        (index, code)
        for index, levels in encoder.categories.items()
        for code in range(len(book.encoder.categories[index]), len(levels))
    ]
    return np.array(pairs, dtype=np.float64).reshape(-1, 2).T


def _new_cuts(book: CodeBook, table: Table) -> list[Floats]:
    """Columns and values of data points that part the rows as no cut of the book does."""
    bins = book.bins
    most = table.n_rows + bins.n_cuts if book.max_bins is None else book.max_bins - 1
    room = most - bins.n_cuts
    # A book that filled most of its bins is fine enough, and the column need not be sorted.
    columns = np.flatnonzero(~bins.is_categorical & (4 * room > most))
    found = []
    for part, batch in sorted_columns(book.encoder, table, columns, book.threads):
        steps = batch[:, :-1] < batch[:, 1:]
        for place in np.flatnonzero(steps.sum(axis=1) > 0):
            index, values, at = columns[part][place], batch[place], np.flatnonzero(steps[place])
            edges = bins.edges[bins.offsets[index] : bins.offsets[index + 1]]
            new = values[at][edges[edges.searchsorted(values[at])] >= values[at + 1]]
            if len(new) > room[index]:
                new = new[np.linspace(0, len(new) - 1, room[index]).round().astype(np.int64)]
            found.append(np.array([np.full(len(new), index), new]))
    return found
