"""Nowak and Scott's bounds as published. They are for comparison, and guarantee nothing."""

from .._arrays import Ints
from .._input.table import Table
from .._learners.dyadic.objectives import PENALTIES, Uniform
from .._learners.dyadic.search import Search, Settings
from .._learners.training import TrainingData

PROCEDURES = ("uniform", "density", "adaptive")


def published_limit(
    table: Table, labels: Ints, settings: Settings, procedure: str, delta: float
) -> float:
    """The least training error plus penalty."""
    search = Search(TrainingData.unsplit(table, labels, delta), settings)
    objective = search.objective(PENALTIES[procedure])
    (chosen,) = search.best_trees(objective, [1.0])
    leaves = chosen.leaves
    options = objective.constants(leaves)
    if isinstance(objective, Uniform):
        term = objective.term(len(leaves.depth))
    else:
        term = objective.sizes(leaves, options).sum()
    return float(options.counted.min(axis=1).sum() + term) / table.n_rows
