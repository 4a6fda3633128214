"""Read ``by``: one column or several, whose combinations of values are the subgroups."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import Ints
from .._input.collections import is_collection
from .._input.columns import CodedColumn, Column
from .._input.containers import column_names, count_rows
from .._input.readers import read_array
from .._input.table import read_table
from .._limits import refuse_past

MAX_SUBGROUPS = 10_000

Subgroup = tuple[Any, ...]  # a value for each column; None is missing

_FROM_NUMBER = {
    "bool": bool,
    "time": lambda seconds: dt.datetime(1970, 1, 1) + dt.timedelta(seconds=seconds),
    "duration": lambda seconds: dt.timedelta(seconds=seconds),
}


def parts_of_by(by: Any, X: Any) -> list[Any]:
    """Each is the name of a column of ``X``, or holds values for all rows."""
    names = column_names(X)
    if isinstance(by, str) and by not in names:
        raise ValueError(f"by names the column {by!r}, and X has no such column.")
    if isinstance(by, (list, tuple)) and by:
        is_by_row = isinstance(by[0], tuple) if is_collection(X) else len(by) == count_rows(X)
        are_names = all(isinstance(p, str) for p in by) and len(set(by)) == len(by) <= len(names)
        if not is_by_row and (are_names or any(np.ndim(part) for part in by)):
            return [own for part in by for own in parts_of_by(part, X)]
    return [] if by is None else [by]


def read_subgroups(parts: Sequence[Any], X: Any, n_rows: int) -> tuple[list[Subgroup], Ints | None]:
    """The subgroups that occur, and each row's place among them."""
    columns = [c for p in parts for c in read_columns(X[p] if isinstance(p, str) else p, "by")]
    if not columns:
        return [], None
    subgroups: list[Subgroup] = [()]
    places: Ints | None = None
    for column in columns:
        values, codes = distinct_values(column, n_rows, "by")
        if places is None:  # the usual case, which needs no sorting
            is_used = np.bincount(codes) > 0
            used, places = np.flatnonzero(is_used), (is_used.cumsum() - 1).take(codes)
        else:
            used, places = np.unique(places * len(values) + codes, return_inverse=True)
        check_subgroup_count(len(used))
        subgroups = [(*subgroups[key // len(values)], values[key % len(values)]) for key in used]
    return subgroups, places


def check_subgroup_count(count: int) -> None:
    remedy = "Cut a numeric column into a few ranges, or use fewer columns."
    refuse_past(count, MAX_SUBGROUPS, "subgroups in by", remedy)


def in_order(subgroups: Sequence[Subgroup]) -> list[Subgroup]:
    """Sorted by value, with missing values last, or else as text."""
    try:
        return sorted(subgroups, key=lambda values: [(v is None, v) for v in values])
    except TypeError:
        return sorted(subgroups, key=repr)


def distinct_values(column: Column, n_rows: int, name: str) -> tuple[list[Any], Ints]:
    """``None`` for missing and then the column's values, and each row's place in that list."""
    coded = column.coded()
    if len(coded.codes) != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {n_rows} rows and "
            f"{len(coded.codes)} values in {name}."
        )
    restore = _FROM_NUMBER.get(column.unit or "") if coded is not column else None
    return [None, *(map(restore, coded.levels) if restore else coded.levels)], coded.codes + 1


def read_columns(values: Any, name: str) -> list[Column]:
    """The columns of a series, an array, a list or a data frame."""
    if hasattr(values, "iloc") and values.ndim == 2 and values.shape[1]:
        return [column for _, part in values.items() for column in read_columns(part, name)]
    if hasattr(values, "factorize") and not isinstance(values.dtype, np.dtype):
        codes, levels = values.factorize()  # pandas, whose months and time zones stay as they are
        return [CodedColumn(codes, levels.tolist(), declared=True)]
    if hasattr(values, "to_frame"):
        values = values.to_frame()
    elif not hasattr(values, "columns"):
        # NumPy would turn a NaN in a list of strings into text.
        values = np.asanyarray(values, dtype=object if isinstance(values, (list, tuple)) else None)
        if values.ndim not in (1, 2):
            raise ValueError(f"{name} must have a value for each row, as a column has.")
        if values.ndim == 1 and not np.ma.isMA(values):
            return [read_array(values, name)]
        values = values.reshape(len(values), -1)
    if 0 in values.shape:
        raise ValueError(f"{name} must have a value for each row, and is empty.")
    table = read_table(values)
    return [table.column(index) for index in range(table.n_columns)]
