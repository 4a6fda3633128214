"""The two forms of a column: numbers, or codes for a list of distinct values."""

from __future__ import annotations

import datetime as dt
import math
import sys
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, cast

import numpy as np

from .._arrays import Array, Floats, Ints
from .row_view import RowView

# All but the first two are held as seconds. Times count from 1970 in UTC.
Unit = Literal["number", "bool", "time", "time of day", "duration"]

_NUMBERS = (Real, Decimal, np.bool_)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


@dataclass(frozen=True)
class NumberColumn:
    """Values of any real dtype. NaN is missing.

    An integer column with missing values has floats in ``values``. ``integers`` then holds them
    unrounded, so that large ones stay apart as categories.
    """

    values: Array
    unit: Unit = "number"
    integers: Array | None = None

    @property
    def is_float32(self) -> bool:
        return self.values.dtype == np.float32

    def take(self, rows: Ints) -> NumberColumn:
        integers = None if self.integers is None else self.integers[rows]
        return NumberColumn(self.values[rows], self.unit, integers)

    def view(self, rows: Ints) -> NumberColumn:
        integers = None if self.integers is None else cast(Array, RowView(self.integers, rows))
        return NumberColumn(cast(Array, RowView(self.values, rows)), self.unit, integers)

    def coded(self) -> CodedColumn:
        values = np.asarray(self.values)
        present = values == values
        exact = values if self.integers is None else self.integers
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
    is_float32: bool = False
    uses_pandas_na: bool = False  # its missing values are, or would be, pd.NA

    def take(self, rows: Ints) -> CodedColumn:
        """Keep only the levels of these rows, in order of appearance: no trace of other rows."""
        codes = self.codes[rows]
        kept, first = np.unique(codes[codes >= 0], return_index=True)
        kept = kept[np.argsort(first)]
        renumbered = np.full(len(self.levels) + 1, -1, dtype=np.int32)
        renumbered[kept] = np.arange(len(kept))
        return replace(self, codes=renumbered[codes], levels=[self.levels[k] for k in kept])

    def coded(self) -> CodedColumn:
        return self

    def counts(self) -> Ints:
        """The number of rows that hold each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def holders(self, groups: Ints | None) -> Ints:
        """The number of groups that hold each level. Without groups, each row is one."""
        if groups is None:
            return self.counts()
        width = len(self.levels) + 1
        pairs = np.unique(groups.astype(np.int64) * width + self.codes + 1)
        return np.bincount(pairs % width, minlength=width)[1:]

    def held(self) -> list[tuple[Any, int]]:
        """The levels that some row holds, each with its number of rows."""
        return [pair for pair in zip(self.levels, self.counts().tolist(), strict=True) if pair[1]]

    @property
    def unit(self) -> Unit | None:
        """The unit that all levels share, or ``None`` if they are categories."""
        units = set() if self.declared else set(map(unit_of, self.levels))
        if units == {"number"} and all(type(level) is bool for level in self.levels):
            return "bool"
        return units.pop() if len(units) == 1 else None

    def level_numbers(self, name: str) -> Floats:
        try:
            return np.array([_as_number(level) for level in self.levels], dtype=np.float64)
        except ValueError as error:
            raise ValueError(
                f"Column {name} is read as numbers, but {error}. Replace such values by None, "
                "or make it a column of categories (a string or category dtype)."
            ) from None


Column = NumberColumn | CodedColumn


def category_key(value: Any) -> Any:
    """What a category is looked up by. A time is the same category in any type."""
    is_time = not isinstance(value, str) and unit_of(value) not in (None, "number")
    return _as_number(value) if is_time else value


def unit_of(value: Any) -> Unit | None:
    """``None`` for text, and for whatever else has no order."""
    if isinstance(value, _NUMBERS):  # bool too: True equals 1, so either may stand for both
        return "number"
    if isinstance(value, dt.date) or _is_period(value):
        return "time"
    if isinstance(value, dt.time):
        return "time of day"
    return "duration" if isinstance(value, dt.timedelta) else None


def _is_period(value: Any) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Period)


def _as_number(value: Any) -> float:
    if _is_period(value):
        value = value.start_time
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value)
    if isinstance(value, dt.date):
        if not isinstance(value, dt.datetime):
            value = dt.datetime.combine(value, dt.time())
        value = (value if value.tzinfo else value.replace(tzinfo=dt.UTC)) - _EPOCH
    if isinstance(value, dt.timedelta):
        return value.days * 86_400 + value.seconds + value.microseconds / 1e6
    try:
        return float(value)
    except OverflowError:  # an integer beyond the range of floats
        return math.inf if value > 0 else -math.inf
    except (TypeError, ValueError):
        raise ValueError(f"it holds {value!r:.80}") from None
