"""A finished dyadic tree's ledger under each theorem. The search has no say in it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..._models.tree import Tree
from ...bounds._leaves import Leaves
from ..new_classes import name_new_classes
from ..training import Candidate, TrainingData
from .cube import most_cuts
from .prior import DyadicPrior, PriorSettings


def price_tree(training: TrainingData, settings: PriorSettings, tree: Tree) -> Candidate:
    # A finer cube has the same first cuts and the same costs, so the tree's own depth will do.
    n_levels = min(_most_halvings(tree), most_cuts(training.table.n_columns))
    prior = DyadicPrior(training.book, replace(settings, n_levels=n_levels))
    ledger, survives = prior.ledger(tree), prior.cube.survives_rescaling
    if not settings.by_leaf:
        return name_new_classes(training, tree, ledger, survives_rescaling=survives)
    wrong = (tree.predict(training.table) != training.labels) & training.counted
    errors = np.bincount(tree.apply(training.table)[wrong], minlength=len(tree.label))
    fields = errors, ledger.cell_nats, ledger.cell_pointers
    leaves = Leaves("leaves", *(tuple(field[tree.is_leaf].tolist()) for field in fields))
    named = name_new_classes(training, tree, ledger, survives_rescaling=False)
    return replace(named, ledger=[leaves])


def _most_halvings(tree: Tree) -> int:
    """How often one column is cut on a path."""
    on_path, most = {0: Counter[tuple[int, ...]]()}, 1
    for node, split in tree.inner_splits.items():
        cuts = on_path.pop(node).copy()
        cuts[split.used_columns] += 1
        most = max(most, cuts[split.used_columns])
        on_path.update(dict.fromkeys(tree.children[node].tolist(), cuts))
    return most
