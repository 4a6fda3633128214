"""What a scikit-learn copy must know of the input, above all what rounding to float32 does.

A cut at 0.1 lets 0.1 go left, and the nearest float32, 0.100000001, right. A copy sees the two
as one value, so it must take the side of the one that the column really holds.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.columns import CodedColumn
from .._input.table import Table
from .._models.splits import Cut
from .._models.tree import Tree

_MOST_ROWS = 10_000
_MOST_VALUES = 2_000_000
_MOST_EXAMPLES = 100
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Float32Survey:
    """What a look at ``n_rows`` rows showed. No prediction depends on it."""

    wide_columns: Ints  # those with values that are not float32 numbers
    merging_columns: Ints  # those in which rounding takes a value across a cut
    n_rows: int
    n_differing: int  # rows whose label the rounding changes
    # Files of format 1 do not say these.
    missing_columns: Ints | None = None  # those with missing values
    huge_columns: Ints | None = None  # those with values that are infinite in float32
    pandas_na_columns: Ints | None = None  # categories whose missing values would be pd.NA
    is_sparse: bool = False


def survey_float32(tree: Tree, table: Table) -> Float32Survey:
    """Look at a sample, to spare the fit; but at all rows if a cut may be finer than float32."""
    sample, n_rows = table, min(_MOST_ROWS, max(_MOST_VALUES // table.n_columns, 100))
    if n_rows < table.n_rows:
        sample = table.take(np.linspace(0, table.n_rows - 1, n_rows).astype(np.int64))
    columns = np.unique([cut.column for cut in _cuts(tree).values()]).astype(np.int64)
    values = tree.encoder.encode(sample, columns)
    wide = columns[((_rounded(values) != values) & (values == values)).any(axis=0)]
    every_row = len(columns) > 0 and _has_fine_cuts(tree)
    return compare_on(tree, table if every_row else sample, wide, sample)


def compare_on(
    tree: Tree, table: Table, wide_columns: Ints, sample: Table | None = None
) -> Float32Survey:
    """Missing and infinite values are looked for in ``sample`` alone, if there is one."""
    merging, n_differing = _merged_values(tree, table, wide_columns)
    missing, huge = _odd_columns(tree, sample or table)
    na = np.flatnonzero([isinstance(c, CodedColumn) and c.uses_pandas_na for c in table.columns])
    return Float32Survey(
        wide_columns, merging, table.n_rows, n_differing, missing, huge, na, table.is_sparse
    )


def _odd_columns(tree: Tree, table: Table) -> tuple[Ints, Ints]:
    """The columns with missing values, and those with values too large for float32."""
    missing, huge = np.zeros((2, table.n_columns), dtype=bool)
    if table.is_sparse:
        values, columns = table.matrix.data.astype(np.float64), table.matrix.indices
        missing[columns[np.isnan(values)]] = huge[columns[np.abs(values) > _LARGEST]] = True
    else:
        for _, block in tree.encoder.blocks(table):
            if not -_LARGEST <= block.min() <= block.max() <= _LARGEST:
                missing |= np.isnan(block).any(axis=0)
                huge |= (np.abs(block) > _LARGEST).any(axis=0)
    return np.flatnonzero(missing), np.flatnonzero(huge)


def _merged_values(tree: Tree, table: Table, wide_columns: Ints) -> tuple[Ints, int]:
    """Count the rows between a cut and its copy that change class, and find their columns."""
    cuts, splits = _cuts(tree), list(tree.splits)
    columns = np.array([cut.column for cut in cuts.values()], dtype=np.int64)
    exact = np.array([cut.threshold for cut in cuts.values()])
    copied = _last_value_sent_left(_last_float32_sent_left(exact, np.isin(columns, wide_columns)))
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
    return np.array(sorted(merging), int), len(rows)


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
    """The copy's thresholds. They suit shap too, which rounds a threshold to the nearer float32.

    shap does not round its background rows, so a wide column's threshold must not fall.
    """
    last = _last_float32_sent_left(thresholds, is_wide)
    rounds_up = np.nextafter(_last_value_sent_left(last), np.inf)
    return np.where(is_wide & (last < thresholds) & (np.abs(last) < _LARGEST), rounds_up, last)


def _last_float32_sent_left(thresholds: Floats, is_wide: Bools) -> Floats:
    """In a wide column, a value on the cut still goes left. Elsewhere every float32 is exact."""
    rounded = _rounded(thresholds)
    with np.errstate(all="ignore"):
        below = np.nextafter(rounded.astype(np.float32), np.float32(-np.inf))
    return np.where((rounded <= thresholds) | is_wide & (rounded < np.inf), rounded, below)


def _rounded(values: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(np.float32).astype(np.float64)


def _last_value_sent_left(thresholds: Floats) -> Floats:
    """The largest float64 that rounds to at most the threshold, which is a float32."""
    with np.errstate(all="ignore"):
        below = thresholds.astype(np.float32)
        middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        last = np.where(_rounded(middle) > below, np.nextafter(middle, -np.inf), middle)
    return np.where(np.isfinite(middle), last, below)
