"""Literals and functions in one SQL dialect. sqlglot does the quoting and names the types.

The subclasses hold what it takes for an engine's arithmetic to equal NumPy's, bit for bit.
"""

from __future__ import annotations

import math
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


class Dialect:
    """Standard SQL, for the engines on which the export is not tested."""

    greatest, least = "GREATEST", "LEAST"

    def __init__(self, name: str) -> None:
        self.name = name
        self._generator = sqlglot.Dialect.get_or_raise(name).generator()
        self._types = {
            standard: self._generator.generate(exp.DataType.build(standard))
            for standard in ("BIGINT", "DOUBLE", "INT", "TEXT")
        }

    def identifier(self, name: str) -> str:
        return self._generator.generate(exp.to_identifier(_without_nul(name), quoted=True))

    def cast(self, expression: str, to: str) -> str:
        return f"CAST({expression} AS {self._types[to]})"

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

    def nan_as_null(self, expression: str) -> str:
        return f"NULLIF({expression}, 'NaN')"


class _DuckDB(_WithNaN):
    def microseconds(self, column: str, unit: str) -> str:
        return f"EPOCH_US({column})"


class _Postgres(_WithNaN):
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
        text = column if unit == "time" else f"'1970-01-01 ' || {column}"
        tail = f"SUBSTR({text}, 20)"
        whole = f"STRFTIME('%s', SUBSTR({text}, 1, 19) || LTRIM({tail}, '.0123456789'))"
        fraction = f"CAST(ROUND(CAST('0' || {tail} AS REAL) * 1e6) AS INTEGER)"
        return f"({whole} * 1000000 + {fraction})"


_TESTED = {"duckdb": _DuckDB, "postgres": _Postgres, "sqlite": _SQLite}


def get_dialect(name: Any) -> Dialect:
    name = "postgres" if name == "postgresql" else name
    known = [dialect.value for dialect in sqlglot.Dialects if dialect.value]
    if not isinstance(name, str) or name not in known:
        raise ValueError(
            f"dialect must be 'duckdb', 'postgres', 'sqlite' or another of sqlglot's dialects "
            f"({', '.join(sorted(set(known) - set(_TESTED)))}). Got {name!r}."
        )
    if name not in _TESTED:
        warnings.warn(
            f"export_sql is tested on DuckDB, PostgreSQL and SQLite, and not on {name!r}. Compare "
            "its answers with predict, above all on NaN and on text that differs only in case.",
            stacklevel=4,
        )
    return _TESTED.get(name, Dialect)(name)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL text cannot hold the NUL character of {text!r:.60}.")
    return text
