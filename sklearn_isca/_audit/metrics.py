"""Limits on cost, recall and other metrics, from the training rows or from new ones."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Bools, Floats
from .._compose.certifying import Reached, reach_classifier
from .._input.collections import is_collection
from .._parameters import FRACTION
from .._sampling.groups import draw_representatives, read_groups
from ..bounds import Certificate, lower_limit
from ..bounds._internal import METRICS, Tally, Task, assume, best_constant, state_metrics
from . import counting
from .counting import LabelledTally, Predictions
from .metric_bounds import Baseline, MetricBounds, Statement
from .spread_counting import count_new_rows, count_training_rows, gather_unless_spread
from .subgroups import read_subgroups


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
    request = Request(_metric_names(metrics), pos_label, cost_matrix)
    reached = reach_classifier(model, delta=delta, independent=independent)
    if by is not None or request.metrics != ["error"]:
        _require_weight(reached)
    X, y, by, groups = gather_unless_spread(X, y, by, groups)
    if is_collection(X):
        return bounds_from_fit(count_training_rows(reached, X, y, by), request, reached.certificate)
    recount = reached.classifier._recount(reached.transform(X), y, groups)
    subgroups, cells = read_subgroups(by, X, len(recount.labels))
    tally = Tally.from_rows(
        recount.labels,
        recount.predicted,
        cells=cells,
        counted=recount.counted,
        doubtful=recount.doubtful,
        named=recount.named,
    )
    classes = counting.classes_of(reached.classifier)
    return bounds_from_fit(LabelledTally(tally, classes, subgroups), request, reached.certificate)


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
    request = Request(_metric_names(metrics), pos_label, cost_matrix)
    FRACTION.check("delta", delta)
    reached = counting.reach_if_certified(model)
    X, y, by, groups = gather_unless_spread(X, y, by, groups)
    if is_collection(X):
        counts = count_new_rows(model, reached, X, y, by)
        return bounds_from_new_rows(counts, request, model, reached, delta)
    predictions = Predictions.of(model, X, y)
    counting.refuse_training_rows(reached or counting.reach_unchecked(model), X, y)
    counted = None if groups is None else _one_row_of_each(groups, predictions)
    counts = predictions.tally(*read_subgroups(by, X, len(predictions.true)), counted)
    return bounds_from_new_rows(counts, request, model, reached, delta, groups is not None)


class Request(NamedTuple):
    """What the user asked for. Only ``metrics`` has been checked."""

    metrics: list[str]
    pos_label: Any
    cost_matrix: Any


def bounds_from_fit(
    counts: LabelledTally, request: Request, certificate: Certificate
) -> MetricBounds:
    """``bound_metrics``, once the training rows are counted."""
    counts = counts.ordered(counts.classes)
    task = _task(request, counts.classes, len(counts.classes), certificate)
    log_level = certificate._account().log_level or math.log(certificate.delta)
    statements = _statements(counts, request.metrics, task, log_level)
    if request.metrics == ["error"] and not counts.subgroups:  # every theorem gives this one
        statements[0].update({"limit": certificate.bound, "is_trivial": certificate.bound == 1})
        return _result(counts, task, statements, certificate.delta, certificate.assumptions)
    assumptions = [*certificate.assumptions, assume("blind_questions")]
    return _result(counts, task, statements, certificate.delta, assumptions)


def bounds_from_new_rows(
    counts: LabelledTally,
    request: Request,
    model: Any,
    reached: Reached | None,
    delta: float,
    has_groups: bool = False,
) -> MetricBounds:
    """``audit``, once the new rows are counted."""
    model_classes = counting.classes_of(model)
    counts = counts.ordered(model_classes)
    certificate = None if reached is None else reached.certificate
    task = _task(request, counts.classes, len(model_classes or counts.classes), certificate)
    counting.warn_of_new_classes(counts.classes, model_classes)
    if counting.has_groups(reached) and not has_groups:
        counting.warn_of_forgotten_groups()
    statements = _statements(counts, request.metrics, task, math.log(delta))
    draws = (
        [assume("independent_groups"), assume("draw_acts_as_random")]
        if has_groups
        else [assume("independent_rows")]
    )
    result = _result(
        counts, task, statements, delta, [*draws, assume("unseen_rows"), assume("blind_questions")]
    )
    if certificate is None:
        return replace(result, _is_audit=True)
    tally = counts.tally
    least = lower_limit(tally.total(tally.wrong), tally.total(), math.log(delta))
    return replace(
        result, _is_audit=True, refuted=least > certificate.bound, _certified=certificate.bound
    )


def _metric_names(metrics: Any) -> list[str]:
    is_many = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    names = list(metrics) if is_many else [metrics]
    known = ", ".join(map(repr, METRICS))
    if not names:
        raise ValueError(f"metrics is empty. Choose from {known}.")
    for name in names:
        if not isinstance(name, str) or name not in METRICS:
            raise ValueError(f"Unknown metric {name!r:.80} in metrics. Choose from {known}.")
    return list(dict.fromkeys(map(str, names)))


def _require_weight(reached: Reached) -> None:
    if reached.certificate._account().log_level is not None:
        return
    classifier = reached.classifier
    modes = [
        f'bound="{mode}"'
        for mode in ("full", "waiting_time", "holdout")
        if "bound" in classifier._rules and classifier._rules["bound"].accepts(mode)
    ]
    raise ValueError(
        f"This {type(classifier).__name__} was certified by the {reached.certificate.method!r} "
        "theorem, which covers only the error rate on all rows. For other metrics and for "
        f"subgroups, fit with {' or '.join(modes) or 'HoldoutCertifier'}, or use audit on new rows."
    )


def _one_row_of_each(groups: Any, predictions: Predictions) -> Bools:
    numbers = read_groups(groups, len(predictions.true))
    # A fixed seed would take the same visit of each patient from every sample.
    outcomes = np.append(predictions.true, predictions.wrong()).astype("<i2")
    seed = int.from_bytes(hashlib.sha256(outcomes.tobytes()).digest())
    counted = np.zeros(len(numbers), dtype=bool)
    counted[draw_representatives(numbers, seed)] = True
    return counted


def _task(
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
    needing = [name for name in request.metrics if METRICS[name].needs_positive]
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
        costs = _read_costs(request.cost_matrix, classes[:n_known])
        task = task._replace(costs=costs) if "cost" in request.metrics else task
    if "cost" in request.metrics and len(task.costs) < len(classes):
        raise ValueError(
            "The metric 'cost' needs a cost_matrix, such as [[0, 1], [5, 0]]."
            if request.cost_matrix is None
            else f"y holds the label {classes[n_known]!r}, which is not among the model's classes, "
            "so cost_matrix has no cost for it."
        )
    return task


def _read_costs(cost_matrix: Any, classes: Sequence[Any]) -> Floats:
    layout = (
        f"It needs a row for each true class and a column for each prediction, in the order "
        f"{classes!r:.200}."
    )
    axes = getattr(cost_matrix, "axes", ())
    if len(axes) == 2 and all(set(axis) == set(classes) for axis in axes):
        cost_matrix = cost_matrix.loc[list(classes), list(classes)]  # pandas, labelled by class
    try:
        costs = np.array(cost_matrix, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"cost_matrix must be a square table of numbers. {layout}") from None
    if costs.shape != (len(classes), len(classes)):
        raise ValueError(f"cost_matrix has the shape {costs.shape}. {layout}")
    if not np.isfinite(costs).all():
        raise ValueError("cost_matrix has an entry that is missing or infinite.")
    if (costs < 0).any():
        raise ValueError(
            "cost_matrix has a negative entry. Add a constant to every entry, and subtract it "
            "from the limit."
        )
    return costs


def _statements(
    counts: LabelledTally, metrics: Sequence[str], task: Task, log_level: float
) -> list[Statement]:
    statements = []
    for name, found in state_metrics(counts.tally, metrics, task, log_level, len(counts.subgroups)):
        is_upper = METRICS[name].is_upper
        trivial = task.costs.max() if name == "cost" else float(is_upper)
        entries = zip([(), *counts.subgroups], *(part.tolist() for part in found), strict=True)
        statements += [
            Statement(
                metric=name,
                subgroup=subgroup,
                estimate=None if math.isnan(estimate) else estimate,
                side="upper" if is_upper else "lower",
                limit=limit,
                rows=rows,
                is_trivial=bool(limit == trivial),
            )
            for subgroup, limit, estimate, rows in entries
        ]
    return statements


def _result(
    counts: LabelledTally,
    task: Task,
    statements: Sequence[Statement],
    delta: float,
    assumptions: Sequence[str],
) -> MetricBounds:
    tally, classes = counts.tally.where(~counts.tally.named), [*counts.classes, None]
    baseline = None
    if len(task.costs):
        place, cost = best_constant(tally, task.costs)
        baseline = Baseline(prediction=classes[place], cost=cost)
    fields = (tally.cell, tally.true, tally.predicted, tally.doubtful, tally.count)
    entries = sorted(zip(*(field.tolist() for field in fields), strict=True))
    return MetricBounds(
        delta=float(delta),
        n_samples=tally.total(),
        counts=tuple(
            {
                "subgroup": counts.subgroups[cell] if counts.subgroups else (),
                "true": classes[true],
                "predicted": classes[predicted],
                "in_doubt": in_doubt,
                "rows": rows,
            }
            for cell, true, predicted, in_doubt, rows in entries
        ),
        assumptions=tuple(assumptions),
        classes=tuple(counts.classes),
        pos_label=classes[task.positive],
        cost_matrix=task.costs.tolist() or None,
        baseline=baseline,
        _statements=tuple(statements),
    )
