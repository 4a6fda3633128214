"""Hand rows and fit parameters on to a wrapped estimator, in the containers that they came in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter

from ..._arrays import Ints


def indexable(X: Any) -> Any:
    """``X`` in a form that ``take_rows`` accepts."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if hasattr(X, "__array__") and not hasattr(X, "__getitem__"):
        return np.asarray(X)
    if not _has_rows(X):
        raise TypeError(
            f"X must be an array, a data frame or a list of rows, not {type(X).__name__}."
        )
    return X if hasattr(X, "shape") or isinstance(X, (list, tuple)) else list(X)


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows, in the same container.

    An estimator may overwrite its input, so each copy serves one call.
    """
    if isinstance(X, (list, tuple)):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.iloc[rows].copy() if len(rows) == len(X) else X.iloc[rows]  # all may be a view
    return X.take(rows) if is_arrow(X) else X[rows]


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


def is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow")


def route_fit_parameters(wrapper: Any, groups: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """What the wrapped estimator's ``fit`` is to get. It gets ``groups`` only if it uses them."""
    for name, value in params.items():
        if name.endswith("__groups") and value is not groups:
            raise ValueError(
                f"{name} would give the groups to that step alone, and the bound would count "
                "their rows as independent. Pass groups=..., which reaches the step as well."
            )
    if get_config()["enable_metadata_routing"]:
        grouping = {} if groups is None else {"groups": groups}
        return dict(process_routing(wrapper, "fit", **params, **grouping).estimator.fit)
    names = () if groups is None else _names_for_groups(wrapper.estimator)
    return {**params, **dict.fromkeys(names, groups)}


def take_fit_parameters(params: Mapping[str, Any], rows: Ints, n_rows: int) -> dict[str, Any]:
    """Cut down the parameters that have a value for each of ``n_rows``, as scikit-learn does."""
    return {
        name: take_rows(indexable(value), rows)
        if _has_rows(value) and count_rows(value) == n_rows
        else value
        for name, value in params.items()
    }


def _names_for_groups(estimator: Any) -> list[str]:
    """The parameters of its ``fit`` that want the groups, without metadata routing."""
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return [f"{name}__{own}" for name, step in steps for own in _names_for_groups(step)]
    splitter = getattr(estimator, "cv", None)
    if hasattr(splitter, "get_metadata_routing") and hasattr(estimator, "refit"):  # a search
        return list(get_routing_for_object(splitter).consumes("split", ["groups"]))
    return ["groups"] if has_fit_parameter(estimator, "groups") else []


def _has_rows(value: Any) -> bool:
    is_sized = len(value.shape) > 0 if hasattr(value, "shape") else hasattr(value, "__len__")
    return (
        is_sized and hasattr(value, "__getitem__") and not isinstance(value, (str, bytes, Mapping))
    )
