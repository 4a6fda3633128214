"""Read each column of floats at the precision that it had in ``fit``.

float32 holds 1.7 as 1.70000005, which is on the other side of a threshold at 1.7 and is not the
category 1.7. So float32 is widened to the decimal that it stands for, and float64 is rounded.
"""

import math
from dataclasses import replace

import numpy as np

from .._arrays import Array, Bools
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


def match_precision(table: Table, was_float32: Bools) -> Table:
    matrix = table.matrix
    if matrix is None:
        pairs = list(zip(table.columns, was_float32.tolist(), strict=True))
        if all(column.is_float32 == was for column, was in pairs):
            return table
        columns = (c if c.is_float32 == was else _convert_column(c) for c, was in pairs)
        return replace(table, columns=tuple(columns))
    is_float32 = matrix.dtype.char == "f"
    n_kept = np.count_nonzero(was_float32)
    if matrix.dtype.char not in "fd" or n_kept == is_float32 * table.n_columns:
        return table
    values = matrix.data if table.is_sparse else matrix
    converted = _convert(values)
    if 0 < n_kept < table.n_columns:
        is_kept = was_float32 == is_float32
        converted = np.where(
            is_kept[matrix.indices] if table.is_sparse else is_kept, values, converted
        )
    if table.is_sparse:
        converted = type(matrix)((converted, matrix.indices, matrix.indptr), matrix.shape)
    return replace(table, matrix=converted)


def last_double_up_to(cut: float) -> float:
    """The largest float64 that is at most ``cut`` once it is rounded to float32."""
    below = last_float32_up_to(cut)
    with np.errstate(all="ignore"):
        ends = np.array([below, np.nextafter(below, np.float32(np.inf))], dtype=np.float64)
        middle = float(ends.clip(-(2.0**128), 2.0**128).mean())  # rounding overflows halfway
        last = middle if np.float32(middle) == below else math.nextafter(middle, -math.inf)
    return cut if cut == math.inf else last


def last_float32_up_to(cut: float) -> np.float32:
    with np.errstate(all="ignore"):
        rounded = np.float32(cut)
        return rounded if float(rounded) <= cut else np.nextafter(rounded, np.float32(-np.inf))


def _convert_column(column: Column) -> Column:
    if isinstance(column, NumberColumn):
        is_float = column.values.dtype.char in "fd" and column.unit == "number"
        return replace(column, values=_convert(column.values)) if is_float else column
    if set(map(type, column.levels)) != {float}:
        return column
    levels = np.array(column.levels, dtype=np.float32 if column.is_float32 else np.float64)
    return replace(column, levels=_convert(levels).tolist())


def _convert(values: Array) -> Array:
    """From float64 to float32, or the other way."""
    if values.dtype != np.float32:
        with np.errstate(over="ignore"):
            return values.astype(np.float32)
    flat, widened = np.ascontiguousarray(values).reshape(-1), np.empty(values.shape)
    flat.flags.writeable = False  # of this view only, so that the kernel is compiled once
    widen_as_decimals(flat, _SCALES, widened.reshape(-1))
    return widened
