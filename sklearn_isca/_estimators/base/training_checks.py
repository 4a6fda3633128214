"""Warn of training data that are probably not what was meant.

These checks read all rows, counted ones included. So they warn or refuse, and never shape a model.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._arrays import Array, Bools, Ints
from ..._binning.code_book import FEW_CATEGORIES
from ..._input import kinds
from ..._input.columns import CodedColumn, unit_of
from ..._input.input_warning import warn_of_input
from ..._input.schema import Schema
from ..._input.table import Table, read_any_table
from ..._sampling.copies import warn_of_copies
from ..._sampling.groups import read_groups
from ...bounds._internal import Tally

_NEARLY_ALL = 0.9
_ROWS_TO_SEE_ONE_CLASS = 200
_FEW_CLASSES, _LEAST_ROWS_FOR_A_CLASS = 20, 8  # past both, y is likely a quantity
_AS_CATEGORIES = 'If they are categories, say so with column.astype("category").'


def check_training(table: Table, labels: Ints, categorical: Bools | None, groups: Any) -> Schema:
    """Check the rows of an estimator that reads them through a code book."""
    for index, column in enumerate(table.columns):
        if isinstance(column, CodedColumn):
            is_declared = column.declared or (categorical is not None and categorical[index])
            if not is_declared and (fault := _mixed_types(column)):
                raise ValueError(f"Column {table.describe(index)} {fault}")
            fault = None if is_declared else _unparsed_text(column)
            if fault := fault or _two_spellings(column) or _identifier(column, is_declared):
                warn_of_input(f"Column {table.describe(index)} {fault}")
    if groups is None:
        warn_of_copies(table, labels)
    return Schema.of(table)


def check_wrapped_training(
    X: Any, classes: Array, labels: Ints, groups: Any, *, lists_categories: bool
) -> Schema:
    """Check the rows of a wrapper. The wrapped estimator may read anything, so this only warns."""
    check_labels(classes, len(labels))
    table = read_any_table(X)
    if table is None:
        return Schema()
    if groups is None:
        warn_of_copies(table, labels)
    if isinstance(X, (list, tuple)) and isinstance(X[0], str):  # documents, not a column
        return Schema()
    for index, column in enumerate(table.columns):
        if not isinstance(column, CodedColumn) or column.declared:
            continue
        if fault := _mixed_types(column) or _unparsed_text(column) or _two_spellings(column):
            warn_of_input(f"Column {table.describe(index)} {fault}")
    schema = Schema.of(table)
    if not (lists_categories and schema.n_categories):
        return schema
    return schema.with_categories(
        table, None if groups is None else read_groups(groups, table.n_rows)
    )


def check_labels(classes: Array, n_rows: int) -> None:
    if len(classes) == 1:
        warn_of_input(
            f"y holds only the class {classes.tolist()[0]!r:.60}, so the model always predicts it, "
            "and the bound says no more than that other classes are rare. Was the table filtered "
            "by its label, or is y the wrong column?"
        )
    if len(classes) > max(_FEW_CLASSES, n_rows / _LEAST_ROWS_FOR_A_CLASS):
        warn_of_input(
            f"y holds {len(classes):,} different values in {n_rows:,} rows, and each counts as a "
            "class. Is it a quantity or an identifier? Divide a quantity into a few ranges with "
            "pd.cut(y, ...), or use a regressor."
        )
    if classes.dtype.kind in "OUS" and (pair := _alike(classes.tolist())):
        warn_of_input(
            f"y holds both {pair[0]!r:.60} and {pair[1]!r:.60}, which count as two classes. If "
            "they are one, write them alike, for example with y.str.strip().str.lower()."
        )


def check_predictions(classes: Array, tally: Tally, possible: Ints | None) -> None:
    """``possible`` holds the labels that the model's structure can predict, if that is known."""
    is_constant = len(possible) == 1 if possible is not None else False
    is_constant |= tally.count.sum() >= _ROWS_TO_SEE_ONE_CLASS and np.ptp(tally.predicted) == 0
    if is_constant and len(classes) > 1:
        warn_of_input(
            f"The model predicts the class {classes.tolist()[tally.predicted[0]]!r:.60} for every "
            "row, since it found no rows on which another decision pays. The bound holds, but says "
            "only how common the other classes are. If one of them is rare and costly to miss, "
            "say so in the cost_matrix of GreedyTreeISCA or ScorecardISCA. To rank the rows, use "
            "predict_proba: where many weak signs add up, ScorecardISCA does that best."
        )


