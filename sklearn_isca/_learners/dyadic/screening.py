"""Choose the columns to search, where a table is too large to hold with its zeros filled in."""

import math
from dataclasses import replace

import numpy as np

from ..._arrays import Ints
from ..._input.table import Table
from ..._limits import MAX_BINNED_VALUES
from ..training import TrainingData
from .cube import build_cube
from .prior import DyadicPrior

_FILLED_PER_STORED = 8  # values that the search may hold, for each one that a sparse table stores
_ALWAYS_FILLED = 2**22  # values
_ALWAYS_SEARCHED = 64  # columns
_MOST_VALUES_SCREENED = 2 * 10**7


def _n_stored(table: Table) -> int:
    return int(table.matrix.nnz) if table.is_sparse else table.n_rows * table.n_columns


def most_columns(table: Table) -> int:
    """How many a search may hold. Each value takes two bytes."""
    filled = max(_FILLED_PER_STORED * _n_stored(table), _ALWAYS_FILLED)
    most = min(max(filled // table.n_rows, _ALWAYS_SEARCHED), table.n_columns)
    return max(min(most, MAX_BINNED_VALUES // 2 // table.n_rows), 1)


def screen_columns(training: TrainingData, prior: DyadicPrior) -> Ints:
    """Those whose first cuts gain most on the training rows, or the first in turn.

    This reads counted rows. It only narrows the search: the prior still covers every column.
    """
    table, columns = training.table, prior.halvable_columns
    if len(columns) == 0:
        return np.arange(1)
    if prior.settings.is_free:
        rows = np.arange(0, table.n_rows, math.ceil((_n_stored(table) + 1) / _MOST_VALUES_SCREENED))
        sample = replace(training.book, table=table.take(rows), labels=training.labels[rows])
        settings = replace(prior.settings, mapping="supervised", declared=None)
        evidence = build_cube(sample, settings, columns).evidence
        columns = columns[np.argsort(-evidence.round(7), kind="stable")]
    return np.sort(columns[: most_columns(table)])
