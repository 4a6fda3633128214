"""How often the limits on metrics and rules, and the monitor, fail; and how often a fault does.

A study draws one sample from a population whose metrics are exact sums. It yields the smallest
margin of its limits over the truth, and then the same with a fault planted. Below 0 is a failure.
"""

import math
import warnings
from contextlib import nullcontext
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from sklearn_isca import (
    GreedyTreeISCA,
    InputWarning,
    ProjectionHistogramISCA,
    audit,
    bound_metrics,
)
from sklearn_isca._audit import stating as workflow
from sklearn_isca._description import rule_limits
from sklearn_isca._description.describing import list_rules
from sklearn_isca.bounds import _means, _metrics
from sklearn_isca.bounds._statements import limits_by_cell

from . import monitoring

DELTA = 0.05
RATES = ["error", "recall", "specificity", "precision", "npv"]


class Population(NamedTuple):
    """Equally likely points, each with its chance of every label."""

    points: np.ndarray
    chances: np.ndarray

    def sample(self, n_rows, seed):
        rng = np.random.default_rng([seed, n_rows])
        rows = rng.integers(len(self.points), size=n_rows)
        below = self.chances[rows].cumsum(axis=1)[:, :-1] < rng.random((n_rows, 1))
        return self.points[rows], below.sum(axis=1)

    def margin(self, model, bounds, subgroup_of=None):
        says = np.eye(self.chances.shape[1])[model.predict(self.points)]
        margins = []
        for key, limit in bounds.items():
            name, *subgroup = (key,) if isinstance(key, str) else key
            inside = subgroup_of(self.points) == subgroup[0] if subgroup else slice(None)
            truth = true_metric(name, self.chances[inside].T @ says[inside], bounds.cost_matrix)
            margins.append(limit - truth if name in ("error", "cost") else truth - limit)
        return np.nanmin(margins)  # a rate among no rows has no true value


def true_metric(name, confusion, costs):
    with np.errstate(invalid="ignore"):
        recalls, precisions = (confusion.diagonal() / confusion.sum(axis) for axis in (1, 0))
    return {
        "error": 1 - confusion.trace() / confusion.sum(),
        "cost": (confusion * (costs or 0)).sum() / confusion.sum(),
        "recall": recalls[1],
        "specificity": recalls[0],
        "precision": precisions[1],
        "npv": precisions[0],
        "balanced_accuracy": recalls.mean(),
    }[name]


def two_classes(points, chance_of_one):
    return Population(points, np.column_stack([1 - chance_of_one, chance_of_one]))


class FixedRule:
    classes_ = np.array([0, 1])

    def predict(self, X):
        return (X[:, 0] > 0.7).astype(int)


def eighths(X):
    return (8 * X[:, 1]).astype(int)


RULE = FixedRule()
_POINTS = np.random.default_rng(0).uniform(size=(4000, 20))
_NARROW = _POINTS[:, :2].copy()
_SAYS_ONE = RULE.predict(_POINTS) == 1
SIGNAL = two_classes(_NARROW, np.where(_SAYS_ONE, 0.7, 0.15))
RARE_MISSES = two_classes(_NARROW, np.where(_SAYS_ONE, 0.8, 0.01))
STRIPES = two_classes(_NARROW, np.where(eighths(_NARROW) % 2, 0.85, 0.15))
NOISE = two_classes(_POINTS, np.full(len(_POINTS), 0.5))
NOISE_OF_EIGHT = Population(_POINTS, np.full((len(_POINTS), 8), 1 / 8))


def shifted_level(shift):
    """The planted fault: the limits get the level ``shift(log_level)``."""
    state = workflow._state
    return patch.object(workflow, "_state", lambda *a: state(*a[:4], shift(a[4]), *a[5:]))


def unshared():
    """The planted fault: each limit gets the whole level."""
    return patch.object(_means.Sample, "shared", lambda sample, _: sample)


def audited(population, n_rows, seed, metrics, fault, subgroup_of=None):
    X, y = population.sample(n_rows, seed)
    for context in nullcontext(), fault:
        with context:
            bounds = audit(RULE, X, y, metrics, by=subgroup_of and subgroup_of(X))
        yield population.margin(RULE, bounds, subgroup_of)


def rates_on_new_rows(seed):
    """delta is not shared among the metrics"""
    return audited(SIGNAL, 400, seed, RATES, shifted_level(lambda level: level + math.log(5)))


def subgroups_on_new_rows(seed):
    """delta is not shared among the subgroups"""
    return audited(SIGNAL, 800, seed, "error", unshared(), eighths)


def balanced_accuracy_on_new_rows(seed):
    """the classes are pooled"""
    pooled = _metrics.Mean(**vars(_metrics.METRICS["balanced_accuracy"]))
    fault = patch.dict(_metrics.METRICS, balanced_accuracy=pooled)
    return audited(SIGNAL, 1500, seed, "balanced_accuracy", fault)


def cost_on_new_rows(seed):
    """a cost that did not occur is ignored"""
    X, y = RARE_MISSES.sample(150, seed)
    costs, occurs = np.array([[0, 1], [50, 0]]), np.zeros((2, 2))
    occurs[y, RULE.predict(X)] = 1
    bounds = audit(RULE, X, y, "cost", cost_matrix=costs)
    margin = RARE_MISSES.margin(RULE, bounds)
    faulty = audit(RULE, X, y, "cost", cost_matrix=costs * occurs)
    return margin, margin + faulty["cost"] - bounds["cost"]


def cost_on_new_rows_by_a_bet(seed):
    """a cost that did not occur is ignored"""
    with patch.object(_means, "_MOST_NATS_IN_LAYERS", 0):
        return cost_on_new_rows(seed)


