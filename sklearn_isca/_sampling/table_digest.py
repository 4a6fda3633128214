"""One pass over all labelled rows, for the key of their draws and for their fingerprint.

It reads values, so containers, dtypes and partitions make no difference. Stored models draw their
rows again by it, so it never changes.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays import Array, Floats, Ints
from .._input.table import Table, read_table
from .._kernels.rows import hash_column, hash_rows, hash_stored, sum_hashes
from .fingerprints import as_numbers, text_as_number, texts_of_rows

_BLOCK_ROWS, _BLOCK_VALUES = 2**15, 2**18


def digest_table(first: int, X: Any, labels: Ints) -> Ints:
    """Two sums: the first ignores the rows' order. Those of a table's parts add up.

    ``X`` is a ``Table``, or any rows that a wrapped estimator takes, from row ``first`` on.
    """
    sums = np.zeros(2, dtype=np.uint64)
    for start, hashes in hash_blocks(X if isinstance(X, Table) else _as_table(X, len(labels))):
        own = labels[start : start + len(hashes)].astype(np.int64)
        sums += sum_hashes(hashes, own, first + start)
    return sums


def _as_table(X: Any, n_rows: int) -> Table:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":  # images too
        X = X.reshape(n_rows, -1)
    try:
        return read_table(X)
    except (TypeError, ValueError):  # documents, dicts or nested columns
        return Table(n_rows, 1, np.array(list(map(text_as_number, texts_of_rows(X))))[:, None])


def hash_blocks(table: Table) -> Iterator[tuple[int, Ints]]:
    """The first row of each block, and for each of its rows the sum of its values' hashes."""
    stream = hashlib.shake_128(b"columns").digest(8 * table.n_columns)
    salts = np.frombuffer(stream, "<u8") | np.uint64(1)
    matrix, columns = table.matrix, list(map(as_numbers, table.columns))
    if isinstance(matrix, np.ndarray) and np.isfortran(matrix):  # as pandas holds it
        columns = list(matrix.T)
    width = matrix.nnz // table.n_rows if table.is_sparse else table.n_columns
    step = _BLOCK_ROWS if columns else min(_BLOCK_VALUES // (width + 1) + 1, _BLOCK_ROWS)
    for start in range(0, table.n_rows, step):
        rows = slice(start, min(start + step, table.n_rows))
        hashes = np.zeros(rows.stop - start, dtype=np.uint64)
        if columns:
            for column, salt in zip(columns, salts, strict=True):
                hash_column(_floats(column[rows]), salt, hashes)
        elif table.is_sparse:
            block = matrix[rows].copy()
            block.sum_duplicates()
            hash_stored(
                block.indptr.astype(np.int64), _floats(block.data), salts[block.indices], hashes
            )
        else:
            hash_rows(_floats(matrix[rows]), salts, hashes)
        yield start, hashes


def _floats(values: Array) -> Floats:
    floats = np.ascontiguousarray(values, np.float64).view()
    floats.flags.writeable = False  # so that each kernel is compiled once
    return floats
