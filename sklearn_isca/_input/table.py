"""Whatever users pass as ``X``, behind one interface. The input is never written to."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._arrays import Ints
from .._limits import MAX_COLUMNS, MAX_ROWS, refuse_past
from .collections import is_collection
from .columns import Column, NumberColumn
from .readers import read_array, read_pandas, read_series
from .row_view import RowView

_MOST_VALUES_COPIED = 2**22  # by `view`, since a copy is quicker to read again and again


@dataclass(frozen=True)
class Table:
    """Either ``matrix``, a dense or CSR array of real numbers, or a list of ``columns``.

    In a ``view``, a ``RowView`` stands for each dense array.
    """

    n_rows: int
    n_columns: int
    matrix: Any = None
    columns: tuple[Column, ...] = ()
    names: tuple[Any, ...] | None = None

    @property
    def is_sparse(self) -> bool:
        return self.matrix is not None and not isinstance(self.matrix, (np.ndarray, RowView))

    def column(self, index: int) -> Column:
        if self.matrix is None:
            return self.columns[index]
        matrix = self.matrix
        values = matrix[:, [index]].toarray()[:, 0] if self.is_sparse else matrix[:, index]
        return read_array(values, self.describe(index))

    def take(self, rows: Ints) -> Table:
        matrix = None if self.matrix is None else self.matrix[rows]
        columns = tuple(column.take(rows) for column in self.columns)
        return Table(len(rows), self.n_columns, matrix, columns, self.names)

    def view(self, rows: Ints) -> Table:
        """Like ``take``, for a share of the rows that may be too large to copy."""
        if self.is_sparse or len(rows) * self.n_columns <= _MOST_VALUES_COPIED:
            return self.take(rows)
        matrix = None if self.matrix is None else RowView(self.matrix, rows)
        columns = tuple(
            own.view(rows) if isinstance(own, NumberColumn) else own.take(rows)
            for own in self.columns
        )
        return Table(len(rows), self.n_columns, matrix, columns, self.names)

    def describe(self, index: int) -> str:
        """The column, for an error message."""
        return repr(self.names[index]) if self.names else str(index)


def read_table(X: Any) -> Table:
    X = X.compute() if is_collection(X) else X
    table = _read_frame(X) or _read_array(X)
    refuse_past(table.n_rows, MAX_ROWS, "rows", "Fit on a random sample.")
    refuse_past(table.n_columns, MAX_COLUMNS, "columns", "Use fewer columns.")
    return table


def read_any_table(X: Any) -> Table | None:
    """What a wrapper was given, as a table if it is one. A list of texts makes one column."""
    if isinstance(X, (list, tuple)) and X and isinstance(X[0], str):
        X = np.array(X, dtype=object)[:, None]
    try:
        return read_table(X)
    except (TypeError, ValueError):  # such as images, which only the wrapped estimator can read
        return None


def with_names(X: Any) -> Any:
    """``X`` in a container whose column names scikit-learn and narwhals can read."""
    is_batch = _is_instance(X, "pyarrow", "RecordBatch")
    return sys.modules["pyarrow"].Table.from_batches([X]) if is_batch else X


def _is_instance(X: Any, module: str, name: str) -> bool:
    """An optional library cannot have made ``X`` unless it is already imported."""
    return module in sys.modules and isinstance(X, getattr(sys.modules[module], name))


def _read_frame(X: Any) -> Table | None:
    if isinstance(X, np.ndarray):
        return None
    if _is_instance(X, "pandas", "DataFrame"):
        return _read_pandas_frame(X)
    frame = nw.from_native(with_names(X), pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy {type(X).__name__}. Load it first, with .collect() or the like."
        )
    if not isinstance(frame, nw.DataFrame):
        return None
    _refuse_empty(frame.shape)
    columns = tuple(read_series(series, repr(series.name)) for series in frame.iter_columns())
    return Table(*frame.shape, columns=columns, names=tuple(frame.columns))


def _read_pandas_frame(X: Any) -> Table:
    _refuse_empty(X.shape)
    names, dtypes = tuple(X.columns.tolist()), X.dtypes.tolist()
    if all(map(_is_real, dtypes)) and len(set(dtypes)) == 1:
        return Table(len(X), len(names), X.to_numpy(), names=names)
    others = [index for index, dtype in enumerate(dtypes) if not _is_sparse(dtype)]
    if 2 * len(others) < len(names) and all(_is_real(dtypes[index]) for index in others):
        stored = np.delete(np.arange(len(names)), others)
        parts = [X.iloc[:, stored].sparse.to_coo()]
        parts += [sparse.coo_array(X.iloc[:, others].to_numpy(np.float64))] if others else []
        matrix = sparse.hstack(parts, format="csr")[:, np.argsort([*stored, *others])]
        return Table(len(X), len(names), matrix.sorted_indices(), names=names)
    columns = tuple(read_pandas(series, repr(name)) for name, series in X.items())
    return Table(len(X), len(names), columns=columns, names=names)


def _is_real(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_sparse(dtype: Any) -> bool:
    """Whether a pandas column leaves out zeros, as SciPy's matrices do."""
    is_sparse = isinstance(dtype, sys.modules["pandas"].SparseDtype)
    return is_sparse and _is_real(dtype.subtype) and np.array_equal(dtype.fill_value, 0)


def _refuse_empty(shape: tuple[int, int]) -> None:
    if 0 in shape:
        raise ValueError(f"X has shape {shape}, and needs at least one row and one column.")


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
