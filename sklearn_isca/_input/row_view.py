"""Some rows of an array, read from it a block at a time, so that no copy of them all is made."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Array, Ints


class RowView:
    """It stands for ``base[rows]``. Indexing it gives a new array."""

    def __init__(self, base: Array | RowView, rows: Ints) -> None:
        self._base: Array = base._base if isinstance(base, RowView) else base
        self._rows: Ints = base._rows[rows] if isinstance(base, RowView) else rows
        self.dtype: np.dtype[Any] = base.dtype

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: Any) -> Array:
        """``key`` picks rows, or is a pair of rows and one column."""
        rows, *column = key if isinstance(key, tuple) else (key,)
        return np.asarray(self._base[self._rows[rows], *column])

    def block(self, rows: slice, columns: Ints) -> Array:
        return np.asarray(self._base[np.ix_(self._rows[rows], columns)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)
