"""Notice a column that has lost all its values since ``fit``, as after a broken join."""

from collections.abc import Callable, Mapping

import numpy as np

from .._arrays import Array, Ints
from .columns import CodedColumn, Column
from .input_warning import warn_of_input
from .kinds import sample_rows
from .table import Table

_LEAST_ROWS = 20
_BY_CHANCE = 1e-4  # rows like those of `fit` warn less often than this
_USUAL_SHARE = 0.5  # with fewer missing than this, 20 such rows never come by chance


def missing_shares(table: Table) -> dict[int, float]:
    """Of the columns in which most values are missing, judged from a sample."""
    rows = sample_rows(table.n_rows)
    shares = _count_missing(table, rows) / len(rows)
    return {index: float(shares[index]) for index in np.flatnonzero(shares > _USUAL_SHARE).tolist()}


def warn_of_lost_columns(
    table: Table, shares: Mapping[int, float], is_needed: Callable[[int], bool]
) -> None:
    if table.n_rows < _LEAST_ROWS:
        return
    suspects = np.flatnonzero(_count_missing(table, np.arange(_LEAST_ROWS)) == _LEAST_ROWS)
    for index in suspects.tolist():
        is_odd = shares.get(index, 0.0) ** table.n_rows < _BY_CHANCE
        if is_odd and is_needed(index) and _is_missing(table.column(index), slice(None)).all():
            warn_of_input(
                f"Column {table.describe(index)} is missing throughout, and had values in fit. "
                "Check the query or join that fills it. As it is, predictions may be far "
                "worse than the bound says."
            )


def _count_missing(table: Table, rows: Ints) -> Array:
    if table.matrix is None:
        return np.array([np.count_nonzero(_is_missing(own, rows)) for own in table.columns])
    part = table.matrix[rows]
    if table.is_sparse:
        return np.bincount(part.indices[np.isnan(part.data)], minlength=table.n_columns)
    return np.count_nonzero(np.isnan(part), axis=0)


def _is_missing(column: Column, rows: Ints | slice) -> Array:
    if isinstance(column, CodedColumn):
        return column.codes[rows] < 0
    return np.asarray(np.isnan(column.values[rows]))
