"""The best tree of a given size."""

from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from sklearn_isca import GreedyTreeISCA, check_certificate
from sklearn_isca._kernels.pruning import SPLIT, prune
from sklearn_isca._learners.tree import refitting
from sklearn_isca._learners.tree.pruner import _splits_within

from .test_monotony import wavy
from .test_prior import slanted_rows


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("max_leaves", [1, 2, 3, 4])
def test_pruning_to_a_size_is_exact(seed, max_leaves):
    rng = np.random.default_rng(seed)
    children = np.array([[1, 2], [3, 4], [5, 6], [7, 8], *[[-1, -1]] * 5])
    leaves = rng.random((9, 3)) * np.array([60, 24, 24, 9, 9, 9, 9, 2, 2])[:, None] + 1
    splits, twigs = rng.random(9), -rng.random(9)

    def subtrees(node):
        """The root's role, the cost and the leaves of every labelled subtree."""
        yield from ((label, cost, 1) for label, cost in enumerate(leaves[node]))
        if children[node, 0] > 0:
            for (a, left, m), (b, right, n) in product(*map(subtrees, children[node])):
                if SPLIT in (a, b) or a != b:
                    yield SPLIT, left + right + splits[node] + (m + n == 2) * twigs[node], m + n

    allowed = np.where(_splits_within(children, leaves, splits, twigs, max_leaves), splits, np.inf)
    roles, loss, nats = prune(children, leaves, 0 * leaves, allowed, twigs, 1.0)
    assert np.count_nonzero(roles >= 0) <= max_leaves
    assert loss + nats == pytest.approx(min(c for _, c, size in subtrees(0) if size <= max_leaves))


def test_a_stump_takes_the_cut_with_the_fewest_errors_and_not_the_purest():
    X = np.repeat([[0.0], [1], [2]], [1200, 1600, 400], axis=0)
    y = np.concatenate([np.zeros(1200), np.arange(1600) % 5 < 2, np.arange(400) % 5 < 4])
    assert GreedyTreeISCA(max_depth=1).fit(X, y).predict([[0], [1], [2]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [{"max_leaf_nodes": 12}, {"max_depth": 3}, {"max_leaf_nodes": 12, "bound": "holdout"}],
)
def test_refitting_lowers_the_error_within_the_size(settings, monkeypatch):
    X, y = load_digits(return_X_y=True)
    refitted = GreedyTreeISCA(**settings).fit(X, y)
    assert refitted.get_n_leaves() == settings.get("max_leaf_nodes", 8)
    assert refitted.get_depth() <= settings.get("max_depth", 11)
    monkeypatch.setattr(refitting, "_MOST_LEAVES", 0)
    assert refitted.score(X, y) > GreedyTreeISCA(**settings).fit(X, y).score(X, y) + 0.01


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (wavy, {"min_samples_leaf": 70}),
        (wavy, {"max_bins": None, "reference_size": 10}),
        (wavy, {"monotonic_cst": {"a": 1, "b": -1}, "cost_matrix": [[0, 1], [3, 0]]}),
        (lambda seed, n: slanted_rows(n, seed), {"max_terms": 2}),
        (wavy, {"teacher": LogisticRegression(), "min_samples_leaf": 20}),
    ],
)
@pytest.mark.parametrize("most_rows", [500, 50_000])
def test_a_refitted_tree_keeps_its_limits_and_its_price(rows, settings, most_rows, monkeypatch):
    monkeypatch.setattr(refitting, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(refitting, "_SAMPLED_ROWS_FOR_A_LEAF", 1)
    X, y = rows(0, 900)
    model = GreedyTreeISCA(max_leaf_nodes=9, penalty=0.05, **settings).fit(X, y)
    sizes = np.unique(model.apply(X), return_counts=True)[1]
    assert 3 < len(sizes) <= 9
    assert sizes.min() >= settings.get("min_samples_leaf", 1)
    assert check_certificate(model, X, y)  # it prices and counts the stored tree anew
