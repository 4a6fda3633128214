"""The user's columns in SQL, read as ``Encoder`` reads them, and conditions on them."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..._fits.record import TableFit
from ..._input.columns import category_key, unit_of
from ..._input.float32 import last_double_up_to, last_float32_up_to
from ..._models.conditions import Condition, Sum
from .dialects import Dialect

MOST_TERMS = 900  # in a sum. Each adds a level, and DuckDB and SQLite allow 1,000 in all.

_MILLION = 10**6
_PLAIN_UNITS = ("number", "bool")


class Columns:
    """It notes which columns are read as numbers or times, for ``unreadable``."""

    def __init__(self, dialect: Dialect, fit: TableFit) -> None:
        self.dialect, self.encoder = dialect, fit.model.encoder
        names: Any = fit.schema.names or fit.feature_names
        if names is None:
            names = [f"x{column}" for column in range(self.encoder.n_columns)]
        self._names, self._valid_ranges = list(map(str, names)), fit.model.valid_ranges
        self._n_spellings = Counter(name.encode().lower() for name in self._names)
        self._float32 = fit.schema.float32_columns
        self._read: dict[int, str] = {}  # with their units

    def unreadable(self) -> list[str]:
        """Tests for the values that ``predict`` would refuse, and that the engine would not."""
        tests = (self.dialect.is_unreadable(self.name(c), unit) for c, unit in self._read.items())
        return list(filter(None, tests))

    def name(self, column: int) -> str:
        name = self._names[column]
        if not name:
            raise ValueError(f"Column {column} has an empty name, which SQL does not allow.")
        if self._n_spellings[name.encode().lower()] > 1 and self.dialect.name != "postgres":
            raise ValueError(
                f"Another column's name differs from {name!r} at most in case, and "
                f"{self.dialect.name!r} would confuse the two. Rename one, and fit again."
            )
        return self.dialect.identifier(name)

    def number(self, feature: int | Sum, *, converted: bool = True) -> str:
        """The float64 value of a column or a sum, which is NULL where ``predict`` has NaN.

        It is ``converted`` to the precision that its columns had in ``fit``, or left as it is.
        """
        if isinstance(feature, Sum):
            terms = zip(feature.weights, map(self._float, feature.columns), strict=True)
            total = add_up([f"{self.dialect.number(weight)} * {value}" for weight, value in terms])
            return self.dialect.nan_as_null(f"({total})")
        value = self.dialect.nan_as_null(self._float(feature, converted))
        if feature in self._valid_ranges:
            low, high = map(self.dialect.number, self._valid_ranges[feature])
            return f"CASE WHEN {value} BETWEEN {low} AND {high} THEN {value} END"
        return value

    def scaled(self, column: int, centre: float, scale: float, limit: float) -> str:
        """``(x - centre) / scale``, clipped to ``[-limit, limit]``, and 0 if it is missing."""
        sql, number = self.dialect, self.dialect.number
        value = f"(COALESCE({self.number(column)}, {number(centre)}) - {number(centre)})"
        value = f"{sql.greatest}({value} / {number(scale)}, {number(-limit)})"
        return f"{sql.least}({value}, {number(limit)})"

    def categories(self, column: int, codes: Iterable[int]) -> tuple[str, list[str]]:
        """The expression to compare, and a literal for each of these categories."""
        every_level, sql = self.encoder.categories[column], self.dialect
        levels = [every_level[code] for code in codes]
        if all(isinstance(level, str) for level in every_level):
            return sql.text(self.name(column)), list(map(sql.literal, levels))
        if self._unit(column) is None:
            kinds = sorted({type(level).__name__ for level in every_level})
            raise ValueError(
                f"The categories of {self.name(column)} are of type {' and '.join(kinds)}, and SQL "
                "needs all text, all numbers or all times. Convert them to text, and fit again."
            )
        if any(isinstance(level, int) and abs(level) >= 2**53 for level in every_level):
            return self.name(column), list(map(sql.literal, levels))
        keys = [float(category_key(level)) for level in levels]
        is_whole = column not in self._float32 and all(map(float.is_integer, keys))
        return self.number(column, converted=not is_whole), list(map(sql.number, keys))

    def test(self, condition: Condition) -> str:
        """True for the rows that meet the condition, and false or NULL for the others."""
        value, tests = self._comparisons(condition)
        if not condition.has_values:
            if condition.feature in self._valid_ranges:
                value = self.number(condition.feature)
            return f"{value} IS NULL" if condition.missing else "1 = 0"
        test = " AND ".join(f"{value} {test}" for test in tests or ["IS NOT NULL"])
        return f"({test} OR {value} IS NULL)" if condition.missing else test

    def _comparisons(self, condition: Condition) -> tuple[str, list[str]]:
        feature = condition.feature
        if not isinstance(feature, Sum) and feature in self.encoder.categories:
            value, listed = self.categories(feature, sorted(condition.codes))
            operator = "NOT IN" if condition.negated else "IN"
            return value, [f"{operator} ({', '.join(listed)})"] if listed else []
        ends = {} if condition.above is None else {">": condition.above}
        if condition.up_to < math.inf:
            ends["<="] = condition.up_to
        if isinstance(feature, Sum) or (unit := self._unit(feature)) in _PLAIN_UNITS:
            converted = any(map(_tells_precisions_apart, ends.values()))
            if feature in self._float32:  # to move the cut is the same as to round the value
                ends = {sign: last_double_up_to(end) for sign, end in ends.items()}
                converted = False
            tests = [f"{sign} {self.dialect.number(end)}" for sign, end in ends.items()]
            return self.number(feature, converted=converted), tests
        tests = [f"{sign} {_last_microsecond(end)}" for sign, end in ends.items()]
        self._read[feature] = str(unit)
        return self.dialect.microseconds(self.name(feature), str(unit)), tests

    def _unit(self, column: int) -> str | None:
        """``None`` for categories that are not all numbers, or all times of one kind."""
        levels = self.encoder.categories.get(column)
        if levels is None or column in self.encoder.units:
            return self.encoder.units.get(column, "number")
        units = {"bool" if isinstance(level, bool) else unit_of(level) for level in levels}
        return units.pop() if len(units) == 1 else None

    def _float(self, column: int, converted: bool = True) -> str:
        sql, name, unit = self.dialect, self.name(column), self._unit(column)
        self._read[column] = str(unit)
        if unit == "bool":  # PostgreSQL casts a boolean to nothing but an integer
            return sql.cast(sql.cast(name, "INT"), "DOUBLE")
        if unit == "number" and converted:
            return sql.rounded_to_float32(name) if column in self._float32 else sql.widened(name)
        if unit == "number":
            return sql.cast(name, "DOUBLE")
        # Whole seconds plus a fraction, which rounds as the encoder does.
        total = sql.microseconds(name, str(unit))
        part = f"(({total} % {_MILLION} + {_MILLION}) % {_MILLION})"
        whole = sql.cast(f"({total} - {part}) / {_MILLION}", "DOUBLE")
        return f"({whole} + {sql.cast(part, 'DOUBLE')} / {_MILLION})"


def add_up(terms: Sequence[str], separator: str = " + ") -> str:
    """From left to right, as ``predict`` adds them."""
    if len(terms) > MOST_TERMS:
        raise ValueError(
            f"The model adds up {len(terms):,} terms, and SQL engines cannot nest more than about "
            f"{MOST_TERMS}. Fit it on fewer columns."
        )
    return separator.join(terms)


def _tells_precisions_apart(cut: float) -> bool:
    """Whether some float32 lies on one side, and the decimal that it stands for on the other."""
    below = last_float32_up_to(cut)
    with np.errstate(all="ignore"):
        above = np.nextafter(below, np.float32(np.inf))
    return not float(str(below)) <= cut < float(str(above))


def _last_microsecond(seconds: float) -> int:
    """The latest time that is read as at most so many seconds."""
    times = range(-(2**61), 2**61)
    return times.start - 1 + bisect_right(times, seconds, key=_as_seconds)


def _as_seconds(microseconds: int) -> float:
    whole, part = divmod(microseconds, _MILLION)
    return whole + part / _MILLION
