"""Whatever users pass as ``X``, behind one interface. The input is never written to."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._arrays import Ints
from .._limits import MAX_COLUMNS, MAX_ROWS, refuse_past
from .columns import Column, read_array, read_arrow, read_pandas, read_polars


@dataclass(frozen=True)
class Table:
    """Either ``matrix``, a dense or CSR array of real numbers, or a list of ``columns``."""

    n_rows: int
    n_columns: int
    matrix: Any = None
    columns: tuple[Column, ...] = ()
    names: tuple[Any, ...] | None = None

    @property
    def is_sparse(self) -> bool:
        return self.matrix is not None and not isinstance(self.matrix, np.ndarray)

    def column(self, index: int) -> Column:
        if self.matrix is None:
            return self.columns[index]
        values = (
            self.matrix[:, [index]].toarray()[:, 0] if self.is_sparse else self.matrix[:, index]
        )
        return read_array(values, self.describe(index))

    def take(self, rows: Ints) -> Table:
        matrix = None if self.matrix is None else self.matrix[rows]
        columns = tuple(column.take(rows) for column in self.columns)
        return Table(len(rows), self.n_columns, matrix, columns, self.names)

    def describe(self, index: int) -> str:
        """The column, for an error message."""
        return repr(self.names[index]) if self.names else str(index)


def read_table(X: Any) -> Table:
    table = _read_frame(X) or _read_array(X)
    refuse_past(table.n_rows, MAX_ROWS, "rows", "Fit on a random sample.")
    refuse_past(table.n_columns, MAX_COLUMNS, "columns", "Use fewer columns.")
    return table


def _is_instance(X: Any, module: str, name: str) -> bool:
    """An optional library cannot have made ``X`` unless it is already imported."""
    return module in sys.modules and isinstance(X, getattr(sys.modules[module], name))


def _read_frame(X: Any) -> Table | None:
    if isinstance(X, np.ndarray):
        return None
    read: Callable[[Any, str], Column]
    if _is_instance(X, "pandas", "DataFrame"):
        names, read, parts = tuple(X.columns), read_pandas, (series for _, series in X.items())
        dtype, *other_dtypes = set(X.dtypes) or [None]
        if not other_dtypes and isinstance(dtype, np.dtype) and dtype.kind in "biuf" and len(X):
            return Table(len(X), len(names), X.to_numpy(), names=names)
    elif _is_instance(X, "polars", "DataFrame"):
        names, read, parts = tuple(X.columns), read_polars, X.get_columns()
    elif _is_instance(X, "pyarrow", "Table") or _is_instance(X, "pyarrow", "RecordBatch"):
        names, read, parts = tuple(X.schema.names), read_arrow, X.columns
    elif _is_instance(X, "polars", "LazyFrame"):
        raise TypeError("X is a polars LazyFrame. Call .collect() on it first.")
    else:
        return None
    if 0 in X.shape:
        raise ValueError(f"X has shape {X.shape}, and needs at least one row and one column.")
    columns = tuple(read(part, repr(name)) for name, part in zip(names, parts, strict=True))
    return Table(len(X), len(names), columns=columns, names=names)


def _read_array(X: Any) -> Table:
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f":
        return Table(len(X), X.shape[1], X)  # spares one-row predictions the general checks
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    array = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    n_rows, n_columns = array.shape
    if sparse.issparse(array) or array.dtype.kind in "biuf":
        return Table(n_rows, n_columns, array)
    if isinstance(X, (list, tuple)):  # NumPy has turned the numbers beside strings into text
        array = np.array(X, dtype=object)
    columns = tuple(read_array(array[:, index], str(index)) for index in range(n_columns))
    return Table(n_rows, n_columns, columns=columns)
