"""The certificate of a whole pipeline or search."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._fits.record import FitRecord, TableFit, WrappedFit, is_ours, record_of
from .._fits.route import Route, descend, route_to
from .._fits.unchecked import warn_if_unchecked
from .._input.input_warning import warn_of_input
from .._parameters import FRACTION, NONE, one_or_many
from ..bounds import Alternatives, Certificate
from ..bounds._internal import assume, kind_of, replaced
from .places import CERTIFY_WHOLE, Place
from .searches import count_families, is_certified, is_search, levels
from .upstream import Upstream

_ROUTE_GROUPS = (
    " The search kept the groups from its estimator. To pass them on, call "
    "sklearn.set_config(enable_metadata_routing=True), and fit again."
)


def get_certificate(
    fitted: Any, *, delta: float | None = None, independent: Iterable[str] = ()
) -> Certificate:
    """Give the certificate that holds for a whole fitted pipeline or search.

    The ``certificate_`` of an estimator knows nothing of the steps in front of it, or of the
    search that chose it. This function pays for the search, accepts the steps that provably
    leave the bound true, and refuses everything else.

    Parameters
    ----------
    fitted : estimator
        An estimator of this package, alone or within ``Pipeline``, ``FrozenEstimator`` and
        scikit-learn's grid, randomized and halving searches, nested in any order.
    delta : float, optional
        The chance that the bound fails. Fix it before you see any result. By default it is
        the estimator's own, or the smallest that a search tried.
    independent : iterable of str, default=()
        Steps that you vouch work row by row and learnt nothing from these rows, by name or by
        a path such as ``"columns__pca"``. The certificate lists each as an assumption.

    Returns
    -------
    Certificate
        It is about ``fitted.predict``.

    Raises
    ------
    ValueError
        If the bound cannot be shown to hold. The message names the step and the remedy.

    Warns
    -----
    InputWarning
        If a search splits by time, or by groups that its estimator was not given. Either
        suggests rows that are not independent. Also if ``fitted`` is the last step of a pipeline,
        without the steps in front of it.

    Examples
    --------
    ``penalty`` is tuned for free, and the two seeds are paid for:

    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_isca import GreedyTreeISCA, get_certificate
    >>> grid = {"penalty": [0.1, 0.3, 1.0], "random_state": [0, 1]}
    >>> search = GridSearchCV(GreedyTreeISCA(), grid).fit(*load_breast_cancer(return_X_y=True))
    >>> get_certificate(search).ledger[-1]
    Alternatives(what='settings of GridSearchCV', count=2)
    """
    return reach_classifier(fitted, delta=delta, independent=independent).certificate


@dataclass(frozen=True)
class Reached(Route):
    fit: FitRecord
    certificate: Certificate  # of the whole workflow


def reach_classifier(
    fitted: Any, *, delta: float | None = None, independent: Iterable[str] = ()
) -> Reached:
    """``get_certificate``, with the classifier that it found and the way there."""
    (FRACTION | NONE).check("delta", delta)
    reached = _reach(fitted, delta, step_names(independent), is_candidate=False)
    warn_if_unchecked(reached.certificate)
    return reached


def _reach(
    fitted: Any, delta: float | None, independent: tuple[str, ...], *, is_candidate: bool
) -> Reached:
    upstream = Upstream(independent)
    fit, choices = _judge(fitted, upstream)
    if whole_paths := upstream.recurring_paths():
        upstream = Upstream(independent, whole_paths)
        _judge(fitted, upstream)
    # A search may have put another step in the place of one that is vouched for.
    upstream.check_names(may_lack=is_candidate or bool(choices))
    own, route = fit.certificate, route_to(fitted)
    level = min(levels(fitted)) if delta is None else delta
    assumptions = (*_assumptions(own, upstream), *([assume("one_search")] if choices else []))
    if (level, choices, assumptions) != (own.delta, [], own.assumptions):
        own = own.restate(delta=level, alternatives=choices, assumptions=assumptions)
    return Reached(route.classifier, route.front, fit, own)


def bound_scorer(delta: float = 0.05, *, independent: Iterable[str] = ()) -> Callable[..., float]:
    """Make a scorer that prefers the lowest bound.

    Every candidate is recounted at the same level, so a lax ``delta`` in the grid wins nothing.
    The scorer reads no test rows, so one "fold" that holds all the rows is enough. The
    ``best_score_`` of a search is not a bound: ask :func:`get_certificate` for that.

    Parameters
    ----------
    delta : float, default=0.05
        The level at which bounds are compared.
    independent : iterable of str, default=()
        As in :func:`get_certificate`.

    Returns
    -------
    callable
        For ``scoring=``. It returns minus the bound.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_isca import GreedyTreeISCA, bound_scorer, get_certificate
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> rows = list(range(len(y)))
    >>> search = GridSearchCV(
    ...     GreedyTreeISCA(), {"penalty": [0, 0.3, 1]}, scoring=bound_scorer(), cv=[(rows, rows)]
    ... ).fit(X, y)
    >>> get_certificate(search).bound < 0.25
    True
    """
    FRACTION.check("delta", delta)
    return _BoundScorer(float(delta), step_names(independent))


@dataclass(frozen=True, repr=False)
class _BoundScorer:
    delta: float
    independent: tuple[str, ...]

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        return -_reach(estimator, self.delta, self.independent, is_candidate=True).certificate.bound

    def __repr__(self) -> str:
        vouched = f", independent={list(self.independent)}" if self.independent else ""
        return f"bound_scorer(delta={self.delta}{vouched})"


def step_names(independent: Any) -> tuple[str, ...]:
    names = tuple(one_or_many(independent))
    if not all(isinstance(name, str) for name in names):
        raise ValueError(
            f"The 'independent' parameter must list names of steps; got {independent!r:.200}."
        )
    return names


def _judge(fitted: Any, upstream: Upstream) -> tuple[FitRecord, list[Alternatives]]:
    """Accept every stage or raise. Return the classifier's fit, and the choices that led to it."""
    scaler, choices, searches = None, [], []
    for step, path, front in descend(fitted):
        place = Place(path)
        if is_certified(step):
            break
        if type(step) is Pipeline:
            upstream.in_pipeline = True
            upstream.has_steps |= bool(front)
            for name, part in front:
                scaler = upstream.follow(part, upstream.enter(place, name), scaler)
        elif is_search(step):
            if (count := count_families(step, place)) > 1:
                choices.append(Alternatives(f"settings of {type(step).__name__}", count))
            searches.append((step, place))
            upstream.shares_rows = True
        elif type(step) is not FrozenEstimator:
            raise _unknown_classifier(step, place)
        elif upstream.alters_rows:
            raise place.refusal(
                step,
                "was certified on other input than the steps in front may now give it",
                "Fit the steps and the classifier as one pipeline, and freeze that.",
            )
    fit = record_of(step)
    assert fit is not None
    # Only the winner of a search matters here: had another won, it would be judged in its turn.
    if scaler is not None and not (isinstance(fit, TableFit) and fit.survives_rescaling):
        fault = f"may depend on the scales that {scaler!r} learnt from the counted rows"
        if isinstance(fit, WrappedFit):
            raise place.refusal(step, fault, "Move the scaler into the estimator that it wraps.")
        remedy = "Remove the scaler: this estimator takes any scales it needs from reference rows."
        raise place.refusal(
            step, f"{fault}, under this theorem and these settings", remedy, CERTIFY_WHOLE
        )
    upstream.look_inside(fit, place)
    for search, where in searches:
        _warn_of_dependent_rows(search, where, fit)
    return fit, choices


