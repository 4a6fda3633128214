"""Rules for estimators' parameters, each with the words for its error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._arrays import Bools, Floats
from ._input.table import Table
from .bounds._internal import LARGEST_COST


@dataclass(frozen=True)
class Constraint:
    accepts: Callable[[Any], bool]
    words: str

    def __or__(self, other: Constraint) -> Constraint:
        return Constraint(
            lambda v: self.accepts(v) or other.accepts(v), f"{self.words} or {other.words}"
        )

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise ValueError(f"The {name!r} parameter must be {self.words}; got {value!r:.200}.")


def _is_a(value: Any, family: type) -> bool:
    return isinstance(value, family) and not isinstance(value, bool)


def integer(least: int, most: float = math.inf) -> Constraint:
    words = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
    return Constraint(lambda v: _is_a(v, Integral) and least <= v <= most, f"an integer {words}")


def number(least: float) -> Constraint:
    words = f"a finite number of at least {least}"
    return Constraint(lambda v: _is_a(v, Real) and least <= v < math.inf, words)


def one_of(*options: str) -> Constraint:
    return Constraint(
        lambda v: isinstance(v, str) and v in options, " or ".join(map(repr, options))
    )


def instance_of(kind: type | tuple[type, ...], words: str) -> Constraint:
    return Constraint(lambda v: isinstance(v, kind), words)


NONE = Constraint(lambda v: v is None, "None")
BOOLEAN = instance_of((bool, np.bool_), "True or False")
FRACTION = Constraint(lambda v: _is_a(v, Real) and 0 < v < 1, "a number strictly between 0 and 1")
SHARE = Constraint(
    lambda v: _is_a(v, Real) and not _is_a(v, Integral) and 0 < v <= 1, "a share of the rows"
)
WRAPPED_HOLDOUT_SIZE = one_of("auto") | integer(1) | SHARE  # 1.0 is for a frozen estimator
SEED = integer(0, 2**32 - 1) | instance_of(np.random.RandomState, "a RandomState") | NONE
CLASS_WEIGHT = (
    NONE
    | one_of("balanced")
    | Constraint(
        lambda v: isinstance(v, Mapping) and all(map(number(0).accepts, v.values())),
        "a dict from labels to finite weights of at least 0",
    )
)
COST_MATRIX = NONE | Constraint(
    lambda v: hasattr(v, "__len__") and not isinstance(v, (str, Mapping)), "a square table"
)
N_JOBS = NONE | Constraint(lambda v: _is_a(v, Integral) and v != 0, "an integer other than 0")
MAX_BINS = integer(2, 65_535)
CATEGORICAL_FEATURES = (
    NONE
    | one_of("from_dtype")
    | Constraint(lambda v: np.ndim(v) == 1, "a list of column names, column numbers or booleans")
)
_SIGN = Constraint(lambda v: _is_a(v, Real) and v in (-1, 0, 1), "-1, 0 or 1")
MONOTONIC_CST = NONE | Constraint(
    lambda v: (
        all(map(_SIGN.accepts, v.values()))
        if isinstance(v, Mapping)
        else np.asarray(v, dtype=object).ndim == 1 and all(map(_SIGN.accepts, v))
    ),
    "a list of -1, 0 or 1 for each column, or a dict from column names to those",
)
TEACHER = (
    NONE
    | one_of("auto")
    | Constraint(
        lambda v: (
            not isinstance(v, type)
            and all(hasattr(v, name) for name in ("get_params", "fit", "predict_proba"))
        ),
        "a scikit-learn classifier with predict_proba",
    )
)


def one_or_many(value: Any) -> list[Any]:
    """For a parameter that takes a list, or a single entry such as a name."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def categorical_mask(categorical_features: Any, table: Table) -> Bools | None:
    """The columns that are categories whatever their dtype."""
    if categorical_features is None or isinstance(categorical_features, str):
        return None
    entries = list(categorical_features)
    if entries and all(map(BOOLEAN.accepts, entries)):
        if len(entries) != table.n_columns:
            raise ValueError(
                f"categorical_features has {len(entries)} booleans for {table.n_columns} columns."
            )
        return np.array(entries, dtype=bool)
    mask = np.zeros(table.n_columns, dtype=bool)
    mask[_find_columns("categorical_features", entries, table)] = True
    return mask


def monotone_signs(monotonic_cst: Any, table: Table, categorical: Iterable[int]) -> dict[int, int]:
    """1 or -1 for each constrained column."""
    if monotonic_cst is None:
        return {}
    if hasattr(monotonic_cst, "keys"):  # a pandas Series too goes by its names
        by_name = dict(monotonic_cst)
        places = {name: index for index, name in enumerate(table.names or ())}  # integers too
        columns = _find_columns("monotonic_cst", [places.get(key, key) for key in by_name], table)
        pairs = zip(columns, by_name.values(), strict=True)
    elif (count := len(monotonic_cst)) != table.n_columns:
        raise ValueError(f"monotonic_cst has {count} entries for {table.n_columns} columns.")
    else:
        pairs = zip(range(count), monotonic_cst, strict=True)
    signs = {column: int(sign) for column, sign in pairs if sign}
    for column in signs.keys() & categorical:
        raise ValueError(
            f"monotonic_cst constrains column {table.describe(column)}, which holds "
            "categories and so has no order. Convert it to numbers."
        )
    return signs


def _find_columns(parameter: str, entries: list[Any], table: Table) -> list[int]:
    """The numbers of columns that are given by name or by number."""
    places, columns = {name: index for index, name in enumerate(table.names or ())}, []
    for entry in entries:
        index: Any = places.get(entry) if isinstance(entry, str) else entry
        if not integer(-table.n_columns, table.n_columns - 1).accepts(index):
            raise ValueError(f"{parameter} lists {entry!r}, and X has no such column.")
        columns.append(int(index) % table.n_columns)
    return columns


def count_of_rows(setting: float, n_rows: int) -> int:
    """A count as it is, and a share rounded up, as scikit-learn's trees read them."""
    if isinstance(setting, Integral):
        return int(min(setting, 2**31))
    return math.ceil(setting * n_rows)


def read_costs(cost_matrix: Any, classes: Sequence[Any]) -> Floats:
    layout = (
        f"It needs a row for each true class and a column for each prediction, in the order "
        f"{classes!r:.200}."
    )
    axes = getattr(cost_matrix, "axes", ())
    if len(axes) == 2 and all(set(axis) == set(classes) for axis in axes):
        cost_matrix = cost_matrix.loc[list(classes), list(classes)]  # pandas, labelled by class
    try:
        costs = np.array(cost_matrix, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"cost_matrix must be a square table of numbers. {layout}") from None
    if costs.shape != (len(classes), len(classes)):
        raise ValueError(f"cost_matrix has the shape {costs.shape}. {layout}")
    if not (np.abs(costs) <= LARGEST_COST).all():
        raise ValueError("cost_matrix has an entry that is missing or infinite, or nearly so.")
    if (costs < 0).any():
        raise ValueError(
            "cost_matrix has a negative entry. Add a constant to every entry, and subtract it "
            "from the limit."
        )
    return costs
