"""The walk from a workflow, through pipelines, searches and frozen parts, to its classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._input.containers import copy_rows
from .._spread.partitions import Partitions
from .record import FitRecord, WrappedFit, record_of


class Stage(NamedTuple):
    estimator: Any
    path: tuple[str, ...]  # the names of the pipelines' steps that lead to it
    steps: Sequence[tuple[str, Any]] = ()  # of a pipeline, all but the last


def descend(model: Any) -> Iterator[Stage]:
    """``model``, and then each estimator within it to which ``predict`` is handed on."""
    path: tuple[str, ...] = ()
    while True:
        if isinstance(model, Pipeline):
            *steps, (name, last) = model.steps
            yield Stage(model, path, steps)
            model, path = last, (*path, name)
        else:
            yield Stage(model, path)
            inner = "estimator" if isinstance(model, FrozenEstimator) else "best_estimator_"
            if not hasattr(model, inner):
                return
            model = getattr(model, inner)


@dataclass(frozen=True)
class Route:
    classifier: Any  # the last stage
    front: tuple[Any, ...]  # the transformers before it, in order
    fit: FitRecord | None  # if it is one of ours

    def transform(self, X: Any) -> Any:
        """The rows as the classifier gets them. A step may overwrite its input, but not ``X``."""
        if not self.front:
            return X
        if isinstance(X, Partitions):
            return X.map(lambda _, piece: self.transform(piece))
        X = copy_rows(X)
        for step in self.front:
            X = step.transform(X)
        return X


def route_to(model: Any) -> Route:
    """It does not judge the steps on the way, as ``get_certificate`` does."""
    stages = list(descend(model))
    # "passthrough" has no transform, nor has a resampler, which `predict` skips.
    front = [step for stage in stages for _, step in stage.steps if hasattr(step, "transform")]
    return Route(stages[-1].estimator, tuple(front), record_of(stages[-1].estimator))


def refuse_training_rows(model: Any, X: Any, y: Any, role: str = "the model") -> None:
    """An estimator of this package knows its rows, in any order, also where a wrapper holds it."""
    route = route_to(model)
    while (fit := route.fit) is not None:
        if fit.may_be_fitted_on(y) and _shows_rows(route, fit, X, y):
            raise ValueError(
                f"These are the rows that {role} was fitted on, so they are no fair test of the "
                f"{fit.name}. Pass rows that it never saw. For its own rows, use bound_metrics."
            )
        inner = route_to(fit.wrapped if isinstance(fit, WrappedFit) else None)
        route = replace(inner, front=route.front + inner.front)


def _shows_rows(route: Route, fit: FitRecord, X: Any, y: Any) -> bool:
    try:
        return fit.was_fitted_on(route.transform(X), y, in_any_order=True)
    except (TypeError, ValueError):  # rows that it cannot read are not its own
        return False


def refuse_rows_of_frozen_parts(estimator: Any, X: Any, y: Any) -> None:
    parts = [estimator] if is_frozen(estimator) else [p for _, p in frozen_parts(estimator, "")]
    for part in parts:
        refuse_training_rows(part, X, y)


def last_step(estimator: Any) -> Any:
    stages = (stage.estimator for stage in descend(estimator))
    return next(step for step in stages if not isinstance(step, Pipeline))


def is_frozen(estimator: Any) -> bool:
    """Whether a fit would change nothing in it."""
    if isinstance(estimator, Pipeline):
        return all(step in (None, "passthrough") or is_frozen(step) for _, step in estimator.steps)
    return _is_frozen_part(estimator)


def is_log(estimator: Any) -> bool:
    """Whether it is a ``LoggedClassifier``."""
    return hasattr(type(estimator), "_reads_a_log")


def _is_frozen_part(value: Any) -> bool:
    return isinstance(value, FrozenEstimator) or is_log(value)


def frozen_parts(estimator: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each with the name of the parameter that holds it, where ``path`` names ``estimator``."""
    if _is_frozen_part(estimator):
        yield path, estimator
        return
    parameters = estimator.get_params(deep=True)
    seen = {id(value) for value in parameters.values()}
    for name, value in parameters.items():
        if _is_frozen_part(value):
            yield f"{path}__{name}", value
        elif not isinstance(value, BaseEstimator):  # a search's grid may hold whole steps
            yield from (
                (f"{path}__{name}", part) for part in _within(value) if id(part) not in seen
            )


def _within(value: Any) -> Iterator[Any]:
    if _is_frozen_part(value):
        yield value
    elif isinstance(value, BaseEstimator):
        yield from _within(value.get_params(deep=False))
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
