"""Each metric as a statement about a tally. The proofs are in ``doc/theory/metrics.rst``.

A metric is worked out as a loss, for all cells at once. A row in doubt counts on the unfavourable
side, and a named row not at all.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ._betting import mean_limits
from ._tails import Floats, upper_limit
from ._tally import Bools, Ints, Tally

_NEARLY_TRIVIAL = 0.9  # rows that could not bring a rate's limit below this are too few
_MOST_NATS_IN_LAYERS = 20  # beyond it, a sum of binomial limits is wider than a bet
_TYPICAL_MISS_RATE = 0.1


class Task(NamedTuple):
    """What the metrics need to know beside the tally."""

    possible: Bools  # for each class, whether the model's structure lets it predict that class
    positive: int = -1
    costs: Floats = np.zeros((0, 0))


class Limits(NamedTuple):
    """An entry for each cell. The estimate is NaN where no row bears on it."""

    limit: Floats
    estimate: Floats
    rows: Ints


class Metric(NamedTuple):
    """All that the package knows of a metric. To add one, list it in ``METRICS``."""

    name: str
    side: Literal["upper", "lower"]  # of its limit; a metric with a lower one is 1 - loss
    meaning: str  # {0} stands for the positive class
    of_loss: Callable[[Tally, int, float, Task], Limits]  # from the number of cells and log level
    needs: Literal["positive", "costs", None] = None

    def trivial_limit(self, task: Task) -> float:
        return float(task.costs.max() if self.needs == "costs" else self.side == "upper")


def state_metrics(
    tally: Tally, names: Sequence[str], task: Task, log_level: float, n_subgroups: int = 0
) -> Iterator[tuple[str, Limits]]:
    """Limits that fail together with chance ``exp(log_level)``. The tally's cells are subgroups.

    Entry 0 is about all rows, and a subgroup's follows at its number plus 1.
    """
    tally = tally.where(~tally.named)
    # The share of all rows must not depend on how many subgroups occur.
    log_level -= math.log(len(names) * (2 if n_subgroups else 1))
    parts = [(replace(tally, cell=np.zeros_like(tally.cell)), 1, log_level)]
    if n_subgroups:
        n_occupied = max(len(np.unique(tally.cell)), 1)
        parts.append((tally, n_subgroups, log_level - math.log(n_occupied)))
    for name in names:
        metric = METRICS[name]
        found = [metric.of_loss(*part, task) for part in parts]
        limit, estimate, rows = map(np.concatenate, zip(*found, strict=True))
        if metric.side == "lower":
            limit, estimate = 1 - limit, 1 - estimate
        yield name, Limits(limit, estimate, rows)


def best_constant(tally: Tally, costs: Floats) -> tuple[int, float]:
    """The class that is cheapest to predict for every row, and its mean cost on these rows."""
    rows = tally.sum_by(tally.true, len(costs), ~tally.named)
    totals = rows @ costs
    return int(totals.argmin()), float(totals.min() / max(rows.sum(), 1))


def _rate(tally: Tally, n_cells: int, log_level: float, bad: Bools, good: Bools) -> Limits:
    """The share of ``bad`` rows among those that are ``bad`` or ``good``."""
    n_bad = tally.sum_by(tally.cell, n_cells, bad)
    rows = n_bad + tally.sum_by(tally.cell, n_cells, good)
    limit = np.where(_too_few(rows, log_level), 1, upper_limit(n_bad, rows, log_level))
    return Limits(limit, _ratio(n_bad, rows), rows)


def _error(tally: Tally, n_cells: int, log_level: float, task: Task) -> Limits:
    return _rate(tally, n_cells, log_level, tally.missed, ~tally.missed)


def _one_against_rest(name: str, meaning: str, *, is_positive: bool, by_prediction: bool) -> Metric:
    """A rate among the rows that are, or are predicted, positive or negative."""

    def of_loss(tally: Tally, n_cells: int, log_level: float, task: Task) -> Limits:
        is_so = (tally.true == task.positive) == is_positive
        is_said = (tally.predicted == task.positive) == is_positive
        bad = (
            ~is_so & (is_said | tally.doubtful)
            if by_prediction
            else is_so & (~is_said | tally.doubtful)
        )
        found = _rate(tally, n_cells, log_level, bad, is_so & is_said & ~tally.doubtful)
        can_say_otherwise = (np.flatnonzero(task.possible) == task.positive) != is_positive
        if by_prediction or can_say_otherwise.any():
            return found
        return found._replace(limit=np.zeros(n_cells))

    return Metric(name, "lower", meaning, of_loss, needs="positive")


def _cost(tally: Tally, n_cells: int, log_level: float, task: Task) -> Limits:
    is_unknown = tally.doubtful | (tally.predicted < 0)
    worst = task.costs.max(axis=1)[tally.true]
    costs = np.where(is_unknown, worst, task.costs[tally.true, tally.predicted])
    rows, steps = tally.sum_by(tally.cell, n_cells), np.unique(task.costs[task.costs > 0])
    largest = task.costs.max()
    # The choice reads the matrix and the level, and no counted row.
    if len(steps) <= 1 or -log_level * len(steps) <= _MOST_NATS_IN_LAYERS:
        limit = np.zeros(n_cells)
        for step, height in zip(steps, np.diff(steps, prepend=0), strict=True):
            above = tally.sum_by(tally.cell, n_cells, costs >= step)
            limit += height * upper_limit(above, rows, log_level - math.log(len(steps)))
    else:
        limit = largest * mean_limits(tally.cell, costs / largest, tally.count, n_cells, log_level)
    limit = np.where(_too_few(rows, log_level), largest, np.minimum(limit, largest))
    return Limits(limit, _ratio(np.bincount(tally.cell, costs * tally.count, n_cells), rows), rows)


def _balanced_error(tally: Tally, n_cells: int, log_level: float, task: Task) -> Limits:
    """The mean of the classes' miss rates, of which a class without rows has 1."""
    n_classes = len(task.possible)
    pairs, places = np.unique(tally.cell * n_classes + tally.true, return_inverse=True)
    cells = pairs // n_classes  # from here on, an entry is a class in a cell
    rows, misses = tally.sum_by(places, len(pairs)), tally.sum_by(places, len(pairs), tally.missed)
    n_present, total = np.bincount(cells, minlength=n_cells), tally.sum_by(tally.cell, n_cells)
    fewest = total.copy()
    np.minimum.at(fewest, cells, rows)

    def class_by_class(misses: Ints) -> Floats:
        limits = upper_limit(misses, rows, log_level - np.log(n_present[cells]))
        return np.asarray(np.bincount(cells, limits, n_cells), np.float64)

    def by_one_bet(misses: Ints) -> Floats:
        losses = np.append(fewest[cells] / rows, np.zeros(len(rows)))
        counts = np.append(misses, rows - misses)
        means = mean_limits(np.tile(cells, 2), losses, counts, n_cells, log_level)
        return np.asarray(np.minimum(means * total / np.maximum(fewest, 1), n_present))

    # The choice reads the classes' sizes, on which the statement is conditioned, and no error.
    typical = np.round(_TYPICAL_MISS_RATE * rows).astype(np.int64)
    bets = by_one_bet(typical) < class_by_class(typical)
    summed = np.where(bets, by_one_bet(misses), class_by_class(misses))
    limit = np.where(_too_few(total, log_level), 1, 1 - (n_present - summed) / n_classes)
    if task.possible.sum() == 1:
        limit = np.full(n_cells, 1 - 1 / n_classes)
    observed = _ratio(np.bincount(cells, misses / rows, n_cells), n_present)
    return Limits(limit, np.where(n_present == n_classes, observed, np.nan), total)


