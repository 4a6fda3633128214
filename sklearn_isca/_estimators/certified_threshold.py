"""Choose a decision threshold that is certified to reach a recall, precision or the like."""

import math
from dataclasses import replace
from typing import Any, ClassVar, NoReturn

import numpy as np
from sklearn.utils import Tags

from .._arrays import Array, Floats, Ints
from .._fits.record import TableFit, Target, WrappedFit
from .._fits.route import is_frozen, last_step, route_to
from .._fits.unchecked import own_bound
from .._input.containers import take_rows
from .._parameters import FRACTION, Constraint, one_of
from .._sampling.row_split import RowDraw
from ..bounds import NamedRows, Record, Shortlist
from ..bounds._internal import limit_missed_share, limit_selected_error, rounded_down, select
from .base.scoring_wrapper import ScoringWrapper, class_scores
from .base.sql_export import explain, export_sql, if_wrapped_has

_AUTO_SHARE = 0.5  # more than usual, since only the rows of one class or one side count


class CertifiedThresholdClassifier(ScoringWrapper):
    """Flag rows by a threshold that is certified to reach a recall, precision or the like.

    It fits ``estimator`` on some of the rows and chooses the threshold on the others. With
    probability at least ``1 - delta``, the true value of ``metric`` is at least ``metric_bound_``.
    If the target cannot be certified, it warns and decides on the safe side.

    Parameters
    ----------
    estimator : classifier
        A classifier, pipeline or search for two classes. A row's score is its probability of
        ``pos_label``, or else comes from ``decision_function``.
    metric : {"recall", "specificity", "precision", "npv"}, default="recall"
        For ``"recall"`` and ``"npv"`` (negative predictive value), it takes the highest threshold
        that it can certify, and failing that flags every row. For the other two it takes the
        lowest, and failing that flags none.
    target : float, default=0.95
        The least value of ``metric`` that is acceptable.
    pos_label : label, optional
        The class of the rows to flag. By default it is that of a wrapped scorecard, or else the
        second of ``classes_``.
    delta : float, default=0.05
        The chance that ``metric_bound_`` fails, and likewise ``generalization_bound_``.
    holdout_size : "auto", int or float, default="auto"
        How many rows are held out, or what share. ``"auto"`` is half of them, or all of them if
        ``estimator`` is a ``FrozenEstimator``.
    random_state : int, RandomState or None, default=0
        Picks the held-out rows, and seeds the parts of ``estimator`` that have no seed.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of ``estimator``. Ask it for probabilities.
    threshold_ : float
        A row is flagged if its score is at least this. It is ``-inf`` if every row is flagged,
        and ``inf`` if none is.
    metric_bound_ : float
        The certified lower limit on ``metric``. After a missed target it is 1 for recall and
        specificity, which the safe decision makes certain, and 0 for the other two.
    target_met_ : bool
        Whether the held-out rows certified a threshold.
    generalization_bound_ : float
        A limit on the error rate of ``predict``: a separate statement at the same level.
    certificate_ : Certificate
        The claim about the error rate, its assumptions and its account.
    class_bounds_ : ndarray of shape (2,)
        A limit on each class's miss rate: a third statement at the same level.
    classes_ : ndarray of shape (2,)
        The labels in ``y``.
    n_features_in_ : int
        The number of columns, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (``n_features_in_``,)
        Their names, if these are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_isca import CertifiedThresholdClassifier
    >>> model = CertifiedThresholdClassifier(GaussianNB(), target=0.9, pos_label=0)
    >>> model.fit(*load_breast_cancer(return_X_y=True)).metric_bound_ >= 0.9
    True
    """

    _rules: ClassVar[dict[str, Constraint]] = {
        **ScoringWrapper._rules,
        "metric": one_of("recall", "specificity", "precision", "npv"),
        "target": FRACTION,
    }

    export_sql = if_wrapped_has(export_sql)
    explain = if_wrapped_has(explain)

    metric_bound_: float = own_bound()

    def __init__(
        self,
        estimator: Any,
        *,
        metric: str = "recall",
        target: float = 0.95,
        pos_label: Any = None,
        delta: float = 0.05,
        holdout_size: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.target = target
        self.pos_label = pos_label
        self.delta = delta
        self.holdout_size = holdout_size
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, draw: RowDraw, params: Any = None) -> None:
        rows = self._read_training(X, y, draw)
        X, labels = rows.X, rows.labels
        self._positive_ = self._find_positive_class()
        is_auto = self.holdout_size == "auto" and not is_frozen(self.estimator)
        size = _AUTO_SHARE if is_auto else self.holdout_size
        fitted, split, held = self._hold_out(rows, draw, size, params)
        inner = route_to(fitted).fit
        if self.pos_label is None and isinstance(inner, TableFit) and inner.pos_label is not None:
            self._positive_ = self.classes_.tolist().index(inner.pos_label)
        scores = self._scores(fitted, take_rows(X, held))

        # Specificity and NPV are the recall and precision of the other class.
        is_mirrored = self.metric in ("specificity", "npv")
        order = split.shuffled()  # the pilot rows are picked by their places
        wanted = (labels[held[order]] == self._positive_) != is_mirrored
        own_scores = -scores[order] if is_mirrored else scores[order]
        max_error = min(1 - float(self.target), math.nextafter(1, 0))
        if self.metric in ("recall", "specificity"):
            found = limit_missed_share(own_scores, wanted, max_error, self._log_delta(split))
        else:
            found = limit_selected_error(own_scores, ~wanted, max_error, self._log_delta(split))
        self.threshold_ = -found.value if is_mirrored else found.value
        if is_mirrored and found.row is not None:  # a score at the threshold is not to be flagged
            self.threshold_ = math.nextafter(self.threshold_, math.inf)
        self.target_met_ = found.is_met
        self.metric_bound_ = float(self.target if found.limit == max_error else 1 - found.limit)

        predicted = self._decide(scores)
        self._keep(fitted, X, predicted, held)
        named = order[[] if found.row is None else [found.row]]
        self._named_rows_ = held[named]
        n_wrong = int(np.count_nonzero(predicted[named] != labels[held[named]]))
        ledger = self._price_threshold(n_wrong)
        self.certificate_ = self._certify_wrapped(ledger, rows, split, predicted, params)
        if not found.is_met:
            self._warn_of_missed_target(found, split, self._target())

    def _target(self) -> Target:
        label, metric = self.classes_.tolist()[self._positive_], self._settings_["metric"]
        return Target(
            f"The target {metric} of {float(self._settings_['target'])}",
            f"{'every' if self.threshold_ < 0 else 'no'} row is flagged",
            self.target_met_,
            [f"the {metric} for {label!r} is at least {rounded_down(self.metric_bound_)}"],
        )

    def _find_positive_class(self) -> int:
        classes = self.classes_.tolist()
        if len(classes) != 2:
            raise ValueError(
                "Only binary classification is supported. A threshold needs two classes, and y "
                f"has {len(classes)} class{'es' * (len(classes) > 1)}."
            )
        if self.pos_label is None:
            return 1
        if np.ndim(self.pos_label) or self.pos_label not in classes:
            raise ValueError(f"pos_label={self.pos_label!r:.80} is not one of {classes!r:.200}.")
        return int(classes.index(self.pos_label))

    def _price_threshold(self, n_wrong: int) -> list[Record]:
        """The threshold lies beside the score of a named row, or is one of two infinities."""
        place = {-math.inf: 1, math.inf: 2}.get(self.threshold_, 0)
        kind = Shortlist("flagging some rows, all or none", 3, place)
        return [kind] if place else [kind, NamedRows("threshold", 1, 1, n_wrong)]

    def _predicts_one_class(self) -> bool:
        return math.isinf(self.threshold_) or super()._predicts_one_class()  # scores are finite

    def _scores(self, fitted: Any, X: Any) -> Floats:
        scores, seen = class_scores(fitted, X), np.asarray(fitted.classes_).tolist()
        label = self.classes_.tolist()[self._positive_]
        if label in seen:
            return scores[:, seen.index(label)]
        if is_frozen(last_step(fitted)):
            raise ValueError(
                f"The frozen estimator has the classes {seen!r:.200}, and gives no score for "
                f"{label!r:.80}. Write y with the labels that it was fitted on."
            )
        return np.zeros(len(scores))  # the rows that it was fitted on lacked the class

    def _decide(self, scores: Floats) -> Ints:
        return np.where(select(scores, self.threshold_), self._positive_, 1 - self._positive_)

    def _predict_places(self, fitted: Any, X: Any) -> Ints:
        return self._decide(self._scores(fitted, X))

    def _record(self) -> WrappedFit:
        pos_label = self.classes_.tolist()[self._positive_]
        own = {"pos_label": pos_label, "threshold": self.threshold_, "target": self._target()}
        return replace(super()._record(), **own)

    def predict(self, X: Any) -> Array:
        """Give ``pos_label`` to the rows whose score reaches ``threshold_``.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        X = self._checked(X)
        return np.asarray(self.classes_[self._predict_places(self.estimator_, X)])

    def decision_function(self, X: Any) -> Floats:
        """Give each score's distance from the threshold.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or list
            Rows as the wrapped estimator takes them.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positive where ``classes_[1]`` is predicted. It is 1 or -1 if all rows get one label.
        """
        X = self._checked(X)
        scores = self._scores(self.estimator_, X).astype(np.float64)
        distance = np.nan_to_num(np.abs(scores - self.threshold_), posinf=1)
        return np.maximum(distance, np.finfo(np.float64).tiny) * (2 * self._decide(scores) - 1)

    @property
    def predict_proba(self) -> NoReturn:  # type: ignore[override]
        """Not offered, since the likelier class is not the predicted one. Ask ``estimator_``."""
        raise AttributeError(
            f"{type(self).__name__} has no predict_proba, since it need not predict the likelier "
            "class. Call estimator_.predict_proba."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # it gives up accuracy for the target
        return tags
