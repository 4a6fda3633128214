"""A fitted linear classifier."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.encoder import Encoder
from .._input.table import Table
from .._kernels.perceptron import classify_rows, score_rows
from .checks import require, require_arrays
from .decisions import Highest
from .features import Features, Vectors, flatten
from .model import Model


@dataclass(frozen=True)
class Hyperplanes(Model):
    """A row of weights for each class, ending in the intercept. Only ``known`` classes win."""

    features: Features
    weights: Floats
    known: Bools
    n_updates: int

    @property
    def encoder(self) -> Encoder:
        return self.features.encoder

    @property
    def possible_labels(self) -> Ints:
        known = np.flatnonzero(self.known)
        is_constant = not self.weights[known, :-1].any()
        return known[[self.weights[known, -1].argmax()]] if is_constant else known

    @property
    def n_classes(self) -> int:
        return len(self.known)

    @property
    def valid_ranges(self) -> Mapping[int, tuple[float, float]]:
        return self.features.valid_ranges

    def decision(self) -> Highest:
        totals = list(map(self.features.total, self.weights[self.known].tolist()))
        return Highest(totals, np.flatnonzero(self.known).tolist())

    def check(self) -> None:
        n_classes = self.n_classes
        shape = (n_classes, self.features.width + 1)
        require_arrays(self, weights=("f", shape), known=("b", (n_classes,)))
        require(self.known.any(), "the model knows no class")

    def predict(self, table: Table) -> Ints:
        return np.concatenate([self.classify(flatten(v)) for v in self.features.blocks(table)])

    def classify(self, flat: tuple[Floats, Ints, Ints]) -> Ints:
        predicted = np.empty(len(flat[2]) - 1, dtype=np.int16)
        classify_rows(*flat, self.weights, self.known, predicted)
        return predicted

    def scores(self, table: Table, n_classes: int) -> Floats:
        weights = self.all_weights(n_classes)
        return np.concatenate([linear_scores(v, weights) for v in self.features.blocks(table)])

    def all_weights(self, n_classes: int) -> Floats:
        """Weights for every class. An unknown class scores 1 below the first known one."""
        known = np.flatnonzero(self.known)
        weights = np.tile(self.weights[known[0]], (n_classes, 1))
        weights[:, -1] -= 1
        weights[known] = self.weights[known]
        return weights


def linear_scores(vectors: Vectors, weights: Floats) -> Floats:
    """Like a matrix product, but a row's scores do not depend on the rows beside it."""
    scores = np.empty((vectors.shape[0], len(weights)))
    score_rows(*flatten(vectors), weights, scores)
    return scores
