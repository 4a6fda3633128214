"""Splits as conditions, in the user's column names, units and categories.

A missing value meets a condition only if the condition says so. A new category meets exactly
those that say "is not" or "not in".
"""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

import numpy as np

from .._fits.record import TableFit
from .._input.encoder import Encoder
from .._input.float32 import last_double_up_to, last_float32_up_to
from .._models.conditions import Condition, Sum

_WORD = r"\w[\w\-./%&+]*"
_PLAIN_TEXT = re.compile(rf"(?!\d){_WORD}( ?\({_WORD}\)| {_WORD})*")
_KEYWORDS = {"if", "then", "and", "or", "not", "in", "is", "missing", "anything", "nothing"}
_CONSTANTS = {"true", "false", "none", "nan", "inf", "infinity"}
_LONGEST_CLOCK = 2.0**62  # seconds
_EXACT = Context(prec=400)  # whatever precision the user has set


class Wording:
    """Words for one fitted model. ``names`` is its ``feature_names_in_``, if it has any.

    ``width`` shortens each name and category, for pictures.
    """

    def __init__(
        self,
        encoder: Encoder,
        names: Iterable[str] | None = None,
        width: int | None = None,
        float32_columns: Collection[int] = (),
    ) -> None:
        self.encoder, self._width, self._float32 = encoder, width, float32_columns
        self._names = None if names is None else list(names)
        self.clock_columns = {column for column, unit in encoder.units.items() if unit != "bool"}

    @classmethod
    def of(cls, fit: TableFit, width: int | None = None) -> Wording:
        return cls(fit.model.encoder, fit.feature_names, width, fit.schema.float32_columns)

    def name(self, column: int) -> str:
        return f"x[{column}]" if self._names is None else self.literal(self._names[column])

    def name_of(self, feature: int | Sum) -> str:
        return " ".join(self.terms(feature)) if isinstance(feature, Sum) else self.name(feature)

    def terms(self, total: Sum, most: int | None = None) -> list[str]:
        """Joined by spaces and worked out from left to right, they give the very same float."""
        terms = []
        for column, weight in list(zip(*total, strict=True))[:most]:
            factor = "" if abs(weight) == 1 else f"{literal(abs(weight))} * "
            unit = " [s]" if column in self.clock_columns else ""
            terms.append(f"{'-' if weight < 0 else '+'} {factor}{self.name(column)}{unit}")
        terms[0] = ("-" if total.weights[0] < 0 else "") + terms[0][2:]
        if n_more := len(total.columns) - len(terms):
            terms.append(f"+ ... {n_more:,} more")
        return terms

    def literal(self, value: Any) -> str:
        return literal(value) if self._width is None else shortened(literal(value), self._width)

    def condition(self, condition: Condition, most_categories: int | None = None) -> str:
        """``most_categories`` shortens long lists, for pictures."""
        return self.said_of(self.name_of(condition.feature), condition, most_categories)

    def said_of(self, name: str, condition: Condition, most_categories: int | None = None) -> str:
        """The condition, with ``name`` for its feature."""
        condition = self.simplified(condition)
        if not condition.has_values:
            return f"{name} is missing" if condition.missing else f"{name} is nothing"
        if condition.has_all_values:
            return f"{name} is anything" if condition.missing else f"{name} is not missing"
        if condition.codes:
            words = f"{name} {self._membership(condition, most_categories)}"
        else:
            words = self._interval(name, condition)
        return f"{words} or missing" if condition.missing else words

    def simplified(self, condition: Condition) -> Condition:
        """The same condition, with any cut of a boolean column at 0.5."""
        if self._unit(condition.feature) != "bool":
            return condition
        above = -math.inf if condition.above is None else condition.above
        has_false, has_true = (above < value <= condition.up_to for value in (0, 1))
        return replace(
            condition, above=None if has_false else 0.5, up_to=math.inf if has_true else 0.5
        )

    def value(self, feature: int | Sum, value: float) -> str:
        """A cut of a numeric feature, in its unit. It parts the values as the cut itself does."""
        if feature in self.clock_columns and abs(value) < _LONGEST_CLOCK:
            seconds = Decimal(repr(float(value)))
            if self._unit(feature) == "time of day" and 0 <= value < 86_400:
                return _time(seconds).partition(" ")[2]
            return _time(seconds) if self._unit(feature) == "time" else _duration(seconds)
        return literal(_float32_cut(value) if feature in self._float32 else value)

    def category(self, column: int, code: int) -> str:
        level = self.encoder.categories[column][code]
        if column in self._float32 and isinstance(level, float):
            return literal(float(str(np.float32(level))))
        is_seconds = column in self.clock_columns and isinstance(level, float)
        return self.value(column, level) if is_seconds else self.literal(level)

    def notes(self, features: Iterable[int | Sum], show_missing: bool = True) -> list[str]:
        """What a reader must know about conditions on these features."""
        features = list(features)
        summed = {column for own in features if isinstance(own, Sum) for column in own.columns}
        columns = summed.union(own for own in features if not isinstance(own, Sum))
        notes = ['A missing value meets only the conditions that say "missing".'] if columns else []
        if not show_missing:
            notes = [
                "These rules are for rows without missing values; their figures cover all rows."
            ]
        elif summed:
            notes.append("A sum is missing if any of its columns is.")
        if any(self._unit(column) == "bool" for column in summed):
            notes.append("In a sum, True is 1 and False is 0.")
        if not summed.isdisjoint(self.clock_columns):
            notes.append("[s] means in seconds: since 1970 for a date, since midnight for a time.")
        if not columns.isdisjoint(self.encoder.categories):
            notes.append('A new category meets only those that say "is not" or "not in".')
        return notes + self.notes_on_values(columns)

    def notes_on_values(self, columns: set[int]) -> list[str]:
        """How the values of these columns are read."""
        notes = []
        if rounded := sorted(columns.intersection(self._float32)):
            names = f" of {', '.join(map(self.name, rounded))}" * (len(rounded) < len(columns))
            notes.append(f"Values{names} are rounded to float32, as in fit: about seven digits.")
        if any(self.encoder.units.get(column) == "time" for column in columns):
            notes.append("Times that have a zone are compared in UTC.")
        return notes

    def _unit(self, feature: int | Sum) -> str | None:
        return None if isinstance(feature, Sum) else self.encoder.units.get(feature)

    def categories(self, condition: Condition) -> list[str]:
        """Those that the condition lists, in a reader's order."""
        assert not isinstance(condition.feature, Sum)
        levels = (self.category(condition.feature, code) for code in condition.codes)
        return sorted(levels, key=_natural_order)

    def _membership(self, condition: Condition, most: int | None) -> str:
        listed = self.categories(condition)
        if len(listed) == 1:
            return f"is not {listed[0]}" if condition.negated else f"is {listed[0]}"
        if most is not None and len(listed) > most + 1:
            listed[most:] = [f"... {len(listed) - most:,} more"]
        return f"{'not in' if condition.negated else 'in'} {{{', '.join(listed)}}}"

    def _interval(self, name: str, condition: Condition) -> str:
        feature, above, up_to = condition.feature, condition.above, condition.up_to
        if self._unit(feature) == "bool":
            return f"{name} is {above is not None}"
        if above is None:
            return f"{name} <= {self.value(feature, up_to)}"
        if up_to == math.inf:
            return f"{name} > {self.value(feature, above)}"
        return f"{self.value(feature, above)} < {name} <= {self.value(feature, up_to)}"


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, but for times, which would become integers."""
    return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "Mm" else value


def literal(value: Any) -> str:
    """A name, category or label on one line. Text is quoted where it could be misread."""
    value = plain(value)
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, (int, Decimal, dt.date, dt.time, np.datetime64)):
        return str(value)
    text = str(value)
    is_reserved = text.lower() in _CONSTANTS or not _KEYWORDS.isdisjoint(text.lower().split())
    return text if _PLAIN_TEXT.fullmatch(text) and not is_reserved else repr(text)


def shortened(text: str, width: int) -> str:
    """Keeps both ends, since names often differ in the last few characters."""
    kept = (width - 3) // 2
    return text if len(text) <= width else f"{text[: width - 3 - kept]}...{text[-kept:]}"


def _float32_cut(cut: float) -> float:
    """A cut for float32 values, whether they are read in full or as the decimals they stand for.

    float32 holds 5.3 as 5.3000002, which is past a cut at 5.3. So that cut becomes 5.2999999.
    """
    below = last_float32_up_to(cut)
    low, high = max(float(below), float(str(below))), last_double_up_to(cut)
    if low <= cut <= high:
        return cut
    roundings = (
        Context(digits, ROUND_CEILING).create_decimal(repr(low)) for digits in range(1, 18)
    )
    return next(float(rounded) for rounded in roundings if float(rounded) <= high)


def _natural_order(text: str) -> tuple[float, str]:
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", text)
    return float(text) if is_number else math.inf, text.strip("'\"")


def _whole_and_fraction(seconds: Decimal) -> tuple[int, str]:
    whole = math.floor(seconds)
    return whole, f"{_EXACT.subtract(seconds, whole):f}"[1:].rstrip("0").rstrip(".")


def _time(seconds: Decimal) -> str:
    whole, fraction = _whole_and_fraction(seconds)
    return str(np.datetime64(whole, "s")).replace("T", " ") + fraction


def _duration(seconds: Decimal) -> str:
    rest, fraction = _whole_and_fraction(seconds.copy_abs())
    parts = []
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60)):
        count, rest = divmod(rest, length)
        parts += [f"{count}{unit}"] if count else []
    if rest or fraction or not parts:
        parts.append(f"{rest}{fraction}s")
    return ("-" if seconds < 0 else "") + " ".join(parts)
