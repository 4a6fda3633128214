"""The dyadic decision tree of Nowak and Scott."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ._arrays import Floats
from ._base import TreeClassifier
from ._parameters import CLASS_WEIGHT, NONE, Rule, integer, number, one_of
from ._search.dyadic.cube import MOST_CUTS, most_cuts
from ._search.dyadic.objectives import SLIDES, LeafBound, Objective, WholeBound
from ._search.dyadic.published import PROCEDURES, printed_bound
from ._search.dyadic.search import Search, Settings
from ._search.dyadic.svm import MOST_DEGREE
from ._search.training import Found, Model, Training
from ._table import read_labels, read_table

_ROWS_FOR_BOTH_THEOREMS = 50_000  # on fewer, the per-leaf bound does not repay its share of delta
_SHORTLIST = (1.0, 0.5, 2.0, 0.125, 4.0)  # times the usual penalty

_PAIR = Rule(
    lambda v: isinstance(v, (tuple, list, np.ndarray)) and getattr(v, "ndim", 1) and len(v) == 2,
    "a pair (low, high)",
)


class DyadicDecisionTreeClassifier(TreeClassifier):
    """DOC"""

    _rules: ClassVar[dict[str, Rule]] = {
        **TreeClassifier._rules,
        "splitter": one_of("free", "cyclic"),
        "objective": one_of(*SLIDES, "bound"),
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

    def _search(self, training: Training) -> Sequence[Found]:
        search, kind = self._start(training), self._objective_kind()
        objective = search.objective(kind)
        penalty = kind.usual_penalty if self.penalty == "auto" else self.penalty
        (tree,) = search.best_trees(objective, [penalty])
        # A bound that names a row is not a sum over the cells.
        is_sum = kind is not WholeBound or training.n_classes == training.book.n_classes
        self.optimal_ = tree.lattice.is_complete and is_sum and self.leaf_degree == 0
        results = []
        if self.bound != "adaptive":
            commutes = self._survives_rescaling_in_holdout() and training.book.n_rows > 0
            results.append(tree.as_a_whole(commutes=commutes))
        has_room = self.bound == "auto" and training.n_counted >= _ROWS_FOR_BOTH_THEOREMS
        if self.bound == "adaptive" or has_room:
            results.append(tree.leaf_by_leaf())
        return results

    def _shortlist(self, training: Training) -> Sequence[Model]:
        search, kind = self._start(training), self._objective_kind()
        penalties = [kind.usual_penalty * factor for factor in _SHORTLIST]
        trees = search.best_trees(search.objective(kind), penalties)
        self.optimal_ = trees[0].lattice.is_complete and self.leaf_degree == 0
        return [tree.model(with_slots=self._survives_rescaling_in_holdout()) for tree in trees]

    def _holdout_penalty(self) -> float:
        return 1.0 if self.penalty == "auto" else float(self.penalty)

    def _survives_rescaling_in_holdout(self) -> bool:
        return self.feature_range is None and self.mapping != "linear" and self.leaf_degree == 0

    def _free_parameters(self) -> set[str]:
        free = super()._free_parameters()
        if self.bound == "holdout":
            return free
        return free | {"objective", "density_bound", "max_depth", "max_cells", "class_weight"}

    def _published_bound(self, X: Any, y: Any, procedure: str, **constants: Any) -> float:
        """Choose a tree on all rows by one of the slides' bounds, and return that bound."""
        if procedure == "auto":
            procedure = self.objective if self.objective in PROCEDURES else "adaptive"
        one_of("auto", *PROCEDURES).check("procedure", procedure)
        if unknown := sorted(set(constants) - {"density_bound"}):
            raise TypeError(f"The slides' only constant is 'density_bound'; got {unknown}.")
        self.set_params(mapping="linear", leaf_degree=0, **constants)
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name))
        table = read_table(X)
        settings = self._settings(table.n_rows, table.n_columns)
        return printed_bound(table, read_labels(y, table.n_rows)[1], settings, procedure, self.delta)

    def _objective_kind(self) -> type[Objective]:
        return SLIDES.get(self.objective, LeafBound if self.bound == "adaptive" else WholeBound)

    def _start(self, training: Training) -> Search:
        return Search(training, self._settings(training.table.n_rows, training.table.n_columns))

    def _settings(self, n_rows: int, n_columns: int) -> Settings:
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
