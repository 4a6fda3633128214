"""The perceptron."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _parameters as rules
from .._arrays import Floats
from .._input.table import Table
from .._learners.mistake_driven import loop
from .._learners.mistake_driven.perceptron import Perceptron, mark_mistakes
from .._learners.training import TrainingData
from .._models.features import NARROW
from .base.corrected_classifier import CorrectedClassifier, Run
from .base.sql_export import export_sql

_AUTO_UPDATES_PER_ROW = 4
_AUTO_UPDATES = (1000, 50_000)  # the fewest and the most
_AUTO_VISITS = 4_000_000  # to rows, over all passes
_AUTO_PRODUCTS = 10**9  # of a weight and a value, over all passes
_CHECKPOINTS = 7


class BoundedPerceptron(CorrectedClassifier):
    """A linear classifier, learnt from its mistakes, with a limit on its true error rate.

    It walks the rows in a random order and moves its weights at each mistake. A row that it
    used costs the bound as much as one error, however many columns there are. Columns may hold
    numbers, strings, categories, booleans, times and missing values, and need no scaler.

    Parameters
    ----------
    delta : float, default=0.05
        The probability that the bound fails.
    penalty : float, default=0.3
        Chooses the step that is kept: the one with the least
        ``error + penalty * (bound - error)``. 1 seeks the lowest bound, 0 the closest fit.
        It never enters the bound, and tuning it on the same rows costs nothing.
    bound : {"auto", "compression", "waiting_time", "holdout"}, default="auto"
        The theorem. ``"auto"`` always means ``"compression"``, which counts each row that a
        correction used as an error. ``"waiting_time"`` pays for where in the run the mistakes
        fell, and so keeps fewer corrections. ``"holdout"`` learns from some rows and tests on
        the rest.
    algorithm : {"averaged", "plain"}, default="averaged"
        ``"averaged"`` takes its scales, its start and the shape of its steps from a logistic
        regression on the reference rows, and averages its weights. ``"plain"`` is the
        perceptron as in Gat (2000): it starts from 0 and adds rows as they are.
    max_updates : "auto" or int, default="auto"
        The most corrections. ``"auto"`` is four times the rows, from 1,000 to 50,000, and also
        limits the passes, to at least two and about a second's work.
    fit_intercept : bool, default=True
        Whether the scores have a constant term.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, supply the scales, the categories and the start. They are
        drawn at random, and the bound does not count them.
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
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights, in the units of the columns; one row for two classes. 0 for a column of
        categories.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term.
    category_coef_ : dict
        For the number of each column of categories, a dict from a category to what it adds to
        the scores. Any other category adds nothing.
    missing_coef_ : ndarray of the shape of ``coef_``
        What a missing value adds to the scores.
    valid_ranges_ : dict
        For the number of each column that seems to hold a code such as -999999, a pair
        ``(low, high)``. A value outside it counts as missing. Usually empty.
    converged_ : bool
        Whether the run reached weights that classify all its rows correctly. ``penalty=0``
        keeps those. The bound holds either way.
    n_updates_ : int
        How many corrections led to the weights that were kept.
    n_updates_tried_ : int
        How many the whole run made.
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
    >>> from sklearn_isca import BoundedPerceptron
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = BoundedPerceptron().fit(X, y)
    >>> bool(1 - model.score(X, y) < model.generalization_bound_ < 0.12)
    True
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **CorrectedClassifier._rules,
        "algorithm": rules.one_of("averaged", "plain"),
        "max_updates": rules.one_of("auto") | rules.integer(1, 10**9),
        "fit_intercept": rules.BOOLEAN,
    }

    def __init__(
        self,
        *,
        delta: float = 0.05,
        penalty: float = 0.3,
        bound: str = "auto",
        algorithm: str = "averaged",
        max_updates: str | int = "auto",
        fit_intercept: bool = True,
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
        self.max_updates = max_updates
        self.fit_intercept = fit_intercept
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.verbose = verbose

    export_sql = export_sql

    @property
    def valid_ranges_(self) -> dict[int, tuple[float, float]]:
        """The ranges outside which a column's values count as missing."""
        check_is_fitted(self, "certificate_")
        return dict(self._model_.valid_ranges)

    def decision_function(self, X: Any) -> Floats:
        """Give each row's scores. The bound says nothing about these.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw, in the same order.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, by how much the second leads; else a score for each class.
        """
        table = self._read(X)
        scores = self._contrasts(self._model_.scores(table, len(self.classes_)))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _run(self, training: TrainingData) -> Run:
        learner = Perceptron(
            training, is_plain=self.algorithm == "plain", fit_intercept=bool(self.fit_intercept)
        )
        checkpoints = loop.plan_checkpoints(
            self._most_updates(training),
            ratio=3,
            length=_CHECKPOINTS,
            has_start=training.book.n_rows > 0,
        )
        passes = self._most_passes(training, learner.features.width)
        steps = list(loop.run(learner, checkpoints, passes))
        if learner.is_averaged:  # on separable rows, the last weights beat their average
            steps.append(steps[-1]._replace(model=learner.working_classifier()))
        wrong = mark_mistakes([step.model for step in steps], training)
        self.converged_, self.n_updates_tried_ = not wrong[-1].any(), learner.n_updates
        extra = int(learner.is_averaged)
        marked = zip(steps, wrong, strict=True)
        has_learnt_start = learner.is_averaged and training.book.n_rows > 0
        return Run(
            marked, len(checkpoints) + extra, has_learnt_start, 1 + extra, learner.ignores_units
        )

    def _plain_learner(self, training: TrainingData) -> tuple[loop.Learner, int]:
        learner = Perceptron(training, is_plain=True, fit_intercept=bool(self.fit_intercept))
        return learner, self._most_updates(training)

    def _most_updates(self, training: TrainingData) -> int:
        if isinstance(self.max_updates, str):
            return int(np.clip(_AUTO_UPDATES_PER_ROW * training.table.n_rows, *_AUTO_UPDATES))
        return int(self.max_updates)

    def _most_passes(self, training: TrainingData, width: int) -> float:
        """Where mistakes are rare, the search for them costs far more than the updates."""
        if not isinstance(self.max_updates, str):
            return np.inf
        products = max(training.book.n_classes, 2) * min(width + 1, NARROW)
        return max(min(_AUTO_VISITS, _AUTO_PRODUCTS // products) // training.table.n_rows, 2)

    def _after_fit(self, table: Table, searched: TrainingData) -> None:
        model, features = self._model_, self._model_.features
        self.n_updates_ = model.n_updates
        weights = self._contrasts(model.all_weights(len(self.classes_)).T).T
        slopes, flags = np.split(weights[:, :-1], [len(features.numeric)], axis=1)
        self.coef_, self.missing_coef_ = np.zeros((2, len(weights), table.n_columns))
        with np.errstate(over="ignore"):  # a scale near the least float has no finite inverse
            self.coef_[:, features.numeric] = slopes / features.scales
        at_centers = slopes * (features.centers / features.scales)
        self.missing_coef_[:, features.numeric] = at_centers
        self.intercept_ = weights[:, -1] - at_centers.sum(axis=1)
        self.category_coef_: dict[int, dict[Any, Floats]] = {
            column: {} for column in features.encoder.categories
        }
        for (column, level), weight in zip(features.flags(), flags.T, strict=True):
            if level is None:
                self.missing_coef_[:, column] += weight
            else:
                self.category_coef_[column][level] = weight.copy()

    def _contrasts(self, scores: Floats) -> Floats:
        """From a column for each of the model's classes to scikit-learn's layout."""
        scores = self._in_class_order(scores)
        return np.diff(scores) if len(self.classes_) == 2 else scores
