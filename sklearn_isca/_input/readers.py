"""Read one column of NumPy, pandas, polars or Arrow. Nothing is learnt here."""

import itertools
import sys
from collections import defaultdict
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import Array, Floats, Ints
from .columns import CodedColumn, Column, NumberColumn, category_key

_NUMPY_INTEGERS = {nw.Int8, nw.Int16, nw.Int32, nw.Int64, nw.UInt8, nw.UInt16, nw.UInt32, nw.UInt64}
_IN_NUMPY = {*_NUMPY_INTEGERS, nw.Float32, nw.Float64, nw.Date, nw.Datetime, nw.Duration}
_FEW_ROWS = 100  # up to which Python numbers text sooner than pandas does
_PLAIN = {str, int, float, bool, bytes}


def read_array(values: Array, name: str) -> Column:
    kind = values.dtype.kind
    if kind in "biuf":
        return NumberColumn(values, "bool" if kind == "b" else "number")
    if kind in "Mm":
        return NumberColumn(_seconds(values), "time" if kind == "M" else "duration")
    if kind == "c":
        raise ValueError(f"Complex data not supported: column {name}.")
    return _factorize(values.tolist(), name)


def read_pandas(series: Any, name: str) -> Column:
    """pandas has dtypes that narwhals does not know, such as periods and sparse columns."""
    pd, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype):
        return read_array(series.to_numpy(), name)
    if isinstance(dtype, pd.StringDtype) and len(series) > _FEW_ROWS:
        codes, levels = series.array.factorize()
        has_na = dtype.na_value is pd.NA
        return CodedColumn(codes.astype(np.int32), levels.tolist(), False, uses_pandas_na=has_na)
    if isinstance(dtype, pd.CategoricalDtype):
        codes, levels = _tidy(series.array.codes.astype(np.int32), dtype.categories.tolist(), name)
        return CodedColumn(codes, levels, True, dtype.categories.dtype == np.float32)
    if isinstance(dtype, pd.ArrowDtype):
        table = sys.modules["pyarrow"].table([series], names=["column"])
        column = read_series(nw.from_native(table, eager_only=True)["column"], name)
        return replace(column, uses_pandas_na=True) if isinstance(column, CodedColumn) else column
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_array(series.dt.tz_convert(None).to_numpy(), name)
    if isinstance(dtype, pd.PeriodDtype):
        return read_array(series.dt.start_time.to_numpy(), name)
    if dtype.kind in "biuf":
        floats = np.float32 if dtype.type is np.float32 else np.float64
        values = series.to_numpy(dtype=floats, na_value=np.nan)
        if dtype.kind in "iu":
            return NumberColumn(values, integers=series.to_numpy(f"{dtype.kind}8", na_value=0))
        return NumberColumn(values, "bool" if dtype.kind == "b" else "number")
    return read_array(series.to_numpy(dtype=object), name)


def read_series(series: Any, name: str) -> Column:
    """A narwhals series, which stands for a column of any other library."""
    kind = type(series.dtype)
    if kind is nw.Boolean:
        return NumberColumn(series.cast(nw.Float64).to_numpy(), "bool")
    if kind is nw.Time:
        nanoseconds = series.cast(nw.Time).cast(nw.Int64).to_numpy()
        return NumberColumn(nanoseconds // 10**9 + nanoseconds % 10**9 / 1e9, "time of day")
    if kind is nw.Decimal and series.implementation.is_polars():  # Arrow's cast rounds badly
        return NumberColumn(series.cast(nw.Float64).to_numpy())
    if kind in _NUMPY_INTEGERS and series.null_count():
        values = series.to_numpy().astype(np.float64, copy=False)
        return NumberColumn(values, integers=series.fill_null(0).to_numpy())
    if kind in _IN_NUMPY:
        return read_array(series.to_numpy(), name)
    return _factorize(series.to_list(), name, declared=kind in (nw.Categorical, nw.Enum))


def without_int128(values: Any) -> Any:
    """A polars column of integers that NumPy has no type for, as a list."""
    if isinstance(values, np.ndarray):
        return values
    series = nw.from_native(values, series_only=True, pass_through=True)
    is_wide = isinstance(series, nw.Series) and series.dtype in (nw.Int128, nw.UInt128)
    return series.to_list() if is_wide else values


def _is_missing(value: Any) -> bool:
    pd = sys.modules.get("pandas")
    return value is None or (pd is not None and value is pd.NA) or bool(value != value)


def _factorize(values: list[Any], name: str, *, declared: bool = False) -> CodedColumn:
    distinct: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(distinct.__getitem__, values), dtype=np.int32, count=len(values))
    except TypeError as error:
        raise TypeError(
            f"Column {name}: each value of the argument must be a string, a number, a time or "
            f"missing ({error})."
        ) from None
    levels = [value for value in distinct if not _is_missing(value)]
    if len(levels) < len(distinct):
        renumbered = np.full(len(distinct), -1, dtype=np.int32)
        renumbered[[distinct[level] for level in levels]] = np.arange(len(levels))
        codes = renumbered[codes]
    has_na = "pandas" in sys.modules and sys.modules["pandas"].NA in distinct
    return CodedColumn(*_tidy(codes, levels, name), declared, uses_pandas_na=has_na)


def _tidy(codes: Ints, levels: list[Any], name: str) -> tuple[Ints, list[Any]]:
    """Turn NumPy's scalars into Python's, and merge the levels that are one time in two types."""
    if _PLAIN.issuperset(map(type, levels)):
        return codes, levels
    merged: dict[Any, tuple[int, Any]] = {}
    plain = (_plain(level, name) for level in levels)
    renumbered = [merged.setdefault(category_key(v), (len(merged), v))[0] for v in plain]
    return np.array([*renumbered, -1], dtype=np.int32)[codes], [v for _, v in merged.values()]


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, (complex, np.complexfloating)):
        raise ValueError(f"Complex data not supported: column {name}.")
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def _seconds(values: Array) -> Floats:
    """The same instant gives the same float, whatever the resolution of its dtype."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    if np.datetime_data(values.dtype)[0] in ("Y", "M"):  # a duration of them takes the mean length
        values = whole
    return whole.astype(np.int64) + (values - whole) / np.timedelta64(1, "s")  # NaT gives NaN
