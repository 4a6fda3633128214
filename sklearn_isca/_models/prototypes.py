"""A fitted nearest-neighbour classifier."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._limits import MAX_CLASSES
from .checks import require, require_arrays, require_indexes
from .features import Vectors
from .model import Model
from .space import Space


@dataclass(frozen=True)
class Prototypes(Model):
    """Predicts the label of the nearest prototype; the earliest wins a tie.

    ``rows`` are the prototypes' numbers in the training table.
    """

    space: Space
    vectors: Vectors
    labels: Ints
    rows: Ints
    n_updates: int = 0

    @property
    def encoder(self) -> Encoder:
        return self.space.features.encoder

    @property
    def possible_labels(self) -> Ints:
        return np.unique(self.labels)

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def check(self) -> None:
        count = len(self.labels)
        require_arrays(self, labels=("i", (count,)), rows=("i", (count,)))
        require_indexes(self.labels, MAX_CLASSES, "a label")
        has_shape = self.vectors.shape == (count, self.space.width)
        has_type = isinstance(self.vectors, np.ndarray) != self.space.is_sparse
        require(
            count and has_shape and has_type, "the model's prototypes have the wrong type or shape"
        )

    def predict(self, table: Table) -> Ints:
        if len(self.labels) == 0:  # only the start of a run; it is never kept
            return np.full(table.n_rows, -1)
        return self.labels[self.nearest(table)]

    def nearest(self, table: Table) -> Ints:
        parts = []
        for vectors in self.space.blocks(table):
            winners = np.zeros(vectors.shape[0], dtype=np.int64)
            self.space.approach(vectors, self.vectors, 0, np.full(len(winners), np.inf), winners)
            parts.append(winners)
        return np.concatenate(parts)
