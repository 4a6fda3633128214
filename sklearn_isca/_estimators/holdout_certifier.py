"""Certify any classifier on rows that it never saw."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from .._arrays import Array, Floats, Ints
from .._fits.route import last_step, route_to
from .._input.containers import take_rows
from .._learners.stopping import choose
from .._parameters import BOOLEAN, WRAPPED_HOLDOUT_SIZE, Constraint
from .._sampling.row_split import RowDraw
from ..bounds import Appraiser, Shortlist
from .base.sql_export import explain, export_sql, if_wrapped_has
from .base.wrapper import WrapperClassifier

_MOST_STAGES = 6  # on the list; each is half as long as the one before


class HoldoutCertifier(WrapperClassifier):
    """Fit any classifier on some of the rows, and certify it on the others.

    Everything inside ``estimator`` sees the first part alone, so it may select columns,
    resample, and tune as many parameters as it likes at no cost to the bound. It is never
    refitted on all rows, because the bound would not be about that model.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search. Rows of ``X`` are handed to it untouched.
        A ``FrozenEstimator`` within it is never refitted, so it must have learnt from other rows.
    delta : float, default=0.05
        The chance that the bound fails.
    holdout_size : "auto", int or float, default="auto"
        How many rows are held out, or what share. ``"auto"`` depends on the number of rows
        alone: a half up to 300 rows, falling to a fifth from about 66,000. If all of ``estimator``
        is frozen, ``"auto"`` counts every row.
    choose_stage : bool, default=False
        For a boosted ensemble with ``staged_predict``: let the held-out rows choose between
        the whole ensemble and its first half, quarter and so on. The choice is paid for.
    random_state : int, RandomState or None, default=0
        Picks the held-out rows, and seeds the parts of ``estimator`` that have no seed.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of ``estimator``, which the bound is about. If an earlier stage was
        chosen, it is a view that stops there, with the whole ensemble as its ``estimator``.
    stage_ : int or None
        How many stages predict, if ``choose_stage`` had stages to choose from.
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its account.
    class_bounds_ : ndarray of shape (n_classes,)
        A limit on each class's miss rate: a second statement at the same level.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``.
    n_features_in_ : int
        The number of columns, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (``n_features_in_``,)
        Their names, if these are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn_isca import HoldoutCertifier
    >>> model = HoldoutCertifier(make_pipeline(StandardScaler(), LogisticRegression()))
    >>> model.fit(*load_breast_cancer(return_X_y=True)).generalization_bound_ < 0.07
    True
    """

    _rules: ClassVar[dict[str, Constraint]] = {
        **WrapperClassifier._rules,
        "holdout_size": WRAPPED_HOLDOUT_SIZE,
        "choose_stage": BOOLEAN,
    }

    export_sql = if_wrapped_has(export_sql)
    explain = if_wrapped_has(explain)

    def __init__(
        self,
        estimator: Any,
        *,
        delta: float = 0.05,
        holdout_size: Any = "auto",
        choose_stage: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.delta = delta
        self.holdout_size = holdout_size
        self.choose_stage = choose_stage
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, draw: RowDraw, params: Any = None) -> None:
        if self.choose_stage and not hasattr(last_step(self.estimator), "staged_predict"):
            raise ValueError(
                "choose_stage=True needs an estimator with staged_predict, and "
                f"{type(last_step(self.estimator)).__name__} has none."
            )
        rows = self._read_training(X, y, draw)
        X, labels = rows.X, rows.labels
        fitted, split, held = self._hold_out(rows, draw, self.holdout_size, params)

        self.stage_: int | None = None
        place, predicted = Shortlist("models on the list"), labels[:0]
        if len(held):
            if self.choose_stage and hasattr(last_step(fitted), "staged_predict"):
                fitted, place = self._choose_stage(fitted, take_rows(X, held), labels[held])
            predicted = self._predict_places(fitted, take_rows(X, held))
        self._keep(fitted, X, predicted, held)
        self.certificate_ = self._certify_wrapped([place], rows, split, predicted, params)

    def _choose_stage(self, fitted: Any, X: Any, labels: Ints) -> tuple[Any, Shortlist]:
        y = self.classes_[labels]
        errors = [np.count_nonzero(stage != y) for stage in _stages(fitted, "predict", X)]
        if not errors:
            return fitted, Shortlist("stages on the list")
        # The list depends on the number of stages alone, which the reference rows fixed.
        stages = [len(errors) >> k for k in range(min(len(errors).bit_length(), _MOST_STAGES))]
        places = [Shortlist("stages on the list", len(stages), k) for k in range(len(stages))]
        errors = [errors[stage - 1] for stage in stages]
        best = choose(Appraiser(len(y), self.delta), errors, [place.nats for place in places])
        self.stage_ = stages[best]
        return (FirstStages(fitted, stages[best]) if best else fitted), places[best]


class FirstStages(ClassifierMixin, BaseEstimator):
    """A fitted ensemble, or a pipeline that ends in one, stopped after ``n_stages``."""

    def __init__(self, estimator: Any, n_stages: int) -> None:
        self.estimator = estimator
        self.n_stages = n_stages

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimator.classes_)

    def predict(self, X: Any) -> Array:
        return self._output("predict", X)

    def predict_proba(self, X: Any) -> Floats:
        return self._output("predict_proba", X)

    def decision_function(self, X: Any) -> Floats:
        scores = self._output("decision_function", X)
        return scores[:, 0] if scores.shape[1:] == (1,) else scores  # as the unstaged method does

    def _output(self, method: str, X: Any) -> Array:
        return np.asarray(next(islice(_stages(self.estimator, method, X), self.n_stages - 1, None)))

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _stages(estimator: Any, method: str, X: Any) -> Iterator[Array]:
    route = route_to(estimator)
    return iter(getattr(route.classifier, f"staged_{method}")(route.transform(X)))
