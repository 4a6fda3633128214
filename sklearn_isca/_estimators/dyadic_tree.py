"""The dyadic decision tree of Nowak and Scott."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .._arrays import Floats
from .._input.labels import read_labels
from .._input.table import Table, read_table
from .._learners.dyadic.cube import MOST_CUTS, most_cuts
from .._learners.dyadic.objectives import PENALTIES, LeafBound, Objective, WholeBound
from .._learners.dyadic.polynomials import MOST_DEGREE
from .._learners.dyadic.pricing import price_tree
from .._learners.dyadic.prior import DyadicPrior
from .._learners.dyadic.search import Search, Settings
from .._learners.training import Candidate, TrainingData
from .._models.tree import Tree
from .._parameters import CLASS_WEIGHT, NONE, Constraint, integer, number, one_of
from .._published.dyadic import PROCEDURES, published_limit
from .base import Plan, TreeClassifier

_SHORTLIST = (1.0, 0.5, 2.0, 0.125, 4.0)  # times the usual penalty
_STRAY_SHARE = 0.05  # of a column's rows, which may lie outside [0, 1] without a warning

_PAIR = Constraint(
    lambda v: len(v) == 2 if isinstance(v, (tuple, list)) else np.shape(v)[:1] == (2,),
    "a pair (low, high)",
)


class DyadicDecisionTreeClassifier(TreeClassifier):
    """A tree that only ever halves its cells, found by exact search where that is affordable.

    Each column is mapped to the unit interval, and a split cuts a cell in the middle of one
    side. There are so few such trees that the best one can be found, and that the bound pays
    nothing for thresholds. Columns may hold numbers, strings, categories and missing values.

    Parameters
    ----------
    splitter : {"free", "cyclic"}, default="free"
        Whether a split may halve any column, or must take the columns in turn.
    objective : {"bound", "adaptive", "density", "uniform", "linear"}, default="bound"
        What is added to the training error. ``"bound"`` minimises the certificate itself.
        ``"adaptive"``, ``"density"`` and ``"uniform"`` are the computable, the known-density and
        the square-root penalty of Nowak and Scott. ``"linear"`` is CART's, one error a leaf.
    penalty : "auto" or float, default="auto"
        Scales that term, and never enters the bound, so tuning it on the same rows costs
        nothing. 1 is the objective as the theory states it, which often leaves a single leaf.
        ``"auto"`` is set for accuracy: 0.3 for ``"bound"`` (0.1 with ``bound="adaptive"``),
        0.03 for ``"adaptive"``, 0.15 for ``"density"``, 0.5 for ``"uniform"`` and 2 for
        ``"linear"``. With ``bound="holdout"`` it only weighs in the choice among a few listed
        trees, and ``"auto"`` is 1.
    max_cuts : "auto" or int, default="auto"
        How often one column may be halved on a path, up to 15. ``"auto"`` is
        ``0.6 * log2(n_samples)`` rounded up, and at least 4.
    max_depth : int, optional
        The most splits on a path.
    max_cells : "auto" or int, default="auto"
        The budget of the search, in cells halved; a cell with many rows, columns or classes
        counts as several. An exact search that outgrows it gives way to a narrowed one with
        the same budget. ``"auto"`` allows 3 million where an exact search is likely to end.
    feature_range : pair (low, high), optional
        The ends of the numeric columns, each a number or one for every column. They must be
        known without looking at the rows. Cuts are then midpoints, whatever ``mapping`` says.
    mapping : {"supervised", "quantile", "linear"}, default="supervised"
        Where the reference rows put the middle of an interval: at a cut near their median that
        parts their classes, at their median, or half way between its ends.
    density_bound : float, default=1.0
        The largest density in the unit cube that ``objective="density"`` assumes. It only
        chooses the tree: the bound holds even if it is false.
    leaf_degree : int, default=0
        From 1 to 5, a leaf may choose between two classes by the sign of a polynomial of this
        degree. It is fitted as a support vector machine, rounded, and paid for.
    class_weight : dict or "balanced", optional
        Weights of the classes in the search. The bound is on the unweighted error rate.
    delta : float, default=0.05
        The probability that the bound is wrong. The penalties of Nowak and Scott read it too,
        and their estimator has ``delta=1/n_samples``.
    bound : {"auto", "full", "adaptive", "holdout"}, default="auto"
        The theorem that certifies the tree. ``"full"`` pays for the description of the whole
        tree. ``"adaptive"`` adds up a limit for each leaf, and is looser. ``"holdout"`` searches
        on some rows and tests on the rest. ``"auto"`` always means ``"full"``: it does not try
        the others, although a hold-out often gives the lowest bound.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, fix the cuts and the prior. They are drawn at
        random; the search learns from them, and the bound does not count them. With 0 and no
        ``feature_range``, the columns are taken to lie in [0, 1], and ``fit`` warns if they do
        not. With 0, columns of categories are never split.
    holdout_size : "auto", int or float, default="auto"
        How many rows, or what share, ``bound="holdout"`` keeps from the search.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The exact binomial tail, or Hoeffding's looser one.
    random_state : int, RandomState or None, default=0
        Draws the reference rows. Choosing the best of several seeds loosens the bound: see
        :func:`get_certificate`.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its ledger.
    optimal_ : bool
        Whether no dyadic tree within ``max_cuts`` and ``max_depth`` has a lower objective. It is
        ``False`` after a narrowed search, after a search of only some columns, and with polynomial
        leaves. The bound holds either way. The objective leaves out the few rows that the bound
        counts as errors for lying within rounding of a cut.
    class_bounds_ : ndarray of shape (n_classes,) or None
        A limit on each class's miss rate. ``None`` with ``bound="adaptive"``.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` had string names.

    References
    ----------
    R. Nowak and C. Scott, "Minimax-optimal classification with dyadic decision trees",
    slides of a talk at IPAM, UCLA, 27 October 2004.

    Examples
    --------
    A chequerboard, on which no single split gains anything:

    >>> import numpy as np
    >>> from sklearn_isca import DyadicDecisionTreeClassifier
    >>> X = np.random.default_rng(0).random((2000, 3))
    >>> y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)
    >>> tree = DyadicDecisionTreeClassifier(feature_range=(0, 1)).fit(X, y)
    >>> tree.get_n_leaves(), tree.optimal_, tree.generalization_bound_ < 0.01
    (4, True, True)
    """

    _rules: ClassVar[dict[str, Constraint]] = {
        **TreeClassifier._rules,
        "splitter": one_of("free", "cyclic"),
        "objective": one_of(*PENALTIES, "bound"),
        "penalty": one_of("auto") | number(0),
        "max_cuts": one_of("auto") | integer(1, MOST_CUTS),
        "max_depth": NONE | integer(0),
        "max_cells": one_of("auto") | integer(1, 10**9),
        "feature_range": NONE | _PAIR,
        "mapping": one_of("supervised", "quantile", "linear"),
        "density_bound": number(1),
        "leaf_degree": integer(0, MOST_DEGREE),
        "class_weight": CLASS_WEIGHT,
        "bound": one_of("auto", "full", "adaptive", "holdout"),
    }

    penalty: Any

    def __init__(
        self,
        *,
        splitter: str = "free",
        objective: str = "bound",
        penalty: float | str = "auto",
        max_cuts: int | str = "auto",
        max_depth: int | None = None,
        max_cells: int | str = "auto",
        feature_range: Any = None,
        mapping: str = "supervised",
        density_bound: float = 1.0,
        leaf_degree: int = 0,
        class_weight: Any = None,
        delta: float = 0.05,
        bound: str = "auto",
        reference_size: float | str = "auto",
        holdout_size: float | str = "auto",
        inequality: str = "binomial",
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.splitter = splitter
        self.objective = objective
        self.penalty = penalty
        self.max_cuts = max_cuts
        self.max_depth = max_depth
        self.max_cells = max_cells
        self.feature_range = feature_range
        self.mapping = mapping
        self.density_bound = density_bound
        self.leaf_degree = leaf_degree
        self.class_weight = class_weight
        self.delta = delta
        self.bound = bound
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.verbose = verbose

    def _columns_needing_reference(self, training: TrainingData) -> dict[str, list[int]]:
        table, encoder = training.table, training.book.encoder
        strays = np.zeros(table.n_columns)
        if self.feature_range is None and table.is_sparse:
            values, columns = table.matrix.data, table.matrix.indices
            strays += np.bincount(columns, (values < 0) | (values > 1), table.n_columns)
        elif self.feature_range is None:
            for _, block in encoder.blocks(table):
                strays += ((block < 0) | (block > 1)).sum(axis=0)
        strays[list(encoder.categories)] = 0
        return {
            "columns of categories are never split": list(encoder.categories),
            "and no feature_range, columns are cut only within [0, 1], but some lie outside it": (
                np.flatnonzero(strays > _STRAY_SHARE * table.n_rows).tolist()
            ),
        }

    def _search(self, training: TrainingData) -> Candidate:
        if self.reference_size == 0:
            self._warn_without_reference(training, self._columns_needing_reference(training))
        search, kind = self._start(training), self._objective_kind()
        objective = search.objective(kind)
        penalty = kind.usual_penalty if self.penalty == "auto" else self.penalty
        (chosen,) = search.best_trees(objective, [penalty])
        # A bound that names a row is not a sum over the cells.
        is_sum = kind is not WholeBound or training.n_classes == training.book.n_classes
        self.optimal_ = chosen.is_exact and is_sum
        return price_tree(training, search.prior, chosen.tree)

    def _reprice(self, model: Tree, training: TrainingData) -> Candidate:
        settings = replace(self._settings(training.table), n_levels=1)
        return price_tree(training, DyadicPrior(training.book, settings), model)

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        search, kind = self._start(training), self._objective_kind()
        penalties = [kind.usual_penalty * factor for factor in _SHORTLIST]
        found = search.best_trees(search.objective(kind), penalties)
        self.optimal_ = found[0].is_exact
        survives = search.prior.cube.survives_rescaling
        return [Candidate(chosen.tree, survives_rescaling=survives) for chosen in found]

    def _plan(self) -> Plan:
        search = {"objective", "density_bound", "max_cuts", "max_depth", "max_cells"}
        return Plan(free=search | {"class_weight"}, covers_any_search=True)

    def _published_bound(self, X: Any, y: Any, procedure: str, **constants: Any) -> float:
        """Choose a tree on all rows by one of Nowak and Scott's bounds, and return that bound."""
        if procedure == "auto":
            procedure = self.objective if self.objective in PROCEDURES else "adaptive"
        one_of("auto", *PROCEDURES).check("procedure", procedure)
        if unknown := sorted(set(constants) - {"density_bound"}):
            raise TypeError(
                f"The only constant of these procedures is 'density_bound'; got {unknown}."
            )
        for name, value in constants.items():
            self._rules[name].check(name, value)
        table = read_table(X)
        settings = self._settings(table)
        settings = replace(settings, mapping="linear", degree=0, **constants)
        _, labels = read_labels(y, table.n_rows)
        return published_limit(table, labels, settings, procedure, self.delta)

    def _objective_kind(self) -> type[Objective]:
        return PENALTIES.get(self.objective, LeafBound if self.bound == "adaptive" else WholeBound)

    def _start(self, training: TrainingData) -> Search:
        return Search(training, self._settings(training.table))

    def _settings(self, table: Table) -> Settings:
        n_rows, n_columns = table.n_rows, table.n_columns
        most = most_cuts(n_columns)
        if isinstance(self.max_cuts, str):
            n_levels = min(max(math.ceil(math.log2(n_rows) * 0.6), 4), most)
        elif (n_levels := int(self.max_cuts)) > most:
            raise ValueError(f"With {n_columns:,} columns, max_cuts can be at most {most}.")
        return Settings(
            is_free=self.splitter == "free",
            n_levels=n_levels,
            max_depth=n_levels * n_columns if self.max_depth is None else self.max_depth,
            max_cells=None if isinstance(self.max_cells, str) else int(self.max_cells),
            mapping=self.mapping,
            declared=self._declared_range(n_columns),
            density_bound=float(self.density_bound),
            degree=int(self.leaf_degree),
            by_leaf=self.bound == "adaptive",
            rounding_bands=self.leaf_degree == 0 and self.bound != "adaptive",
        )

    def _declared_range(self, n_columns: int) -> Floats | None:
        if self.feature_range is None:
            return None
        problem = ValueError(
            "The 'feature_range' parameter must be a pair (low, high) with low < high, each a "
            f"finite number or a list of {n_columns}; got {self.feature_range!r:.200}."
        )
        try:
            ends = np.array([np.broadcast_to(end, n_columns) for end in self.feature_range], float)
        except (TypeError, ValueError, OverflowError):
            raise problem from None
        if not (np.isfinite(ends).all() and (ends[0] < ends[1]).all()):
            raise problem
        return ends
