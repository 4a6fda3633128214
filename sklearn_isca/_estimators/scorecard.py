"""The scorecard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from .. import _parameters as rules
from .._arrays import Floats, Ints
from .._description.describing import describe_card
from .._fits.record import MetricTerms, TableFit
from .._fits.rows import LabelledRows
from .._input.input_warning import warn_of_input
from .._input.table import Table
from .._learners.card.cuts import list_short_cuts
from .._learners.card.points import Scale
from .._learners.card.prior import CardPrior
from .._learners.card.search import CardSettings, check_limits, finish, price_card, search_card
from .._learners.card.stepwise import Limits
from .._learners.training import Candidate, TrainingData
from .._models.card import Card
from .._models.model import Model
from .._render.model_picture import draw_model
from ..bounds._internal import assume
from .base import Plan, TableClassifier
from .base.sql_export import export_sql
from .base.teaching import frozen_names, is_given, lesson_of

_USUAL_PENALTY = 0.25
_MOST_POINTS = 1000  # SQL lists a probability for each total

_SCALE = rules.Constraint(
    lambda v: (
        isinstance(v, (tuple, list))
        and len(v) == 3
        and all(map(rules.number(-1e9).accepts, v))
        and v[0] <= 1e9
        and v[1] > 0
        and 1 <= v[2] <= _MOST_POINTS
    ),
    f"(points, odds above 0, points to double the odds from 1 to {_MOST_POINTS})",
)


class ScorecardISCA(TableClassifier):
    """A card of whole points for two classes, with a limit on its true error rate.

    A row's total is the sum of the points of the rules that it meets, and the total gives its
    risk. A card suits tables on which many weak signs add up, as in lending and medicine. Columns
    may hold numbers, strings, categories, booleans, times and missing values. See
    :ref:`scorecard`.

    Parameters
    ----------
    delta : float, default=0.05
        The chance that the bound fails, all told.
    penalty : float, default=0.25
        Under ``bound="full"``, a larger one gives fewer rules, and usually a tighter bound. In a
        hold-out it matters only beside a teacher of your own. Tuning it costs nothing.
    bound : {"holdout", "full"}, default="holdout"
        ``"holdout"`` searches on some rows and tests on the rest. ``"full"`` learns from every
        row and pays for the card's description, so it ranks a little better and proves less.
    max_rules : int, default=20
        The most rules, not counting the base points of ``scale``.
    max_conditions : int, default=1
        The most conditions that one rule joins by "and".
    max_points : int, default=20
        The most points, of either sign, for one rule.
    scale : tuple of (points, odds, doubling), optional
        A lender's scale. ``(600, 50, 20)`` gives 600 points at odds of 50 to 1 for ``pos_label``,
        and 20 more to double them. It replaces ``max_points``, and a rule with no condition
        holds the base points.
    pos_label : label, optional
        Points rise with the chance of this class; by default, the second of ``classes_``. It is
        also the default of the card's SQL and metrics.
    cost_matrix : array-like of shape (2, 2), optional
        The cost of each decision, with a row for each true class and a column for each predicted
        one, in the order of ``classes_``. It sets ``threshold_``, and leaves the points and
        ``predict_proba`` as they are. The certificate then limits the mean cost too.
    teacher : "auto" or classifier with ``predict_proba``, optional
        A stronger model that labels made-up rows, from which the card learns as well as from the
        real ones. ``"auto"`` mixes a few of scikit-learn's learners. It is not kept.
    monotonic_cst : list or dict of {-1, 0, 1}, optional
        1 where the total may only rise with a column, and -1 where it may only fall. Give an
        entry for each column, or a dict by column name.
    max_bins : int or None, default=32
        The most ranges into which a numeric column's candidate cuts divide it. With ``None``
        there is a cut between any two values of the reference rows.
    categorical_features : list of str, int or bool, optional
        Columns that are categories although they hold numbers. Strings and ``category``
        columns always are.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, give the cuts and prices under ``bound="full"``. The search
        learns from them, and the bound does not count them.
    holdout_size : "auto", int or float, default="auto"
        How many rows, or what share, ``bound="holdout"`` keeps from the search.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The exact tail, or a looser one.
    random_state : int, RandomState or None, default=0
        Divides the rows. Choosing the best of several seeds has a price: see
        :func:`get_certificate`.
    n_jobs : int, optional
        Threads for binning; -1 means all cores. The model does not depend on it.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    threshold_ : int
        ``predict`` gives ``pos_label`` exactly where :meth:`points` is at least this.
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its ledger.
    class_bounds_ : ndarray of shape (n_classes,)
        A limit on each class's miss rate.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` had string names.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_isca import ScorecardISCA
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> card = ScorecardISCA(max_rules=5).fit(X, y)
    >>> bool(((card.points(X) >= card.threshold_) == card.predict(X)).all())
    True
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **TableClassifier._rules,
        "bound": rules.one_of("holdout", "full"),
        "max_rules": rules.integer(0),
        "max_conditions": rules.integer(1),
        "max_points": rules.integer(1, _MOST_POINTS),
        "scale": rules.NONE | _SCALE,
        "cost_matrix": rules.COST_MATRIX,
        "teacher": rules.TEACHER,
        "monotonic_cst": rules.MONOTONIC_CST,
        "max_bins": rules.MAX_BINS | rules.NONE,
        "categorical_features": rules.CATEGORICAL_FEATURES,
        "n_jobs": rules.N_JOBS,
    }

    _most_book_rows = 20_000
    _model_: Card

    export_sql = export_sql

    def __init__(
        self,
        *,
        delta: float = 0.05,
        penalty: float = _USUAL_PENALTY,
        bound: str = "holdout",
        max_rules: int = 20,
        max_conditions: int = 1,
        max_points: int = 20,
        scale: Any = None,
        pos_label: Any = None,
        cost_matrix: Any = None,
        teacher: Any = None,
        monotonic_cst: Any = None,
        max_bins: int | None = 32,
        categorical_features: Any = None,
        reference_size: str | float = "auto",
        holdout_size: str | float = "auto",
        inequality: str = "binomial",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.delta = delta
        self.penalty = penalty
        self.bound = bound
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_points = max_points
        self.scale = scale
        self.pos_label = pos_label
        self.cost_matrix = cost_matrix
        self.teacher = teacher
        self.monotonic_cst = monotonic_cst
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _read_training(self, X: Any, y: Any) -> LabelledRows:
        rows = super()._read_training(X, y)
        classes = self.classes_.tolist()
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported: a scorecard needs two classes, and y "
                f"has {len(classes):,}. Use GreedyTreeISCA."
            )
        if self.pos_label is not None and (
            np.ndim(self.pos_label) or self.pos_label not in classes
        ):
            raise ValueError(
                f"pos_label={self.pos_label!r:.80} is not one of the classes {classes}."
            )
        return rows

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        self._frozen_parts_ = frozen_names(self.teacher)
        assumptions = [assume("frozen", name) for name in self._frozen_parts_]
        bins, settings = list_short_cuts(training.book), self._card_settings(training)
        lessons = [lesson_of(self.teacher, training, self.classes_[self._class_places_])]
        if is_given(self.teacher):  # nothing has tested it, so the held-out rows may overrule it
            lessons.append(None)
        cards = (search_card(training, bins, settings, own) for own in lessons)
        return [Candidate(card, assumptions=assumptions) for card in cards]

    def _search(self, training: TrainingData) -> Candidate:
        self._warn_without_reference(training)
        prior, strictness = CardPrior(training.book), min(self.penalty / _USUAL_PENALTY, 1e6) ** 2
        settings = self._card_settings(training)
        lesson = lesson_of(self.teacher, training, self.classes_[self._class_places_])
        card = search_card(training, prior.bins, settings, lesson, strictness)
        return price_card(card, training, prior)

    def _reprice(self, model: Model, training: TrainingData) -> Candidate:
        assert isinstance(model, Card)
        settings = self._card_settings(training)
        check_limits(model, settings)
        card = finish(model, training.class_weights, settings)
        return price_card(card, training, CardPrior(training.book))

    def _plan(self) -> Plan:
        search = {"max_rules", "max_conditions", "max_points", "scale"}
        return Plan(free=search | {"teacher", "monotonic_cst"}, covers_any_search=True)

    def _obstacle_to_spreading(self) -> str | None:
        return None

    def _card_settings(self, training: TrainingData) -> CardSettings:
        classes, book = self.classes_.tolist(), training.book
        signs = rules.monotone_signs(self.monotonic_cst, book.table, book.encoder.categories)
        place = len(classes) - 1 if self.pos_label is None else classes.index(self.pos_label)
        return CardSettings(
            Limits(int(self.max_rules), int(self.max_conditions), signs),
            int(self.max_points),
            None if self.scale is None else Scale(*map(float, self.scale)),
            positive=self._class_places_.tolist().index(place),
            wins_ties=place == 0,  # as argmax of predict_proba would have it
        )

    def _record(self) -> TableFit:
        fit = super()._record()
        fit = replace(fit, pos_label=fit.model_classes.tolist()[self._model_.positive])
        table = describe_card(fit).risks
        edges = table.risks[table.starts[1:]].tolist()
        return replace(fit, terms=MetricTerms(edges, self._model_.n_cell_numbers))

    def _after_fit(self, table: Table, searched: TrainingData) -> None:
        self.threshold_ = self._model_.threshold
        if not self._model_.splits and len(self.classes_) > 1 and self.max_rules:
            warn_of_input(
                "No rule pays for itself on these rows, so the card gives every row the same "
                "total. The columns may say nothing of y one at a time, or the rows may be too "
                "few. The bound holds. GreedyTreeISCA can find columns that matter only together."
            )

    def points(self, X: Any) -> Ints:
        """Add up each row's points.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of int, of shape (n_samples,)
            The totals. They rise with the chance of ``pos_label``.
        """
        table = self._read(X)
        return self._model_.totals(table)

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the class probabilities from each row's total.

        The log odds are a straight line in the total. They are those of the population, also
        with a ``cost_matrix``, under which the likelier class need not be the prediction.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        return self._probabilities(X)

    def decision_function(self, X: Any) -> Floats:
        """Give each row's distance from the threshold, in log odds.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positive where ``classes_[1]`` is predicted, and negative elsewhere.
        """
        totals, card = self.points(X), self._model_
        lead = card.log_odds[1] * (totals - card.threshold + 0.5)
        return np.asarray(lead if self._class_places_[card.positive] else -lead)

    def export_text(self) -> str:
        """Write the card: the points for each column's values, and the risk for each total.

        Returns
        -------
        str
            Beside each range of totals stand its counted rows, and limits on its true risk.
        """
        return describe_card(self._record()).text()

    def export_rules(self) -> list[dict[str, Any]]:
        """List the rules as plain data. The text adds up those on one column.

        Returns
        -------
        list of dict
            One for each rule, with these keys:

            ``rule``
                Its number, from 1.
            ``conditions``
                A list of strings. A row meets the rule if it meets all of them.
            ``points``
                What it adds to the total of such a row.
            ``rows``
                The training rows that meet it. Held-out rows are left out.
        """
        return describe_card(self._record()).records()

    def explain(self, X: Any) -> Any:
        """Give up to four reasons for each row's prediction, the strongest first.

        They are the columns whose points lie furthest from their average over the training rows,
        on the side of the prediction. A rule of several conditions counts as a column of its own.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of str objects, of shape (n_samples,)
            One line for each reason, with the row's range of the column, its points and their
            average. It is empty if no column leans to the prediction.
        """
        return describe_card(self._record()).explain(self._read(X))

    def plot(self, ax: Any = None) -> Any:
        """Draw the points, with a bar for each line of the card. This needs matplotlib.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure that is as large as the card needs.

        Returns
        -------
        matplotlib Axes
            The drawing.
        """
        return draw_model(self._record(), 1, ax)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
