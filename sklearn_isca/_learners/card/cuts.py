"""The cuts that a card may use: round numbers, listed from the reference rows alone."""

from __future__ import annotations

import numpy as np

from ..._arrays import Array, Floats, Ints
from ..._binning.bins import Bins
from ..._binning.code_book import CodeBook
from ..._binning.cuts import SortedColumns, sorted_columns
from ..._binning.rounding import roundest_between
from ..._input.float32 import float32_columns

_PLAIN_STEP = 8.0  # nats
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
        places, below, above = _windows(ordered, book.labels, (book.max_bins or n_rows) - 1)
        owners = columns[places]
        found.append((owners, roundest_between(below, above, is_clock[owners], is_float32[owners])))
    owners, cuts = map(np.concatenate, zip(*found, strict=True))
    n_cuts = np.bincount(owners, minlength=encoder.n_columns)
    return Bins.lay_out(n_cuts, cuts[np.argsort(owners, kind="stable")], is_categorical)


def _windows(ordered: SortedColumns, labels: Ints, most: int) -> tuple[Ints, Floats, Floats]:
    """Up to ``most`` ranges in each column that do not overlap: its place, and their ends.

    They are narrower in the tails, where a few rows often carry much of the risk.
    """
    owners, values, rows, events = _distinct_values(ordered, labels)
    first, last = owners.searchsorted(owners), owners.searchsorted(owners, side="right") - 1
    rank, middle = np.arange(len(owners)) - first, np.cumsum(rows) - rows / 2
    with np.errstate(invalid="ignore"):  # a constant column has no range
        by_rows = np.arcsin(np.sqrt((middle - middle[first]) / (middle[last] - middle[first])))
        share = (1 - _SHARE_BY_VALUES) * by_rows / (np.pi / 2)
        share += _SHARE_BY_VALUES * rank / (last - first)
    mark = np.where(last - first <= most, rank, np.floor(share * most + 1e-9))
    ends = np.flatnonzero((rank == 0) | (np.diff(mark, prepend=0) > 0))
    is_window = owners[ends[:-1]] == owners[ends[1:]]
    low, high = _narrowed(ends[:-1][is_window], ends[1:][is_window], rows, events)
    return owners[low], values[low], values[high]


def _distinct_values(ordered: SortedColumns, labels: Ints) -> tuple[Ints, Floats, Ints, Ints]:
    """Each one's column, the value, its rows, and those of them with the label 1."""
    values, lengths = ordered.values, np.diff(ordered.starts)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    firsts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]) | (np.diff(owners) > 0)))
    counts = np.add.reduceat([np.ones(len(values), int), ordered.labels == 1], firsts, axis=1)
    for own, total in zip(counts, (len(labels), labels.sum()), strict=True):  # zeros not stored
        unlisted = total - np.bincount(owners[firsts], own).astype(int)
        own += (values[firsts] == 0) * unlisted[owners[firsts]]
    is_known = ~np.isnan(values[firsts])
    rows, events = counts[:, is_known]
    return owners[firsts[is_known]], values[firsts[is_known]], rows, events


def _narrowed(low: Ints, high: Ints, rows: Ints, events: Ints) -> tuple[Ints, Ints]:
    """A range in which the labels plainly change shrinks to the two values around that step."""
    window = np.repeat(np.arange(len(low)), high - low)
    gap = np.arange(len(window)) - window.searchsorted(window) + low[window]
    running = np.pad(np.cumsum([rows, events], axis=1), ((0, 0), (1, 0))).astype(float)
    before = running[:, low[window]]
    (n_left, left), (n, both) = running[:, gap + 1] - before, running[:, high[window] + 1] - before
    spread = both / n * (1 - both / n) * n_left * (1 - n_left / n)
    gains = (left - n_left * both / n) ** 2 / (2 * spread + 1e-9)
    plain = np.flatnonzero(gains > _PLAIN_STEP)
    plain = plain[np.argsort(-gains[plain], kind="stable")]
    places, best = np.unique(window[plain], return_index=True)
    low[places], high[places] = gap[plain[best]], gap[plain[best]] + 1
    return low, high
