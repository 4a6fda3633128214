"""Find the parts of an estimator that a new fit leaves as they are."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def last_step(estimator: Any) -> Any:
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def is_frozen(estimator: Any) -> bool:
    """Whether a fit would change nothing in it."""
    if isinstance(estimator, Pipeline):
        return all(step in (None, "passthrough") or is_frozen(step) for _, step in estimator.steps)
    return isinstance(estimator, FrozenEstimator)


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


def unseen_by(name: str) -> str:
    """What a certificate must assume of the frozen part in this parameter."""
    return f"What is frozen in {name!r} learnt nothing from these rows."


def _within(value: Any) -> Iterator[FrozenEstimator]:
    if isinstance(value, FrozenEstimator):
        yield value
    elif isinstance(value, BaseEstimator):
        yield from _within(value.get_params(deep=False))
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
