"""The monitor's statements, as studies like those in ``statements.py``.

An alarm is tried on a population whose metrics lie exactly on their limits, so it is always false.
"""

import math
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from sklearn_isca import ErrorMonitor, GreedyTreeISCA
from sklearn_isca._audit import alarms
from sklearn_isca._audit.batches import Batch
from sklearn_isca.bounds import upper_limit

LOG_DELTA = math.log(0.05)
COSTS = [[0, 1], [5, 0]]


class Copy:
    """It answers with the first column, and lists no classes."""

    def predict(self, X):
        return X[:, 0]


class Bit(Copy):
    classes_ = np.array([0, 1])

    def predict_proba(self, X):
        return np.where(X == [0, 1], 0.8, 0.2)


def bits(n_rows, seed, misses=(0.1, 0.3)):
    """A fair label, and a column that differs from each class with these chances."""
    rng = np.random.default_rng([seed, n_rows])
    y = rng.integers(2, size=n_rows)
    return (y ^ (rng.random(n_rows) < np.take(misses, y)))[:, None], y


TRUTH = {  # of `Bit` on `bits`
    "error": 0.2,
    "cost": 0.05 + 5 * 0.15,
    "recall": 0.7,
    "specificity": 0.9,
    "precision": 0.35 / 0.4,
    "npv": 0.45 / 0.6,
    "selection_rate": 0.4,
    "brier": 0.8 * 0.2**2 + 0.2 * 0.8**2,
}


def watch(monitor, X, y, ends, groups=None):
    """The monitor after each batch."""
    for rows in np.split(np.arange(len(X)), ends):
        yield monitor.update(X[rows], *(None if own is None else own[rows] for own in (y, groups)))


def false_alarms(fault, start, *batches, among=""):
    for context in nullcontext(), fault:
        with context, patch.object(ErrorMonitor, "bound_", 1.0):  # it takes most of the time
            *_, monitor = watch(start(), *batches)
        yield -any(among in alarm for alarm in monitor.alarms_)


def running_limit(seed):
    """a binomial limit is read after each batch"""
    monitors = watch(ErrorMonitor(Bit()), *bits(20_000, seed), 10 * 2 ** np.arange(11))
    bounds, errors, rows = np.transpose(
        [(m.history_[-1]["bound"], m.error_, m.n_samples_) for m in monitors]
    )
    binomial = upper_limit(np.round(errors * rows), rows, LOG_DELTA)
    return bounds.min() - TRUTH["error"], binomial.min() - TRUTH["error"]


def running_limit_with_groups(seed):
    """the groups are ignored"""
    X, y = bits(400, seed)
    rows = np.repeat(np.arange(400), 10)
    for groups in rows, None:
        *_, monitor = watch(ErrorMonitor(Bit()), X[rows], y[rows], [500, 1500], groups)
        yield min(entry["bound"] for entry in monitor.history_) - TRUTH["error"]


def repeated_tests():
    def bet(log_wealth, _, losses, counts, limit):
        draws = losses.repeat(counts)
        is_significant = draws.mean() - limit > 1.645 * draws.std() / math.sqrt(len(draws))
        return np.full_like(log_wealth, 99 * is_significant)

    return patch.object(alarms, "bet_on_rise", bet)


def alarm_on_the_error(seed):
    """each batch gets a test of its own"""
    model = GreedyTreeISCA().fit(*bits(1000, 0))
    X, y = bits(4000, seed, [model.generalization_bound_] * 2)
    batches = X, y, range(400, 4000, 400)
    return false_alarms(repeated_tests(), lambda: ErrorMonitor(model), *batches, among="error")


def alarm_on_the_classes(seed):
    """a class's observed rate is taken for its limit"""
    model = GreedyTreeISCA().fit(*bits(1000, 0))
    X, y = bits(4000, seed, model.class_bounds_)
    seen = tuple(tally.errors / tally.rows for tally in model.certificate_.class_tallies)
    place = alarms.on_certificate
    fault = patch.object(
        alarms, "on_certificate", lambda own, *more: place(replace(own, class_bounds=seen), *more)
    )
    batches = X, y, [1000, 2000]
    return false_alarms(fault, lambda: ErrorMonitor(model), *batches, among="recall")


def alarm_on_stated_limits(seed):
    """each batch gets a test of its own"""
    batches = *bits(4000, seed), range(1000, 4000, 1000)
    return false_alarms(
        repeated_tests(), lambda: ErrorMonitor(Bit(), limits=TRUTH, cost_matrix=COSTS), *batches
    )


def alarm_on_stated_limits_with_groups(seed):
    """each group's own recall is averaged"""
    # A group has four positive rows that are found, or one that is missed. So recall is 0.8.
    is_found = np.random.default_rng(seed).integers(2, size=400).repeat(4)
    groups, y = np.arange(1600) // 4, is_found | (np.arange(1600) % 4 == 0)

    def own_means(batch, entries, losses, rest=0):
        cells = np.unique(entries.cell, return_inverse=True)[1]
        means = np.bincount(cells, losses * entries.count) / np.bincount(cells, entries.count)
        return np.unique(means, return_counts=True)

    fault = patch.object(Batch, "by_draw", own_means)
    batches = is_found[:, None], y, [400, 800], groups
    return false_alarms(fault, lambda: ErrorMonitor(Bit(), limits={"recall": 0.8}), *batches)


def drift_since_the_fit(seed):
    """the shares in the fit are taken to be exact"""
    rng = np.random.default_rng(seed)
    X = rng.random((20_400, 3))
    model = GreedyTreeISCA(penalty=0, max_leaf_nodes=8).fit(X[:400], rng.integers(2, size=400))
    fault = patch.object(alarms, "limit_shares", lambda k, _, n, __: (k / n, k / n))
    return false_alarms(fault, lambda: ErrorMonitor(model), X[400:], None, [1000, 5000])


def drift_since_the_first_batch(seed):
    """the limits of each answer get the whole level"""
    X = np.random.default_rng(seed).integers(400, size=(121_000, 1))
    X[X < 380] = X[X < 380] % 20  # twenty common answers, and twenty rare ones
    limit = alarms.limit_seen_shares

    def unshared(counts, n_rows, _):
        return limit(counts, n_rows, math.log(2 * 20 * 0.05))

    fault = patch.object(alarms, "limit_seen_shares", unshared)
    return false_alarms(fault, lambda: ErrorMonitor(Copy()), X, None, [1000])


def drift_with_groups(seed):
    """the groups are ignored"""
    rows = np.repeat(np.arange(600), 20)
    X = bits(600, seed)[0][rows]
    for groups in rows, None:
        *_, monitor = watch(ErrorMonitor(Bit()), X, None, range(2000, 12_000, 2000), groups)
        yield -monitor.drifted_


STUDIES = (
    running_limit,
    running_limit_with_groups,
    alarm_on_the_error,
    alarm_on_the_classes,
    alarm_on_stated_limits,
    alarm_on_stated_limits_with_groups,
    drift_since_the_fit,
    drift_since_the_first_batch,
    drift_with_groups,
)
