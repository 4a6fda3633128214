"""Remember what each column was in ``fit``, and compare the columns of ``predict`` with it.

A schema is read from all rows, counted ones included, so what it knows of their values may only
warn. It is saved with the model, so it holds kinds of value, and no values but a wrapper's common
categories.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Bools, Ints
from . import kinds
from .columns import CodedColumn, Column, NumberColumn, category_key
from .encoder import Encoder
from .float32 import float32_columns, match_precision
from .input_warning import warn_of_input
from .missing import missing_shares, warn_of_lost_columns
from .table import Table, read_any_table

_ODD_SHARE = 0.1  # of a column's rows; fewer of a new kind pass as new categories
_LEAST_ROWS = 20  # before it is odd that hardly any category is known
_ONLY_NUMBERS = (kinds.NUMBERS,)
_LEAST_HOLDERS_TO_LIST = 5  # rows or groups; a rarer category may be someone's name
_CONVERSIONS = {
    kinds.NUMBERS: "pd.to_numeric(column)",
    "dates": "pd.to_datetime(column)",
    "durations": "pd.to_timedelta(column)",
    "times of day": "pd.to_datetime(column).dt.time",
    "bytes objects": 'column.str.encode("utf-8")',
}
_MENDS = {
    "bytes objects": 'column.str.decode("utf-8")',
    kinds.PADDED: "column.str.strip()",
}


@dataclass(frozen=True)
class Schema:
    """The default checks nothing, and serves wrappers whose input is no table.

    ``kinds`` lists the kinds of value in each column that held anything but numbers, and
    ``n_categories`` counts the distinct values of those that had few. ``has_variants`` lists
    those where two categories differed only in spelling. No kinds, or ``None``, mean unknown.
    ``encoder`` lists categories for a wrapper, which cannot ask its model for them.
    ``missing_shares`` lists the columns in which most values were missing.
    """

    n_columns: int = 0
    names: tuple[int | str, ...] | None = None
    kinds: dict[int, tuple[str, ...]] = field(default_factory=dict)
    n_categories: dict[int, int] = field(default_factory=dict)
    has_variants: tuple[int, ...] = ()
    is_float32: Bools | None = None
    encoder: Encoder = field(default_factory=lambda: Encoder(0, {}, {}))
    missing_shares: dict[int, float] | None = None

    @classmethod
    def of(cls, table: Table) -> Schema:
        found, n_categories, has_variants = {}, {}, []
        for index, column in enumerate(table.columns):
            if isinstance(column, NumberColumn):
                present = {kinds.OF_UNIT[column.unit]}
            else:
                levels = [level for level, _ in kinds.few_levels(column).held()]
                present = set(map(kinds.kind_of, levels))
                if len(column.levels) <= kinds.MOST_LEVELS:
                    n_categories[index] = len(levels)
                elif present & kinds.WORDS:  # the sample may have missed the rarer kinds
                    present |= kinds.TEXT
                if len(set(map(kinds.plain_spelling, levels))) < len(levels):
                    has_variants.append(index)
            if present != {kinds.NUMBERS}:
                found[index] = tuple(sorted(present))
        return cls(
            n_columns=table.n_columns,
            names=_plain_names(table.names),
            kinds=found,
            n_categories=n_categories,
            has_variants=tuple(has_variants),
            is_float32=float32_columns(table),
            missing_shares=missing_shares(table),
        )

    @classmethod
    def of_saved(cls, n_columns: int, names: Any, encoder: Encoder | None) -> Schema:
        """The little that a model knows if it was saved without a schema."""
        found: dict[int, tuple[str, ...]] = dict.fromkeys(range(n_columns), ())
        if encoder is not None:
            found = {index: (kinds.OF_UNIT[unit],) for index, unit in encoder.units.items()}
            for index, levels in encoder.categories.items():
                is_text = set(map(type, levels)) == {str}
                found[index] = tuple(sorted(kinds.TEXT)) if is_text else ()
        return cls(n_columns, None if names is None else tuple(names), found)

    def with_categories(self, table: Table, groups: Ints | None) -> Schema:
        """List the common categories of each column in which they fill nearly all rows."""
        listed = {}
        for index in self.n_categories:
            column = table.columns[index].coded()
            held = column.held() if column.unit is None else []
            holders = dict(zip(column.levels, column.holders(groups).tolist(), strict=True))
            common = [pair for pair in held if holders[pair[0]] >= _LEAST_HOLDERS_TO_LIST]
            is_plain = {type(level) for level, _ in common} <= {str, int, float, bool}
            if is_plain and sum(n for _, n in common) > (1 - _ODD_SHARE) * sum(n for _, n in held):
                listed[index] = [level for level, _ in common]
        n_categories = {index: len(levels) for index, levels in listed.items()}
        return replace(self, n_categories=n_categories, encoder=Encoder(self.n_columns, listed, {}))

    def check(self) -> None:
        """Refuse a loaded schema that contradicts itself."""
        mask = self.is_float32
        if mask is not None and (np.shape(mask) != (self.n_columns,) or mask.dtype != bool):
            raise ValueError("its list of column types has the wrong type or shape.")

    @cached_property
    def float32_columns(self) -> frozenset[int]:
        return frozenset(
            () if self.is_float32 is None else np.flatnonzero(self.is_float32).tolist()
        )

    @cached_property
    def _is_all_float64(self) -> bool:
        return not self.kinds and (self.is_float32 is None or not self.is_float32.any())

    def conform(self, table: Table, encoder: Encoder, is_needed: Callable[[int], bool]) -> Table:
        """Compare with ``fit``, and return the table that the model should read."""
        self._check_missing(table, is_needed)
        is_array = table.names is None and table.matrix is not None and not encoder.categories
        if table.n_columns != self.n_columns or (
            is_array and self._is_all_float64 and table.matrix.dtype.char == "d"
        ):
            return table
        self._check_names(table.names)
        if self.is_float32 is not None:
            table = match_precision(table, self.is_float32)
        self._compare(table, encoder)
        return table

    def _check_missing(self, table: Table, is_needed: Callable[[int], bool]) -> None:
        if self.missing_shares is not None and table.n_columns == self.n_columns:
            warn_of_lost_columns(table, self.missing_shares, is_needed)

    def _check_names(self, names: tuple[Any, ...] | None) -> None:
        """Name the columns that changed places, which scikit-learn's own check does not."""
        if names is None or self.names is None or names == self.names:
            return
        given = _plain_names(names) or ()
        changed = [(old, new) for old, new in zip(self.names, given, strict=False) if old != new]
        if changed and set(self.names) == set(given):
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names must be in the same order as they were in fit.\n"
                f"These have moved: {[old for old, _ in changed[:20]]}"
            )
        if changed and len(given) == self.n_columns and not all(type(n) is str for n in names):
            warn_of_input(
                f"The column that was named {changed[0][0]!r} in fit is named {changed[0][1]!r} "
                "now. Columns are read by position; check their order, and set X.columns."
            )

    def check_wrapped(self, X: Any) -> None:
        """Compare with ``fit`` for a wrapper, which hands ``X`` on as it is."""
        is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
        had_only_numbers = not self.kinds and not self.encoder.categories
        table = read_any_table(_sample(X)) if self.n_columns else None
        if table is None or table.n_columns != self.n_columns:
            return
        if not (had_only_numbers and (is_numeric or sparse.issparse(X))):
            self._check_names(table.names)
            self._compare(table, self.encoder)
        self._check_missing(table, lambda _: True)

    def _compare(self, table: Table, encoder: Encoder) -> None:
        """Warn of each column whose values are written in another way than in ``fit``."""
        listed = encoder.categories
        for index in range(self.n_columns) if table.columns else sorted({*self.kinds, *listed}):
            if index in listed and not listed[index]:  # the model reads none of its categories
                continue
            if fault := self._fault(index, table.column(index), encoder):
                warn_of_input(
                    f"Column {table.describe(index)} {fault} As it is, predictions may be far "
                    "worse than the bound says."
                )

    def _fault(self, index: int, column: Column, encoder: Encoder) -> str | None:
        expected, codes = self.kinds.get(index, _ONLY_NUMBERS), encoder.codes.get(index)
        if isinstance(column, NumberColumn):
            kind = kinds.OF_UNIT[column.unit]
            if expected and kind not in expected and (sample := kinds.few_levels(column).levels):
                return _other_kind(expected, kind, _as_given(sample[0], kind))
            # An integer has one spelling, so only many rows can show a fault.
            if codes is None or (
                column.values.dtype.kind != "f" and len(column.values) < _LEAST_ROWS
            ):
                return None
        column = kinds.few_levels(column)
        if codes is None:
            return _odd_kind(column, column.levels, expected, expected)
        new = [level for level in column.levels if category_key(level) not in codes]
        if not new:
            return None
        # A listed category in another case is found by its spelling, so here any case will do.
        allowed = expected if kinds.WORDS.isdisjoint(expected) else (*expected, *kinds.WORDS)
        knows_all = len(codes) >= self.n_categories.get(index, np.inf)
        return (
            _odd_kind(column, new, expected, allowed)
            or (None if index in self.has_variants else _respelt(column, new, encoder, index))
            or (_all_new(column, new) if knows_all else None)
        )


