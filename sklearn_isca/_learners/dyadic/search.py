"""One dyadic search: from the training rows to the best tree at each of some penalties."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..._arrays import Floats
from ..training import TrainingData
from .cube import Cube, build_cube
from .lattice import Lattice, Sample, grow
from .ledger import Chosen
from .objectives import Extra, Objective, Options
from .policies import Beam, EveryColumn, InTurn, OverBudget, one_pass
from .polynomials import Fitted, PolynomialFitter
from .prior import DyadicPrior
from .pruning import MOST_PRICE, list_nodes

_MOST_CELLS = 3_000_000  # of an exact search, by default
_HOPEFUL = 6e7  # rows times shapes of cell times ways to each, past which few searches end
_TOKEN_CELLS = 50_000  # are then all that it gets
_NARROWED_CELLS = 400_000  # of a narrowed search, by default
_NARROWED_PASSES = 6  # or, on a large table, the work of so many greedy searches


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, with ``"auto"`` worked out. ``n_levels`` is ``max_cuts``."""

    is_free: bool
    n_levels: int
    max_depth: float
    max_cells: int | None
    mapping: str
    declared: Floats | None
    density_bound: float
    degree: int


@dataclass(frozen=True)
class Search:
    training: TrainingData
    settings: Settings

    @cached_property
    def cube(self) -> Cube:
        settings = self.settings
        return build_cube(
            self.training.book, settings.n_levels, settings.mapping, settings.declared
        )

    @cached_property
    def sample(self) -> Sample:
        training = self.training
        labels = states = training.labels.astype(np.int16)
        if training.n_counted:  # else the search has all these rows to itself, and counts them
            states = labels + np.int16(training.n_classes) * ~training.counted
        codes = self.cube.locate(training.table, training.report)
        return Sample(self.cube, codes, labels, states, training.class_weights, training.report)

    def objective(self, kind: type[Objective]) -> Objective:
        training, settings = self.training, self.settings
        code = DyadicPrior(training.book, self.cube, settings.is_free, settings.degree > 0)
        weights, n_rows = training.class_weights, training.table.n_rows
        return kind(code, training.appraiser, weights, n_rows, settings.density_bound)

    def best_trees(self, objective: Objective, penalties: Sequence[float]) -> list[Chosen]:
        penalties = [min(float(penalty), MOST_PRICE) for penalty in penalties]
        lattice = self._grow(objective, min(penalties))
        offers = self._offer_polynomials(objective, lattice, penalties[0])
        extra: Extra = None
        if offers:
            figures = np.array([fitted[1:] for fitted in offers.values()]).T[:, :, None]
            extra = np.array(list(offers)), Options(*figures)
        trees = []
        self.training.report(f"pruning {len(lattice.cells.depth):,} cells")
        for minimum in objective.minimise(lattice, extra, penalties):
            nodes = list_nodes(minimum.costs, minimum.tree)
            decorated = (nodes.edges < 0) & (nodes.options == self.training.n_classes)
            polynomials = {n: offers[nodes.cells[n]] for n in np.flatnonzero(decorated).tolist()}
            trees.append(Chosen(self.training, objective.code, lattice, nodes, polynomials))
        return trees

    def _grow(self, objective: Objective, penalty: float) -> Lattice:
        sample, settings = self.sample, self.settings
        n_rows, n_columns = sample.codes.shape
        settled = partial(objective.is_settled, price=objective.least_price(penalty))
        greedy = one_pass(n_rows, n_columns, sample.n_classes)
        narrowed = max(_NARROWED_CELLS, _NARROWED_PASSES * greedy)
        if not settings.is_free:
            budget = settings.max_cells or _MOST_CELLS + 4 * narrowed
            return grow(sample, InTurn(sample, budget), settled, settings.max_depth)
        log_shapes = min(
            np.log1p(self.cube.heights).sum(), settings.max_depth * math.log(n_columns + 1)
        )
        n_ways = min(n_columns, max(settings.max_depth, 1))
        hopeful = log_shapes + math.log(n_rows * n_ways) <= math.log(_HOPEFUL)
        budget = settings.max_cells or (_MOST_CELLS if hopeful else _TOKEN_CELLS)
        with suppress(OverBudget):
            return grow(sample, EveryColumn(sample, budget), settled, settings.max_depth)
        sample.report(f"the exact search outgrew {budget:,} cells; narrowing it")
        settled = partial(objective.is_settled, price=objective.likely_price(penalty))
        beam = Beam(sample, settings.max_cells or narrowed)
        return grow(sample, beam, settled, settings.max_depth)

    def _offer_polynomials(
        self, objective: Objective, lattice: Lattice, penalty: float
    ) -> dict[int, Fitted]:
        if self.settings.degree == 0:
            return {}
        training = self.training
        ((costs, _, slope),) = objective.minimise(lattice, None, [penalty])
        decorator = PolynomialFitter(
            self.sample, training.table, objective, self.settings.degree, training.seed
        )
        # The cells of a larger tree, since polynomials may pay where constants do not.
        return decorator.offers(lattice, costs.at_price(slope / 4), slope)