def _two_spellings(column: CodedColumn) -> str | None:
    if pair := _alike(level for level, _ in kinds.few_levels(column).held()):
        return (
            f"holds both {pair[0]!r:.60} and {pair[1]!r:.60}, which count as two categories. If "
            "they are one, write them alike, for example with column.str.strip().str.lower()."
        )
    return None


def _alike(values: Iterable[Any]) -> tuple[Any, Any] | None:
    """Two values that differ only in spelling. Short codes such as "a" and "A" may well differ."""
    seen: dict[Any, Any] = {}
    for value in values:
        is_code = isinstance(value, str) and len(value.strip()) <= 2 and value.strip().isalpha()
        if not isinstance(value, float):
            other = seen.setdefault(
                value.strip() if is_code else kinds.plain_spelling(value), value
            )
            if other is not value:
                return other, value
    return None


def _mixed_types(column: CodedColumn) -> str | None:
    """Numbers or times with a few other values: the reference rows would decide their type."""
    if len(set(map(type, column.levels))) < 2:
        return None
    units = np.array([unit_of(level) or "" for level in column.levels])
    counts = column.counts()
    unit = max(sorted(set(units.tolist())), key=lambda name: counts[units == name].sum())
    is_stray = units != unit
    is_many = np.count_nonzero(~is_stray) > FEW_CATEGORIES
    if not unit or not is_stray.any():
        return None
    if not is_many and counts[~is_stray].sum() < _NEARLY_ALL * counts.sum():
        return None
    call = {"number": "to_numeric", "duration": "to_timedelta"}.get(unit, "to_datetime")
    return (
        f"holds {kinds.OF_UNIT[unit]}, and also {column.levels[is_stray.argmax()]!r:.60}. "
        f'Make such values missing with pd.{call}(column, errors="coerce"). {_AS_CATEGORIES}'
    )


def _unparsed_text(column: CodedColumn) -> str | None:
    held = [pair for pair in kinds.few_levels(column).held() if isinstance(pair[0], str)]
    rows: Counter[str] = Counter()
    examples: dict[str, list[str]] = {}
    for level, count in held:
        kind = kinds.kind_of(level.strip())
        rows[kind] += count
        examples.setdefault(kind, []).append(level)

    def is_mostly(*wanted: str) -> bool:
        n_levels = sum(len(examples.get(kind, ())) for kind in wanted)
        by_rows = sum(rows[kind] for kind in wanted) > _NEARLY_ALL * rows.total()
        return by_rows or n_levels >= max(5, 0.8 * len(held))

    if is_mostly(kinds.DATE_TEXT):
        return (
            f"holds dates or times as text, such as {examples[kinds.DATE_TEXT][0]!r}, so their "
            f"order is lost. Convert it with pd.to_datetime(column). {_AS_CATEGORIES}"
        )
    if not is_mostly(kinds.DIGITS, kinds.NUMBER_TEXT):
        return None
    numbers = [*examples.get(kinds.NUMBER_TEXT, ()), *examples.get(kinds.DIGITS, ())]
    numeric = (kinds.DIGITS, kinds.NUMBER_TEXT)
    texts = (level.strip() for level in column.levels if isinstance(level, str))
    stray = next((text for text in texts if kinds.kind_of(text) not in numeric), None)
    has_leading_zero = any(len(text) > 1 and text[0] == "0" for text in numbers)
    are_codes = kinds.NUMBER_TEXT not in rows and (
        has_leading_zero or (stray is None and len(held) <= FEW_CATEGORIES)
    )
    if are_codes:
        return None
    example = next((text for text in numbers if "," in text), numbers[0])
    beside = "" if stray is None else f", beside {stray!r:.60}"
    return (
        f"holds numbers as text, such as {example!r}{beside}, so their order is lost. Convert it "
        'with pd.to_numeric(column, errors="coerce"), or give pd.read_csv the right decimal, '
        f"thousands and na_values. {_AS_CATEGORIES}"
    )


def _identifier(column: CodedColumn, is_declared: bool) -> str | None:
    if len(column.levels) <= FEW_CATEGORIES or (not is_declared and column.unit is not None):
        return None
    counts = column.counts()
    if np.count_nonzero(counts == 1) <= max(_NEARLY_ALL * counts.sum(), FEW_CATEGORIES):
        return None
    return (
        f"has another value in almost every row, such as {column.levels[counts.argmax()]!r:.60}, "
        "so it is taken for an identifier and teaches the model nothing. Leave it out with "
        "X.drop(columns=...), or turn it into numbers."
    )
