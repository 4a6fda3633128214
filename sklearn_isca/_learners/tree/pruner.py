"""Prune a grown tree exactly, for the least loss plus a rate times its nats."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._kernels.cell_weights import N_NAMED, OPTIMISM
from ..._kernels.pruning import DROPPED, SPLIT, prune
from ..._models.tree import LEAF, Tree
from ...bounds import Appraiser
from ..stopping import lowest_bound
from .grower import GrownTree

_RATES_TRIED, _LEAST_RATE = 20, 0.15


class Subtree(NamedTuple):
    roles: Ints  # of each grown node: a label, SPLIT or DROPPED
    loss: float
    nats: float


class Pruner:
    """Its nats only steer. The certificate has those of ``TreePrior.ledger``."""

    def __init__(self, grown: GrownTree, class_weights: Floats, name_nats: float) -> None:
        self.grown, self._class_weights, cost = grown, class_weights, grown.cost
        self._split_nats = cost.go_nats + (cost.split_nats + cost.costs[:, N_NAMED] * name_nats)
        self._optimism = cost.costs[:, OPTIMISM]
        label_nats, self._twig_nats = cost.label_nats(len(class_weights))
        self._leaf_nats = cost.stop_nats[:, None] + label_nats
        # A leaf bears the name of a class that the book lacks, as if no other leaf shared it.
        self._leaf_nats[:, cost.book.n_classes :] += name_nats / 2

    def loss(self, reference_weight: float) -> Floats:
        """Weighted errors of each label at each node. The bound reads none on reference rows."""
        rows, reference = self.grown.class_rows.astype(np.float64), self.grown.cost.reference_rows
        rows[:, : reference.shape[1]] -= (1 - reference_weight) * reference
        rows = rows.clip(min=0) * self._class_weights
        return np.asarray(rows.sum(axis=1, keepdims=True) - rows)

    def prune(self, errors_per_nat: float, loss: Floats, reference_weight: float = 0.0) -> Subtree:
        """A sum is charged for its optimism as far as the loss reads the rows that fitted it."""
        nats = (
            self._leaf_nats,
            self._split_nats + reference_weight * self._optimism,
            self._twig_nats,
        )
        return Subtree(*prune(self.grown.children, loss, *nats, float(errors_per_nat)))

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
        grown, kept, weights = self.grown, subtree.roles != DROPPED, self._class_weights
        roles, class_rows = subtree.roles[kept], grown.class_rows[kept]
        return Tree.assemble(
            grown.grid.encoder,
            grown.describe(np.where(roles == SPLIT, kept.nonzero()[0], LEAF)),
            (np.cumsum(kept) - 1)[grown.children[kept]],
            np.where(roles == SPLIT, (class_rows * weights).argmax(axis=1), roles),
            class_rows,
            weights,
        )
