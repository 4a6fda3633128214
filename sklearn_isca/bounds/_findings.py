"""What one call states about a tally, and how its statements share their level.

No tally here holds a named row. The proofs are in ``doc/theory/metrics.rst``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ._means import Sample, Task, ratio, share_of_classes
from ._metrics import METRICS, Difference, Mean, Metric
from ._ranking import count_by_score
from ._tails import Floats, lower_limit
from ._tally import Ints, Tally

_MOST_CONSTANTS = 100
_ROC_POINTS = 200


class Finding(NamedTuple):
    """Entry 0 is about all rows, and a subgroup's follows at its number plus 1."""

    low: Floats
    high: Floats
    estimate: Floats
    rows: Ints
    difference: Difference | None


class Bands(NamedTuple):
    rows: Ints
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def state_metric(metric: Metric, sample: Sample, n_shares: int, two_sided: bool = False) -> Finding:
    """The limits, and the differences if there is a rival, each with one of ``n_shares``.

    The sample's cells are the subgroups, of which there may be none.
    """
    # The share of all rows must not depend on how many subgroups occur.
    sample = sample.shared(n_shares * (2 if sample.n_cells else 1))
    parts = [_pooled(sample)]
    if sample.n_cells:
        parts.append(sample.shared(int(np.count_nonzero(sample.rows())) or 1))

    def limits(upper: bool) -> list[Floats]:
        found = [metric.limit(part.shared(1 + two_sided), upper) for part in parts]
        return list(map(np.concatenate, zip(*found, strict=True)))

    is_upper, difference = metric.side == "upper", None
    limit, estimate, rows = limits(is_upper)
    trivial = np.full(len(limit), 0.0 if is_upper else metric.largest(sample.task))
    other = limits(not is_upper)[0] if two_sided else trivial
    if sample.tally.rival is not None:
        ends = zip(*map(metric.difference, parts), strict=True)
        difference = Difference(*map(np.concatenate, ends))
    low, high = (other, limit) if is_upper else (limit, other)
    return Finding(low, high, estimate, rows.astype(np.int64), difference)


def state_bands(sample: Sample, edges: Floats, n_ranges: int = 0) -> Bands:
    """Two limits on the risk in each band. ``edges`` are the inner ones, each in the band above.

    Where the bands were not fixed beforehand, each is one of ``n_ranges`` sets that were.
    """
    task, n_bands = sample.task, len(edges) + 1
    risks = task.column(sample.tally.score)
    tally = replace(sample.tally, cell=edges.searchsorted(risks, side="right"))
    sample = sample._replace(tally=tally, n_cells=n_bands)
    rows, weights = sample.rows(), tally.count.astype(np.float64)
    n_shares = int(np.count_nonzero(rows)) or 1
    if task.shares is not None:  # then no statement is conditioned on the rows' bands
        n_shares = n_bands
        weights = weights * (task.shares / tally.sum_by(tally.true, task.n_classes))[tally.true]
    sample, every = sample.shared(2 * (n_ranges or n_shares)), np.ones(len(risks), bool)
    high = share_of_classes(sample, task.is_positive, every, ~every)
    low = share_of_classes(sample, ~task.is_positive, every, ~every).taken_from(1)
    predicted = ratio(*(np.bincount(tally.cell, weights * each, n_bands) for each in (risks, 1)))
    return Bands(rows, predicted, high.estimate, low.limit, high.limit)


def best_constant(metric: Metric, tally: Tally, task: Task) -> tuple[int, float]:
    """The best class to predict for every row, and its mean cost or error on these rows."""
    shares = tally.sum_by(tally.true, task.n_classes) if task.shares is None else task.shares
    totals = shares @ task.costs if metric.needs == "costs" else shares.sum() - shares
    return int(totals.argmin()), float(totals.min() / (shares.sum() or 1))


def excess_over_constants(metric: Metric, sample: Sample) -> float | None:
    """An upper limit on the model's loss less that of the constant which is truly best.

    Only that one's limit must hold, so each gets the whole level. Many classes get no answer.
    """
    assert isinstance(metric, Mean)
    task, tally = sample.task, _pooled(sample).tally.merged()
    if task.n_classes > _MOST_CONSTANTS:
        return None
    constants, entries = np.divmod(np.arange(task.n_classes * len(tally.count)), len(tally.count))
    paired = replace(tally.where(entries), cell=constants, rival=constants)
    excess = metric.excess(sample._replace(tally=paired, n_cells=task.n_classes), upper=True)
    return float(excess.limit.max())


def refutes(sample: Sample, bound: float, class_bounds: Sequence[float]) -> list[bool]:
    """Whether new rows contradict the bound on the error, and then each bound on a class."""
    sample, tally = _pooled(sample).shared(2 if class_bounds else 1), sample.tally
    is_refuted = [bool(METRICS["error"].limit(sample, upper=False).limit[0] > bound)]
    if not class_bounds:
        return is_refuted
    misses, rows = (sample.by_class().rows(w)[: len(class_bounds)] for w in (tally.wrong, True))
    least = lower_limit(misses, rows, sample.shared(len(class_bounds)).log_level)
    return [*is_refuted, *(least > class_bounds).tolist()]


def roc_curve(sample: Sample) -> list[list[float]]:
    """The false and the true positive rate at some thresholds, for a picture."""
    tally, task = sample.tally, sample.task
    counts = count_by_score(task.column(tally.score), tally.true == task.positive, tally.count)
    true, false = (np.append(0, own[::-1].cumsum()) / max(own.sum(), 1) for own in counts)
    steps = np.floor((true + false) * _ROC_POINTS / 2)
    kept = (np.diff(steps, prepend=-1) > 0) | (np.diff(steps, append=np.inf) > 0)
    return [false[kept].tolist(), true[kept].tolist()]


def _pooled(sample: Sample) -> Sample:
    cells = np.zeros_like(sample.tally.cell)
    return sample._replace(tally=replace(sample.tally, cell=cells), n_cells=1)
