"""The cuts that a card may use: round numbers, listed from the reference rows alone."""

from __future__ import annotations

import numpy as np

from ..._arrays import Array, Floats, Ints
from ..._binning.bins import Bins
from ..._binning.code_book import CodeBook
from ..._binning.cuts import SortedColumns, sorted_columns
from ..._binning.rounding import roundest_between
from ..._input.float32 import float32_columns

_SHARE_BY_VALUES = 0.25  # of the cuts are spread over the distinct values, and the rest over rows


def list_short_cuts(book: CodeBook) -> Bins:
    """Bins between round numbers for the numeric columns, and a bin for each listed category."""
    encoder, n_rows = book.encoder, book.n_rows
    is_categorical, is_clock = np.zeros((2, encoder.n_columns), dtype=bool)
    is_categorical[list(encoder.categories)] = True
    is_clock[[column for column, unit in encoder.units.items() if unit != "bool"]] = True
    numeric, is_float32 = np.flatnonzero(~is_categorical), float32_columns(book.table)
    found: list[tuple[Ints, Array]] = [
        (np.full(len(own), c), np.arange(len(own))) for c, own in encoder.categories.items()
    ]
    if n_rows == 0:  # one cut suits columns of 0 and 1
        found.append((numeric, np.full(len(numeric), 0.5)))
    for columns, ordered in (
        sorted_columns(encoder, book.table, book.labels, numeric) if n_rows else ()
    ):
        places, below, above = _windows(ordered, n_rows, (book.max_bins or n_rows) - 1)
        owners = columns[places]
        found.append((owners, roundest_between(below, above, is_clock[owners], is_float32[owners])))
    owners, cuts = map(np.concatenate, zip(*found, strict=True))
    n_cuts = np.bincount(owners, minlength=encoder.n_columns)
    return Bins.lay_out(n_cuts, cuts[np.argsort(owners, kind="stable")], is_categorical)


def _windows(ordered: SortedColumns, n_rows: int, most: int) -> tuple[Ints, Floats, Floats]:
    """Up to ``most`` ranges in each column that follow each other: its place, and their ends.

    They are narrower in the tails, where a few rows often carry much of the risk.
    """
    values, lengths = ordered.values, np.diff(ordered.starts)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    is_new = np.append(True, (values[1:] != values[:-1]) | (owners[1:] != owners[:-1]))
    firsts = np.flatnonzero(is_new)
    rows = np.diff(firsts, append=len(values))
    rows += (values[firsts] == 0) * (n_rows - lengths)[owners[firsts]]  # zeros that are not stored
    is_finite = np.isfinite(values[firsts])
    values, owners, rows = values[firsts[is_finite]], owners[firsts[is_finite]], rows[is_finite]

    first, last = owners.searchsorted(owners), owners.searchsorted(owners, side="right") - 1
    rank, middle = np.arange(len(owners)) - first, np.cumsum(rows) - rows / 2
    with np.errstate(invalid="ignore"):  # a constant column has no range
        by_rows = np.arcsin(np.sqrt((middle - middle[first]) / (middle[last] - middle[first])))
        share = (1 - _SHARE_BY_VALUES) * by_rows / (np.pi / 2)
        share += _SHARE_BY_VALUES * rank / (last - first)
    mark = np.where(last - first <= most, rank, np.floor(share * most + 1e-9))
    ends = np.flatnonzero((rank == 0) | (np.diff(mark, prepend=0) > 0))
    is_window = owners[ends[:-1]] == owners[ends[1:]]
    low, high = ends[:-1][is_window], ends[1:][is_window]
    return owners[low], values[low], values[high]
