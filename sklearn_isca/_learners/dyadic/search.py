"""One dyadic search: from the training rows to the best tree at each of some penalties."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..._models.polynomial_tree import PolynomialTree
from ..._models.splits import Split
from ..._models.tree import Tree
from ..training import TrainingData
from .lattice import CellCounts, Lattice, Sample, grow
from .objectives import Extra, Objective, Options
from .policies import Beam, EveryColumn, InTurn, OverBudget, one_pass
from .polynomials import Fitted, PolynomialFitter
from .prior import DyadicPrior, PriorSettings
from .pruning import MOST_SLOPE, Nodes, list_nodes
from .screening import most_columns, screen_columns

_MOST_CELLS = 3_000_000  # of an exact search, by default
_HOPEFUL = 6e7  # rows times shapes of cell times ways to each, past which few searches end
_TOKEN_CELLS = 50_000  # are then all that it gets
_NARROWED_CELLS = 400_000  # of a narrowed search, by default
_NARROWED_PASSES = 6  # or, on a large table, the work of so many greedy searches


@dataclass(frozen=True)
class Settings(PriorSettings):
    """The estimator's parameters, with ``"auto"`` worked out."""

    max_depth: float
    max_cells: int | None
    density_bound: float


class Chosen(NamedTuple):
    tree: Tree
    leaves: CellCounts
    is_exact: bool


@dataclass(frozen=True)
class Search:
    training: TrainingData
    settings: Settings

    @cached_property
    def is_screened(self) -> bool:
        return most_columns(self.training.table) < self.training.table.n_columns

    @cached_property
    def prior(self) -> DyadicPrior:
        n_levels = 1 if self.is_screened else self.settings.n_levels
        return DyadicPrior(self.training.book, replace(self.settings, n_levels=n_levels))

    @cached_property
    def sample(self) -> Sample:
        training, cube = self.training, self.prior.cube
        if self.is_screened:
            cube = self.prior.cube_of(screen_columns(training, self.prior), self.settings.n_levels)
            training.report(f"searching {len(cube.columns):,} of the columns")
        labels = states = training.labels.astype(np.int16)
        if training.n_counted:  # else the search has all these rows to itself, and counts them
            states = labels + np.int16(training.n_classes) * ~training.counted
        codes = cube.locate(training.table, training.report)
        return Sample(cube, codes, labels, states, training.class_weights, training.report)

    def objective(self, kind: type[Objective]) -> Objective:
        training = self.training
        weights, n_rows = training.class_weights, training.table.n_rows
        return kind(self.prior, training.appraiser, weights, n_rows, self.settings.density_bound)

    def best_trees(self, objective: Objective, penalties: Sequence[float]) -> list[Chosen]:
        """The best tree at each penalty, without repeats."""
        penalties = [min(float(penalty), MOST_SLOPE) for penalty in penalties]
        lattice = self._grow(objective, min(penalties))
        offers = self._offer_polynomials(objective, lattice, penalties[0])
        extra: Extra = None
        if offers:
            figures = np.array([fitted[1:] for fitted in offers.values()]).T[:, :, None]
            extra = np.array(list(offers)), Options(*figures)
        self.training.report(f"pruning {len(lattice.cells.depth):,} cells")
        minima = objective.minimise(lattice, extra, penalties)
        found = (list_nodes(minimum.costs, minimum.tree) for minimum in minima)
        distinct = {nodes.edges.tobytes() + nodes.options.tobytes(): nodes for nodes in found}
        return [self._assemble(lattice, nodes, offers) for nodes in distinct.values()]

    def _assemble(self, lattice: Lattice, nodes: Nodes, offers: dict[int, Fitted]) -> Chosen:
        cube, weights, (cells, edges, options) = lattice.cube, self.training.class_weights, nodes
        splits: list[Split | None] = [None] * len(edges)
        for node in np.flatnonzero(edges >= 0).tolist():
            edge = edges[node]
            splits[node] = cube.split(int(lattice.axes[edge]), int(lattice.intervals[edge]))
        counts, is_polynomial = lattice.cells.take(cells).counts, options == len(weights)
        # Where a node's best option is a polynomial, its label is only for show.
        labels = np.where(is_polynomial, (counts * weights).argmax(axis=1), options)
        polynomials = {
            leaf: offers[cells[leaf]].polynomial
            for leaf in np.flatnonzero(is_polynomial & (edges < 0)).tolist()
        }
        parts = cube.encoder, splits, nodes.children, labels, counts, weights
        if polynomials:
            tree: Tree = PolynomialTree.assemble(*parts, polynomials=polynomials)
        else:
            tree = Tree.assemble(*parts)
        is_exact = lattice.is_complete and self.settings.degree == 0 and self._has_every_option
        return Chosen(tree, lattice.cells.take(cells[edges < 0]), is_exact)

    @property
    def _has_every_option(self) -> bool:
        return len(self.sample.cube.columns) >= len(self.prior.halvable_columns)

    def _grow(self, objective: Objective, penalty: float) -> Lattice:
        sample, settings = self.sample, self.settings
        n_rows, n_columns = sample.codes.shape
        settled = partial(objective.is_settled, slope=objective.least_slope(penalty))
        greedy = one_pass(n_rows, n_columns, sample.n_classes)
        narrowed = max(_NARROWED_CELLS, _NARROWED_PASSES * greedy)
        if not settings.is_free:
            budget = settings.max_cells or _MOST_CELLS + 4 * narrowed
            # Any deeper, it would be the turn of a column that was screened out.
            most = settings.max_depth if self._has_every_option else n_columns
            return grow(sample, InTurn(sample, budget), settled, min(settings.max_depth, most))
        log_shapes = min(
            np.log1p(sample.cube.heights).sum(), settings.max_depth * math.log(n_columns + 1)
        )
        n_ways = min(n_columns, max(settings.max_depth, 1))
        hopeful = log_shapes + math.log(n_rows * n_ways) <= math.log(_HOPEFUL)
        budget = settings.max_cells or (_MOST_CELLS if hopeful else _TOKEN_CELLS)
        with suppress(OverBudget):
            return grow(sample, EveryColumn(sample, budget), settled, settings.max_depth)
        sample.report(f"the exact search outgrew {budget:,} cells; narrowing it")
        settled = partial(objective.is_settled, slope=objective.likely_slope(penalty))
        beam = Beam(sample, settings.max_cells or narrowed)
        return grow(sample, beam, settled, settings.max_depth)

    def _offer_polynomials(
        self, objective: Objective, lattice: Lattice, penalty: float
    ) -> dict[int, Fitted]:
        if self.settings.degree == 0:
            return {}
        training = self.training
        ((costs, _, slope),) = objective.minimise(lattice, None, [penalty])
        fitter = PolynomialFitter(
            self.sample, training.table, objective, self.settings.degree, training.seed
        )
        # The cells of a larger tree, since polynomials may pay where constants do not.
        return fitter.offers(lattice, costs.at_slope(slope / 4), slope)
