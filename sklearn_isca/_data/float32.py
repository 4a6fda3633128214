"""Read float32 values as the decimals that they stand for, for a model fitted on float64.

float32 holds 1.7 as 1.70000005, which is on the other side of a threshold at 1.7 and is not the
category 1.7.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._arrays import Array, Bools, Floats
from .._kernels.rows import widen_as_decimals
from .columns import Column, NumberColumn
from .table import Table

# For each exponent, the finest decimal step that is no finer than float32's own. At most one of
# its multiples then rounds to a given float32. Powers of ten are exact up to 10**22.
_SCALES = 10.0 ** np.clip(np.floor((150 - np.arange(256)) * np.log10(2)), 0, 22)


def float32_columns(table: Table) -> Bools:
    if table.matrix is not None:
        return np.full(table.n_columns, table.matrix.dtype == np.float32)
    return np.array([column.is_float32 for column in table.columns])


def widen(table: Table, was_float32: Bools) -> Table:
    """Widen the float32 columns that had another type in ``fit``."""
    matrix = table.matrix
    if matrix is None:
        if not any(column.is_float32 for column in table.columns):
            return table
        pairs = zip(table.columns, was_float32.tolist(), strict=True)
        columns = (_widen_column(c) if c.is_float32 and not was else c for c, was in pairs)
        return replace(table, columns=tuple(columns))
    if matrix.dtype != np.float32 or was_float32.all():
        return table
    if table.is_sparse:
        values = np.where(was_float32[matrix.indices], matrix.data, _widen(matrix.data))
        widened = type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)
    else:
        widened = _widen(matrix)
        widened[:, was_float32] = matrix[:, was_float32]
    return replace(table, matrix=widened)


def _widen_column(column: Column) -> Column:
    if isinstance(column, NumberColumn):
        return NumberColumn(_widen(column.values))
    levels = _widen(np.array(column.levels, dtype=np.float32)).tolist()
    return replace(column, levels=levels, is_float32=False)


def _widen(values: Array) -> Floats:
    flat, widened = np.ascontiguousarray(values).reshape(-1), np.empty(values.shape)
    flat.flags.writeable = False  # of this view only, so that the kernel is compiled once
    widen_as_decimals(flat, _SCALES, widened.reshape(-1))
    return widened
