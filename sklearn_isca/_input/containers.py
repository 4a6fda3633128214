"""Take rows from whatever a wrapped estimator reads, in the container that they came in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Ints


def indexable(X: Any) -> Any:
    """``X`` in a form that ``take_rows`` accepts."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if hasattr(X, "__array__") and not hasattr(X, "__getitem__"):
        return np.asarray(X)
    if not has_rows(X):
        raise TypeError(
            f"X must be an array, a data frame or a list of rows, not {type(X).__name__}."
        )
    return X if hasattr(X, "shape") or isinstance(X, (list, tuple)) else list(X)


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows, in the same container.

    An estimator may overwrite its input, so each copy serves one call.
    """
    if isinstance(X, (list, tuple)):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.iloc[rows].copy() if len(rows) == len(X) else X.iloc[rows]  # all may be a view
    return X.take(rows) if is_arrow(X) else X[rows]


def copy_rows(X: Any) -> Any:
    X = indexable(X)
    return take_rows(X, np.arange(count_rows(X)))


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


def is_empty(X: Any) -> bool:
    """Whether it has no rows, as a partition may."""
    n_rows = next(iter(getattr(X, "shape", ())), None)  # Dask gives a lazy count
    return isinstance(n_rows, int) and n_rows == 0


def column_names(X: Any) -> list[Any]:
    """Empty unless ``X`` is a data frame."""
    return list(getattr(X, "column_names", getattr(X, "columns", ())))


def is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")


def has_rows(value: Any) -> bool:
    is_sized = len(value.shape) > 0 if hasattr(value, "shape") else hasattr(value, "__len__")
    is_text_or_dict = isinstance(value, (str, bytes, Mapping))
    return is_sized and hasattr(value, "__getitem__") and not is_text_or_dict