def _sample(X: Any) -> Any:
    """A few rows, in the same container."""
    n_rows = X.shape[0] if len(getattr(X, "shape", ())) == 2 else len(X) if type(X) is list else 0
    if not isinstance(n_rows, int) or n_rows <= kinds.MOST_LEVELS:
        return X
    rows = kinds.sample_rows(n_rows)
    if type(X) is list:
        return [X[row] for row in rows]
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return X.take(rows) if hasattr(X, "take") and not isinstance(X, np.ndarray) else X[rows]


def _share(column: CodedColumn, levels: list[Any]) -> tuple[float, Any]:
    """The share of the column's values that are among ``levels``, and one that a row holds."""
    held, wanted = column.held(), set(levels)
    found = [pair for pair in held if pair[0] in wanted]
    if not found:
        return 0.0, None
    return sum(count for _, count in found) / sum(count for _, count in held), found[0][0]


def _odd_kind(
    column: CodedColumn, levels: list[Any], expected: tuple[str, ...], allowed: tuple[str, ...]
) -> str | None:
    odd = [level for level in levels if kinds.kind_of(level) not in allowed]
    share, example = _share(column, odd) if odd and expected else (0.0, None)
    return _other_kind(expected, kinds.kind_of(example), example) if share > _ODD_SHARE else None


