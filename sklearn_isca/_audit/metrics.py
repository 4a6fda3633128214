"""Limits on cost, recall and other metrics, from the training rows or from new ones."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._compose.certifying import Reached, reach_classifier
from .._parameters import FRACTION
from .counting import Rows, count_new_rows, count_training_rows
from .metric_bounds import MetricBounds
from .models import reach_if_certified
from .request import Request, metric_names
from .stating import bounds_from_fit, bounds_from_new_rows


def bound_metrics(
    model: Any,
    X: Any,
    y: Any,
    metrics: Iterable[str] = ("error",),
    *,
    pos_label: Any = None,
    cost_matrix: Any = None,
    by: Any = None,
    groups: Any = None,
    delta: float | None = None,
    independent: Iterable[str] = (),
) -> MetricBounds:
    """Give limits on several metrics, overall and by subgroup, from the training rows.

    All the limits hold together with probability at least ``1 - delta``, so each is a little
    wider the more you ask for. No test set is needed.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, or a pipeline or search that
        :func:`get_certificate` accepts.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows that it was fitted on, in the same order.
    y : array-like of shape (n_samples,)
        Their labels.
    metrics : iterable of str, default=("error",)
        ``"error"`` and ``"cost"`` get upper limits. ``"recall"``, ``"specificity"``,
        ``"precision"``, ``"npv"`` and ``"balanced_accuracy"`` get lower limits.
    pos_label : label, optional
        The positive class, which is set against all the others. By default the second of two.
    cost_matrix : array-like of shape (n_classes, n_classes), optional
        For ``"cost"``. ``cost_matrix[i][j]`` is the cost, at least 0, of predicting
        ``classes_[j]`` for a row of ``classes_[i]``.
    by : array-like, data frame, column name, or a list of those, optional
        Each value, or each combination of values of several columns, is a subgroup that gets
        limits of its own. Missing values form a subgroup too.
    groups : array-like of shape (n_samples,), optional
        The groups that were passed to ``fit``, if any.
    delta : float, optional
        The chance that any limit fails. By default that of the model's certificate.
    independent : iterable of str, default=()
        As in :func:`get_certificate`.

    Returns
    -------
    MetricBounds
        The limits, with their estimates, counts and assumptions.

    Raises
    ------
    ValueError
        If these are not the rows of the fit, or if the model's theorem covers only its error
        rate. The message then names a mode that covers more.

    See Also
    --------
    audit : The same from new rows, for any classifier.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_isca import GreedyTreeISCA, bound_metrics
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> tree = GreedyTreeISCA().fit(X, y)
    >>> bounds = bound_metrics(tree, X, y, ["recall", "specificity"], pos_label=0)
    >>> 0.5 < bounds["recall"] < bounds.estimates["recall"]
    True
    """
    request = Request(metric_names(metrics), pos_label, cost_matrix)
    reached = reach_classifier(model, delta=delta, independent=independent)
    if by is not None or request.metrics != ["error"]:
        _require_weight(reached)
    counts = count_training_rows(reached, Rows.read(X, y, by, groups))
    return bounds_from_fit(counts, request, reached.certificate)


def audit(
    model: Any,
    X: Any,
    y: Any,
    metrics: Iterable[str] = ("error",),
    *,
    pos_label: Any = None,
    cost_matrix: Any = None,
    by: Any = None,
    groups: Any = None,
    delta: float = 0.05,
) -> MetricBounds:
    """Give limits on several metrics of any classifier, from rows that it never saw.

    All the limits hold together with probability at least ``1 - delta``. If the model has a
    certificate, the result's ``refuted`` says whether these rows contradict it.

    Parameters
    ----------
    model : classifier
        Anything with ``predict``. It must not have been fitted, tuned or chosen on these rows.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        Independent draws from the population of interest.
    y : array-like of shape (n_samples,)
        Their labels.
    metrics : iterable of str, default=("error",)
        As in :func:`bound_metrics`.
    pos_label : label, optional
        As in :func:`bound_metrics`.
    cost_matrix : array-like of shape (n_classes, n_classes), optional
        As in :func:`bound_metrics`.
    by : array-like, data frame, column name, or a list of those, optional
        As in :func:`bound_metrics`.
    groups : array-like of shape (n_samples,), optional
        Rows with the same value may depend on each other. One random row of each group is
        counted, and the limits are about a random row of a new group.
    delta : float, default=0.05
        The chance that any limit fails.

    Returns
    -------
    MetricBounds
        The limits, with their estimates, counts and assumptions.

    Raises
    ------
    ValueError
        If the model ends in an estimator of this package, and these are its training rows in
        their order. Other overlap with the training rows cannot be seen.

    See Also
    --------
    ErrorMonitor : For batches that keep arriving.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import train_test_split
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_isca import audit
    >>> X, X_new, y, y_new = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    >>> round(audit(GaussianNB().fit(X, y), X_new, y_new)["error"], 3)
    0.107
    """
    request = Request(metric_names(metrics), pos_label, cost_matrix)
    FRACTION.check("delta", delta)
    reached = reach_if_certified(model)
    counts = count_new_rows(model, Rows.read(X, y, by, groups))
    return bounds_from_new_rows(counts, request, model, reached, delta, groups is not None)


def _require_weight(reached: Reached) -> None:
    if reached.certificate._account().log_level is not None:
        return
    fit = reached.fit
    modes = [
        f'bound="{mode}"'
        for mode in ("full", "waiting_time", "holdout")
        if "bound" in fit.rules and fit.rules["bound"].accepts(mode)
    ]
    raise ValueError(
        f"This {fit.name} was certified by the {reached.certificate.method!r} "
        "theorem, which covers only the error rate on all rows. For other metrics and for "
        f"subgroups, fit with {' or '.join(modes) or 'HoldoutCertifier'}, or use audit on new rows."
    )
