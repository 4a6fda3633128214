"""What becomes of a tree's cuts when its input is rounded to float32.

A cut at 0.1 lets 0.1 go left, and the nearest float32, 0.100000001, right. A copy sees the two
as one value, so it must take the side of the one that the column really holds.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Floats, Ints
from .._search.tree import Tree
from .._table import Table

_MOST_ROWS = 10_000
_MOST_VALUES = 2_000_000


@dataclass(frozen=True)
class Float32Survey:
    """What a look at ``n_rows`` of the training rows showed. No prediction depends on it."""

    wide_columns: Ints  # those with values that are not float32 numbers
    merging_columns: Ints  # those in which rounding takes a value across a cut
    n_rows: int
    n_differing: int  # rows whose label the rounding changes


def survey_float32(tree: Tree, table: Table) -> Float32Survey:
    cut_nodes = np.flatnonzero(np.abs(tree.cuts[:, 0]) >= 0)
    columns = np.unique(tree.column[cut_nodes])
    if len(columns) == 0:
        return Float32Survey(columns, columns, 0, 0)
    n_rows = min(table.n_rows, _MOST_ROWS, max(_MOST_VALUES // table.n_columns, 100))
    if n_rows < table.n_rows:
        table = table.take(np.linspace(0, table.n_rows - 1, n_rows).astype(np.int64))
    values = tree.encoder.encode(table, columns)
    rounded = _rounded(values)
    wide = columns[((rounded != values) & (values == values)).any(axis=0)]
    if len(wide) == 0:
        return Float32Survey(wide, wide, n_rows, 0)

    cuts = tree.cuts.copy()
    cuts[:, 0] = _last_value_sent_left(float32_thresholds(tree, wide))
    differing = replace(tree, cuts=cuts).predict(table) != tree.predict(table)
    at_fault = values[differing][:, columns.searchsorted(tree.column[cut_nodes])]
    crosses = (at_fault <= cuts[cut_nodes, 0]) != (at_fault <= tree.cuts[cut_nodes, 0])
    merging = np.unique(tree.column[cut_nodes[crosses.any(axis=0)]])
    return Float32Survey(wide, merging, n_rows, int(differing.sum()))


def float32_thresholds(tree: Tree, wide_columns: Ints) -> Floats:
    """In a wide column, a value on the cut still goes left. Elsewhere every float32 is exact."""
    thresholds = tree.cuts[:, 0]
    rounded = _rounded(thresholds)
    rises = np.isin(tree.column, wide_columns) & (rounded > thresholds) & (rounded < np.inf)
    return np.where(rises, rounded, thresholds)


def _rounded(values: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(np.float32).astype(np.float64)


def _last_value_sent_left(thresholds: Floats) -> Floats:
    """The largest float64 that rounds to a float32 of at most the threshold."""
    with np.errstate(all="ignore"):
        below = thresholds.astype(np.float32)
        below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
        middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        last = np.where(_rounded(middle) > below, np.nextafter(middle, -np.inf), middle)
    return np.where(np.isfinite(middle), last, below)