def _respelt(column: CodedColumn, new: list[Any], encoder: Encoder, index: int) -> str | None:
    spellings = encoder.spellings[index]
    respelt = [level for level in new if kinds.plain_spelling(level) in spellings]
    share, example = _share(column, respelt) if respelt else (0.0, None)
    if not share:
        return None
    return (
        f"holds {example!r:.60}, which counts as a new category because fit saw it as "
        f"{spellings[kinds.plain_spelling(example)]!r:.60}. Write it as in fit, with "
        "column.replace(...), column.str.strip() or column.astype(...)."
    )


def _all_new(column: CodedColumn, new: list[Any]) -> str | None:
    share, example = _share(column, new) if len(column.codes) >= _LEAST_ROWS else (0.0, None)
    if share <= 1 - _ODD_SHARE:
        return None
    return (
        f"holds almost only categories that fit never saw, such as {example!r:.60}. "
        "Translate them to those of fit with column.map(...), or fit again."
    )


def _as_given(value: Any, kind: str) -> Any:
    return str(np.datetime64(int(value), "s")) if kind == "dates" else value


def _other_kind(expected: tuple[str, ...], kind: str, example: Any) -> str:
    # Kinds of text are told apart only where the new values are text of a like kind.
    as_text = () if kind in kinds.WORDS else kinds.WORDS if kind in kinds.TEXT else kinds.TEXT
    before = sorted({"text" if k in as_text else k for k in expected})
    call = _CONVERSIONS.get(expected[0]) or _MENDS.get(kind)
    if call is None:
        call = "column.map(...)" if kind in kinds.TEXT else "column.astype(str) or column.map(...)"
    return (
        f"held {' and '.join(before)} in fit, and holds {kind} now, such as {example!r:.60}. "
        f"Write its values as they were in fit, for example with {call}."
    )


def _plain_names(names: tuple[Any, ...] | None) -> tuple[int | str, ...] | None:
    """Names that can be saved, whatever they were."""
    return names and tuple(name if type(name) in (int, str) else str(name) for name in names)