def groups_on_new_rows(seed):
    """the groups are ignored"""
    X, y = SIGNAL.sample(200, seed)
    rows = np.repeat(np.arange(200), 5)
    for groups in rows, None:
        yield SIGNAL.margin(RULE, audit(RULE, X[rows], y[rows], RATES, groups=groups))


def overfitted(population, n_rows, seed, **settings):
    X, y = population.sample(n_rows, seed)
    model = GreedyTreeISCA(penalty=0, max_leaf_nodes=8, random_state=seed, **settings)
    return model.fit(X, y), X, y


def from_training_rows(population, seed, metrics, subgroup_of=None, **options):
    model, X, y = overfitted(population, 400, seed)
    for context in nullcontext(), shifted_level(lambda _: math.log(DELTA)):
        with context:
            by = subgroup_of and subgroup_of(X)
            bounds = bound_metrics(model, X, y, metrics, by=by, **options)
        yield population.margin(model, bounds, subgroup_of)


def rates_and_subgroups_on_training_rows(seed):
    """the complexity is not paid"""
    return from_training_rows(NOISE, seed, RATES, lambda X: X[:, 1] > 0.5)


def cost_on_training_rows(seed):
    """the complexity is not paid"""
    return from_training_rows(NOISE, seed, "cost", cost_matrix=[[0, 2], [3, 0]])


def cost_in_the_certificate(seed):
    """the complexity is not paid"""
    costs = [[0, 2], [3, 0]]
    model, X, y = overfitted(NOISE, 400, seed, cost_matrix=costs)
    says = np.eye(2)[model.predict(NOISE.points)]
    truth = true_metric("cost", NOISE.chances.T @ says, costs)
    with shifted_level(lambda _: math.log(DELTA)):
        return model.certificate_.cost_bound - truth, bound_metrics(model, X, y, "cost")[
            "cost"
        ] - truth


def balanced_accuracy_of_eight_classes_on_training_rows(seed):
    """the complexity is not paid"""
    return from_training_rows(NOISE_OF_EIGHT, seed, "balanced_accuracy")


def groups_in_a_holdout(seed):
    """the groups are ignored"""
    X, y = SIGNAL.sample(400, seed)
    rows = np.repeat(np.arange(400), 5)
    for groups in rows, None:
        model = GreedyTreeISCA(bound="holdout", max_leaf_nodes=4, random_state=seed)
        model.fit(X[rows], y[rows], groups)
        yield SIGNAL.margin(model, bound_metrics(model, X[rows], y[rows], RATES, groups=groups))


def rule_margin(population, model, delta=DELTA):
    rules = list_rules(model._record(), model.certificate_.restate(delta=delta)).records()
    leaves, points = model.apply(population.points), np.arange(len(population.points))
    wrong = 1 - population.chances[points, model.predict(population.points)]
    return min(
        rule["error_bound"] - wrong[np.isin(leaves, rule["leaves"])].mean() for rule in rules
    )


def rules_by_their_paths(seed):
    """the path is not paid"""
    model, _, _ = overfitted(NOISE, 400, seed)
    yield rule_margin(NOISE, model)
    model._cell_nats_ = np.zeros_like(model._cell_nats_)
    yield rule_margin(NOISE, model)


def rules_that_join_cells(seed):
    """a joined rule pays for no path"""
    model = ProjectionHistogramISCA(penalty=0, max_bits=4, random_state=seed)
    model.fit(*NOISE.sample(400, seed))
    unpaid = patch.object(
        rule_limits,
        "limits_of_unions",
        lambda c, t, nats, _: limits_by_cell(c, t, len(nats), 0),
    )
    for context in nullcontext(), unpaid:
        with context:
            yield rule_margin(NOISE, model)


def rules_in_a_holdout(seed):
    """delta is not shared among the rules"""
    model = GreedyTreeISCA(bound="holdout", holdout_size=0.5, max_leaf_nodes=8, random_state=seed)
    model.fit(*STRIPES.sample(2000, seed))
    for times in 1, len(model.export_rules()):
        yield rule_margin(STRIPES, model, DELTA * times)


@cache
def on_the_edge():
    """A model, and a population on which its true error is exactly its bound."""
    model = GreedyTreeISCA().fit(*SIGNAL.sample(1000, 0))
    bound = model.generalization_bound_
    return model, two_classes(_NARROW, np.where(model.predict(_NARROW), 1 - bound, bound))


def refutation_by_an_audit(seed):
    """the estimate is compared with the bound"""
    model, population = on_the_edge()
    bounds = audit(model, *population.sample(500, seed))
    return -bounds.refuted, model.generalization_bound_ - bounds.estimates["error"]


STUDIES = {
    study.__name__.replace("_", " "): study
    for study in (
        rates_on_new_rows,
        subgroups_on_new_rows,
        balanced_accuracy_on_new_rows,
        cost_on_new_rows,
        cost_on_new_rows_by_a_bet,
        groups_on_new_rows,
        rates_and_subgroups_on_training_rows,
        cost_on_training_rows,
        cost_in_the_certificate,
        balanced_accuracy_of_eight_classes_on_training_rows,
        groups_in_a_holdout,
        rules_by_their_paths,
        rules_that_join_cells,
        rules_in_a_holdout,
        refutation_by_an_audit,
        *monitoring.STUDIES,
    )
}


def count_failures(study, runs):
    """Of the package's own statement, and of the one with the planted fault."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # rows are copied
        return np.sum([np.less(list(study(seed)), 0) for seed in range(runs)], axis=0)
