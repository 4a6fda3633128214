"""What a dyadic search minimises: errors, plus ``penalty`` times one of several terms.

All are in rows, so each formula of Nowak and Scott appears multiplied by ``n``.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ...bounds import Appraiser
from ...bounds._internal import quote_leaves
from ..stopping import lowest_bound
from .lattice import CellCounts, Lattice
from .prior import LN2, DyadicPrior
from .pruning import LEAST_SLOPE, Costs, Pruned


class Options(NamedTuple):
    """Rules that some cells could apply, one in each column: their errors, and own costs.

    Without ``nats``, the rules are the constant labels.
    """

    counted: Floats
    reference: Floats
    nats: Floats | None = None


Extra = tuple[Ints, Options] | None  # one more option for each of these cells


class Minimum(NamedTuple):
    costs: Costs
    tree: Pruned
    slope: float  # the errors that one more unit of size is worth, at this tree


@dataclass(frozen=True)
class Objective:
    """A tree's loss and size are sums over its nodes. A slope is the loss per unit of size."""

    prior: DyadicPrior
    appraiser: Appraiser
    class_weights: Floats
    n_rows: int
    density_bound: float

    usual_penalty: ClassVar[float]

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        """The term of each option at ``penalty=1``; it may need broadcasting."""
        raise NotImplementedError

    def least_split_size(self, cells: CellCounts) -> Floats:
        """No subtree of two leaves or more has a smaller size."""
        raise NotImplementedError

    def least_slope(self, penalty: float) -> float:
        """The best tree minimises ``loss + slope * size`` for some slope at least this."""
        return penalty

    def likely_slope(self, penalty: float) -> float:
        """Stands in for ``least_slope`` in a search that is not exact anyway."""
        return self.least_slope(penalty)

    def losses(self, options: Options) -> Floats:
        return options.counted + options.reference

    def edge_sizes(self, lattice: Lattice) -> Floats:
        """The term of each split."""
        return np.zeros(len(lattice.axes))

    def minimise(
        self, lattice: Lattice, extra: Extra, penalties: Sequence[float]
    ) -> Iterator[Minimum]:
        """The best tree of the lattice at each penalty."""
        costs = self.costs(lattice, extra)
        for penalty in penalties:
            yield Minimum(costs, costs.at_slope(penalty), penalty)

    def constants(self, cells: CellCounts) -> Options:
        counted = cells.counted * self.class_weights
        reference = cells.reference * self.class_weights
        ones = np.ones(len(self.class_weights))  # a product is much faster than a short sum
        return Options((counted @ ones)[:, None] - counted, (reference @ ones)[:, None] - reference)

    def is_settled(self, cells: CellCounts, slope: float) -> Bools:
        """Whether a leaf beats every subtree, at this slope and at any higher."""
        options, slope = self.constants(cells), max(slope, LEAST_SLOPE)
        spare = self.least_split_size(cells)[:, None] - self.sizes(cells, options)
        return np.asarray((options.counted + options.reference <= slope * spare).any(axis=1))

    def costs(self, lattice: Lattice, extra: Extra) -> Costs:
        options = self.constants(lattice.cells)
        size = np.broadcast_to(self.sizes(lattice.cells, options), options.counted.shape)
        if extra is not None:
            size = np.pad(size, ((0, 0), (0, 1)), mode="edge")
            size[extra[0], -1:] = self.sizes(lattice.cells.take(extra[0]), extra[1])
        loss = self._leaf_losses(options, extra)
        return Costs(lattice, loss, np.array(size, order="C"), self.edge_sizes(lattice))

    def _leaf_losses(self, constants: Options, extra: Extra) -> Floats:
        loss = self.losses(constants)
        if extra is not None:
            loss = np.pad(loss, ((0, 0), (0, 1)), constant_values=np.inf)
            loss[extra[0], -1:] = self.losses(extra[1])
        return np.ascontiguousarray(loss)

    def _code_length(self, depth: Ints, options: Options | None = None) -> Floats:
        """Nowak and Scott's ``3j + log(1/delta)``, and the cost of a leaf's polynomial."""
        own = 0.0 if options is None or options.nats is None else options.nats
        return np.asarray(3.0 * depth[:, None] - math.log(self.appraiser.delta) + own)


