"""Logistic regression on reference rows: the perceptron's start, and the neighbour's metric."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse, special
from scipy.optimize import minimize

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._models.features import Vectors

RIDGE = 2.0  # on each class's weights, which for two classes is 1 on their difference

_INTERCEPT_RIDGE = 0.2
_MOST_ITERATIONS = 100
_TOLERANCE = 1e-5  # relative gain of an iteration
_LARGEST = 1e3  # a scaled reference value is far smaller, unless it was infinite
_LEAST_ROWS, _MOST_ROWS = 1_000, 30_000
_MOST_VALUES = 5_000_000  # of a dense table; learning the scales takes several copies of them
_MOST_COST = 5_000_000  # rows times classes in one regression


def subsample(book: CodeBook, seed: int, cost_of_a_row: int = 1) -> tuple[CodeBook, Ints]:
    """The reference rows that the start is learnt from, and their places among all of them.

    They are shuffled, so that ties do not follow the order of a sorted table.
    """
    most = min(_MOST_ROWS, _MOST_COST // max(cost_of_a_row, 1))
    if not (book.table.is_sparse or book.before_format_3):
        most = min(most, max(_MOST_VALUES // book.table.n_columns, _LEAST_ROWS))
    places = np.random.default_rng([seed, 1]).permutation(book.n_rows)[:most]
    return replace(book, table=book.table.take(places), labels=book.labels[places]), places


def clip_extremes(vectors: Vectors) -> Vectors:
    if not sparse.issparse(vectors):
        return np.clip(vectors, -_LARGEST, _LARGEST)
    vectors = vectors.copy()
    vectors.data = clip_extremes(vectors.data)
    return vectors


def with_constant(vectors: Vectors, constant: float) -> Vectors:
    column = np.full((vectors.shape[0], 1), constant)
    if sparse.issparse(vectors):
        return sparse.hstack([vectors, sparse.csr_array(column)], format="csr")
    return np.hstack([vectors, column])


def ridges(width: int) -> Floats:
    """The ridge penalty of each weight. The last weight is the intercept."""
    return np.append(np.full(width - 1, RIDGE), _INTERCEPT_RIDGE)


def fit_logistic(vectors: Vectors, labels: Ints, n_classes: int) -> Floats:
    """A row of weights for each class. The vectors end in the constant."""
    n_rows, width = vectors.shape
    if n_classes < 2:
        return np.zeros((n_classes, width))
    ridge, rows = ridges(width), np.arange(n_rows)
    # In these units the loss curves about equally along every axis.
    units = 1 / np.sqrt((vectors * vectors).sum(axis=0) / (2 * n_classes) + ridge)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(n_classes, width) * units
        scores = np.ascontiguousarray(weights @ vectors.T)
        scores -= scores.max(axis=0)
        probabilities = np.exp(scores)
        totals = probabilities.sum(axis=0)
        loss = np.log(totals).sum() - scores[labels, rows].sum() + (ridge * weights**2).sum() / 2
        probabilities /= totals
        probabilities[labels, rows] -= 1
        return loss, ((probabilities @ vectors + ridge * weights) * units).ravel()

    options = {"maxiter": _MOST_ITERATIONS, "ftol": _TOLERANCE, "maxcor": 5}
    start = np.zeros(n_classes * width)
    result = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(result.x.reshape(n_classes, width) * units)


def label_variances(vectors: Vectors, weights: Floats) -> Floats:
    """For each row, the variance of a class's indicator under the fit, averaged over classes."""
    probabilities = special.softmax(vectors @ weights.T, axis=1)
    return np.asarray((probabilities * (1 - probabilities)).mean(axis=1))
