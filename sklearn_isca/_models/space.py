"""The space in which a nearest neighbour measures distance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._arrays import Floats, Ints
from .._input.table import Table
from .._kernels.neighbors import approach_by_rows, approach_by_tiles
from .checks import require, require_arrays
from .features import Features, Vectors, canonical, flatten
from .hyperplanes import linear_scores
from .screening import approach_euclidean

METRICS = ("learned", "euclidean", "manhattan", "cosine")

_FEWEST_ROWS_FOR_TILES = 16
_FEWEST_TO_SCREEN = 128  # rows, and prototypes
_WORK_AT_ONCE = 2**30  # differences in one call of a kernel, so that Ctrl-C is heard


@dataclass(frozen=True)
class Space:
    """The features, followed by a coordinate for each row of ``axes`` (with an intercept)."""

    features: Features
    metric: str
    axes: Floats

    @property
    def width(self) -> int:
        return self.features.width + len(self.axes)

    @property
    def is_sparse(self) -> bool:
        return self.features.is_sparse

    @property
    def is_squared(self) -> bool:
        return self.metric != "manhattan"

    @property
    def is_dense_euclidean(self) -> bool:
        return self.is_squared and not self.is_sparse

    def check(self) -> None:
        require_arrays(self, axes=("f", (len(self.axes), self.features.width + 1)))
        require(self.metric != "cosine" or len(self.axes) == 0, "the model's metric has stray axes")

    def blocks(self, table: Table) -> Iterator[Vectors]:
        return map(self.place, self.features.blocks(table))

    def of(self, table: Table) -> Vectors:
        return self.place(self.features.of(table))

    def place(self, vectors: Vectors) -> Vectors:
        if self.metric == "cosine":
            return _of_unit_length(vectors)
        if len(self.axes) == 0:
            return vectors
        scores = linear_scores(vectors, self.axes)
        if self.is_sparse:
            return canonical(sparse.hstack([vectors, sparse.csr_array(scores)], format="csr"))
        return np.hstack([vectors, scores])

    def scratch(self) -> Floats:
        """Where the kernels spread out a sparse row. Being empty marks the rows as dense."""
        return np.zeros(self.width if self.is_sparse else 0)

    def approach(
        self, rows: Vectors, prototypes: Vectors, first: int, distances: Floats, winners: Ints
    ) -> None:
        """Bring each row's nearest prototype up to date with those from ``first`` on."""
        n_rows, n_prototypes = rows.shape[0], prototypes.shape[0]
        if self.is_dense_euclidean and min(n_rows, n_prototypes - first) >= _FEWEST_TO_SCREEN:
            approach_euclidean(rows, prototypes, first, distances[:, None], winners[:, None])
            return
        step = max(_WORK_AT_ONCE * n_prototypes // (n_rows * prototypes.size + 1), 1)
        for low in range(first, n_prototypes, step):
            settings = np.arange(low, min(low + step, n_prototypes)), self.is_squared
            if self.is_sparse or n_rows < _FEWEST_ROWS_FOR_TILES:
                flat = flatten(rows), flatten(prototypes)
                approach_by_rows(*flat, *settings, self.scratch(), distances, winners)
            else:
                approach_by_tiles(rows, prototypes, *settings, distances, winners)


def _of_unit_length(vectors: Vectors) -> Vectors:
    """Between such vectors the Euclidean distance orders as the cosine does. 0 stays 0."""
    values, _, starts = flatten(vectors)
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(starts))
    lengths = np.sqrt(np.bincount(rows, values**2, vectors.shape[0]))
    values = values / np.where(lengths > 0, lengths, 1)[rows]
    if sparse.issparse(vectors):
        return sparse.csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)
    return values.reshape(vectors.shape)
