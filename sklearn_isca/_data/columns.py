"""One column of NumPy, pandas, polars or Arrow, in one of two forms. Nothing is learnt here."""

from __future__ import annotations

import datetime as dt
import sys
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._arrays import Array, Floats, Ints

# Times and durations are held as seconds; times count from 1970 in UTC.
Unit = Literal["number", "bool", "time", "duration"]

_NUMBERS = (Real, Decimal, np.bool_)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


@dataclass(frozen=True)
class NumberColumn:
    """Values of any real dtype. NaN is missing.

    Integers with gaps are floats in ``values``. ``integers`` holds them unrounded, with anything
    in the gaps, so that large ones stay apart as categories.
    """

    values: Array
    unit: Unit = "number"
    integers: Array | None = None

    def take(self, rows: Ints) -> NumberColumn:
        integers = None if self.integers is None else self.integers[rows]
        return NumberColumn(self.values[rows], self.unit, integers)

    def coded(self) -> CodedColumn:
        present = self.values == self.values
        exact = self.values if self.integers is None else self.integers
        levels, inverse = np.unique(exact[present], return_inverse=True)
        codes = np.full(len(self.values), -1, dtype=np.int32)
        codes[present] = inverse
        return CodedColumn(codes, levels.tolist(), declared=True)


@dataclass(frozen=True)
class CodedColumn:
    """Indexes into ``levels``; -1 is missing. ``declared`` if its dtype says "category"."""

    codes: Ints
    levels: list[Any]
    declared: bool

    def take(self, rows: Ints) -> CodedColumn:
        """Keep only the levels of these rows, in order of appearance: no trace of other rows."""
        codes = self.codes[rows]
        kept, first = np.unique(codes[codes >= 0], return_index=True)
        kept = kept[np.argsort(first)]
        renumbered = np.full(len(self.levels) + 1, -1, dtype=np.int32)
        renumbered[kept] = np.arange(len(kept))
        return CodedColumn(renumbered[codes], [self.levels[k] for k in kept], self.declared)

    def coded(self) -> CodedColumn:
        return self

    def unit(self) -> Unit | None:
        """The unit that all levels share, or ``None`` if they are categories."""
        units = set() if self.declared else set(map(_unit_of, self.levels))
        return units.pop() if len(units) == 1 else None

    def level_numbers(self, name: str) -> Floats:
        try:
            return np.array([_as_number(level) for level in self.levels], dtype=np.float64)
        except (ValueError, OverflowError) as error:
            raise ValueError(
                f"Column {name} is read as numbers, but {error}. Replace such values by None, "
                "or make it a column of categories (a string or category dtype)."
            ) from None


Column = NumberColumn | CodedColumn


def read_array(values: Array, name: str) -> Column:
    kind = values.dtype.kind
    if kind in "biuf":
        return NumberColumn(values, "bool" if kind == "b" else "number")
    if kind in "Mm":
        return NumberColumn(_seconds(values), "time" if kind == "M" else "duration")
    if kind == "c":
        raise ValueError(f"Complex data not supported: column {name}.")
    return _factorize(values.astype(object, copy=False), name, declared=kind != "O")


def read_pandas(series: Any, name: str) -> Column:
    pd, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype):
        return read_array(series.to_numpy(), name)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = [_plain(level, name) for level in dtype.categories.tolist()]
        return CodedColumn(series.cat.codes.to_numpy().astype(np.int32), levels, declared=True)
    if isinstance(dtype, pd.ArrowDtype):
        return read_arrow(sys.modules["pyarrow"].array(series), name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_array(series.dt.tz_convert(None).to_numpy(), name)
    if dtype.kind in "biuf":
        values = series.to_numpy(dtype=np.float64, na_value=np.nan)
        if dtype.kind in "iu":
            return NumberColumn(values, integers=series.to_numpy(f"{dtype.kind}8", na_value=0))
        return NumberColumn(values, "bool" if dtype.kind == "b" else "number")
    if isinstance(dtype, pd.StringDtype):
        codes, levels = series.factorize()
        return CodedColumn(codes.astype(np.int32), levels.tolist(), declared=True)
    return read_array(series.to_numpy(dtype=object), name)


def read_polars(series: Any, name: str) -> Column:
    pl, dtype = sys.modules["polars"], series.dtype
    if dtype == pl.Boolean:
        return NumberColumn(series.cast(pl.Float64).to_numpy(), "bool")
    if dtype.is_decimal():
        series = series.cast(pl.Float64)
    if dtype in (pl.Int64, pl.UInt64) and series.null_count():
        return NumberColumn(series.to_numpy(), integers=series.fill_null(0).to_numpy())
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return read_array(series.to_numpy(), name)
    return _factorize(series.to_list(), name, declared=dtype not in (pl.Object, pl.Time))


def read_arrow(column: Any, name: str) -> Column:
    types, dtype = sys.modules["pyarrow"].types, column.type
    if types.is_boolean(dtype):
        return NumberColumn(column.cast("float64").to_numpy(zero_copy_only=False), "bool")
    if types.is_integer(dtype) and column.null_count:
        values, integers = (c.to_numpy(zero_copy_only=False) for c in (column, column.fill_null(0)))
        return NumberColumn(values, integers=integers)
    if types.is_primitive(dtype) or types.is_decimal(dtype):
        return read_array(column.to_numpy(zero_copy_only=False), name)
    return _factorize(column.to_pylist(), name, declared=True)


def is_missing(value: Any) -> bool:
    pd = sys.modules.get("pandas")
    return value is None or (pd is not None and value is pd.NA) or bool(value != value)


def _factorize(values: Any, name: str, *, declared: bool) -> CodedColumn:
    items = values.tolist() if isinstance(values, np.ndarray) else values
    try:
        distinct = dict.fromkeys(items, -1)
    except TypeError as error:
        raise _unsupported(name, str(error)) from None
    levels: list[Any] = []
    for value in distinct:
        if not is_missing(value):
            distinct[value] = len(levels)
            levels.append(_plain(value, name))
    codes = np.fromiter(map(distinct.__getitem__, items), dtype=np.int32, count=len(items))
    return CodedColumn(codes, levels, declared)


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, (complex, np.complexfloating)):
        raise ValueError(f"Complex data not supported: column {name}.")
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def _unsupported(name: str, cause: str) -> TypeError:
    return TypeError(
        f"Column {name}: each value of the argument must be a string, a number, a time or "
        f"missing ({cause})."
    )


def _seconds(values: Array) -> Floats:
    """The same instant gives the same float, whatever the resolution of its dtype."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    return whole.astype(np.int64) + (values - whole) / np.timedelta64(1, "s")  # NaT gives NaN


def _unit_of(value: Any) -> Unit | None:
    if isinstance(value, _NUMBERS):  # bool too: True equals 1, so either may stand for both
        return "number"
    if isinstance(value, dt.date):
        return "time"
    return "duration" if isinstance(value, dt.timedelta) else None


def _as_number(value: Any) -> float:
    if isinstance(value, dt.date):
        if not isinstance(value, dt.datetime):
            value = dt.datetime.combine(value, dt.time())
        value = (value if value.tzinfo else value.replace(tzinfo=dt.UTC)) - _EPOCH
    if isinstance(value, dt.timedelta):
        return value.days * 86_400 + value.seconds + value.microseconds / 1e6
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"it holds {value!r:.80}") from None
