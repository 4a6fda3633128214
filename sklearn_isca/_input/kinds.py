"""Say what kind of value a value looks like. This serves messages only; no text is parsed."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import Ints
from .columns import CodedColumn, Column, Unit, unit_of

# The names stand in messages and in saved models.
NUMBERS = "numbers"
DIGITS = "whole numbers as text"
NUMBER_TEXT = "formatted numbers as text"
DATE_TEXT = "dates or times as text"
PADDED = "text with spaces around it"
WORDS = frozenset({"lower-case text", "upper-case text", "mixed-case text"})
TEXT = WORDS | {DIGITS, NUMBER_TEXT, DATE_TEXT}
OF_UNIT: dict[Unit, str] = {
    "number": NUMBERS,
    "bool": NUMBERS,
    "time": "dates",
    "time of day": "times of day",
    "duration": "durations",
}

MOST_LEVELS = 256  # of a column with more, only a sample is looked at

_LONGEST = 60  # characters that are looked at
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DAY = (
    r"(19|20)\d\d([-/.]\d\d?[-/.]\d\d?|[-/](0[1-9]|1[0-2]))"
    r"|\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    rf"|([a-z]+, )?(\d\d?[-. ]+{_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?,?)[- ](\d\d){{1,2}}"
)
_DATE = re.compile(rf"({_DAY})([t, ]+{_CLOCK})?|{_CLOCK}", re.IGNORECASE)
_NUMBER = re.compile(
    r"[-+\u2212(]?[$€£¥]?\s?[-\u2212]?"
    r"(\d{1,3}([,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}([.,]\d+)?|\d+([.,]\d*)?|[.,]\d+)"
    r"([eE][-+]?\d+)?\s?[%$€£¥]?[-)]?"
)


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        return PADDED if value != value.strip() else _kind_of_text(value[:_LONGEST])
    unit = unit_of(value)
    return f"{type(value).__name__} objects" if unit is None else OF_UNIT[unit]


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> str:
    if text.isdecimal():
        return DIGITS
    if _DATE.fullmatch(text):
        return DATE_TEXT
    if _NUMBER.fullmatch(text):
        return NUMBER_TEXT
    case = "lower" if text.islower() else "upper" if text.isupper() else "mixed"
    return f"{case}-case text"


def plain_spelling(value: Any) -> Any:
    """The same for values that differ only in case, spaces, type or precision."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.6g}"
    if not isinstance(value, (str, int)):
        return value
    text = " ".join(str(value).split()).casefold()
    return text.removesuffix(".0") if text[:1].isdecimal() and text.count(".") == 1 else text


def sample_rows(n_rows: int) -> Ints:
    """At most ``MOST_LEVELS`` rows, spread over the table and in step with no pattern in it."""
    if n_rows <= MOST_LEVELS:
        return np.arange(n_rows)
    return (np.arange(MOST_LEVELS) * 0.6180339887498949 % 1 * n_rows).astype(np.intp)


def few_levels(column: Column) -> CodedColumn:
    """The column, or a sample of it where it has many distinct values."""
    if isinstance(column, CodedColumn):
        is_few = len(column.levels) <= MOST_LEVELS
        return column if is_few else column.take(sample_rows(len(column.codes)))
    if len(column.values) > MOST_LEVELS:
        column = column.take(sample_rows(len(column.values)))
    return column.coded()
