"""A finished dyadic tree's ledger under each theorem. The search has no say in it."""

from dataclasses import replace

import numpy as np

from ..._models.tree import Tree
from ...bounds._internal import Leaves
from ..training import Candidate, TrainingData
from .prior import DyadicPrior


def price_tree(training: TrainingData, prior: DyadicPrior, tree: Tree) -> Candidate:
    ledger, survives = prior.ledger(tree), prior.cube.survives_rescaling
    if not prior.settings.by_leaf:
        return training.name_new_classes(tree, ledger, survives_rescaling=survives)
    wrong = (tree.predict(training.table) != training.labels) & training.counted
    errors = np.bincount(tree.apply(training.table)[wrong], minlength=len(tree.label))
    fields = errors, ledger.cell_nats, ledger.cell_pointers
    leaves = Leaves("leaves", *(tuple(field[tree.is_leaf].tolist()) for field in fields))
    named = training.name_new_classes(tree, ledger, survives_rescaling=False)
    return replace(named, ledger=[leaves])
