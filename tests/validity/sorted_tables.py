"""Tables whose order tells of their values, and how often a fixed seed gives a false bound on them.

Each has three fair bits. Its label follows a rule, except in some rows, which stand together or
recur with a period. So a model's true error is a mean over the eight cells.
"""

import warnings
from collections.abc import Callable
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import BernoulliNB

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, SelectiveClassifier
from sklearn_isca._fits.rows import LabelledRows

CELLS = np.array(list(product((0, 1), repeat=3)))


def last(share):
    return lambda n, rng: (np.sort(rng.random(n) < share), None)


def by_time(n, rng):
    return rng.random(n) < 0.4 * np.sort(rng.random(n)), None


def by_size_of_group(n, rng):
    is_large = np.sort(rng.random(n) < 0.2)
    groups = np.repeat(np.arange(n), 1 + 3 * is_large)
    return is_large[groups], groups


def at_weekends(n, rng):
    return np.arange(14 * n) % 7 >= 5, np.arange(14 * n) // 14


class Problem(NamedTuple):
    exceptions: Callable  # for so many rows or groups: the rows that break the rule, and the groups
    share: float  # of those rows
    model: object
    has_signal: bool = True  # the rule is the first bit, or else it is always 0

    def is_false(self, n, rng):
        is_exception, groups = self.exceptions(n, rng)
        X = rng.integers(2, size=(len(is_exception), 3))
        np.random.seed(42)  # for random_state=None  # noqa: NPY002
        model = self.model.fit(X, (X[:, 0] * self.has_signal) ^ is_exception, groups)
        follows_rule = model.predict(CELLS) == CELLS[:, 0] * self.has_signal
        error = np.where(follows_rule, self.share, 1 - self.share).mean()
        return model.generalization_bound_ < error


class Sure(ClassifierMixin, BaseEstimator):
    """Always predicts 0, with a confidence that says nothing."""

    def fit(self, X, y):
        self.classes_ = np.arange(2)
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def predict_proba(self, X):
        return np.column_stack([0.5 + X[:, 0] / 2, 0.5 - X[:, 0] / 2])


class Shops:
    """Nineteen shops in rotation. The last has 70% errors and the others 2%, which makes 5.6%."""

    def is_false(self, n, rng):
        X = rng.random((19 * n, 1))
        y = rng.random(19 * n) < np.tile([0.02] * 18 + [0.7], n)
        return SelectiveClassifier(FrozenEstimator(Sure().fit(X, y))).fit(X, y * 1).target_met_


HOLDOUT = GreedyTreeISCA(bound="holdout")
PROBLEMS = {
    "hidden site": Problem(last(0.2), 0.2, GreedyTreeISCA()),
    "hidden site, hold-out": Problem(last(0.2), 0.2, HOLDOUT),
    "hidden site, HoldoutCertifier": Problem(last(0.2), 0.2, HoldoutCertifier(BernoulliNB())),
    "time": Problem(by_time, 0.2, HOLDOUT),
    "rare class": Problem(last(0.0054), 0.0054, HOLDOUT, has_signal=False),
    "size of groups": Problem(by_size_of_group, 0.2, HOLDOUT),
    "weekends": Problem(at_weekends, 2 / 7, HOLDOUT),
    "global seed": Problem(
        last(0.3), 0.3, GreedyTreeISCA(bound="holdout", random_state=None), has_signal=False
    ),
    "shops": Shops(),
}


def count_failures(name, n, runs):
    rng = np.random.default_rng([n, 1])
    with warnings.catch_warnings(action="ignore"):  # of a single class, or of a missed target
        return sum(PROBLEMS[name].is_false(n, rng) for _ in range(runs))


def fixed_positions():
    """The planted fault: every table has the same key."""
    return patch.object(LabelledRows, "key", 0)
