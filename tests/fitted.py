from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA
from sklearn_isca._fits.record import record_of
from sklearn_isca._models.splits import Cut
from sklearn_isca._models.tree import Tree
from sklearn_isca.bounds._internal import Tally

from .tables import mixed

matplotlib.use("Agg")

TREES = {
    "greedy": lambda: GreedyTreeISCA(penalty=0, max_leaf_nodes=100),
    "named cuts": lambda: GreedyTreeISCA(penalty=0, max_bins=None, reference_size=10, max_depth=7),
    "weighted": lambda: GreedyTreeISCA(bound="holdout", class_weight="balanced"),
    "dyadic": lambda: DyadicDecisionTreeClassifier(penalty=0.02, max_depth=5, max_cuts=3),
}


@pytest.fixture(scope="session", params=TREES)
def tree(request):
    """Fitted on every kind of column."""
    return TREES[request.param]().fit(*mixed(1200))


@pytest.fixture(scope="session", params=["greedy", "dyadic"])
def tree_without_clocks(request):
    return TREES[request.param]().fit(*mixed(800, clocks=False))


@pytest.fixture
def figures():
    import matplotlib.pyplot as plt

    yield plt
    plt.close("all")


@pytest.fixture(scope="session")
def deep_tree():
    """A staircase of 2,000 cuts. It is built by hand, as the reports need no search."""
    model, depth = GreedyTreeISCA().fit([[0.0], [1.0]] * 20, [0, 1] * 20), 2000
    splits = [split for k in range(depth) for split in (Cut(0, k + 0.5, False), None)] + [None]
    children = [(node + 1, node + 2) for node in range(len(splits))]
    labels = np.arange(len(splits)) // 2 % 2
    counts = np.eye(2, dtype=int)[labels]
    for node in range(2 * depth - 2, -1, -2):
        counts[node] = counts[node + 1] + counts[node + 2]
    model._model_ = Tree.assemble(
        model._model_.encoder, splits, children, labels, counts, np.ones(2)
    )
    model._cell_tally_ = None
    return model


def recount(fitted, X, y, groups=None):
    """The training rows as the certificate counted them, after a check of its counts."""
    fit = record_of(fitted)
    rows, (predicted, doubtful, _) = fit.counted_rows(X, y, groups), fit.classify(X)
    counted, named = rows.between(0, len(predicted))
    fit.check_counts(
        Tally.from_rows(rows.labels, predicted, counted=counted, doubtful=doubtful, named=named)
    )
    return SimpleNamespace(
        labels=rows.labels,
        predicted=predicted,
        counted=counted,
        named=named,
        is_reference=~rows.split.set_aside.outside(0, len(predicted)),
    )
