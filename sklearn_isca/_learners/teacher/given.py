"""A teacher that the user passed in."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..._arrays import Array, Floats, Ints
from ..._input.columns import CodedColumn, Column
from ..._input.table import Table
from .features import Standardizer


class GivenTeacher:
    """It gets the columns as the user passed them, and as plain numbers if it refuses those."""

    def __init__(self, estimator: Any, classes: Array, standardizer: Standardizer) -> None:
        self._estimator, self._classes, self._standardizer = estimator, classes, standardizer

    def fit(self, table: Table, labels: Ints) -> None:
        self._is_sparse, self._needs_numbers = table.is_sparse, False
        try:
            self._fitted = clone(self._estimator).fit(self._input(table), self._classes[labels])
        except (ValueError, TypeError):
            self._needs_numbers = True
            self._fitted = clone(self._estimator).fit(self._input(table), self._classes[labels])

    def answer(self, table: Table) -> Floats:
        """A frozen teacher may know other classes, which are left out."""
        known = np.asarray(self._fitted.classes_).tolist()
        proba = np.asarray(self._fitted.predict_proba(self._input(table)), dtype=np.float64)
        if proba.shape != (table.n_rows, len(known)) or not np.isfinite(proba).all():
            raise ValueError(
                "The teacher's predict_proba must give a finite number for each class."
            )
        is_same = np.array([[own == label for label in self._classes.tolist()] for own in known])
        if not is_same.any():
            raise ValueError(f"The teacher's classes are {known!r:.200}, and y has none of them.")
        return np.asarray(proba.clip(min=0) @ is_same)

    def _input(self, table: Table) -> Any:
        if self._needs_numbers:
            return self._standardizer(table)
        if self._is_sparse:
            return sparse.csr_matrix(table.matrix)
        if table.names is None or find_spec("pandas") is None:
            if table.matrix is not None:
                return table.matrix.copy()  # a teacher may write to its input
            return np.array([_values(column) for column in table.columns], dtype=object).T
        import pandas as pd

        columns = [table.column(index) for index in range(table.n_columns)]
        frame = pd.DataFrame(dict(enumerate(map(_values, columns))))
        for index, column in enumerate(columns):
            if isinstance(column, CodedColumn) and column.unit is None:
                frame[index] = pd.Categorical.from_codes(column.codes, column.levels)
        return frame.set_axis(list(table.names), axis=1)


def _values(column: Column) -> Array:
    if isinstance(column, CodedColumn):
        return np.fromiter([*column.levels, np.nan], dtype=object)[column.codes]
    if column.unit not in ("time", "duration"):
        return column.values
    with np.errstate(invalid="ignore"):
        return (column.values * 1e6).round().astype("M8[us]" if column.unit == "time" else "m8[us]")