def _warn_of_dependent_rows(search: Any, place: Place, fit: FitRecord) -> None:
    """Only a warning, because independent rows may have a group or a date as well."""
    splitter = type(search.cv).__name__
    lacks_groups = "Group" in splitter and not fit.has_groups
    if lacks_groups or "TimeSeries" in splitter:
        remedy = _ROUTE_GROUPS if lacks_groups else ""
        warn_of_input(
            f"{place.describe(search)} splits by {splitter}. If that is because the rows depend on "
            f"one another, the bound does not hold: it counts each as an independent draw.{remedy}"
        )


def _unknown_classifier(step: Any, place: Place) -> ValueError:
    parts = getattr(step, "steps", ()) if isinstance(step, Pipeline) else ()
    for name, part in parts:
        if hasattr(part, "fit_resample"):
            fault = "resamples the rows, which are then no longer independent draws"
            remedy = "Use class_weight instead."
            return Place((*place.path, name)).refusal(part, fault, remedy, CERTIFY_WHOLE)
    if isinstance(step, (Pipeline, FrozenEstimator)) or is_ours(step):
        fault = "is a subclass, which may fit or predict in another way than its parent"
    elif hasattr(step, "best_params_") or hasattr(step, "cv_results_"):
        fault = "is an unknown kind of search, so the settings it could reach cannot be counted"
    else:
        fault = "has no certificate for its predictions"
    remedy = "Wrap it in HoldoutCertifier, which certifies any classifier, pipeline or search."
    return place.refusal(step, fault, remedy)


def _assumptions(own: Certificate, upstream: Upstream) -> tuple[str, ...]:
    in_front = "nothing_outside" if upstream.in_pipeline else "nothing_upstream"
    judged = {"unchecked_teacher", "unchecked_steps" * upstream.has_steps}
    kept = [text for text in own.assumptions if kind_of(text) not in judged]
    return (
        *replaced(kept, "nothing_upstream", in_front),
        *(assume("vouched_step", name) for name in dict.fromkeys(upstream.vouched)),
        *(assume("scaler_rounding", name) for name in upstream.scalers),
    )
