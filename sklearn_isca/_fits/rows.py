"""Labelled rows as a fit reads them, in memory or on Dask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array
from .._binning.row_store import RowStore
from .._input.containers import count_rows, take_rows
from .._input.labels import read_labels
from .._input.table import Table, read_table
from .._sampling.fingerprints import fingerprint_rows, sampled_rows
from .._sampling.old_draws import LabelOrder
from .._sampling.row_split import RowDraw, RowSplit
from .._spread.partitions import Partitions
from .._spread.store import store_of
from .._spread.table import SpreadLabels, SpreadTable
from .._threads import ONE_THREAD


@dataclass(frozen=True)
class LabelledRows:
    X: Any  # a Table, a SpreadTable, or whatever a wrapped estimator takes
    classes: Array
    labels: Any  # places in `classes`: an array, or SpreadLabels

    @classmethod
    def read(cls, X: Any, y: Any, read: Callable[[Any], Any] = read_table) -> LabelledRows:
        """``X`` and ``y`` are both in memory, and ``read`` is for ``X``; or both are partitions."""
        if isinstance(X, Partitions):
            return cls(SpreadTable.read(X), *SpreadLabels.read(y))
        X = read(X)
        return cls(X, *read_labels(y, X.n_rows if isinstance(X, Table) else count_rows(X)))

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def store(self) -> RowStore:
        return store_of(self.X, self.labels, len(self.classes), ONE_THREAD)

    def split(self, draw: RowDraw, size_of: Callable[[int], int]) -> RowSplit:
        """``size_of`` says how many of so many rows, or groups, are set aside for reference."""
        return draw.split(self.labels, len(self.classes), size_of, self._order)

    @cached_property
    def fingerprint(self) -> str:
        X = self.X
        if isinstance(X, (Table, SpreadTable)):
            sample = X.take(rows := sampled_rows(self.n_rows, X.n_columns))
        else:
            n_columns = int(np.prod(X.shape[1:])) if hasattr(X, "shape") else np.size(X[0])
            sample = take_rows(X, rows := sampled_rows(self.n_rows, n_columns))
        return fingerprint_rows(sample, self.classes, self.labels[rows], self._order.digest)

    @cached_property
    def _order(self) -> LabelOrder:
        return self.store.label_order()