class Linear(Objective):
    """CART's: ``penalty`` errors for each leaf. A rule counts as a leaf for every three bits."""

    usual_penalty = 2.0

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        return np.ones((1, 1)) if options.nats is None else 1 + options.nats / (3 * LN2)

    def least_split_size(self, cells: CellCounts) -> Floats:
        return np.full(len(cells.depth), 2.0)


class Uniform(Linear):
    """``sqrt((3|T| + log(1/delta)) / 2n)``, which is concave in the number of leaves."""

    usual_penalty = 0.5

    def term(self, n_leaves: float) -> float:
        return math.sqrt(self.n_rows * (3 * n_leaves - math.log(self.appraiser.delta)) / 2)

    def least_slope(self, penalty: float) -> float:
        # The slope where the term alone outweighs a single leaf that errs on every row.
        return 0.75 * self.n_rows * penalty**2 / (self.n_rows + penalty * self.term(1))

    def minimise(
        self, lattice: Lattice, extra: Extra, penalties: Sequence[float]
    ) -> Iterator[Minimum]:
        costs = self.costs(lattice, extra)
        for penalty in penalties:
            tree = costs.least(partial(self._value, penalty), self.least_slope(penalty))
            yield Minimum(costs, tree, 0.75 * self.n_rows * penalty / self.term(tree.size))

    def _value(self, penalty: float, loss: float, n_leaves: float) -> float:
        return loss + penalty * self.term(n_leaves)


class Density(Objective):
    """``sqrt(C 2^-j (3j + log(1/delta)) / n)`` a leaf, where the density is at most ``C/2``."""

    usual_penalty = 0.15

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        return self._term(cells.depth, options)

    def least_split_size(self, cells: CellCounts) -> Floats:
        return 2 * self._term(cells.depth + 1)[:, 0]

    def _term(self, depth: Ints, options: Options | None = None) -> Floats:
        # Two roots, since the volume of a very deep cell underflows.
        root_of_rows = math.sqrt(2 * self.n_rows) * np.exp2(-depth[:, None] / 2)
        root_of_length = np.sqrt(self._code_length(depth, options))
        return np.asarray(math.sqrt(self.density_bound) * root_of_rows * root_of_length)


class Adaptive(Objective):
    """The computable penalty: ``sqrt(4 max(P, c) c)`` a leaf, with ``c`` its code length over n."""

    usual_penalty = 0.03

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        length = self._code_length(cells.depth, options)
        return np.asarray(2 * np.sqrt(np.maximum(self._rows(cells), length) * length))

    def least_split_size(self, cells: CellCounts) -> Floats:
        # One half takes as many rows as its floor covers, and the other the rest.
        length = self._code_length(cells.depth + 1)
        rest = np.maximum(self._rows(cells) - length, length)
        return np.asarray(2 * (length + np.sqrt(rest * length))[:, 0])

    @staticmethod
    def _rows(cells: CellCounts) -> Floats:
        return np.asarray(cells.counts @ np.ones((cells.counted.shape[1], 1)))


