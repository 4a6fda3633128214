"""The condensed nearest neighbour."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _parameters as rules
from .._arrays import Ints
from .._input.table import Table
from .._learners.mistake_driven import loop
from .._learners.mistake_driven.neighbor import start_neighbor
from .._learners.training import TrainingData
from .._models.features import canonical
from .._models.space import METRICS
from .base.corrected_classifier import CorrectedClassifier, Run

_CHECKPOINTS = 6


class BoundedNearestNeighbor(CorrectedClassifier):
    """A condensed nearest neighbour with a limit on its true error rate.

    It predicts the label of the nearest prototype. It walks the rows in a random order, and each
    one that it gets wrong becomes a prototype, which costs the bound as much as one error.
    Columns may hold numbers, strings, categories, booleans, times and missing values, and need
    no scaler.

    **The prototypes are training rows.** A saved model holds them, with their labels, so it is
    as confidential as the data. Its certificate holds none.

    Parameters
    ----------
    delta : float, default=0.05
        The probability that the bound fails.
    penalty : float, default=0.8
        Chooses the step that is kept: the one with the least
        ``error + penalty * (bound - error)``. 1 seeks the lowest bound, 0 the closest fit, which
        copies noisy labels. It never enters the bound, and tuning it costs nothing.
    bound : {"auto", "compression", "waiting_time", "holdout"}, default="auto"
        The theorem. ``"auto"`` always means ``"compression"``, which counts each row that a
        correction used as an error. ``"waiting_time"`` pays for where in the run the mistakes
        fell, and so keeps fewer corrections. ``"holdout"`` learns from some rows and tests on
        the rest.
    algorithm : {"edited", "plain"}, default="edited"
        ``"edited"`` scales the columns by the reference rows, and starts from those of them
        that their neighbours do not outvote. ``"plain"`` is the learner as in Gat (2000): it
        starts with no prototype, and neither scales nor learns a metric.
    metric : {"learned", "euclidean", "manhattan", "cosine"}, default="learned"
        ``"learned"`` is Euclidean, stretched along the directions that separate the classes
        of the reference rows, if that helps there. ``"cosine"`` takes the columns unscaled.
        For any other, wrap ``KNeighborsClassifier`` in :class:`SearchCorrectClassifier`.
    max_prototypes : int or None, default=10_000
        The most prototypes. The time to fit and to predict grows in proportion.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, supply the scales, the categories, the metric and the
        start. They are drawn at random, and the bound does not count them.
    holdout_size : "auto", int or float, default="auto"
        How many rows, or what share, ``bound="holdout"`` keeps from the learner.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The tail inequality. The compression bound uses it only when no correction is kept.
    random_state : int, RandomState or None, default=0
        Draws the reference rows and the order of the rows. Choosing the best of several seeds
        has a price: see :func:`get_certificate`.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The bound, its assumptions, and the counts behind it.
    class_bounds_ : ndarray of shape (n_classes,) or None
        A limit on each class's miss rate. ``None`` under the compression bound.
    prototype_indices_ : ndarray of shape (n_prototypes,)
        The prototypes' row numbers in the training data. The earlier one wins a tie.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        Their labels.
    n_updates_ : int
        How many of them, at the end of the list, were added as corrections.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` had string names.

    References
    ----------
    Y. Gat, "Generalization bounds for incremental search classification algorithms",
    Technical Report 575, Department of Statistics, UC Berkeley, 2000, section 9.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_isca import BoundedNearestNeighbor
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = BoundedNearestNeighbor().fit(X, y)
    >>> bool(1 - model.score(X, y) < model.generalization_bound_ < 0.15)
    True
    >>> bool((model.prototypes_ == X[model.prototype_indices_]).all())
    True
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **CorrectedClassifier._rules,
        "algorithm": rules.one_of("edited", "plain"),
        "metric": rules.one_of(*METRICS),
        "max_prototypes": rules.integer(1) | rules.NONE,
    }

    def __init__(
        self,
        *,
        delta: float = 0.05,
        penalty: float = 0.8,
        bound: str = "auto",
        algorithm: str = "edited",
        metric: str = "learned",
        max_prototypes: int | None = 10_000,
        reference_size: str | float = "auto",
        holdout_size: str | float = "auto",
        inequality: str = "binomial",
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.delta = delta
        self.penalty = penalty
        self.bound = bound
        self.algorithm = algorithm
        self.metric = metric
        self.max_prototypes = max_prototypes
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.verbose = verbose

    @property
    def prototypes_(self) -> Any:
        """The prototypes, one in each row, in the units of the columns.

        They are sparse if ``X`` was, and objects if it has categories. ``None`` stands for a
        category that is missing, or that the reference rows did not list.
        """
        check_is_fitted(self, "certificate_")
        categories = self._model_.encoder.categories
        if not categories:
            return self._prototype_values_.copy()
        values = self._prototype_values_.astype(object)
        for column, levels in categories.items():
            codes = self._prototype_values_[:, column]
            values[:, column] = [levels[int(c)] if c < len(levels) else None for c in codes]
        return values

    def apply(self, X: Any) -> Ints:
        """Say which prototype decides each row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,)
            Indices into ``prototypes_``.
        """
        table = self._read(X)
        return np.asarray(self._model_.nearest(table))

    def _run(self, training: TrainingData) -> Run:
        most = self._most_prototypes()
        learner = start_neighbor(
            training, self.metric, is_plain=self.algorithm == "plain", most=most
        )
        n_first = len(learner.classifier().rows)
        checkpoints = loop.plan_checkpoints(
            min(most, training.table.n_rows) - n_first,
            ratio=3,
            length=_CHECKPOINTS,
            has_start=n_first > 0,
        )
        steps = learner.steps(checkpoints)
        return Run(steps, len(checkpoints), n_first > 0, survives_rescaling=learner.ignores_units)

    def _plain_learner(self, training: TrainingData) -> tuple[loop.Learner, int]:
        most = self._most_prototypes()
        return start_neighbor(training, self.metric, is_plain=True, most=most), most

    def _most_prototypes(self) -> int:
        return int(min(self.max_prototypes or np.inf, 2**31))

    def _after_fit(self, table: Table, searched: TrainingData) -> None:
        model = self._model_
        self.n_updates_ = model.n_updates
        self.prototype_indices_ = searched.rows_of_input(model.rows)
        self.prototype_labels_ = self.classes_[self._class_places_[model.labels]]
        rows = table.take(self.prototype_indices_)
        is_sparse = rows.is_sparse and not model.encoder.categories
        self._prototype_values_ = (
            canonical(rows.matrix) if is_sparse else model.encoder.encode(rows)
        )
