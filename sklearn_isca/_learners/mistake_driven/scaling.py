"""Learn each numeric column's centre, scale and valid range from the reference rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._models.features import NARROW, Features, canonical

_MAX_FLOAT = float(np.finfo(np.float64).max)

# How many times farther from the centre than all ordinary values a code such as -999 lies. The
# ratios are irrational, so that no column of round numbers meets them within a rounding error.
_REPEATED_CODE_RATIO = math.exp(2.5)
_LONE_CODE_RATIO = math.exp(4)
_MOST_CODES = 0.25  # as a share of the column's values that are not at the centre
_FEWEST_ORDINARY_VALUES = 10


class Scaling(NamedTuple):
    """``ignores_units`` says that the vectors stay the same if a column becomes ``a * x + b``."""

    features: Features
    ignores_units: bool = False


def learn_scaling(book: CodeBook, *, center: bool, scale: bool) -> Scaling:
    """Centres are medians, so a sparse column stays sparse.

    A scale is the root mean square of the distances from the centre that are not 0. A 0/1 column
    then keeps its size however rare its ones are.
    """
    encoder, table = book.encoder, book.table
    numeric = np.setdiff1d(np.arange(encoder.n_columns), list(encoder.categories)).astype(np.int64)
    centers, scales = np.zeros(len(numeric)), np.ones(len(numeric))
    features = Features(encoder, numeric, centers, scales, numeric[:0], len(numeric) > NARROW)
    if book.n_rows == 0:
        return Scaling(features)
    entries = canonical(table.matrix if table.is_sparse else encoder.encode(table))
    flags_missing = np.unique(entries.indices[np.isnan(entries.data)]).astype(np.int64)
    entries = entries[:, numeric].tocsc()
    full = np.flatnonzero(2 * np.diff(entries.indptr) >= book.n_rows) if center else numeric[:0]
    values = entries[:, full].toarray().T
    centers[full] = _medians(values)

    # The distances from the centre that are finite and not 0, each with its place in `numeric`.
    places = np.repeat(np.arange(len(numeric)), np.diff(entries.indptr))
    others = ~np.isin(places, full)
    with np.errstate(over="ignore"):
        offsets = np.clip(values - centers[full, None], -_MAX_FLOAT, _MAX_FLOAT)
    offsets = np.append(entries.data[others], np.where(np.isfinite(values), offsets, 0))
    places = np.append(places[others], np.repeat(full, book.n_rows))
    kept = np.isfinite(offsets) & (offsets != 0)
    offsets, places = offsets[kept], places[kept]

    per_row = len(offsets) / book.n_rows + len(encoder.categories)
    ranges = {}
    if scale:
        reach = _reach(np.abs(offsets), places, len(numeric))
        is_code = np.abs(offsets) > reach[places]
        low, high = (
            np.isin(np.arange(len(numeric)), places[is_code & side])
            for side in (offsets < 0, offsets > 0)
        )
        for place in np.flatnonzero(low | high).tolist():
            middle, width = float(centers[place]), float(reach[place])
            ranges[int(numeric[place])] = (
                middle - width if low[place] else -math.inf,
                middle + width if high[place] else math.inf,
            )
        spreads = _root_mean_squares(np.abs(offsets[~is_code]), places[~is_code], len(numeric))
        scales = np.where(spreads > 0, spreads, np.maximum(np.abs(centers), 1))
    flags_missing = np.union1d(flags_missing, np.fromiter(ranges, np.int64))
    features = Features(encoder, numeric, centers, scales, flags_missing, valid_ranges=ranges)
    features = replace(features, is_sparse=features.width > max(NARROW, 4 * per_row))
    # A column that is constant on the reference rows has no scale but its own unit.
    return Scaling(features, center and scale and bool((spreads > 0).all()))


def _medians(values: Floats) -> Floats:
    """The lower median of the finite values in each row, or 0 if there are none."""
    is_finite = np.isfinite(values)
    ordered = np.sort(np.where(is_finite, values, np.inf), axis=1)
    middle = ordered[np.arange(len(values)), np.maximum(is_finite.sum(axis=1) - 1, 0) // 2]
    return np.where(np.isfinite(middle), middle, 0.0)


def _largest(sizes: Floats, places: Ints, n_columns: int) -> Floats:
    largest = np.zeros(n_columns)
    np.maximum.at(largest, places, sizes)
    return largest


def _root_mean_squares(sizes: Floats, places: Ints, n_columns: int) -> Floats:
    largest = _largest(sizes, places, n_columns)
    squares = np.bincount(places, (sizes / largest[places]) ** 2, n_columns)
    return largest * np.sqrt(squares / np.maximum(np.bincount(places, minlength=n_columns), 1))


def _reach(sizes: Floats, places: Ints, n_columns: int) -> Floats:
    """For each column, the distance past which its values are codes; infinite if it has none.

    Codes are a few values that lie far beyond all the others, with nothing in between.
    """
    counts = np.bincount(places, minlength=n_columns)
    is_large = sizes > _largest(sizes, places, n_columns)[places] / _REPEATED_CODE_RATIO
    is_suspect = (np.bincount(places, is_large, n_columns) <= _MOST_CODES * counts)[places]
    order = np.lexsort((-sizes[is_suspect], places[is_suspect]))
    sizes, places = sizes[is_suspect][order], places[is_suspect][order]

    # Each column now runs from its farthest value inwards. Any value may be its first ordinary one.
    n_codes = np.arange(len(sizes)) - places.searchsorted(places)
    is_repeated = (n_codes >= 2) & (np.roll(sizes, 1) == np.roll(sizes, 2))
    ratios = np.where(is_repeated, _REPEATED_CODE_RATIO, _LONE_CODE_RATIO)
    most_codes = np.minimum(_MOST_CODES * counts, counts - _FEWEST_ORDINARY_VALUES)[places]
    is_edge = (n_codes >= 1) & (n_codes <= most_codes) & (np.roll(sizes, 1) / ratios > sizes)
    reach = np.full(n_columns, np.inf)
    np.minimum.at(reach, places[is_edge], _REPEATED_CODE_RATIO * sizes[is_edge])
    return reach