@dataclass(frozen=True)
class WholeBound(Objective):
    """The ``"full"`` certificate. A size is in nats.

    Any other ``penalty`` than 1 scales the errors that a nat is worth at the bound's minimum.
    As it falls from 1 to 0, the errors of the reference rows come to count as well.
    """

    reference_weight: float = 0.0

    usual_penalty = 0.3

    def losses(self, options: Options) -> Floats:
        return options.counted + self.reference_weight * options.reference

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        n_labels, stop = len(self.class_weights), self.prior.shape_nats(cells.reference)[0]
        if options.nats is None:
            return stop[:, None] + self.prior.label_nats(cells.reference, n_labels)
        return stop[:, None] + options.nats + 2 * math.log(n_labels)

    def edge_sizes(self, lattice: Lattice) -> Floats:
        cells, n_edges = lattice.cells, np.diff(lattice.first_edge)
        depth, columns = cells.depth.repeat(n_edges), lattice.cube.columns[lattice.axes]
        shape = self.prior.shape_nats(cells.reference)[1].repeat(n_edges)
        return np.asarray(shape + self.prior.column_nats(depth, columns, lattice.intervals))

    def least_split_size(self, cells: CellCounts) -> Floats:
        return self.prior.least_split_nats(cells.reference, cells.depth, len(self.class_weights))

    def least_slope(self, penalty: float) -> float:
        return min(penalty, 1.0) * self._least_rate

    def likely_slope(self, penalty: float) -> float:
        return min(penalty, 1.0) * max(self._least_rate, 1.0)

    @property
    def _least_rate(self) -> float:
        """In errors for a nat. Below a bound of ``1 - 1/rows``, no level curve is steeper."""
        return 1 / math.log(2 + self.appraiser.n_samples**2) / 2

    def minimise(
        self, lattice: Lattice, extra: Extra, penalties: Sequence[float]
    ) -> Iterator[Minimum]:
        rows, costs = self.appraiser.n_samples, self.costs(lattice, extra)
        fixed = self.prior.book.new_class_nats(0)

        def bound(errors: float, nats: float) -> float:
            return float(self.appraiser.bound(min(int(errors + 1e-6), rows), nats + fixed))

        best = costs.least(bound, self._least_rate)
        rate = lowest_bound(self.appraiser, [best.loss], [best.size + fixed])[1]
        for penalty in penalties:
            slope = penalty * max(rate, self._least_rate)
            if penalty == 1:
                yield Minimum(costs, best, slope)
                continue
            damped = replace(self, reference_weight=max(1 - penalty, 0.0))
            loss = damped._leaf_losses(self.constants(lattice.cells), extra)
            damped_costs = replace(costs, leaf_loss=loss)
            yield Minimum(damped_costs, damped_costs.at_slope(slope), slope)


class LeafBound(Objective):
    """The ``"adaptive"`` certificate. A leaf's size is what its limit adds to its errors."""

    usual_penalty = 0.1

    def losses(self, options: Options) -> Floats:
        return options.counted

    def sizes(self, cells: CellCounts, options: Options) -> Floats:
        prior, labels = self.prior, np.arange(len(self.class_weights))
        nats, named = prior.lone_leaf_nats(cells.depth)[:, None], labels >= prior.book.n_classes
        errors = np.minimum(options.counted.round(), self.appraiser.n_samples)
        if options.nats is None:
            margins = self._margins(errors, nats + prior.lone_label_nats(labels), named)
        else:
            nats = nats + options.nats + 2 * prior.lone_label_nats(labels[:1])
            margins = self._margins(errors, nats, np.array(0))
        return np.asarray(np.maximum(margins, self._least_margin(cells.depth)[:, None]))

    def least_split_size(self, cells: CellCounts) -> Floats:
        return 2 * self._least_margin(cells.depth + 1)

    def _least_margin(self, depth: Ints) -> Floats:
        """That of a leaf without errors. A margin is smaller only where the limit is about 1."""
        depths = np.arange(depth.min(), depth.max() + 1)
        margins = self._margins(np.array(0.0), self.prior.lone_leaf_nats(depths), np.array(0))
        return np.asarray(margins[depth - depths[0]])

    def _margins(self, errors: Floats, nats: Floats, named: Ints) -> Floats:
        """Many cells are alike, so each limit is worked out once."""
        errors, nats, named = np.broadcast_arrays(errors, nats, named)
        kinds, places = np.unique((2 * errors + named + 1j * nats).ravel(), return_inverse=True)
        limits = quote_leaves(self.appraiser, kinds.real // 2, kinds.imag, kinds.real % 2)
        return np.asarray(self.appraiser.n_samples * limits[places].reshape(nats.shape) - errors)


PENALTIES: dict[str, type[Objective]] = {
    "linear": Linear,
    "uniform": Uniform,
    "density": Density,
    "adaptive": Adaptive,
}
