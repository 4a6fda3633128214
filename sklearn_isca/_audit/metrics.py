"""Limits on cost, recall and other metrics, from the training rows or from new ones."""

from collections.abc import Iterable
from typing import Any

from .._compose.certifying import reach_classifier
from .._parameters import FRACTION
from .counting import Rows, count_new_rows, count_training_rows
from .metric_bounds import MetricBounds
from .models import cover_of, reach_if_certified, require_weight
from .request import Request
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
    two_sided: bool = False,
    bands: Any = None,
    versus: Any = None,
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
        The rows that it was fitted on, in the same order. A data frame may have further columns.
    y : array-like of shape (n_samples,)
        Their labels.
    metrics : iterable of str, default=("error",)
        ``"error"``, ``"cost"`` and ``"brier"`` get upper limits. ``"recall"``, ``"specificity"``,
        ``"precision"``, ``"npv"``, ``"balanced_accuracy"``, ``"selection_rate"`` and ``"auc"``
        get lower limits.
    pos_label : label, optional
        The positive class, which is set against all the others. By default that of a scorecard or
        a certified threshold, or else the second of two. Of more, each is the positive one in turn.
    cost_matrix : array-like of shape (n_classes, n_classes), optional
        For ``"cost"``. ``cost_matrix[i][j]`` is the cost, at least 0, of predicting
        ``classes_[j]`` for a row of ``classes_[i]``. By default the model's own.
    by : array-like, data frame, column name, or a list of those, optional
        Each value, or each combination of values of several columns, is a subgroup that gets
        limits of its own. Missing values form a subgroup too.
    two_sided : bool, default=False
        Whether to limit each metric on its favourable side too, as gaps and ratios need.
    bands : True or list of float, optional
        The inner edges of bands of the predicted probability of ``pos_label``, chosen without
        looking at these rows. The true risk in each band gets two limits. An edge belongs to the
        band above it. ``True`` stands for a scorecard's own bands, or else for 0.01, 0.02, 0.05,
        0.1, 0.2, 0.3, 0.5, 0.7 and 0.9.
    versus : classifier, optional
        A rival that learnt nothing from these rows. Each metric gets two limits on the
        difference between the models. Each model is given only its own ``feature_names_in_``.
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
        If these are not the rows of the fit, or if the model's theorem does not cover what is
        asked. Scores and probabilities mostly need a hold-out. The message names a mode that does.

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
    reached = reach_classifier(model, delta=delta, independent=independent)
    request = Request.read(model, metrics, pos_label, cost_matrix, two_sided, bands, versus)
    has_brier = any(metric.reads == "probability" for metric in request.metrics)
    cover = cover_of(reached, request.readings, has_brier)
    if by is not None or not request.is_only_error:
        require_weight(reached)
    counts = count_training_rows(model, reached, request, Rows.read(X, y, by, groups))
    return bounds_from_fit(counts, request, reached, cover)


def audit(
    model: Any,
    X: Any,
    y: Any,
    metrics: Iterable[str] = ("error",),
    *,
    pos_label: Any = None,
    cost_matrix: Any = None,
    by: Any = None,
    two_sided: bool = False,
    bands: Any = None,
    versus: Any = None,
    prevalence: Any = None,
    groups: Any = None,
    delta: float = 0.05,
) -> MetricBounds:
    """Give limits on several metrics of any classifier, from rows that it never saw.

    All the limits hold together with probability at least ``1 - delta``. If the model has a
    certificate, the result's ``refuted`` says whether these rows contradict it.

    Parameters
    ----------
    model : classifier
        Anything with ``predict``, such as a :class:`LoggedClassifier`. It must not have been
        fitted, tuned or chosen on these rows. An answer that is no class counts as an error.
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
    two_sided : bool, default=False
        As in :func:`bound_metrics`.
    bands : True or list of float, optional
        As in :func:`bound_metrics`.
    versus : classifier, optional
        As in :func:`bound_metrics`.
    prevalence : dict, optional
        Each class's share of the population, for a sample that was drawn class by class. All
        estimates and limits are then about that population. It cannot be combined with ``by``.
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
        If the model ends in an estimator of this package, and these are its training rows, in
        any order. Other overlap with the training rows cannot be seen.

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
    FRACTION.check("delta", delta)
    reached = reach_if_certified(model)
    asked = metrics, pos_label, cost_matrix, two_sided, bands, versus, prevalence
    request = Request.read(model, *asked)
    if prevalence is not None and by is not None:
        raise ValueError(
            "by cannot be combined with prevalence, since a subgroup has other shares of the "
            "classes than the population. Audit each subgroup with its own shares, or leave "
            "prevalence out for recall and balanced accuracy, which do not depend on it."
        )
    counts = count_new_rows(model, request, Rows.read(X, y, by, groups))
    return bounds_from_new_rows(counts, request, model, reached, delta, groups is not None)
