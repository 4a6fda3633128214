"""What becomes of a tree's cuts when its input is rounded to float32.

A cut at 0.1 lets 0.1 go left, and the nearest float32, 0.100000001, right. A copy sees the two
as one value, so it must take the side of the one that the column really holds.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._data import Table
from .._models.splits import Cut
from .._models.tree import Tree

_MOST_ROWS = 10_000
_MOST_VALUES = 2_000_000
_MOST_EXAMPLES = 100


@dataclass(frozen=True)
class Float32Survey:
    """What a look at ``n_rows`` rows showed. No prediction depends on it."""

    wide_columns: Ints  # those with values that are not float32 numbers
    merging_columns: Ints  # those in which rounding takes a value across a cut
    n_rows: int
    n_differing: int  # rows whose label the rounding changes


def survey_float32(tree: Tree, table: Table) -> Float32Survey:
    """Look at a sample, to spare the fit; but at all rows if a cut may be finer than float32."""
    columns = np.unique([cut.column for cut in _cuts(tree).values()]).astype(np.int64)
    if len(columns) == 0:
        return Float32Survey(columns, columns, 0, 0)
    sample, n_rows = table, min(_MOST_ROWS, max(_MOST_VALUES // table.n_columns, 100))
    if n_rows < table.n_rows:
        sample = table.take(np.linspace(0, table.n_rows - 1, n_rows).astype(np.int64))
    values = tree.encoder.encode(sample, columns)
    wide = columns[((_rounded(values) != values) & (values == values)).any(axis=0)]
    return compare_on(tree, table if _has_fine_cuts(tree) else sample, wide)


def compare_on(tree: Tree, table: Table, wide_columns: Ints) -> Float32Survey:
    """Find the rows that lie between a cut and its copy, and those of them that change class."""
    cuts, splits = _cuts(tree), list(tree.splits)
    columns = np.array([cut.column for cut in cuts.values()], dtype=np.int64)
    exact = np.array([cut.threshold for cut in cuts.values()])
    copied = _last_value_sent_left(float32_thresholds(exact, np.isin(columns, wide_columns)))
    low, high = np.minimum(exact, copied), np.maximum(exact, copied)
    for (node, cut), threshold, *band in zip(cuts.items(), copied, low, high, strict=True):
        splits[node] = Cut(cut.column, threshold, cut.missing_left, (band[0], band[1]))
    copy = replace(tree, splits=tuple(splits))
    predicted, is_between, _ = copy.outcomes(table)
    assert is_between is not None
    rows, merging = np.flatnonzero(is_between), set()
    if len(rows):
        rows = rows[predicted[rows] != tree.predict(table.take(rows))]
    if len(rows):
        examples = table.take(rows[:_MOST_EXAMPLES])
        for column in np.unique(columns[low < high]):
            values, at = tree.encoder.encode(examples, np.array([column])), columns == column
            if ((low[at] < values) & (values <= high[at])).any():
                merging.add(column)
    return Float32Survey(wide_columns, np.array(sorted(merging), int), table.n_rows, len(rows))


def _cuts(tree: Tree) -> dict[int, Cut]:
    return {node: split for node, split in enumerate(tree.splits) if isinstance(split, Cut)}


def _has_fine_cuts(tree: Tree) -> bool:
    """A rounding band is a share of the distance between two values, unknown without one."""
    cuts = [(cut.threshold, *(cut.rounding_band or (0, 0))) for cut in _cuts(tree).values()]
    thresholds, low, high = np.array(cuts).T
    with np.errstate(all="ignore"):
        step = np.spacing(np.abs(thresholds).astype(np.float32))
        return not (high - low > step / 64)[np.isfinite(thresholds)].all()


def float32_thresholds(thresholds: Floats, is_wide: Bools) -> Floats:
    """In a wide column, a value on the cut still goes left. Elsewhere every float32 is exact."""
    rounded = _rounded(thresholds)
    return np.where(is_wide & (rounded > thresholds) & (rounded < np.inf), rounded, thresholds)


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
