"""Make up rows that resemble the real ones.

Each value of a made-up row is that of some real row, its *donor*. So integers stay whole,
categories and missing values stay as they are, and no value leaves the range of its column.
"""

from dataclasses import replace

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..._arrays import Array, Floats, Ints
from ..._input.columns import CodedColumn, Column
from ..._input.table import Table
from .features import Standardizer

_NEIGHBOURS = 10
_MOST_ROWS_COMPARED = 4_000  # neighbours are sought within random blocks of so many rows
_CROSSED = 0.5  # the share of a row's values that come from its neighbour
_NOISE = 0.5  # in ranks, as a share of the distance to the neighbour


def draw_donors(
    table: Table, standardizer: Standardizer, count: int, rng: np.random.Generator
) -> Ints:
    """Cross each row with near neighbours, and move its numbers by a few ranks.

    This follows MUNGE, of Bucilua, Caruana and Niculescu-Mizil (2006).
    """
    values, near = standardizer.encoder.encode(table), _neighbours(standardizer(table), rng)
    own = rng.permutation(count) % table.n_rows
    other = near[own, rng.integers(near.shape[1], size=count)]
    donors = np.empty((table.n_columns, count), dtype=np.int32)
    for column, taken in enumerate(donors):
        taken[:] = np.where(rng.random(count) < _CROSSED, other, own)
        if column not in standardizer.encoder.categories:
            _shift(taken, values[:, column], own, other, rng)
    return donors.T


def _neighbours(features: Array, rng: np.random.Generator) -> Ints:
    """For each row, a few near rows."""
    n_rows = len(features)
    near = np.empty((n_rows, min(_NEIGHBOURS, n_rows - 1)), dtype=np.int64)
    for block in np.array_split(rng.permutation(n_rows), -(-n_rows // _MOST_ROWS_COMPARED)):
        finder = NearestNeighbors(n_neighbors=near.shape[1], algorithm="brute")
        near[block] = block[finder.fit(features[block]).kneighbors(return_distance=False)]
    return near


def _shift(taken: Ints, values: Floats, own: Ints, other: Ints, rng: np.random.Generator) -> None:
    """Replace each donor by one whose value is near it in rank. Missing values stay."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(values == values)]
    ordered = values[order]
    rank = (ordered.searchsorted(values) + ordered.searchsorted(values, side="right") - 1) / 2
    rank[np.isnan(values)] = np.nan
    spread = _NOISE * np.abs(rank[own] - rank[other])
    moved = rank[taken] + spread * rng.standard_normal(len(taken))
    is_moved = moved == moved
    taken[is_moved] = order[moved[is_moved].round().clip(0, len(order) - 1).astype(np.int64)]


def assemble_rows(table: Table, donors: Ints) -> Table:
    """The table that has, in each place, the value of that place's donor."""
    if table.matrix is not None:
        dense = table.matrix.toarray() if table.is_sparse else table.matrix
        matrix = np.ascontiguousarray(np.take_along_axis(dense, donors, axis=0))
        return replace(table, n_rows=len(donors), matrix=matrix)
    columns = tuple(map(_take, table.columns, donors.T))
    return replace(table, n_rows=len(donors), columns=columns)


def _take(column: Column, rows: Ints) -> Column:
    if isinstance(column, CodedColumn):  # `take` would sort the codes, to drop unused levels
        return replace(column, codes=column.codes[rows])
    return column.take(rows)
