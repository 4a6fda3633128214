"""Count what a search could have chosen.

Candidates that differ only in free parameters form a family: one event makes all their bounds
true. A search over ``M`` families is paid for by dividing ``delta`` by ``M``. Everything here
reads the settings alone, never a score, so the families are fixed before the rows are seen.
"""

import pickle
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, TypeGuard

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimators.base import CertifiedClassifier
from .._fits.route import descend
from .._parameters import FRACTION
from .places import Place

# By name, because importing the halving searches would switch an experimental feature on.
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}
_PLAIN = (type(None), bool, int, float, str, bytes)


def is_search(estimator: Any) -> bool:
    kind = type(estimator)
    return kind.__name__ in _SEARCHES and kind.__module__.startswith("sklearn.model_selection.")


def is_certified(estimator: Any) -> TypeGuard[CertifiedClassifier]:
    """A subclass from elsewhere may predict with another classifier than it certifies."""
    is_ours = type(estimator).__module__ == "sklearn_isca"
    return is_ours and isinstance(estimator, CertifiedClassifier)


def count_families(search: Any, place: Place) -> int:
    """Check that a fitted search can be counted, and count it."""
    check_is_fitted(search)
    if not search.refit or not hasattr(search, "best_estimator_"):
        raise place.refusal(
            search, "was not refitted, so it holds no classifier to certify", "Set refit=True."
        )
    if _list_depends_on_labels(search):
        raise place.refusal(
            search,
            "took its number of candidates from the labels, so its choice cannot be counted",
            "Set n_candidates or min_resources to an integer.",
        )
    try:
        candidates = list(_candidates(search, _settings(search)))
        (winner,) = _candidates(search, [search.best_params_])
    except (ValueError, AttributeError):  # the settings no longer fit the estimator
        winner = None
    if _outline(winner) != _outline(search.best_estimator_):
        raise place.refusal(
            search,
            "was changed after its fit, so its choice cannot be counted",
            "Fit it again, and leave it and its best_estimator_ as they are.",
        )
    return len(set(map(_family, candidates)))


def levels(estimator: Any) -> Iterator[float]:
    """Every ``delta`` that the final classifier has, or could have had."""
    for step, *_ in descend(estimator):
        if is_search(step):
            for candidate in _candidates(step, _settings(step)):
                yield from levels(candidate)
            return
    if is_certified(step) and FRACTION.accepts(level := vars(step).get("certificate_", step).delta):
        yield float(level)


def _settings(search: Any) -> Iterable[dict[str, Any]]:
    """Every setting that the search could have refitted."""
    if not hasattr(search, "cv_results_"):  # it is itself a candidate of another search
        if hasattr(search, "param_grid"):
            return list(ParameterGrid(search.param_grid))
        raise ValueError(
            f"A {type(search).__name__} within another search keeps no record of every delta "
            "that it tried. Pass delta to get_certificate."
        )
    # From scikit-learn 1.10, a halving search's `cv_results_` holds its last round alone.
    results = getattr(search, "all_cv_results_", search.cv_results_)
    if not hasattr(search, "n_candidates_"):
        return list(results["params"])
    # Halving keeps some of its first round, and ends at a resource that was fixed beforehand.
    first = [results["params"][index] for index in np.flatnonzero(results["iter"] == 0)]
    if len(first) != search.n_candidates_[0]:
        raise ValueError(f"The {type(search).__name__} keeps no full record of its first round.")
    last = {} if search.resource == "n_samples" else {search.resource: search.n_resources_[-1]}
    return [{**setting, **last} for setting in first]


def _list_depends_on_labels(search: Any) -> bool:
    """With its defaults, HalvingRandomSearchCV draws fewer candidates for more classes."""
    if getattr(search, "n_candidates", None) != "exhaust":
        return False
    grids = search.param_distributions
    names = [name for grid in (grids if isinstance(grids, list) else [grids]) for name in grid]
    families = {_family(candidate) for candidate in _candidates(search, _settings(search))}
    only_penalty = len(families) == 1 and all(name.split("__")[-1] == "penalty" for name in names)
    is_by_classes = search.min_resources == "smallest" and search.resource == "n_samples"
    return is_by_classes and not only_penalty


def _candidates(search: Any, settings: Iterable[dict[str, Any]]) -> Iterator[Any]:
    for setting in settings:
        yield clone(search.estimator).set_params(**clone(setting, safe=False))


def _family(candidate: Any) -> object:
    """Equal for two unfitted candidates only if they differ in free parameters alone.

    A ``random_state`` of ``None`` parts no family: only the refit is certified, and its draw is
    made after the choice, the same whichever candidate won. Nor does ``delta``: it only steers a
    fit, and the winner's ledger is counted again at one fixed level.

    Which parameters are free depends on the other settings, so each candidate is asked for
    itself, and two share a family only if they agree on what is paid as well as on its values.
    """
    if type(candidate) is Pipeline:
        return _fingerprint(candidate.steps[:-1]), _family(candidate.steps[-1][1])
    if type(candidate) is GridSearchCV:
        return frozenset(map(_family, _candidates(candidate, _settings(candidate))))
    if is_certified(candidate) and _is_valid(candidate):
        free = candidate._free_parameters() | {"delta"}
        paid = {name: value for name, value in vars(candidate).items() if name not in free}
        return type(candidate), _fingerprint(paid)
    return _fingerprint(candidate)


def _is_valid(candidate: Any) -> bool:
    return all(rule.accepts(getattr(candidate, name)) for name, rule in candidate._rules.items())


def _fingerprint(value: Any) -> object:
    """Equal only for values that act alike. When in doubt it differs, which only costs."""
    if type(value) in _PLAIN:
        return repr(value)
    if type(value) in (list, tuple):
        return type(value), *map(_fingerprint, value)
    if type(value) is dict:
        return dict, *map(_fingerprint, value.items())
    if isinstance(value, (FrozenEstimator, FunctionType, type)):  # clones share these
        return id(value)
    if isinstance(value, BaseEstimator):
        return type(value), _fingerprint(vars(value))
    try:
        return type(value), joblib.hash(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return object()


def _outline(value: Any) -> Any:
    """The plain settings of an estimator and its parts, which fitting leaves as they are."""
    if type(value) in _PLAIN or isinstance(value, np.generic):
        return repr(value)
    if type(value) in (list, tuple):
        return list(map(_outline, value))
    if type(value) is dict:
        return list(map(_outline, value.items()))
    if type(value) is Pipeline:
        return _outline(value.steps)
    if is_certified(value) or is_search(value):
        return type(value), _outline(value.get_params(deep=False))
    return type(value)
