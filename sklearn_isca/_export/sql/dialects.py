"""Literals and functions in one SQL dialect. sqlglot does the quoting and names the types.

The subclasses hold what it takes for an engine's arithmetic to equal NumPy's, bit for bit.
"""

import math
import sys
import warnings
from typing import Any

import numpy as np

try:
    import sqlglot
    from sqlglot import exp
except ImportError as error:
    raise ImportError(
        "export_sql needs sqlglot. Install it, or the 'sql' extra of sklearn-isca."
    ) from error


_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103
_LEAST_NORMAL_FLOAT32 = 2.0**-126


class Dialect:
    """What the engines share. ``written_in`` is the dialect of the parts, before ``finish``."""

    greatest, least = "GREATEST", "LEAST"

    def __init__(self, name: str, written_in: str | None = None) -> None:
        self.name = name
        self._generator = sqlglot.Dialect.get_or_raise(written_in or name).generator()
        self._types = {
            standard: self._generator.generate(exp.DataType.build(standard))
            for standard in ("BIGINT", "DOUBLE", "INT", "TEXT")
        }

    def identifier(self, name: str) -> str:
        return self._generator.generate(exp.to_identifier(_without_nul(name), quoted=True))

    def cast(self, expression: str, to: str) -> str:
        return f"CAST({expression} AS {self._types[to]})"

    def text(self, column: str) -> str:
        return self.cast(column, "TEXT")

    def widened(self, column: str) -> str:
        """As float64. A column of float32 gives the decimals that its values stand for."""
        return self.cast(column, "DOUBLE")

    def rounded_to_float32(self, column: str) -> str:
        """By Veltkamp's splitting, since SQLite has no float32 and the others refuse overflow."""
        x, number = self.nan_as_null(self.cast(column, "DOUBLE")), self.number
        spread, shift = f"{x} * {number(2.0**29 + 1)}", number(1.5 * 2.0**-97)
        return (
            f"CASE WHEN ABS({x}) >= {number(_FLOAT32_OVERFLOW)} THEN {x} * {number(math.inf)}"
            f" WHEN ABS({x}) < {number(_LEAST_NORMAL_FLOAT32)} THEN {x} + {shift} - {shift}"
            f" ELSE {spread} - ({spread} - {x}) END"
        )

    def is_unreadable(self, column: str, unit: str) -> str:
        """A test for values of another type. An engine that checks types needs none."""
        return ""

    def finish(self, expression: str) -> str:
        return expression

    def literal(self, value: Any) -> str:
        """A label or a category."""
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str):
            return self._generator.generate(exp.Literal.string(_without_nul(value)))
        if isinstance(value, int):  # booleans too
            return self._generator.generate(exp.convert(value))
        if isinstance(value, float):
            return self.number(value)
        raise ValueError(f"SQL has no literal for {value!r:.60}. Use text or numbers instead.")

    def number(self, value: float) -> str:
        """A literal that the engine reads as this very float64."""
        if math.isinf(value):
            return self.cast(f"'{'-' * (value < 0)}Infinity'", "DOUBLE")
        text = repr(float(value) + 0.0).removesuffix(".0")
        return text if "e" in text else f"{text}e0"  # without an exponent it would be a decimal

    def nan_as_null(self, expression: str) -> str:
        return expression

    def microseconds(self, column: str, unit: str) -> str:
        """A time or duration as an integer. Times without a zone count as UTC."""
        raise ValueError(
            f"The model reads {column}, which holds a {unit}, and export_sql cannot read that in "
            f"the dialect {self.name!r}. Convert the column to numbers, and fit again."
        )


class _WithNaN(Dialect):
    """These engines sort NaN above every number, whereas ``predict`` takes it for missing."""

    is_float32: str

    def nan_as_null(self, expression: str) -> str:
        return f"NULLIF({expression}, 'NaN')"

    def widened(self, column: str) -> str:
        decimal, plain = self.cast(self.text(column), "DOUBLE"), self.cast(column, "DOUBLE")
        return f"CASE WHEN {self.is_float32.format(column)} THEN {decimal} ELSE {plain} END"


class _DuckDB(_WithNaN):
    is_float32 = "TYPEOF({}) = 'FLOAT'"

    def microseconds(self, column: str, unit: str) -> str:
        return f"EPOCH_US({column})"


class _Postgres(_WithNaN):
    is_float32 = "PG_TYPEOF({}) = CAST('real' AS REGTYPE)"

    def microseconds(self, column: str, unit: str) -> str:
        return self.cast(f"EXTRACT(EPOCH FROM {column}) * 1000000", "BIGINT")


