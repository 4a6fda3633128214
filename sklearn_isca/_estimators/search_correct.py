"""Certify any classifier by fitting it on its own mistakes."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from .. import _parameters as rules
from .._arrays import Bools, Ints
from .._input.containers import take_rows
from .._learners.mistake_driven import loop
from .._learners.mistake_driven.refit import Refit
from .._sampling.row_split import RowDraw, stream_order
from .._sampling.sizes import auto_reference_size, reference_rows
from .base.fit_parameters import take_fit_parameters
from .base.progress import progress_of
from .base.wrapper import WrapperClassifier

_CHECKPOINTS = 8
_CHUNK_ROWS = 2048


class SearchCorrectClassifier(WrapperClassifier):
    """Certify any classifier without a hold-out, by fitting it on its own mistakes.

    The estimator is fitted on a few reference rows. Some of the rows that it gets wrong are
    picked at random and added, and it is fitted afresh; the batches grow. A picked row costs
    the bound as much as one error. This suits classes that can be nearly separated, and
    estimators that learn from hard rows, such as support vector machines, which then see
    only a small part of the table. If you can afford to fit on most of it,
    :class:`HoldoutCertifier` is usually more accurate and tighter.

    Parameters
    ----------
    estimator : classifier
        A classifier or pipeline. Rows of ``X`` are handed to it untouched.
        A ``FrozenEstimator`` within it is never refitted, so it must have learnt from other rows.
    delta : float, default=0.05
        The chance that the bound fails.
    penalty : float, default=0.8
        Chooses the fit that is kept: the one with the least
        ``error + penalty * (bound - error)``. 1 seeks the lowest bound, 0 the closest fit.
        It never enters the bound, and tuning it on the same rows costs nothing.
    max_updates : "auto" or int, default="auto"
        The most rows that are picked, in all batches together. ``"auto"`` is a quarter of
        the rows, and at least 64.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, the first fit is handed. They are drawn at random, and
        the bound does not count them. While the estimator refuses so few with a ``ValueError``,
        random rows are added, at the price of picks.
    random_state : int, RandomState or None, default=0
        Draws the reference rows and the picks, and seeds the parts of ``estimator`` that have
        no seed.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of ``estimator``, which the bound is about. If its rows all have one
        class, a constant classifier stands in.
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its ledger.
    support_ : ndarray of int
        The numbers of the rows that ``estimator_`` was fitted on: reference rows, then picks.
    n_updates_ : int
        How many of them were picked.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``.
    n_features_in_ : int
        The number of columns, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if these are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> from sklearn_isca import SearchCorrectClassifier
    >>> model = SearchCorrectClassifier(make_pipeline(StandardScaler(), SVC(C=10)))
    >>> model.fit(*load_breast_cancer(return_X_y=True)).generalization_bound_ < 0.12
    True
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **WrapperClassifier._rules,
        "penalty": rules.number(0),
        "max_updates": rules.one_of("auto") | rules.integer(1),
        "reference_size": rules.one_of("auto") | rules.integer(0) | rules.FRACTION,
        "verbose": rules.integer(0) | rules.BOOLEAN,
    }

    def __init__(
        self,
        estimator: Any,
        *,
        delta: float = 0.05,
        penalty: float = 0.8,
        max_updates: str | int = "auto",
        reference_size: str | float = "auto",
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.delta = delta
        self.penalty = penalty
        self.max_updates = max_updates
        self.reference_size = reference_size
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Any, y: Any, draw: RowDraw, params: Any = None) -> None:
        given = self._read_training(X, y, draw)
        split = draw.split(given, self._n_reference)
        # The theorem lets the learner see one row of each counted group, and no other.
        usable, reference = split.usable_rows()
        X = given.X if split.groups is None else take_rows(given.X, usable)
        labels, counted, n_rows = given.labels[usable], split.counted[usable], len(usable)
        params, seed = take_fit_parameters(params, usable, given.n_rows), split.search_seed

        def mistakes(fitted: Any, rows: Ints | None) -> Bools:
            if rows is None:
                return np.asarray(self._predict_copies(fitted, X) != labels)
            return np.asarray(self._predict_places(fitted, take_rows(X, rows)) != labels[rows])

        learner = Refit(
            lambda rows: self._fit_working_clone(X, labels, rows, seed + 1, params),
            mistakes,
            reference,
            loop.Stream(stream_order(counted, seed, split.order_seed), _CHUNK_ROWS),
        )
        most = max(n_rows // 4, 64) if isinstance(self.max_updates, str) else self.max_updates
        checkpoints = loop.plan_checkpoints(
            int(min(most, n_rows)), ratio=2, length=_CHECKPOINTS, has_start=len(reference) > 0
        )
        selector = loop.CheckpointSelector(
            counted,
            "compression",
            len(checkpoints),
            self.delta,
            has_learnt_start=len(reference) > 0,
        )
        step, _ = selector.keep_best(
            learner.steps(checkpoints), float(self.penalty), progress_of(self)
        )

        predicted = self._predict_copies(step.model, X)
        self._keep(step.model, X, predicted)
        self.support_ = usable[np.append(reference, step.picked)]
        self.n_updates_ = len(step.picked)
        ledger = selector.ledger(step, (predicted != labels)[selector.used(step)])
        predicted = predicted[counted][np.argsort(usable[counted])]
        self.certificate_ = self._certify_wrapped(ledger, given, split, predicted, params)

    def _n_reference(self, n_rows: int) -> int:
        return reference_rows(self.reference_size, n_rows, auto_reference_size(n_rows))

    def _fit_working_clone(self, X: Any, labels: Ints, rows: Ints, seed: int, params: Any) -> Any:
        """Some estimators find only in ``predict`` that they were handed too few rows."""
        fitted = self._fit_clone(X, labels, rows, seed, params)
        fitted.predict(take_rows(X, rows[:1]))
        return fitted
