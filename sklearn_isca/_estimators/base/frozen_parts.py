"""Find the parts of an estimator that a new fit leaves as they are."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from ..._input.containers import count_rows, take_rows
from .certified import CertifiedClassifier


def last_step(estimator: Any) -> Any:
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def is_frozen(estimator: Any) -> bool:
    """Whether a fit would change nothing in it."""
    if isinstance(estimator, Pipeline):
        return all(step in (None, "passthrough") or is_frozen(step) for _, step in estimator.steps)
    return isinstance(estimator, FrozenEstimator)


def refuse_own_training_rows(frozen: Any, X: Any, y: Any) -> None:
    """An estimator of this package knows its rows, even within pipelines and searches."""
    step, front = frozen, []
    while not isinstance(step, CertifiedClassifier):
        if isinstance(step, Pipeline):
            front += [part for _, part in step.steps[:-1] if hasattr(part, "transform")]
            step = step.steps[-1][1]
        elif isinstance(step, FrozenEstimator):
            step = step.estimator
        elif (step := getattr(step, "best_estimator_", None)) is None:
            return
    subject = step.certificate_.subject if hasattr(step, "certificate_") else None
    if subject is None or subject.n_rows != count_rows(X):
        return
    X = take_rows(X, np.arange(subject.n_rows))  # a step may overwrite its input
    for part in front:
        X = part.transform(X)
    if step._was_fitted_on(X, y):
        raise ValueError(
            f"These are the rows that the frozen {type(step).__name__} was fitted on, so they are "
            "no fair test of it. Pass rows that it never saw, or do not freeze it."
        )


def frozen_parts(estimator: Any, path: str) -> Iterator[tuple[str, FrozenEstimator]]:
    """Each with the name of the parameter that holds it, where ``path`` names ``estimator``."""
    if isinstance(estimator, FrozenEstimator):
        yield path, estimator
        return
    parameters = estimator.get_params(deep=True)
    seen = {id(value) for value in parameters.values()}
    for name, value in parameters.items():
        if isinstance(value, FrozenEstimator):
            yield f"{path}__{name}", value
        elif not isinstance(value, BaseEstimator):  # a search's grid may hold whole steps
            yield from (
                (f"{path}__{name}", part) for part in _within(value) if id(part) not in seen
            )


def _within(value: Any) -> Iterator[FrozenEstimator]:
    if isinstance(value, FrozenEstimator):
        yield value
    elif isinstance(value, BaseEstimator):
        yield from _within(value.get_params(deep=False))
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
