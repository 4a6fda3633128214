"""How often the statements of the threshold and selective classifiers fail, with planted faults.

The population is 2,000 equally likely scores with known chances of label 1, so that every true
rate is a finite sum.
"""

import warnings
from contextlib import nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import CertifiedThresholdClassifier, SelectiveClassifier
from sklearn_isca._estimators.base.wrapper import WrapperClassifier
from sklearn_isca.bounds import _thresholds

DELTA = 0.05
SCORES = (np.arange(2000) + 0.5) / 2000


class FirstColumn(ClassifierMixin, BaseEstimator):
    """Takes the first column for the probability of the second class."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0.5).astype(int)]


GIVEN = FrozenEstimator(FirstColumn().fit(None, [0, 1]))


def _replace(name, change):
    original = getattr(_thresholds, name)
    return lambda: patch.object(_thresholds, name, lambda *given: change(original, *given))


def _counting_training_rows():
    """Fit the wrapped estimator on all rows, held-out ones included."""
    fit = WrapperClassifier._fit_clone
    return patch.object(
        WrapperClassifier,
        "_fit_clone",
        lambda self, X, labels, _, *rest: fit(self, X, labels, np.arange(len(labels)), *rest),
    )


FAULTS = {
    "one miss too many": _replace("upper_limit", lambda f, k, *rest: f(max(k - 1, 0), *rest)),
    "ties on the unsafe side": _replace("_beside", lambda f, score, side: f(score, -side)),
    "each start takes all of delta": _replace("_p_values", lambda f, *given: f(*given) / 6),
    "the observed share": _replace("lower_limit", lambda _, count, rows, __: count / rows),
    "fitted on the held-out rows": _counting_training_rows,
    "groups ignored": lambda: patch.object(
        WrapperClassifier,
        "fit",
        lambda self, X, y, groups: self._fit_or_restore(X, y, None, params={}),
    ),
}


class Route(NamedTuple):
    model: Any
    chances: np.ndarray
    n_rows: int
    fault: str
    statement: str = "target"  # or "error", or "share"
    scores: np.ndarray = SCORES
    copies: int = 1  # of each row, which are passed as groups


def _threshold(metric, target, estimator=GIVEN):
    return CertifiedThresholdClassifier(estimator, metric=metric, target=target)


# Rates that miss the target by a hair at every threshold give a wrong test the most chances.
_JUST_SHORT = np.full(len(SCORES), 0.799)
_SELECTS, _STARTS = SelectiveClassifier(GIVEN, max_error=0.2), "each start takes all of delta"
_TREE = DecisionTreeClassifier(min_samples_leaf=3)
ROUTES = {
    "recall": Route(_threshold("recall", 0.95), SCORES, 200, "one miss too many"),
    "specificity": Route(_threshold("specificity", 0.95), SCORES, 200, "one miss too many"),
    "recall, tied scores": Route(
        _threshold("recall", 0.9), SCORES, 200, "ties on the unsafe side", scores=SCORES.round(1)
    ),
    "recall, a fitted tree": Route(
        _threshold("recall", 0.8, _TREE), SCORES, 300, "fitted on the held-out rows"
    ),
    "recall, groups": Route(_threshold("recall", 0.9), SCORES, 200, "groups ignored", copies=5),
    "precision": Route(_threshold("precision", 0.8), _JUST_SHORT, 3000, _STARTS),
    "precision, falling": Route(_threshold("precision", 0.8), SCORES, 3000, _STARTS),
    "npv": Route(_threshold("npv", 0.8), 1 - _JUST_SHORT, 3000, _STARTS),
    "error of a threshold": Route(
        _threshold("precision", 0.7, _TREE), SCORES, 1000, "fitted on the held-out rows", "error"
    ),
    "accepted error": Route(_SELECTS, np.where(SCORES > 0.5, 0.799, 0.201), 3000, _STARTS),
    "accepted error, falling": Route(_SELECTS, SCORES, 3000, _STARTS),
    "accepted share": Route(_SELECTS, SCORES, 1000, "the observed share", "share"),
}


def margin(route, seed):
    """By how much the statement of one fit holds: below 0 it has failed."""
    rng = np.random.default_rng([seed, route.n_rows])
    rows = rng.integers(len(SCORES), size=route.n_rows)
    y = (rng.random(route.n_rows) < route.chances[rows]).astype(int)
    groups, points = np.repeat(np.arange(len(y)), route.copies), route.scores[:, None]
    model = clone(route.model).set_params(random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of missed targets, and of copies
        model.fit(points[rows[groups]], y[groups], groups if route.copies > 1 else None)
    flagged = model.predict(points) == 1
    right = np.where(flagged, route.chances, 1 - route.chances)
    if route.statement == "error":
        return model.generalization_bound_ - (1 - right.mean())
    if route.statement == "share":
        return model.accepts(points).mean() - model.coverage_bound_
    if isinstance(model, SelectiveClassifier):
        side, limit = model.accepts(points), 1 - model.max_error
    else:
        side, limit = flagged == (model.metric in ("recall", "precision")), model.metric_bound_
    if getattr(model, "metric", None) in ("recall", "specificity"):
        of_class = route.chances if model.metric == "recall" else 1 - route.chances
        return of_class[side].sum() / of_class.sum() - limit
    return right[side].mean() - limit if side.any() else 0.0


def count_failures(route, runs, *, planted=False):
    with FAULTS[route.fault]() if planted else nullcontext():
        return sum(margin(route, seed) < 0 for seed in range(runs))
