"""The greedy decision tree."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .. import _parameters as rules
from .._kernels.impurity import CRITERIA
from .._learners.smoothing import smoothed
from .._learners.training import Candidate, TrainingData
from .._learners.tree.monotony import MOST_LEAVES, Monotony
from .._learners.tree.partial import search_partial_tree
from .._learners.tree.prior import TreePrior
from .._learners.tree.refinement import is_worth_refining, refine
from .._learners.tree.search import TreeSettings, price_tree, search_full_tree, shortlist_trees
from .._models.model import Model
from .._models.tree import Tree
from .._published.greedy import published_tree_bound
from .._sampling.sizes import auto_reference_size, generous_reference_size
from ..bounds._internal import assume
from .base import Plan, TreeClassifier
from .base.teaching import frozen_names, is_given, lesson_of


class GreedyTreeISCA(TreeClassifier):
    """A decision tree that comes with a limit on its true error rate.

    The tree grows best first on histograms, and is then pruned exactly. Columns may hold
    numbers, strings, categories, booleans, times and missing values. A Dask data frame or array
    is fitted where it is, with the same result as in memory (:ref:`dask`).

    Parameters
    ----------
    delta : float, default=0.05
        The chance that the bound fails, all told.
    penalty : float, default=0.25
        Scales the price of complexity when the tree is chosen, and never enters the bound.
        1 seeks the lowest bound, 0 the closest fit; the default is set for accuracy.
        Tuning it on the same rows costs nothing.
    bound : {"auto", "full", "partial", "holdout"}, default="auto"
        The theorem that certifies the tree. ``"full"`` pays for the tree's description.
        ``"partial"`` pays only for the plausible rivals of each step, and needs
        ``criterion="error"``. ``"auto"`` is ``"full"`` with more reference rows. All three learn
        from every row. ``"holdout"`` searches on some rows and tests on the rest, which usually
        gives a tighter bound.
    criterion : {"entropy", "log_loss", "gini", "error"}, default="entropy"
        The impurity that splits reduce. The first two are the same. ``"error"`` is the count of
        errors, as in Gat (2000).
    max_leaf_nodes : int, optional
        The most leaves. Up to 128, the tree is refitted to make the best use of them.
    max_depth : int, optional
        The most splits on a path. Up to 7, the tree is refitted likewise.
    min_samples_split : int or float, default=2
        The fewest training rows in a node that is split, or their share of the rows searched.
    min_samples_leaf : int or float, default=1
        The fewest training rows in a leaf, or their share of the rows searched. With a
        teacher, 1 also allows leaves that only made-up rows reach.
    max_terms : int or None, default=1
        The most columns in one split, or ``None`` for no limit. Above 1, a split may compare a
        weighted sum of numeric columns with a threshold, where that repays its cost. The bound
        then does not hold behind a scaler that was fitted on the same rows; none is needed.
    teacher : "auto" or classifier with ``predict_proba``, optional
        A stronger model that labels made-up rows, from which the tree learns as well as from the
        real ones. It helps most with ``bound="holdout"``. ``"auto"`` mixes a few of
        scikit-learn's learners. A clone is fitted to at most 20,000 rows, and is not kept.
    monotonic_cst : list or dict of {-1, 0, 1}, optional
        For two classes: 1 where the second class may only grow likelier as a column rises, and
        -1 where only less likely. Give an entry for each column, or a dict by column name. It
        binds ``predict`` and ``predict_proba``, and limits the tree to 2,048 leaves.
    refine_proba : "auto" or bool, default="auto"
        Splits further under each leaf, for ``predict_proba`` alone. ``predict``, ``apply``, the
        rules and the certificate stay as they are. ``"auto"`` does so where the tree has too few
        leaves to rank rows, unless many classes or columns would make it slow.
    max_bins : int or None, default=255
        The most bins of a numeric column. With ``None`` every data point is a cut, paid for
        by naming its row.
    lookahead : int, default=1
        How many levels are grown to judge a split, up to 3. Each further level multiplies the
        time by about five. At 1, it still looks ahead where two columns matter only together.
    categorical_features : list of str, int or bool, optional
        Columns that are categories although they hold numbers. Strings and ``category``
        columns always are.
    class_weight : dict or "balanced", optional
        Weights of the classes in the search and in ``predict_proba``. The bound is on the
        unweighted error rate.
    cost_matrix : array-like of shape (n_classes, n_classes), optional
        The cost of each decision, with a row for each true class and a column for each predicted
        one, in the order of ``classes_``. The tree is grown, pruned and labelled for the least
        cost, and ``predict_proba`` stays the population's. The certificate then limits the mean
        cost too. It cannot be combined with ``class_weight``.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, build the code book of cuts and prices. They are drawn
        at random; the search learns from them, and the bound does not count them. ``"auto"`` is
        30% under ``bound="auto"``, and otherwise a tenth (more below 1,000 rows); never more
        than 20,000 rows.
    holdout_size : "auto", int or float, default="auto"
        How many rows, or what share, ``bound="holdout"`` keeps from the search.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The exact tail, or the looser one of the report.
    random_state : int, RandomState or None, default=0
        Draws the reference rows. Choosing the best of several seeds has a price: see
        :func:`get_certificate`.
    n_jobs : int, optional
        Threads for ``fit``; -1 means all cores. The model does not depend on it.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its ledger.
    class_bounds_ : ndarray of shape (n_classes,) or None
        A limit on each class's miss rate. ``None`` when the partial tree certifies.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` had string names.

    References
    ----------
    Y. Gat, "Generalization bounds for incremental search classification algorithms",
    Technical Report 575, Department of Statistics, UC Berkeley, 2000.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_isca import GreedyTreeISCA
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> tree = GreedyTreeISCA().fit(X, y)
    >>> bool(1 - tree.score(X, y) < tree.generalization_bound_ < 0.2)
    True
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **TreeClassifier._rules,
        "bound": rules.one_of("auto", "full", "partial", "holdout"),
        "criterion": rules.one_of(*CRITERIA, "log_loss"),
        "max_leaf_nodes": rules.integer(1) | rules.NONE,
        "max_depth": rules.integer(0) | rules.NONE,
        "min_samples_split": rules.integer(2) | rules.SHARE,
        "min_samples_leaf": rules.integer(1) | rules.FRACTION,
        "max_terms": rules.integer(1) | rules.NONE,
        "teacher": rules.TEACHER,
        "monotonic_cst": rules.MONOTONIC_CST,
        "refine_proba": rules.one_of("auto") | rules.BOOLEAN,
        "max_bins": rules.MAX_BINS | rules.NONE,
        "lookahead": rules.integer(1, 3),
        "categorical_features": rules.CATEGORICAL_FEATURES,
        "class_weight": rules.CLASS_WEIGHT,
        "cost_matrix": rules.COST_MATRIX,
        "n_jobs": rules.N_JOBS,
    }

    _most_book_rows = 100_000
    _bins_every_value = True

    def __init__(
        self,
        *,
        delta: float = 0.05,
        penalty: float = 0.25,
        bound: str = "auto",
        criterion: str = "entropy",
        max_leaf_nodes: int | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_terms: int | None = 1,
        teacher: Any = None,
        monotonic_cst: Any = None,
        refine_proba: bool | str = "auto",
        max_bins: int | None = 255,
        lookahead: int = 1,
        categorical_features: Any = None,
        class_weight: Any = None,
        cost_matrix: Any = None,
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
        self.criterion = criterion
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_terms = max_terms
        self.teacher = teacher
        self.monotonic_cst = monotonic_cst
        self.refine_proba = refine_proba
        self.max_bins = max_bins
        self.lookahead = lookahead
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _search(self, training: TrainingData) -> Candidate:
        obstacles, penalty = self._obstacles_to_partial(), float(self.penalty)
        if self.bound == "partial" and obstacles:
            raise ValueError(
                "bound='partial' holds only if each step takes the fewest errors on the counted "
                f"rows, among splits that were listed beforehand. But {'; '.join(obstacles)}."
            )
        if self.bound != "partial":
            return search_full_tree(training, self._settings(training), penalty)
        self._warn_without_reference(training)
        limits = {"max_leaf_nodes": self.max_leaf_nodes, "max_depth": self.max_depth}
        return search_partial_tree(training, penalty=penalty, **limits)

    def _obstacles_to_partial(self) -> list[str]:
        obstacles = {
            f"criterion={self.criterion!r} is not 'error'": self.criterion != "error",
            "max_bins=None takes its cuts from the counted rows": self.max_bins is None,
            "min_samples_leaf above 1 passes over some splits": self.min_samples_leaf != 1,
            "min_samples_split above 2 passes over some splits": self.min_samples_split != 2,
            "a teacher adds made-up rows": self.teacher is not None,
            "monotonic_cst passes over some splits": self.monotonic_cst is not None,
            "max_terms above 1 adds weighted sums": self.max_terms != 1,
            "lookahead above 1 judges a split by later ones": self.lookahead != 1,
            "class_weight reweighs the errors": self.class_weight is not None,
            "cost_matrix reweighs the errors": self.cost_matrix is not None,
        }
        return [words for words, applies in obstacles.items() if applies]

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        self._frozen_parts_ = frozen_names(self.teacher)
        assumptions = [assume("frozen", name) for name in self._frozen_parts_]
        is_plain = self.max_terms == 1 and self.teacher is None
        settings = self._settings(training)
        trees = shortlist_trees(training, settings)
        if is_given(self.teacher):  # nothing has tested it, so the held-out rows may overrule it
            trees[2:] = shortlist_trees(training, settings._replace(lesson=None))[:1]
        return [Candidate(t, assumptions=assumptions, survives_rescaling=is_plain) for t in trees]

    def _with_probabilities(self, tree: Tree, searched: TrainingData) -> Tree:
        monotony = self._monotony(searched)
        tree = smoothed(tree if searched.costs is None else replace(tree, by_cost=True))
        refines = (
            is_worth_refining(tree, searched) if self.refine_proba == "auto" else self.refine_proba
        )
        mend = monotony.mend_probabilities if monotony else lambda tree: tree
        refined = mend(refine(tree, searched, monotony)) if refines else None
        return replace(mend(tree), refined=refined)

    def _reprice(self, model: Model, training: TrainingData) -> Candidate:
        assert isinstance(model, Tree)
        monotony, weights = self._monotony(training), training.class_weights
        if monotony and not np.array_equal(monotony.mend_labels(model, weights).label, model.label):
            raise ValueError("The tree does not obey monotonic_cst.")
        prior = TreePrior(training.book, max_terms=self.max_terms or math.inf)
        return price_tree(model, training, prior)

    def _obstacle_to_spreading(self) -> str | None:
        obstacles = {
            "bound='partial'": self.bound == "partial",
            "max_bins=None": self.max_bins is None,
            "lookahead above 1": self.lookahead > 1,
        }
        return next((words for words, applies in obstacles.items() if applies), None)

    def _plan(self) -> Plan:
        if self.bound == "partial":
            return Plan(free={"max_leaf_nodes"})
        search = {"criterion", "lookahead", "class_weight", "teacher", "monotonic_cst"}
        return Plan(
            free=search | {"max_leaf_nodes", "max_depth", "min_samples_split", "min_samples_leaf"},
            reference_size=generous_reference_size if self.bound == "auto" else auto_reference_size,
            covers_any_search=True,
        )

    def _published_bound(self, X: Any, y: Any, procedure: str, **constants: Any) -> float:
        return published_tree_bound(X, y, procedure, self.delta, self.max_leaf_nodes, constants)

    def _settings(self, training: TrainingData) -> TreeSettings:
        n_rows, monotony = training.store.n_rows, self._monotony(training)
        return TreeSettings(
            criterion="entropy" if self.criterion == "log_loss" else self.criterion,
            max_leaves=min(self.max_leaf_nodes or math.inf, MOST_LEAVES if monotony else math.inf),
            max_depth=math.inf if self.max_depth is None else self.max_depth,
            min_leaf=rules.count_of_rows(self.min_samples_leaf, n_rows),
            lookahead=int(self.lookahead),
            min_split=max(rules.count_of_rows(self.min_samples_split, n_rows), 2),
            max_terms=self.max_terms or math.inf,
            monotony=monotony,
            lesson=lesson_of(self.teacher, training, self.classes_[self._class_places_]),
        )

    def _monotony(self, training: TrainingData) -> Monotony | None:
        book = training.book
        signs = rules.monotone_signs(self.monotonic_cst, book.table, book.encoder.categories)
        if not signs:
            return None
        if len(self.classes_) > 2:
            raise ValueError(f"monotonic_cst needs two classes, and y has {len(self.classes_)}.")
        turn = -1 if self._class_places_[0] else 1  # the model may number the classes otherwise
        return Monotony({column: turn * sign for column, sign in signs.items()})
