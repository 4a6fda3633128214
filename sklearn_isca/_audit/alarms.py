"""A monitor's alarms, as bets against limits. The proofs are in ``doc/theory/monitor.rst``."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from .._arrays import Floats
from .._fits.record import FitRecord
from ..bounds import Certificate
from ..bounds._internal import (
    METRICS,
    STAKES,
    Balanced,
    Task,
    bet_on_rise,
    costs_in,
    has_risen,
    limit_seen_shares,
    limit_shares,
)
from .batches import Batch
from .models import classes_of
from .request import Request

DRIFT, CERTIFIED = "drift", "certified "  # an alarm's name, and the start of one
_WATCHABLE = [n for n, m in METRICS.items() if hasattr(m, "losses") and type(m) is not Balanced]


@dataclass(frozen=True)
class Bet:
    """It sounds with a chance of at most ``delta`` while the metric is within its limit."""

    alarm: str
    series: str  # the key of the metric's value in the history
    metric: str
    limit: float
    is_upper: bool
    label: Any = None  # the positive class
    costs: Floats | None = None
    delta: float = 0.0
    n_batches: int = 0
    log_wealth: Floats = field(default_factory=lambda: np.full(len(STAKES), -np.inf))

    @property
    def largest(self) -> float:
        return 1.0 if self.costs is None else float(self.costs.max())

    @property
    def has_sounded(self) -> bool:
        return has_risen(self.log_wealth, self.n_batches, self.delta)

    def after(self, batch: Batch) -> tuple[Bet, float]:
        """The bet once it has seen the batch, and the metric's value there."""
        n_classes, largest = len(batch.classes), self.largest
        task = Task(n_classes, -1 if self.label is None else batch.classes.index(self.label))
        if self.costs is not None:  # a class that the model lacks has the largest cost
            padding = 0, n_classes - len(self.costs)
            task = task._replace(costs=np.pad(self.costs, padding, constant_values=largest))
        metric: Any = METRICS[self.metric]
        entries, losses = metric.losses(batch.tally, task, self.is_upper)
        most = self.limit if self.is_upper else largest - self.limit
        draws, number = batch.by_draw(entries, losses, most), self.n_batches + 1
        log_wealth = bet_on_rise(self.log_wealth, number, *draws, most)
        mean = np.average(losses, weights=batch.weights(entries)) if len(losses) else math.nan
        value = float(mean if self.is_upper else largest - mean)
        return replace(self, n_batches=number, log_wealth=log_wealth), value


def sharing(bets: Sequence[Bet], delta: float) -> list[Bet]:
    """Each with an equal share. A limit that allows no loss is certain, and needs no bet."""
    bets = [bet for bet in bets if bet.limit != (0 if bet.is_upper else bet.largest)]
    return [replace(bet, delta=delta / len(bets)) for bet in bets]


def on_stated_limits(model: Any, limits: Any, pos_label: Any, cost_matrix: Any) -> list[Bet]:
    limits = {} if limits is None else limits
    if not isinstance(limits, Mapping):
        raise ValueError(f"limits must be a dict, such as {{'recall': 0.8}}; got {limits!r:.200}.")
    classes, bets = classes_of(model), []
    for name, limit in limits.items():
        if name not in _WATCHABLE:
            raise ValueError(
                f"A monitor cannot watch {name!r:.80}. It takes limits on a mean over rows: "
                f"{', '.join(map(repr, _WATCHABLE))}."
            )
        request, metric = Request.read(model, name, pos_label, cost_matrix), METRICS[name]
        needs_list = metric.needs == "costs" or metric.reads != "label"
        if not classes and (needs_list or (metric.needs and request.pos_label is None)):
            needed = (
                "a model with classes_" if needs_list else "pos_label, or a model with classes_"
            )
            raise ValueError(f"A limit on {name!r} needs {needed}.")
        known = classes or [request.pos_label]
        task = request.task(known, len(known))
        if not (isinstance(limit, Real) and 0 < float(limit) < metric.largest(task)):
            raise ValueError(
                f"The limit on {name!r} must lie strictly between 0 and {metric.largest(task):g}; "
                f"got {limit!r:.80}."
            )
        costs = task.costs if metric.needs == "costs" else None
        bet = Bet(name, name, name, float(limit), metric.side == "upper", costs=costs)
        if metric.needs == "positive" and task.positive < 0:  # of many classes, each is held to it
            bets += [replace(bet, series=f"{name} of {own!r}", label=own) for own in known]
        else:
            bets.append(replace(bet, label=None if task.positive < 0 else known[task.positive]))
    return bets


def on_certificate(certificate: Certificate, classes: Sequence[Any], delta: float) -> list[Bet]:
    """The bet on its error comes first."""
    error, others = Bet(CERTIFIED + "error", "error", "error", certificate.bound, True), []
    for label, misses in zip(classes, certificate.class_bounds or (), strict=False):
        series = f"recall of {label!r}"
        others.append(Bet(CERTIFIED + series, series, "recall", 1 - misses, False, label))
    if (costs := costs_in(certificate.ledger)) and (limit := certificate.cost_bound):
        name = CERTIFIED + "cost"
        others.append(Bet(name, name, "cost", limit, True, costs=costs.matrix))
    others = sharing(others, delta / 2)
    return [replace(error, delta=delta / 2 if others else delta), *others]


def on_shares_of_fit(certificate: Certificate, fit: FitRecord, delta: float) -> list[Bet] | None:
    """``None`` if the fit does not limit the shares of the predicted classes."""
    if (counts := fit.answer_counts) is None or certificate.class_bounds is None:
        return None
    log_level = certificate.restate(delta=delta / 2)._account().log_level
    assert log_level is not None  # both need a weight for the model
    low, high = limit_shares(counts[:-2], counts[-1], counts.sum(), log_level)
    return _on_shares(fit.classes.tolist(), low, high, delta / 2)


def on_shares_of_rows(counts: Mapping[Any, int], n_rows: int, delta: float) -> list[Bet]:
    """``counts`` has the answers that the first rows got."""
    counts = {answer: count for answer, count in counts.items() if count > 1}
    low, high = limit_seen_shares(np.fromiter(counts.values(), int), n_rows, math.log(delta / 2))
    return _on_shares(list(counts), low, high, delta / 2)


def _on_shares(labels: Sequence[Any], low: Floats, high: Floats, delta: float) -> list[Bet]:
    bets = [
        Bet(DRIFT, f"share of {label!r}", "selection_rate", limit, is_upper, label)
        for is_upper, limits in ((False, low), (True, high))
        for label, limit in zip(labels, limits.tolist(), strict=True)
        if 0 < limit < 1
    ]
    return sharing(bets, delta)
