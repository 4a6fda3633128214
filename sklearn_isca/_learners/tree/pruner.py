"""Prune a grown tree exactly, for the least loss plus a rate times its nats."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._kernels.cell_weights import N_NAMED, OPTIMISM
from ..._kernels.pruning import DROPPED, SPLIT, prune
from ..._models.tree import LEAF, Tree
from ...bounds import Appraiser
from ..costs import Stakes
from ..stopping import lowest_bound
from .grower import GrownTree

_RATES_TRIED, _LEAST_RATE = 20, 0.15


class Subtree(NamedTuple):
    roles: Ints  # of each grown node: a label, SPLIT or DROPPED
    loss: float
    nats: float


class Pruner:
    """Its nats only steer. The certificate has those of ``TreePrior.ledger``."""

    def __init__(
        self, grown: GrownTree, stakes: Stakes, name_nats: float, max_leaves: float
    ) -> None:
        self.grown, self._stakes, self._max_leaves, cost = grown, stakes, max_leaves, grown.cost
        self._split_nats = cost.go_nats + (cost.split_nats + cost.costs[:, N_NAMED] * name_nats)
        self._optimism = cost.costs[:, OPTIMISM]
        label_nats, self._twig_nats = cost.label_nats(len(stakes.class_weights))
        self._leaf_nats = cost.stop_nats[:, None] + label_nats
        # A leaf bears the name of a class that the book lacks, as if no other leaf shared it.
        self._leaf_nats[:, cost.book.n_classes :] += name_nats / 2

    def loss(self, reference_weight: float) -> Floats:
        """Weighted errors of each label at each node. The bound reads none on reference rows."""
        rows, reference = self.grown.class_rows.astype(np.float64), self.grown.cost.reference_rows
        rows[:, : reference.shape[1]] -= (1 - reference_weight) * reference
        return self._stakes.losses(np.maximum(rows, 0))

    def prune(self, errors_per_nat: float, loss: Floats, reference_weight: float = 0.0) -> Subtree:
        """A sum is charged for its optimism as far as the loss reads the rows that fitted it."""
        split_nats, rate = (
            self._split_nats + reference_weight * self._optimism,
            float(errors_per_nat),
        )
        parts = self.grown.children, loss, self._leaf_nats
        best = Subtree(*prune(*parts, split_nats, self._twig_nats, rate))
        if (
            len(loss) < 2 * self._max_leaves
            or np.count_nonzero(best.roles >= 0) <= self._max_leaves
        ):
            return best
        rate = max(rate, 1e-9)
        costs = loss + rate * self._leaf_nats, rate * split_nats, rate * self._twig_nats
        split_nats[~_splits_within(self.grown.children, *costs, int(self._max_leaves))] = np.inf
        return Subtree(*prune(*parts, split_nats, self._twig_nats, rate))

    def lowest_bound(self, appraiser: Appraiser) -> tuple[Subtree, float]:
        """The best subtree over a range of rates, and the errors that a nat is worth there."""
        loss, top = self.loss(0.0), max(math.sqrt(appraiser.n_samples) / 2, 1)
        steps = (step / (_RATES_TRIED - 1) for step in range(_RATES_TRIED))
        subtrees = [self.prune(_LEAST_RATE * (top / _LEAST_RATE) ** step, loss) for step in steps]
        subtrees = list({(own.loss, own.nats): own for own in reversed(subtrees)}.values())[::-1]
        errors, nats = [own.loss for own in subtrees], [own.nats for own in subtrees]
        best, errors_per_nat = lowest_bound(appraiser, errors, nats)
        return subtrees[best], errors_per_nat

    def tree(self, subtree: Subtree) -> Tree:
        grown, kept, stakes = self.grown, subtree.roles != DROPPED, self._stakes
        roles, class_rows = subtree.roles[kept], grown.class_rows[kept]
        weights = stakes.class_weights
        best = (
            class_rows * weights if stakes.costs is None else -class_rows @ stakes.costs
        ).argmax(1)
        return Tree.assemble(
            grown.grid.encoder,
            grown.describe(np.where(roles == SPLIT, kept.nonzero()[0], LEAF)),
            (np.cumsum(kept) - 1)[grown.children[kept]],
            np.where(roles == SPLIT, best, roles),
            class_rows,
            weights if stakes.costs is None else np.ones(len(weights)),
        )


def _splits_within(
    children: Ints, leaf_costs: Floats, split_costs: Floats, twig_costs: Floats, max_leaves: int
) -> Bools:
    """The nodes that are split in the cheapest subtree with at most so many leaves.

    The costs are as in ``prune``. For each node, entry ``k`` is about its subtrees of ``k + 1``
    leaves: their least cost, and the entry of the left child that gives it.
    """
    least, lefts = dict[int, Floats](), {}
    for node, (left, right) in reversed(list(enumerate(children.tolist()))):
        least[node] = leaf_costs[node].min(keepdims=True)
        if left != LEAF:
            ones, others = least.pop(left), least.pop(right)
            pairs = np.full((len(ones), len(ones) + len(others)), np.inf)
            places = np.arange(len(ones))[:, None]
            pairs[places, places + np.arange(1, len(others) + 1)] = ones[:, None] + others
            best, second = leaf_costs[right].argsort()[:2]  # sibling leaves differ
            apart = np.where(np.arange(leaf_costs.shape[1]) == best, second, best)
            pairs[0, 1] = (leaf_costs[left] + leaf_costs[right, apart]).min() + twig_costs[node]
            pairs += split_costs[node]
            pairs[0, 0] = least[node][0]
            least[node], lefts[node] = pairs.min(axis=0)[:max_leaves], pairs.argmin(axis=0)
    is_split, entries = np.zeros(len(children), dtype=bool), [(0, least[0].argmin())]
    for node, entry in entries:
        if entry:
            is_split[node], own = True, lefts[node][entry]
            entries += zip(children[node], (own, entry - own - 1), strict=True)
    return is_split
