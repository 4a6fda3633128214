"""Labelled rows as a fit reads them, in memory or on Dask."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Ints
from .._binning.row_store import RowStore
from .._input.containers import count_rows, take_rows
from .._input.labels import places_of, read_labels
from .._input.readers import read_array
from .._input.table import Table, read_table
from .._sampling.fingerprints import as_numbers, fingerprint_rows
from .._sampling.old_draws import LabelOrder, sampled_rows
from .._sampling.row_split import KEYED_FORMAT
from .._sampling.table_digest import digest_table
from .._spread.partitions import Partitions
from .._spread.store import store_of
from .._spread.table import SpreadLabels, SpreadTable
from .._threads import ONE_THREAD

HALF_FINGERPRINT = 32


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

    def among(self, classes: Array) -> LabelledRows:
        """With these classes, if they include its own. A frozen model may know further ones."""
        places = places_of(self.classes.tolist(), classes.tolist())[:-1].astype(np.int16)
        if len(classes) <= len(places) or places.min() < 0:
            return self
        return LabelledRows(self.X, classes, self.store.relabelled(places).labels)

    @property
    def key(self) -> int:
        """A digest of all values and labels that ignores the rows' order.

        It may seed a draw of rows. A model that read it would depend on the counted rows.
        """
        return int(self._digest[0])

    def fingerprint(self, format_version: int) -> str:
        """It tells the rows' order too. From format 3 on, only its second half does."""
        X, n_rows = self.X, self.n_rows
        if format_version >= KEYED_FORMAT:
            classes = as_numbers(read_array(self.classes, "y")).astype("<f8")
            shared, sums = n_rows.to_bytes(8) + classes.tobytes(), self._digest.astype("<u8")
            parts = shared + sums[:1].tobytes(), shared + sums.tobytes()
            return "".join(hashlib.sha256(part).hexdigest()[:HALF_FINGERPRINT] for part in parts)
        if isinstance(X, (Table, SpreadTable)):
            sample = X.take(rows := sampled_rows(n_rows, X.n_columns))
        else:
            n_columns = int(np.prod(X.shape[1:])) if hasattr(X, "shape") else np.size(X[0])
            sample = take_rows(X, rows := sampled_rows(n_rows, n_columns))
        return fingerprint_rows(sample, self.classes, self.labels[rows], self.label_order.digest)

    @cached_property
    def label_order(self) -> LabelOrder:
        return self.store.label_order()

    @cached_property
    def _digest(self) -> Ints:
        return np.asarray(self.store.total(digest_table))
