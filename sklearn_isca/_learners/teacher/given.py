"""A teacher that the user passed in."""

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
    """It gets the columns and labels as the user passed them, or as numbers if it refuses those."""

    def __init__(self, estimator: Any, classes: Array, standardizer: Standardizer) -> None:
        self._estimator, self._classes, self._standardizer = estimator, classes, standardizer

    def fit(self, table: Table, labels: Ints) -> None:
        self._is_sparse, refusals = table.is_sparse, []
        seen, ranks = np.unique(labels, return_inverse=True)
        numbered = np.full(len(self._classes), -1)
        numbered[seen] = np.arange(len(seen))
        for names, y in (self._classes, self._classes[labels]), (numbered, ranks):
            for self._needs_numbers in False, True:
                try:
                    self._fitted = clone(self._estimator).fit(self._input(table), y)
                    # Some take dates in `fit`, and fail only here.
                    self._fitted.predict_proba(self._input(table.take(np.arange(2))))
                except (ValueError, TypeError) as refusal:
                    refusals.append(refusal)
                else:
                    self._names = names.tolist()
                    return
        raise refusals[1] from refusals[0]

    def answer(self, table: Table) -> Floats:
        """A frozen teacher may know other classes, which are left out."""
        known = np.asarray(self._fitted.classes_).tolist()
        proba = np.asarray(self._fitted.predict_proba(self._input(table)), dtype=np.float64)
        if proba.shape != (table.n_rows, len(known)) or not np.isfinite(proba).all():
            raise ValueError(
                "The teacher's predict_proba must give a finite number for each class."
            )
        is_same = np.array([[own == label for label in self._names] for own in known])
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
                return np.array(table.matrix)  # a teacher may write to its input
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