class _SQLite(Dialect):
    greatest, least = "MAX", "MIN"

    def identifier(self, name: str) -> str:
        """In backticks, since SQLite reads an unknown name in double quotes as a string."""
        return exp.to_identifier(_without_nul(name), quoted=True).sql("mysql")

    def number(self, value: float) -> str:
        """SQLite can misread a decimal by one bit, but it divides exact numbers correctly."""
        if math.isinf(value):
            return f"{'-' * (value < 0)}9e999"
        value = float(value) + 0.0
        if value.is_integer() and abs(value) < 2**53:
            return f"{value:.1f}"
        for places in range(1, 16):
            if abs(digits := value * 10**places) < 2**53 and round(digits) / 10**places == value:
                return f"({round(digits)} / 1e{places})"
        fraction, power = math.frexp(value)
        whole, rest = divmod(abs(power - 53), 62)
        factors = [self.cast(str(int(fraction * 2**53)), "DOUBLE"), 2**rest, *[2**62] * whole]
        return f"({(' / ' if power < 53 else ' * ').join(map(str, factors))})"

    def microseconds(self, column: str, unit: str) -> str:
        """Times are ISO 8601 text. STRFTIME would round the fraction, so that is read apart."""
        if unit == "duration":
            return super().microseconds(column, unit)
        text = self._timestamp(column, unit)
        tail = f"SUBSTR({text}, 20)"
        zone = f"TRIM(LTRIM({tail}, '.0123456789'))"
        zone = (  # STRFTIME reads an offset only as +01:00
            f"CASE WHEN {zone} GLOB '[+-]??' THEN {zone} || ':00' WHEN {zone} GLOB '[+-]????' "
            f"THEN SUBSTR({zone}, 1, 3) || ':' || SUBSTR({zone}, 4) ELSE {zone} END"
        )
        whole = f"STRFTIME('%s', SUBSTR({text}, 1, 19) || {zone})"
        fraction = f"CAST(ROUND(CAST('0' || {tail} AS REAL) * 1e6) AS INTEGER)"
        return f"({whole} * 1000000 + {fraction})"

    def is_unreadable(self, column: str, unit: str) -> str:
        """Any column may hold any value. A cast makes 0 of text, and STRFTIME a day of a number."""
        if unit in ("number", "bool"):
            return f"{column} <> CAST({column} AS NUMERIC)"
        is_other = f"{self._timestamp(column, unit)} NOT GLOB '????-??-??*'"
        return f"{column} IS NOT NULL AND ({is_other} OR {self.microseconds(column, unit)} IS NULL)"

    def _timestamp(self, column: str, unit: str) -> str:
        return column if unit == "time" else f"('1970-01-01 ' || {column})"


class _Translated(Dialect):
    """An engine that the tests do not run. sqlglot translates the finished expression for it."""

    def __init__(self, name: str) -> None:
        super().__init__(name, written_in="duckdb")

    def text(self, column: str) -> str:
        return column

    def nan_as_null(self, expression: str) -> str:
        """Some of them take NaN for equal to itself, and some do not."""
        nan = self.cast("'NaN'", "DOUBLE")
        return f"NULLIF(CASE WHEN {expression} = {expression} THEN {expression} END, {nan})"

    def finish(self, expression: str) -> str:
        return sqlglot.parse_one(expression, read="duckdb").sql(self.name)


class _FiniteTranslated(_Translated):
    """These engines have no NaN, infinity or boolean, and by default they ignore case."""

    def text(self, column: str) -> str:
        raise ValueError(
            f"The model reads the text of {column}, and {self.name!r} would confuse categories "
            "that differ in case, accents or trailing spaces. Give them integer codes, list the "
            "column in categorical_features, and fit again."
        )

    def literal(self, value: Any) -> str:
        text = super().literal(int(value) if isinstance(value, (bool, np.bool_)) else value)
        return "N" * (isinstance(value, str) and not value.isascii()) + text

    def number(self, value: float) -> str:
        return super().number(max(min(value, sys.float_info.max), -sys.float_info.max))

    def nan_as_null(self, expression: str) -> str:
        return expression


_TESTED = {"duckdb": _DuckDB, "postgres": _Postgres, "sqlite": _SQLite}
_WAREHOUSES = (
    "athena",
    "bigquery",
    "databricks",
    "presto",
    "redshift",
    "snowflake",
    "spark",
    "trino",
)
_DIALECTS: dict[str, type[Dialect]] = {
    **_TESTED,
    **dict.fromkeys(_WAREHOUSES, _Translated),
    **dict.fromkeys(("mysql", "tsql"), _FiniteTranslated),
}


def get_dialect(name: Any) -> Dialect:
    name = "postgres" if name == "postgresql" else name
    if not isinstance(name, str) or name not in _DIALECTS:
        raise ValueError(f"dialect must be one of {', '.join(map(repr, _DIALECTS))}. Got {name!r}.")
    if name not in _TESTED:
        warnings.warn(
            f"export_sql is tested on DuckDB, PostgreSQL and SQLite, and not on {name!r}. Compare "
            "its answers with predict on some rows.",
            stacklevel=4,
        )
    return _DIALECTS[name](name)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL text cannot hold the NUL character of {text!r:.60}.")
    return text
