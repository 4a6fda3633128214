"""Stand-ins for a table and its labels, which fetch the rows that they are asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Array, Ints
from .._input.columns import CodedColumn, Column, NumberColumn, category_key
from .._input.labels import read_labels
from .._input.table import Table, read_table
from .._sampling.row_sets import ListedRows
from .partitions import Partitions


class SpreadTable:
    """Each piece is a ``Table``. A pass over them may be slow, so fetched rows are kept."""

    def __init__(self, tables: Partitions, n_columns: int) -> None:
        self.tables, self.n_rows, self.n_columns = tables, tables.n_rows, n_columns
        self._rows: Ints = np.arange(0)
        self._kept: list[Table] = []

    @classmethod
    def read(cls, X: Partitions) -> SpreadTable:
        return cls(X.map(lambda _, piece: read_table(piece)), read_table(X.head(1)).n_columns)

    def take(self, rows: Ints) -> Table:
        self.fetch(rows)
        order = np.argsort(self._rows)
        return self._kept[0].take(order[self._rows[order].searchsorted(rows)])

    def fetch(self, rows: Ints) -> None:
        """Bring these rows here in one pass, for later calls of ``take``."""
        new = np.setdiff1d(rows if self._kept or len(rows) else [0], self._rows)
        if len(new):
            wanted = ListedRows(new)
            parts = self.tables.holding(new).map(
                lambda first, table: table.take(wanted.between(first, first + table.n_rows))
            )
            self._kept = [stack_tables([*self._kept, *parts.compute()])]
            self._rows = np.append(self._rows, new)


@dataclass(frozen=True)
class SpreadLabels:
    """Each piece is an array of class numbers, and stays on the workers."""

    parts: Partitions

    @classmethod
    def read(cls, y: Partitions) -> tuple[Array, SpreadLabels]:
        """As ``read_labels`` does."""
        own = y.map(lambda _, part: _Coded(*read_labels(part, len(part))))
        own = own.persist().in_batches(row_bytes=2)
        seen = np.concatenate(own.map(lambda _, part: part.classes).compute())
        classes = read_labels(seen, len(seen))[0]
        return classes, cls(own.map(lambda _, part: part.among(classes)))

    def __len__(self) -> int:
        return self.parts.n_rows

    def __getitem__(self, rows: Ints) -> Ints:
        distinct, places = np.unique(rows, return_inverse=True)
        wanted = ListedRows(distinct)
        parts = self.parts.holding(distinct).map(
            lambda first, labels: labels[wanted.between(first, first + len(labels))]
        )
        return np.asarray(np.concatenate([np.zeros(0, np.int16), *parts.compute()])[places])


@dataclass(frozen=True)
class _Coded:
    """One partition's labels, as places among its own classes."""

    classes: Array
    codes: Ints

    def __sizeof__(self) -> int:
        return int(self.codes.nbytes)

    def among(self, classes: Array) -> Ints:
        if len(classes) == len(self.classes):
            return self.codes
        return np.asarray(classes.searchsorted(self.classes).astype(np.int16)[self.codes])


def stack_tables(tables: Sequence[Table]) -> Table:
    """The rows of each in turn. Partitions may differ in their dtypes and categories."""
    first, n_rows = tables[0], sum(table.n_rows for table in tables)
    if other := next((t for t in tables if t.names != first.names), None):
        raise ValueError(
            f"The partitions of X differ in their columns: {first.names!r:.200} and "
            f"{other.names!r:.200}."
        )
    matrices = [table.matrix for table in tables]
    if all(matrix is not None for matrix in matrices):
        matrix = sparse.vstack(matrices, "csr") if first.is_sparse else np.concatenate(matrices)
        return Table(n_rows, first.n_columns, matrix, names=first.names)
    columns = (_stack([table.column(k) for table in tables]) for k in range(first.n_columns))
    return Table(n_rows, first.n_columns, columns=tuple(columns), names=first.names)


def _stack(columns: Sequence[Column]) -> Column:
    numeric = [column for column in columns if isinstance(column, NumberColumn)]
    if len(numeric) == len(columns):
        values, integers = np.concatenate([column.values for column in numeric]), None
        exact = [
            column.values if column.integers is None else column.integers for column in numeric
        ]
        if values.dtype.kind == "f" and all(part.dtype.kind in "iu" for part in exact):
            integers = np.concatenate(exact)
        return NumberColumn(values, numeric[0].unit, integers)
    places: dict[Any, tuple[int, Any]] = {}
    codes = []
    for coded in (column.coded() for column in columns):
        own = [places.setdefault(category_key(v), (len(places), v))[0] for v in coded.levels]
        codes.append(np.array([*own, -1], dtype=np.int32)[coded.codes])
    kinds = [column for column in columns if isinstance(column, CodedColumn)]
    levels = [level for _, level in places.values()]
    return CodedColumn(np.concatenate(codes), levels, kinds[0].declared, kinds[0].is_float32)
