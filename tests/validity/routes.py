"""Populations whose true error is known exactly, and every route to a bound.

A new estimator or mode is a line in ``MODES``, and a new workflow an entry of ``ROUTES``. The tests
and ``benchmarks/coverage_study.py`` take both from here.
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    ShuffleSplit,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sklearn_isca as isca

DELTA = 0.05


class Problem(NamedTuple):
    """Equally likely points, each with its chance of label 1, so that an error is a finite sum."""

    points: np.ndarray
    chances: np.ndarray
    n_rows: int

    def sample(self, seed):
        rng = np.random.default_rng([seed, self.n_rows])
        rows = rng.integers(len(self.points), size=self.n_rows)
        return self.points[rows], (rng.random(self.n_rows) < self.chances[rows]).astype(int)

    def true_errors(self, model):
        """The error rate, and the miss rate of each class."""
        says_one = model.predict(self.points) == 1
        shares = np.array([1 - self.chances, self.chances])
        missed = (shares * [says_one, ~says_one]).mean(axis=1)
        return missed.sum(), missed / shares.mean(axis=1)

    def rule_errors(self, model, rules):
        """The error rate within each rule; 0 where no point meets it."""
        wrong = np.where(model.predict(self.points) == 1, 1 - self.chances, self.chances)
        leaves = model.apply(self.points)
        inside = np.array([np.isin(leaves, rule["leaves"]) for rule in rules])
        return inside @ wrong / np.maximum(inside.sum(axis=1), 1)


_POINTS = np.random.default_rng(0).uniform(size=(1000, 300))
_FAIR = np.full(len(_POINTS), 0.5)
PROBLEMS = {
    "signal": Problem(
        _POINTS[:, :3].copy(), np.where(_POINTS[:, :2] @ [1, 0.5] > 0.9, 0.9, 0.1), 300
    ),
    "noise": Problem(_POINTS[:, :3].copy(), _FAIR, 100),
    "wide noise": Problem(_POINTS, _FAIR, 100),
    "noise to overfit": Problem(_POINTS[:, :60].copy(), _FAIR, 100),
}


class Route(NamedTuple):
    """A way to fit. ``naive`` reads a bound that the workflow has voided, to show it failing."""

    model: Any
    problems: tuple[str, ...] = ("signal", "noise")
    readings: tuple[str, ...] = ("bound", "classes")  # what it promises; nothing, if it is void
    independent: tuple[str, ...] = ()
    naive: Callable[[Any], float] | None = None
    copies: tuple[int, int] = (1, 1)  # of each row, by its label
    passes_groups: bool = False  # that say which rows are copies


def _modes(kind, *settings):
    return {repr(model): model for model in (kind(**setting) for setting in settings)}


def _promised(model):
    """The readings that the guide promises for a mode."""
    mode = getattr(model, "bound", "compression")
    if mode == "auto" and isinstance(model, isca.BoundedPerceptron | isca.BoundedNearestNeighbor):
        mode = "compression"
    has_classes = mode not in ("partial", "adaptive", "compression")
    has_rules = mode != "partial" and isinstance(model, _OF_RULES)
    return ("bound", *["classes"] * has_classes, *["rules"] * has_rules)


def _by_bound(problem):
    rows = np.arange(PROBLEMS[problem].n_rows)
    return {"scoring": isca.bound_scorer(DELTA), "cv": [(rows, rows)]}


_OF_RULES = isca.GreedyTreeISCA, isca.ProjectionHistogramISCA, isca.DyadicDecisionTreeClassifier
_FULL, _HOLDOUT = {"bound": "full"}, {"bound": "holdout"}
_GREEDY = ({}, _FULL, {"criterion": "error"}, {"bound": "partial", "criterion": "error"}, _HOLDOUT)
_TAUGHT_OR_OBLIQUE = [
    mode | setting
    for setting in ({"max_terms": None}, {"teacher": GaussianNB()})
    for mode in ({}, _HOLDOUT)
]
_DYADIC = ({}, _FULL | {"leaf_degree": 1, "max_depth": 1}, {"bound": "adaptive"}, _HOLDOUT)
_CORRECTING = (
    {},
    {"bound": "compression", "algorithm": "plain"},
    {"bound": "waiting_time"},
    _HOLDOUT,
)
MODES = {
    **_modes(isca.GreedyTreeISCA, *_GREEDY, {"max_bins": None}, *_TAUGHT_OR_OBLIQUE),
    **_modes(isca.ProjectionHistogramISCA, *_GREEDY),
    **_modes(isca.DyadicDecisionTreeClassifier, *_DYADIC),
    **_modes(isca.ScorecardISCA, {}, _FULL | {"max_conditions": 2, "penalty": 0.1}),
    **_modes(isca.BoundedPerceptron, *_CORRECTING),
    **_modes(isca.BoundedNearestNeighbor, *_CORRECTING),
    "SearchCorrectClassifier(GaussianNB())": isca.SearchCorrectClassifier(GaussianNB()),
}

# The hold-out bound has little slack, so it is the first to show a workflow's leak.
_TREE = isca.GreedyTreeISCA(bound="holdout")
_TABLE = isca.ProjectionHistogramISCA(bound="holdout", holdout_size=0.2, max_bits=2)
_SIGNAL, _WIDE = ("signal",), ("wide noise",)
_BAYES = isca.HoldoutCertifier(GaussianNB())
_SELECTS = make_pipeline(SelectKBest(k=10), GaussianNB())
_OTHER_ROWS = PROBLEMS["wide noise"].sample(seed=2**31)

ROUTES = {name: Route(model, readings=_promised(model)) for name, model in MODES.items()} | {
    "HoldoutCertifier: tuned CART": Route(
        isca.HoldoutCertifier(
            GridSearchCV(DecisionTreeClassifier(), {"max_leaf_nodes": [2, 8]}, cv=2)
        ),
        _SIGNAL,
    ),
    "HoldoutCertifier: boosting, stage chosen": Route(
        isca.HoldoutCertifier(
            GradientBoostingClassifier(n_estimators=8, learning_rate=1), choose_stage=True
        ),
        _SIGNAL,
    ),
    "HoldoutCertifier: SelectKBest within": Route(isca.HoldoutCertifier(_SELECTS), _WIDE),
    "SearchCorrectClassifier: SelectKBest within": Route(
        isca.SearchCorrectClassifier(_SELECTS), _WIDE, ("bound",)
    ),
    "StandardScaler in front": Route(make_pipeline(StandardScaler(), _TREE), _SIGNAL),
    "SelectKBest frozen on other rows": Route(
        make_pipeline(FrozenEstimator(SelectKBest(k=10).fit(*_OTHER_ROWS)), _BAYES),
        _WIDE,
        independent=("frozenestimator",),
    ),
    "SelectKBest in front": Route(
        make_pipeline(SelectKBest(k=10), _BAYES),
        _WIDE,
        naive=lambda pipeline: pipeline[-1].generalization_bound_,
        readings=(),
    ),
    "every row copied 4 times": Route(
        _TREE,
        ("noise",),
        naive=lambda tree: tree.generalization_bound_,
        readings=(),
        copies=(4, 4),
    ),
    "copies as groups, hold-out": Route(
        _TREE, readings=_promised(_TREE), copies=(1, 6), passes_groups=True
    ),
    "copies as groups, default": Route(
        isca.GreedyTreeISCA(), readings=_promised(_TREE), copies=(1, 6), passes_groups=True
    ),
    "partial tree fitted at delta=0.5": Route(
        isca.GreedyTreeISCA(bound="partial", criterion="error", delta=0.5), _SIGNAL, ("bound",)
    ),
    "penalty by cross-validation": Route(GridSearchCV(_TREE, {"penalty": [0, 1]}, cv=2), _SIGNAL),
    "penalty and delta by bound_scorer": Route(
        GridSearchCV(
            _TREE, [{"penalty": [1]}, {"penalty": [0], "delta": [0.5]}], **_by_bound("signal")
        ),
        _SIGNAL,
    ),
    "best of 10 seeds": Route(
        # With 18 rows a single seed fails 4.8% of the time, so rounding hides next to nothing.
        GridSearchCV(
            _BAYES, {"random_state": range(10), "holdout_size": [18]}, **_by_bound("noise")
        ),
        ("noise",),
        naive=lambda search: search.best_estimator_.generalization_bound_,
    ),
    "scaler, then a randomized search": Route(
        make_pipeline(
            StandardScaler(),
            RandomizedSearchCV(
                _TABLE, {"holdout_size": stats.uniform(0.1, 0.4)}, n_iter=3, **_by_bound("signal")
            ).set_params(random_state=0),
        ),
        _SIGNAL,
    ),
    "halving search over 3 seeds": Route(
        HalvingGridSearchCV(
            _TABLE,
            {"random_state": range(3)},
            cv=ShuffleSplit(1, random_state=0),
            return_train_score=False,
        ),
        _SIGNAL,
    ),
}


def fit_once(route, problem, seed):
    X, y = problem.sample(seed)
    model = clone(route.model)
    if "random_state" in model.get_params(deep=False):
        model.set_params(random_state=seed)
    rows = np.repeat(np.arange(len(y)), np.take(route.copies, y))
    with warnings.catch_warnings(action="ignore", category=isca.InputWarning):  # of copies
        return model.fit(X[rows], y[rows], **({"groups": rows} if route.passes_groups else {}))


def margin_at(route, problem, model):
    """A function of a reading and a level: its smallest margin over the truth.

    Below 0 it has failed. A reading that the model lacks raises an error.
    """
    error, miss_rates = problem.true_errors(model)

    @cache
    def certificate(delta):
        return isca.get_certificate(model, delta=delta, independent=route.independent)

    def margin(reading, delta=DELTA):
        if reading == "bound":
            return certificate(delta).bound - error
        if reading == "classes":
            return min(np.subtract(certificate(delta).class_bounds, miss_rates[model.classes_]))
        assert delta == DELTA, "the other readings have the level of the fit"
        if reading == "naive":
            return route.naive(model) - error
        rules = model.export_rules()
        limits = [float(rule["error_bound"]) for rule in rules]
        return min(limits - problem.rule_errors(model, rules))

    return margin


def run_once(route, problem, seed):
    """The margin of each reading of one fit."""
    margin = margin_at(route, problem, fit_once(route, problem, seed))
    readings = [*route.readings, *["naive"] * (route.naive is not None)]
    return {reading: float(margin(reading)) for reading in readings}
