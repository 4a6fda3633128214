"""Nowak and Scott's bounds as published. They are for comparison, and guarantee nothing."""

from __future__ import annotations

import numpy as np

from .._arrays import Ints
from .._binning.code_book import build_code_book
from .._input.table import Table
from .._learners.dyadic.objectives import PENALTIES, Uniform
from .._learners.dyadic.search import Search, Settings
from .._learners.training import TrainingData
from ..bounds import Appraiser

PROCEDURES = ("uniform", "density", "adaptive")


def published_limit(
    table: Table, labels: Ints, settings: Settings, procedure: str, delta: float
) -> float:
    """The least training error plus penalty. Every row shapes the cube, and is counted too."""
    book, n_rows = build_code_book(table, labels), table.n_rows
    every_row, weights = np.arange(n_rows), np.ones(book.n_classes)
    training = TrainingData(
        book, table, labels, book.n_classes, every_row, weights, Appraiser(n_rows, delta), seed=0
    )
    search = Search(training, settings)
    objective = search.objective(PENALTIES[procedure])
    (chosen,) = search.best_trees(objective, [1.0])
    leaves = chosen.leaves
    options = objective.constants(leaves)
    if isinstance(objective, Uniform):
        term = objective.term(len(leaves.depth))
    else:
        term = objective.sizes(leaves, options).sum()
    return float(options.counted.min(axis=1).sum() + term) / n_rows
