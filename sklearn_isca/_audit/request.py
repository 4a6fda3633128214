"""Check what the user asks of ``bound_metrics`` or ``audit``."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._parameters import read_costs
from ..bounds import Certificate
from ..bounds._internal import METRICS, Task


class Request(NamedTuple):
    """What the user asked for. Only ``metrics`` has been checked."""

    metrics: list[str]
    pos_label: Any
    cost_matrix: Any


def metric_names(metrics: Any) -> list[str]:
    is_many = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    names = list(metrics) if is_many else [metrics]
    known = ", ".join(map(repr, METRICS))
    if not names:
        raise ValueError(f"metrics is empty. Choose from {known}.")
    for name in names:
        if not isinstance(name, str) or name not in METRICS:
            raise ValueError(f"Unknown metric {name!r:.80} in metrics. Choose from {known}.")
    return list(dict.fromkeys(map(str, names)))


def read_task(
    request: Request, classes: Sequence[Any], n_known: int, certificate: Certificate | None
) -> Task:
    """The first ``n_known`` classes are the model's."""
    possible = np.ones(len(classes), dtype=bool)
    if certificate is not None and any(
        t.predicted != "sometimes" for t in certificate.class_tallies
    ):
        possible[:n_known] = [tally.predicted != "never" for tally in certificate.class_tallies]
        possible[n_known:] = False
    task = Task(possible)
    needing = [name for name in request.metrics if METRICS[name].needs == "positive"]
    if request.pos_label is not None:
        if not np.isscalar(request.pos_label) or request.pos_label not in classes:
            raise ValueError(
                f"pos_label={request.pos_label!r:.80} is not one of the classes {classes!r:.200}."
            )
        task = task._replace(positive=classes.index(request.pos_label) if needing else -1)
    elif needing:
        if n_known != 2:
            raise ValueError(
                f"{needing[0]!r} needs pos_label, unless there are two classes. Name the "
                f"positive one of {classes!r:.200}."
            )
        task = task._replace(positive=1)
    if request.cost_matrix is not None:
        costs = read_costs(request.cost_matrix, classes[:n_known])
        task = task._replace(costs=costs) if "cost" in request.metrics else task
    if "cost" in request.metrics and len(task.costs) < len(classes):
        raise ValueError(
            "The metric 'cost' needs a cost_matrix, such as [[0, 1], [5, 0]]."
            if request.cost_matrix is None
            else f"y holds the label {classes[n_known]!r}, which is not among the model's classes, "
            "so cost_matrix has no cost for it."
        )
    return task