def _too_few(rows: Ints, log_level: float) -> Bools:
    return np.asarray(rows * math.log(1 - _NEARLY_TRIVIAL) > log_level)


def _ratio(sums: Floats | Ints, rows: Ints) -> Floats:
    return np.asarray(np.where(rows > 0, sums / np.maximum(rows, 1), np.nan))


_ALL = (
    Metric("error", "upper", "the share of rows that get a wrong label", _error),
    Metric("cost", "upper", "the mean cost of a row", _cost, needs="costs"),
    _one_against_rest(
        "recall",
        "the share of {0} rows that are predicted {0}",
        is_positive=True,
        by_prediction=False,
    ),
    _one_against_rest(
        "specificity",
        "the share of rows other than {0} that are not predicted {0}",
        is_positive=False,
        by_prediction=False,
    ),
    _one_against_rest(
        "precision",
        "the share of rows predicted {0} that are {0}",
        is_positive=True,
        by_prediction=True,
    ),
    _one_against_rest(
        "npv",
        "the share of rows not predicted {0} that are indeed not {0}",
        is_positive=False,
        by_prediction=True,
    ),
    Metric("balanced_accuracy", "lower", "the mean of the classes' recalls", _balanced_error),
)
METRICS = {metric.name: metric for metric in _ALL}
