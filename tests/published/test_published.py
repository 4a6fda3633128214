"""The printed procedures, against a literal reading of the report on small tables."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA, published_bound

from ..learners.partial.problems import noisy_or


def histogram_path(X, y):
    """For each step, the errors of every offspring and the number that the procedure states."""
    chosen = []
    for depth in range(3):
        labellings = np.array(list(product((0, 1), repeat=2 ** (depth + 1))))
        free = [j for j in range(X.shape[1]) if j not in chosen]
        cells = [X[:, [*chosen, j]].astype(int) @ 2 ** np.arange(depth + 1) for j in free]
        errors = np.array([(labellings[:, cell] != y).sum(axis=1) for cell in cells])
        chosen.append(free[errors.min(axis=1).argmin()])
        yield errors.ravel(), len(free) * 2 ** (depth + 1)


def tree_path(X, y, cuts):
    leaf, predicted = np.zeros(len(y), dtype=int), np.zeros(len(y), dtype=bool)
    for step in range(3):
        splits = list(product(range(step + 1), range(X.shape[1]), range(len(cuts)), (False, True)))
        offspring = [
            np.where(leaf == place, (X[:, j] >= cuts[row, j]) ^ flip, predicted)
            for place, j, row, flip in splits
        ]
        errors = (np.array(offspring) != y).sum(axis=1)
        predicted, place = offspring[errors.argmin()], splits[errors.argmin()][0]
        leaf[(leaf == place) & predicted] = step + 1
        yield errors, 2 * X.shape[1] * (step + 1 if len(cuts) == 1 else len(y) + 1)


def literal_bound(path, y, procedure):
    rows, delta = len(y), 0.05 / {"full": 1, "partial": 2, "continuous": 3}[procedure]

    def epsilon(n, k=1):
        size = next(2**i for i in range(1000) if 2**i >= n)
        return math.sqrt(
            math.log((2 * n if procedure == "full" else size) * k * 1000 / delta) / 2 / rows
        )

    t = n = 1
    bounds = [y.mean() + epsilon(n)]
    for errors, stated in path:
        limit = errors.min() + 4 * rows * epsilon(n, stated)
        t *= {
            "full": len(errors),
            "partial": int((errors < limit).sum()),
            "continuous": 2 * int((errors <= limit).sum()) + rows * epsilon(n),
        }[procedure]
        n += t
        bounds.append(errors.min() / rows + epsilon(n))
    assert np.argmin(bounds) >= 2
    return min(bounds)


@pytest.mark.parametrize("procedure", ["full", "partial"])
@pytest.mark.parametrize("rows", [500, 8000])
def test_sections_on_bits(procedure, rows):
    X, y = noisy_or(rows, 5)
    histogram, tree = ProjectionHistogramISCA(max_bits=3), GreedyTreeISCA(max_leaf_nodes=4)
    for model, path in (histogram, histogram_path(X, y)), (tree, tree_path(X, y, np.ones((1, 5)))):
        printed = published_bound(model, X, y, procedure=procedure)
        assert printed == pytest.approx(literal_bound(path, y, procedure), rel=1e-9)
        assert not hasattr(model, "classes_")


def test_section_10():
    X = np.random.default_rng(0).integers(0, 12, (600, 2))
    y = (X[:, 0] > 7) | (X[:, 1] < 3)
    expected = literal_bound(tree_path(X, y, X), y, "continuous")
    assert published_bound(GreedyTreeISCA(), X, y) == pytest.approx(expected, rel=1e-9)


def test_the_closed_form_ignores_the_size_of_the_first_shell():
    X, y = noisy_or(500, 5)
    by_first = [
        published_bound(GreedyTreeISCA(), X, y, procedure="full", first=n) for n in (1, 10**9)
    ]
    assert by_first[0] == by_first[1]


def test_nodes_past_the_last_shell_have_no_bound():
    X, y = noisy_or(500, 5)
    at_root = y.mean() + math.sqrt(math.log(2 / 0.05) / 1000)
    assert published_bound(GreedyTreeISCA(), sparse.csr_array(X), y, shells=1) == pytest.approx(
        at_root
    )


BITS, LABELS = [[0], [1], [1]], [0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "options", "error", "words"),
    [
        ((DecisionTreeClassifier(), BITS, LABELS), {}, TypeError, "No source"),
        ((make_pipeline(GreedyTreeISCA()), BITS, LABELS), {}, TypeError, "outside any pipeline"),
        ((GreedyTreeISCA, BITS, LABELS), {}, TypeError, "an instance"),
        ((GreedyTreeISCA(delta=2), BITS, LABELS), {}, ValueError, "'delta'"),
        ((GreedyTreeISCA(), BITS, LABELS), {"procedure": "8"}, ValueError, "'procedure'"),
        ((GreedyTreeISCA(), BITS, LABELS), {"eta": 1}, TypeError, "constants.*eta"),
        ((GreedyTreeISCA(), BITS, LABELS), {"ratio": 1}, ValueError, "'ratio'"),
        ((GreedyTreeISCA(), BITS, [0, 1, 2]), {}, ValueError, "two classes"),
        ((GreedyTreeISCA(), [["a"], ["b"], ["b"]], LABELS), {}, ValueError, "finite numbers"),
        ((GreedyTreeISCA(), [[0], [np.nan], [1]], LABELS), {}, ValueError, "finite numbers"),
        ((ProjectionHistogramISCA(), [[0], [2], [1]], LABELS), {}, ValueError, "0 and 1"),
    ],
)
def test_refusals(arguments, options, error, words):
    with pytest.raises(error, match=words):
        published_bound(*arguments, **options)
