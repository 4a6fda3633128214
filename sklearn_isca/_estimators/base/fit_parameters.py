"""Hand the parameters of a fit on to a wrapped estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter

from ..._arrays import Ints
from ..._input.containers import count_rows, has_rows, indexable, take_rows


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
        if has_rows(value) and count_rows(value) == n_rows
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
