"""Check what the user asks of ``bound_metrics`` or ``audit``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats
from .._parameters import BOOLEAN, FRACTION, one_or_many, read_costs
from ..bounds import Certificate
from ..bounds._internal import METRICS, Metric, Task, costs_in
from .models import fits_within

_EDGES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Request:
    """What needs the list of classes is checked by ``task``."""

    metrics: list[Metric]
    pos_label: Any = None
    cost_matrix: Any = None
    two_sided: bool = False
    edges: Floats | None = None  # of the bands
    versus: Any = None
    prevalence: Any = None

    @classmethod
    def read(
        cls,
        model: Any,
        metrics: Any,
        pos_label: Any = None,
        cost_matrix: Any = None,
        two_sided: bool = False,
        bands: Any = None,
        versus: Any = None,
        prevalence: Any = None,
    ) -> Request:
        """What is not given comes from the model's fit."""
        BOOLEAN.check("two_sided", two_sided)
        if pos_label is not None and not np.isscalar(pos_label):
            raise ValueError(f"pos_label={pos_label!r:.80} is not a class label.")
        named, fits = _read_metrics(metrics), fits_within(model)
        costs = costs_in(fits[-1].certificate.ledger) if fits else None
        if pos_label is None:
            pos_label = next((fit.pos_label for fit in fits if fit.pos_label is not None), None)
        if cost_matrix is None and costs is not None and METRICS["cost"] in named:
            cost_matrix = costs.matrix
        own_edges = fits[-1].terms.band_edges if fits and pos_label == fits[-1].pos_label else None
        edges = _read_edges(bands, _EDGES if own_edges is None else own_edges)
        return cls(named, pos_label, cost_matrix, bool(two_sided), edges, versus, prevalence)

    @property
    def readings(self) -> dict[str, str]:
        """What is asked for that reads a model's ``"score"`` or ``"probability"``, by which."""
        asked: dict[str, str] = {m.reads: repr(m.name) for m in self.metrics if m.reads != "label"}
        return {**({} if self.edges is None else {"probability": "bands"}), **asked}

    @property
    def n_shares(self) -> int:
        """Of delta: one for each metric, for each difference, and for the bands."""
        return len(self.metrics) * (1 + (self.versus is not None)) + (self.edges is not None)

    @property
    def is_only_error(self) -> bool:
        is_plain = not self.two_sided and self.edges is None and self.versus is None
        return is_plain and self.metrics == [METRICS["error"]]

    def task(
        self, classes: Sequence[Any], n_known: int, certificate: Certificate | None = None
    ) -> Task:
        """The first ``n_known`` classes are the model's. Of many, none may be the positive one."""
        tallies = () if certificate is None else certificate.class_tallies
        possible = np.flatnonzero([tally.predicted != "never" for tally in tallies])
        is_limited = len(possible) and any(tally.predicted != "sometimes" for tally in tallies)
        return Task(
            len(classes),
            self._positive(classes, n_known),
            self._costs(classes, n_known),
            possible if is_limited else None,
            None if self.prevalence is None else _read_shares(self.prevalence, classes),
        )

    def _positive(self, classes: Sequence[Any], n_known: int) -> int:
        if self.pos_label is not None and self.pos_label not in classes:
            raise ValueError(
                f"pos_label={self.pos_label!r:.80} is not one of the classes {classes!r:.200}."
            )
        if self.edges is None and all(metric.needs != "positive" for metric in self.metrics):
            return -1
        if self.pos_label is not None:
            return classes.index(self.pos_label)
        if n_known < 2:
            raise ValueError(
                f"There is only one class, {classes[0]!r}, so none is the positive one."
            )
        if n_known > 2 and self.edges is not None:
            raise ValueError(
                "bands needs pos_label, unless there are two classes. Name the positive one of "
                f"{classes!r:.200}."
            )
        return 1 if n_known == 2 else -1

    def _costs(self, classes: Sequence[Any], n_known: int) -> Floats:
        costs = none = np.zeros((0, 0))
        if self.cost_matrix is not None:
            costs = read_costs(self.cost_matrix, classes[:n_known])
        if all(metric.needs != "costs" for metric in self.metrics):
            return none
        if len(costs) < len(classes):
            raise ValueError(
                "The metric 'cost' needs a cost_matrix, such as [[0, 1], [5, 0]]."
                if self.cost_matrix is None
                else f"y holds the label {classes[n_known]!r}, which is not among the model's "
                "classes, so cost_matrix has no cost for it."
            )
        return costs


def _read_metrics(metrics: Any) -> list[Metric]:
    names = one_or_many(metrics)
    known = ", ".join(map(repr, METRICS))
    if not names:
        raise ValueError(f"metrics is empty. Choose from {known}.")
    for name in names:
        if not isinstance(name, str) or name not in METRICS:
            raise ValueError(f"Unknown metric {name!r:.80} in metrics. Choose from {known}.")
    return [METRICS[name] for name in dict.fromkeys(names)]


def _read_edges(bands: Any, default: Sequence[float]) -> Floats | None:
    if bands is None or BOOLEAN.accepts(bands):
        return np.array(default, np.float64) if bands else None
    edges = list(bands) if np.iterable(bands) else []
    if not edges or not all(map(FRACTION.accepts, edges)):
        raise ValueError(
            "bands must be True, or list the inner edges of the bands: probabilities strictly "
            f"between 0 and 1, such as [0.05, 0.2]. Got {bands!r:.200}."
        )
    if (np.diff(edges) <= 0).any():
        raise ValueError(
            f"The edges in bands must be sorted, and strictly increasing: {bands!r:.200}."
        )
    return np.array(edges, np.float64)


def _read_shares(prevalence: Any, classes: Sequence[Any]) -> Floats:
    shares = dict(prevalence.items()) if hasattr(prevalence, "items") else {}
    if set(shares) != set(classes) or not all(map(FRACTION.accepts, shares.values())):
        raise ValueError(
            f"prevalence must be a dict that gives each of the classes {classes!r:.200} its share "
            f"of the population, strictly between 0 and 1. Got {prevalence!r:.200}."
        )
    if not math.isclose(total := math.fsum(shares.values()), 1, abs_tol=1e-6):
        raise ValueError(f"The shares in prevalence must sum to 1, and sum to {total:.7g}.")
    return np.array([shares[label] for label in classes], np.float64) / total
