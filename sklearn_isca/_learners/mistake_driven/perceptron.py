"""The perceptron's state and its start."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._kernels.perceptron import UpdateRule, correct_weights
from ..._limits import MAX_WEIGHTS, refuse_past
from ..._models.features import NARROW, Vectors, flatten
from ..._models.hyperplanes import Hyperplanes
from ..training import TrainingData
from . import logistic
from .scaling import learn_scaling
from .vectors import Chunks

_RATE = 0.7  # of a Newton step of the logistic loss, for one badly missed row
_DAMPING = 0.2  # limits the step that a far row can cause


class Perceptron:
    """Updates its weights at each mistake.

    The arrays have room for every class of ``y``, but a class that the reference rows lack has no
    effect until a row of it is picked.
    """

    def __init__(self, training: TrainingData, *, is_plain: bool, fit_intercept: bool) -> None:
        encoder = training.book.encoder
        n_inputs = encoder.n_columns + sum(map(len, encoder.categories.values()))
        refuse_past(n_inputs * training.n_classes, MAX_WEIGHTS, "weights", "Use fewer columns.")
        book, _ = logistic.subsample(training.book, training.seed, training.book.n_classes)
        self.features, self.ignores_units = learn_scaling(
            book, center=fit_intercept and not is_plain, scale=not is_plain
        )
        width, constant = self.features.width + 1, float(fit_intercept)
        self.chunks = Chunks(training, self.features)
        self.stream = self.chunks.stream
        self.is_averaged = not is_plain
        self.n_updates = 0
        self._report = training.report
        self._weights, self._lag = np.zeros((2, training.n_classes, width))
        self._known = np.arange(training.n_classes) < book.n_classes
        self._rule = UpdateRule(np.ones((1, width)), 0.0, constant)
        if not is_plain:
            vectors = logistic.clip_extremes(self.features.of(book.table))
            vectors = logistic.with_constant(vectors, constant)
            start = logistic.fit_logistic(vectors, book.labels, book.n_classes)
            self._weights[: book.n_classes] = start
            gain = _RATE * _inverse_curvature(vectors, start)
            self._rule = UpdateRule(gain, _DAMPING / _RATE, constant)

    def scan(self, chunk: int, start: int, most: int) -> Ints:
        _, flat, labels = self.chunks[chunk]
        places = np.empty(min(most, len(labels)), dtype=np.int64)
        state = self._weights, self._lag, self._known
        count = correct_weights(*flat, labels, start, state, self.n_updates, self._rule, places)
        self.n_updates += count
        self._report(f"{self.n_updates:,} updates")
        return places[:count]

    def classifier(self) -> Hyperplanes:
        """The state after ``t`` updates has the weight ``t + 1`` in the average."""
        if not self.is_averaged:
            return self.working_classifier()
        total = (self.n_updates + 1) * (self.n_updates + 2) / 2
        return replace(self.working_classifier(), weights=self._weights - self._lag / total)

    def working_classifier(self) -> Hyperplanes:
        return Hyperplanes(self.features, self._weights.copy(), self._known.copy(), self.n_updates)


def _inverse_curvature(vectors: Vectors, weights: Floats) -> Floats:
    """The inverse Hessian of the logistic loss for one class; for wide vectors, its diagonal."""
    ridge = logistic.ridges(vectors.shape[1])
    if len(weights) < 2:
        return 1 / ridge[None]
    variances = 2 * logistic.label_variances(vectors, weights)  # a step moves two classes
    if vectors.shape[1] > NARROW + 1:
        return np.asarray(1 / (variances @ (vectors * vectors) + ridge)[None])
    return np.linalg.inv((vectors.T * variances) @ vectors + np.diag(ridge))


def mark_mistakes(models: Sequence[Hyperplanes], training: TrainingData) -> Bools:
    """Which rows each model gets wrong, from one pass over the table."""
    wrong, first = np.empty((len(models), training.table.n_rows), dtype=bool), 0
    for vectors in models[0].features.blocks(training.table):
        flat, rows = flatten(vectors), slice(first, first + vectors.shape[0])
        for marks, model in zip(wrong, models, strict=True):
            marks[rows] = model.classify(flat) != training.labels[rows]
        first = rows.stop
        training.report(f"counted the errors on {first:,} rows")
    return wrong
