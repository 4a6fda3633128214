"""Upper limits on a mean loss and on a share of rows, of which most metrics are made.

Each is worked out for all cells at once. The proofs are in ``doc/theory/metrics.rst``.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._betting import mean_limits
from ._tails import Floats, lower_limit, upper_limit
from ._tally import Bools, Ints, Tally

_NEARLY_TRIVIAL = 0.9  # rows that could not bring a rate's limit below this are too few
_MOST_NATS_IN_LAYERS = 20  # beyond it, a sum of binomial limits is wider than a bet
_TYPICAL_MISS_RATE = 0.1
_GRID = 1024  # steps into which a bet cuts losses that may take any value


class Task(NamedTuple):
    """What the metrics need to know beside the tally."""

    n_classes: int
    positive: int = -1
    costs: Floats = np.zeros((0, 0))
    possible: Ints | None = None  # the classes that the model's structure lets it predict
    shares: Floats | None = None  # of the classes in the population, if the sample has others
    blur: float | None = None  # if the scores were rounded, the most that a probability moved

    @property
    def is_positive(self) -> Bools:
        return np.asarray(np.arange(self.n_classes) == self.positive)

    def column(self, scores: Floats | None) -> Floats:
        """The positive class's scores. A tally holds those alone, or every class's."""
        assert scores is not None
        return scores[:, self.positive if scores.shape[1] > 1 else 0]


class Sample(NamedTuple):
    """The rows of one statement, and the chance with which its limit in each cell may fail."""

    tally: Tally
    n_cells: int
    log_level: float
    task: Task

    def rows(self, where: Bools | bool = True) -> Ints:
        return self.tally.sum_by(self.tally.cell, self.n_cells, where)

    def mean(self, values: Floats) -> Floats:
        sums = np.bincount(self.tally.cell, values * self.tally.count, self.n_cells)
        return ratio(sums, self.rows())

    def shared(self, n_limits: float) -> Sample:
        return self._replace(log_level=self.log_level - math.log(n_limits))

    def by_class(self) -> Sample:
        """Each class within each cell becomes a cell."""
        tally, n_classes = self.tally, self.task.n_classes
        cells = tally.cell * n_classes + tally.true
        return self._replace(tally=replace(tally, cell=cells), n_cells=self.n_cells * n_classes)

    def has_too_few(self, rows: Ints) -> Bools:
        return np.asarray(rows * math.log(1 - _NEARLY_TRIVIAL) > self.log_level)


class Limits(NamedTuple):
    """An entry for each cell. The estimate is NaN where no row bears on it."""

    limit: Floats
    estimate: Floats
    rows: Ints

    def taken_from(self, top: float) -> Limits:
        return Limits(top - self.limit, top - self.estimate, self.rows)


def mean_loss(
    sample: Sample,
    losses: Floats,
    largest: float,
    values: Floats | None = None,
    weights: Floats | None = None,
) -> Limits:
    """Each entry has a loss from 0 to ``largest``, and one of ``values`` if those are given.

    With ``weights``, it is the mean of the classes' mean losses under those weights.
    """
    if weights is not None:
        used = weights > 0
        found = mean_loss(sample.by_class().shared(used.sum()), losses, largest, values)
        limit, estimate, rows = (part.reshape(-1, len(used))[:, used] for part in found)
        weights = weights[used] / weights.sum()
        return Limits(largest - (largest - limit) @ weights, estimate @ weights, rows.sum(axis=1))
    (tally, n_cells, log_level, _), rows = sample, sample.rows()
    steps = np.unique([] if values is None else values[values > 0])
    # The choice reads the possible values and the level, and no counted row.
    if values is None and largest > 0:
        on_grid = _spread(sample, losses / largest)
        limit = largest * mean_limits(*on_grid, n_cells, log_level, is_read_once=True)
    elif len(steps) <= 1 or -log_level * len(steps) <= _MOST_NATS_IN_LAYERS:
        limit = np.zeros(n_cells)
        for step, height in zip(steps, np.diff(steps, prepend=0), strict=True):
            above = sample.rows(losses >= step)
            limit += height * upper_limit(above, rows, log_level - math.log(len(steps)))
    else:
        limit = largest * mean_limits(tally.cell, losses / largest, tally.count, n_cells, log_level)
    capped = np.where(sample.has_too_few(rows), largest, np.minimum(limit, largest))
    return Limits(capped, sample.mean(losses), rows)


def _spread(sample: Sample, losses: Floats) -> tuple[Ints, Floats, ArrayLike]:
    """Share each loss between the steps on either side. That only lowers a gambler's wealth."""
    parts, below = np.modf(losses.clip(0, 1) * _GRID)
    keys, count = sample.tally.cell * (_GRID + 1) + below.astype(np.int64), sample.tally.count
    counts = np.bincount(np.append(keys, keys + 1), np.append(count * (1 - parts), count * parts))
    cells, steps = np.divmod(kept := np.flatnonzero(counts), _GRID + 1)
    return cells, steps / _GRID, counts[kept]


def share_of_classes(sample: Sample, classes: Bools, inside: Bools, doubtful: Bools) -> Limits:
    """The share of these ``classes`` among the entries that are ``inside``, or might be."""
    tally, task = sample.tally, sample.task
    is_so = classes[tally.true]
    met, others = is_so & (inside | doubtful), ~is_so & inside & ~doubtful
    n_met, rows = sample.rows(met), sample.rows(met | others)
    if task.shares is None:
        limit, estimate = upper_limit(n_met, rows, sample.log_level), ratio(n_met, rows)
        return Limits(np.where(sample.has_too_few(rows), 1, limit), estimate, rows)
    found = sample.by_class().rows(met | others).reshape(-1, task.n_classes)
    sizes = tally.sum_by(tally.true, task.n_classes)
    log_level = sample.shared(task.n_classes).log_level
    most = upper_limit(found, sizes, log_level) @ (task.shares * classes)
    least = lower_limit(found, sizes, log_level) @ (task.shares * ~classes)
    masses = found / sizes * task.shares
    return Limits(most / (most + least), ratio(masses @ classes, masses.sum(axis=1)), rows)


def balanced_loss(sample: Sample, missed: Bools) -> Limits:
    """The mean of the classes' shares of ``missed`` rows, of which a class without rows has 1."""
    (tally, n_cells, log_level, task), total = sample, sample.rows()
    pairs, places = np.unique(sample.by_class().tally.cell, return_inverse=True)
    cells = pairs // task.n_classes  # from here on, an entry is a class in a cell
    rows, misses = tally.sum_by(places, len(pairs)), tally.sum_by(places, len(pairs), missed)
    n_present, fewest = np.bincount(cells, minlength=n_cells), total.copy()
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
    limit = np.where(sample.has_too_few(total), 1, 1 - (n_present - summed) / task.n_classes)
    observed = ratio(np.bincount(cells, misses / rows, n_cells), n_present)
    return Limits(limit, np.where(n_present == task.n_classes, observed, np.nan), total)


def ratio(sums: Floats | Ints, rows: Floats | Ints) -> Floats:
    return np.asarray(np.where(rows > 0, sums / np.where(rows > 0, rows, 1), np.nan))
