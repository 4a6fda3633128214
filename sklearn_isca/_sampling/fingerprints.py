"""Digests of a table's values. They do not depend on the container, dtypes or partitions."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Array, Floats, Ints
from .._input.columns import Column, NumberColumn, unit_of
from .._input.containers import count_rows
from .._input.labels import read_labels
from .._input.readers import read_array
from .._input.table import Table, read_table

_BLOCK_VALUES = 2**20
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def fingerprint_rows(X: Any, classes: Array, labels: Ints, *more: bytes) -> str:
    """The SHA-256 of a ``Table``, or of any rows that a wrapped estimator takes, and labels."""
    label_values = as_numbers(read_array(classes, "y"))[labels].astype("<f8")
    return hashlib.sha256(b"".join([digest_values(X), label_values.tobytes(), *more])).hexdigest()


def digest_rows(X: Any, y: Any) -> str:
    """The SHA-256 of every value of ``X`` and ``y``."""
    return fingerprint_rows(X, *read_labels(y, count_rows(X)))


def stable_repr(value: Any) -> str:
    """``repr`` on one line, without addresses, and with NumPy's scalars as plain values."""
    text = re.sub(r"\bnp\.(?:u?int\d+|float\d+|str_)\(([^()]*)\)", r"\1", repr(value))
    return re.sub(r"\n\s*", " ", _ADDRESS.sub("", text))


def digest_values(X: Any) -> bytes:
    try:
        return _digest_table(X if isinstance(X, Table) else read_table(X))
    except (TypeError, ValueError):  # no table: documents, images, dicts or nested columns
        digest = hashlib.sha256()
        for text in texts_of_rows(X):
            digest.update(text.encode(errors="replace") + b"\n")
        return digest.digest()


def texts_of_rows(X: Any) -> Iterator[str]:
    for row in np.asarray(X) if hasattr(X, "__array__") else X:
        yield stable_repr(row.tolist() if isinstance(row, (np.ndarray, np.generic)) else row)


def _digest_table(table: Table) -> bytes:
    """Of the places and values that are not zero, so that a sparse table stays sparse."""
    places_digest, values_digest = hashlib.sha256(), hashlib.sha256()
    columns = list(map(as_numbers, table.columns))
    step = table.n_rows if table.is_sparse else max(_BLOCK_VALUES // table.n_columns, 1)
    for first in range(0, table.n_rows, step):
        rows = slice(first, first + step)
        if table.is_sparse:
            entries = sparse.coo_array(table.matrix, dtype=np.float64, copy=True)
            entries.sum_duplicates()
            entries.eliminate_zeros()
            places = entries.row.astype(np.int64) * table.n_columns + entries.col
            values = entries.data
        else:
            block = np.column_stack([c[rows] for c in columns]) if columns else table.matrix[rows]
            places = np.flatnonzero(block)
            values = np.asarray(block).ravel()[places]
        places_digest.update((places + first * table.n_columns).astype("<i8").data)
        values_digest.update(np.where(values == values, values, np.nan).astype("<f8").data)
    shape = f"{table.n_rows} x {table.n_columns}".encode()
    return shape + places_digest.digest() + values_digest.digest()


def as_numbers(column: Column) -> Floats:
    """A number for each value. Times are in seconds, and text is hashed to 53 bits."""
    if isinstance(column, NumberColumn):
        return column.values
    has_unit = [not isinstance(v, str) and unit_of(v) is not None for v in column.levels]
    numbers = iter(replace(column, levels=[*compress(column.levels, has_unit)]).level_numbers(""))
    pairs = zip(column.levels, has_unit, strict=True)
    by_level = [next(numbers) if is_number else text_as_number(v) for v, is_number in pairs]
    return np.array([*by_level, np.nan])[column.codes]


def text_as_number(value: Any) -> float:
    text = value if isinstance(value, str) else stable_repr(value)
    return float(int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) >> 11)
