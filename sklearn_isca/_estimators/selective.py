"""Accept the predictions whose error rate is certified, and refer the other rows."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .._arrays import Bools, Floats
from .._fits.record import Target, WrappedFit
from .._fits.unchecked import own_bound
from .._input.containers import take_rows
from .._parameters import FRACTION, Constraint
from .._sampling.row_split import RowDraw
from ..bounds import Shortlist
from ..bounds._internal import limit_selected_error, limit_selected_share, rounded_down, select
from .base.scoring_wrapper import ScoringWrapper, class_scores


class SelectiveClassifier(ScoringWrapper):
    """Accept only the predictions that are sure enough for a certified error rate.

    It fits ``estimator`` on some of the rows, and the others choose how sure it must be. With
    probability at least ``1 - delta``, the true error rate among the rows that :meth:`accepts`
    is at most ``max_error``. Refer the other rows to a person or to another test. If no
    threshold can be certified, it warns and accepts no row.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search, for any number of classes. A row's confidence is its
        highest probability, or else its highest value of ``decision_function`` (the absolute
        value, for two classes).
    max_error : float, default=0.05
        The highest error rate that is acceptable among the accepted rows.
    delta : float, default=0.05
        The chance that this fails, and likewise each of the fitted bounds.
    holdout_size : "auto", int or float, default="auto"
        How many rows are held out, or what share. ``"auto"`` is as in :class:`HoldoutCertifier`.
    random_state : int, RandomState or None, default=0
        Picks the held-out rows, and seeds the parts of ``estimator`` that have no seed.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of ``estimator``.
    threshold_ : float
        A row is accepted if its confidence is at least this. It is ``-inf`` if every row is
        accepted, and ``inf`` if none is.
    coverage_bound_ : float
        A lower limit on the share of rows that are accepted: a separate statement at the same
        level.
    target_met_ : bool
        Whether the held-out rows certified a threshold.
    generalization_bound_ : float
        A limit on the error rate of ``predict`` over all rows, accepted or not.
    certificate_ : Certificate
        The claim about that error rate, its assumptions and its account.
    class_bounds_ : ndarray of shape (n_classes,)
        A limit on each class's miss rate over all rows.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``.
    n_features_in_ : int
        The number of columns, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (``n_features_in_``,)
        Their names, if these are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn_isca import SelectiveClassifier
    >>> model = SelectiveClassifier(LinearDiscriminantAnalysis(), max_error=0.03)
    >>> model.fit(*load_digits(return_X_y=True)).coverage_bound_ > 0.7
    True
    """

    _rules: ClassVar[dict[str, Constraint]] = {**ScoringWrapper._rules, "max_error": FRACTION}

    coverage_bound_: float = own_bound()

    def __init__(
        self,
        estimator: Any,
        *,
        max_error: float = 0.05,
        delta: float = 0.05,
        holdout_size: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.max_error = max_error
        self.delta = delta
        self.holdout_size = holdout_size
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, draw: RowDraw, params: Any = None) -> None:
        rows = self._read_training(X, y, draw)
        X, labels = rows.X, rows.labels
        fitted, split, held = self._hold_out(rows, draw, self.holdout_size, params)
        predicted, confidence = labels[:0], np.zeros(0)
        if len(held):
            predicted = self._predict_places(fitted, take_rows(X, held))
            confidence = _confidence(fitted, take_rows(X, held))
        self._keep(fitted, X, predicted, held)

        wrong, log_delta = predicted != labels[held], self._log_delta(split)
        order = split.shuffled()  # the pilot rows are picked by their places
        found = limit_selected_error(
            confidence[order], wrong[order], float(self.max_error), log_delta
        )
        self.threshold_, self.target_met_ = found.value, found.is_met
        self.coverage_bound_ = limit_selected_share(
            confidence, found.value, log_delta, pools=split.is_keyed
        )
        # `predict` does not read the threshold, so its bound does not pay for it.
        ledger = [Shortlist("models on the list")]
        self.certificate_ = self._certify_wrapped(ledger, rows, split, predicted, params)
        if not found.is_met:
            self._warn_of_missed_target(found, split, self._target())

    def _target(self) -> Target:
        max_error = float(self._settings_["max_error"])
        limits = [
            f"the error rate of the accepted rows is at most {max_error}",
            f"the share of rows that are accepted is at least {rounded_down(self.coverage_bound_)}",
        ]
        goal = f"An error rate of at most {max_error}"
        return Target(goal, "no row is accepted", self.target_met_, limits)

    def _record(self) -> WrappedFit:
        return replace(super()._record(), target=self._target())

    def accepts(self, X: Any) -> Bools:
        """Say which rows' predictions the limit ``max_error`` is about.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of bool, of shape (n_samples,)
            ``False`` for the rows to refer. ``predict`` labels those too.
        """
        X = self._checked(X)
        return select(_confidence(self.estimator_, X), self.threshold_)


def _confidence(fitted: Any, X: Any) -> Floats:
    return np.asarray(class_scores(fitted, X).max(axis=1))
