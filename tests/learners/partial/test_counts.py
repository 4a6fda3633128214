"""The searches' tallies, against a list of every offspring."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import xlogy

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca._learners import cells as cells_module
from sklearn_isca._learners.questions import list_questions
from sklearn_isca._learners.table import partial as partial_histogram
from sklearn_isca._learners.table.search import all_cells
from sklearn_isca._learners.tree import partial as partial_tree
from sklearn_isca.bounds import Branches, GreedyStep
from sklearn_isca.bounds._margins import GAP_UNITS

from .problems import mixed_table, noisy_or

EXACT = {"criterion": "error", "bound": "partial", "penalty": 0}


def counted_answers(training):
    """Each bit's answer on each counted row, as a model would give it."""
    bits, rows = list_questions(training.book), np.flatnonzero(training.counted)
    values = training.book.encoder.encode(
        training.table.take(rows), np.arange(len(bits.layout[0]) - 1)
    )
    splits = [bits.split(bit, band=False) for bit in range(len(bits))]
    answers = np.array([split.sends_left(values[:, split.column]) for split in splits])
    return bits, answers, training.labels[rows]


def tallies_of(wrong, own):
    lost, gained = (wrong & ~own).sum(axis=-1), (own & ~wrong).sum(axis=-1)
    return lost - gained, (GAP_UNITS * (np.sqrt(lost) - np.sqrt(gained))).astype(int)


def check(record, excess, gaps, *, exact):
    """Every offspring is tallied, and none as further behind than it is."""
    assert excess.min() == 0
    for true, tallies, counts in (
        (excess, record.excesses, record.excess_counts),
        (gaps, record.gaps, record.gap_counts),
    ):
        counts = np.round(np.array(counts) * np.exp(record.log_scale)).astype(int)
        stated = np.repeat(tallies, counts)
        assert len(stated) == true.size
        assert (stated <= np.sort(true, axis=None)).all()
        if exact:
            assert (stated >= 0.96 * np.sort(true, axis=None)).all()


def check_tree(training, max_depth=None, *, exact):
    growth = partial_tree.TreeGrowth(training, 0.0, max_depth)
    _, answers, y = counted_answers(training)
    leaf, pairs = np.zeros(len(y), dtype=int), list(product(range(growth.run.n_labels), repeat=2))
    predicted = np.full(len(y), growth.run.first_label)
    for _ in range(6 if max_depth is None else 3):
        leaves = [
            place
            for place, node in enumerate(growth.nodes)
            if node.bit is None and node.depth != max_depth
        ]
        wrong = np.array(
            [
                np.where(leaf == place, np.where(answers, yes, no), predicted) != y
                for place in leaves
                for yes, no in pairs
            ]
        )
        growth.step()
        (place,) = (place for place in leaves if growth.nodes[place].bit is not None)
        node = growth.nodes[place]
        leaf = np.where(leaf == place, node.first_child + ~answers[node.bit], leaf)
        predicted = np.array([node.label for node in growth.nodes])[leaf]
        check(growth.run._records[-1], *tallies_of(wrong, predicted != y), exact=exact)
    tree = growth.tree(growth.run.n_steps - 1)
    assert (tree.predict(training.table)[training.counted] == predicted).all()


@pytest.mark.parametrize(("n_classes", "max_depth"), [(2, None), (2, 2), (3, None), (6, None)])
def test_tree_tallies(trainings, n_classes, max_depth):
    GreedyTreeISCA(**EXACT).fit(*mixed_table(200, n_classes))
    check_tree(trainings[0], max_depth, exact=n_classes <= 3)


@pytest.mark.usefixtures("one_key")
def test_tree_tallies_with_a_class_that_the_book_lacks(trainings):
    X, y = mixed_table(200)
    GreedyTreeISCA(**EXACT).fit(X, y)
    y[trainings[0].counted & (X["size"] == 0)] = 7
    assert 7 not in GreedyTreeISCA(**EXACT).fit(X, y).predict(X)
    check_tree(trainings[1], exact=True)


@pytest.mark.parametrize(
    "limit", ["_MOST_TALLIED", "_MOST_LEAVES_TALLIED", "_ENTRIES_WORTH_MERGING"]
)
def test_tree_tallies_past_their_limits(trainings, monkeypatch, limit):
    monkeypatch.setattr(partial_tree, limit, 0)
    GreedyTreeISCA(**EXACT).fit(*mixed_table(200))
    check_tree(trainings[0], exact=limit == "_ENTRIES_WORTH_MERGING")


def check_histogram(trainings, X, y, n_bits, *, exact, **settings):
    for depth in range(1, n_bits + 1):
        model = ProjectionHistogramISCA(max_bits=depth, **EXACT, **settings).fit(X, y)
        bits, answers, labels = counted_answers(trainings[-1])
        assert model.get_depth() == depth
        own = (model.predict(X) != y)[trainings[-1].counted]
        asked = model.decision_path(X).toarray()[trainings[-1].counted].T[:-1]
        chosen = [int((answers == row).all(axis=1).argmax()) for row in asked]
        parent = np.unique(asked, axis=1, return_inverse=True)[1].ravel() if chosen else 0
        n_halves = 2 * bits.count_cells(chosen)
        labellings = np.array(list(product(np.unique(labels), repeat=n_halves)))
        wrong = np.array([labellings[:, 2 * parent + yes] != labels for yes in answers])
        excess, gaps = tallies_of(np.delete(wrong, chosen, axis=0), own)
        check(model.certificate_.ledger[2 * depth], excess, gaps, exact=exact)
        deeper = ProjectionHistogramISCA(max_bits=n_bits, **EXACT, **settings).fit(X, y)
        if depth < n_bits:
            step, groups = deeper.certificate_.ledger[2 * depth : 2 * depth + 2]
            assert (type(step), type(groups)) == (GreedyStep, Branches)
            check(groups, excess.min(axis=1), gaps.min(axis=1), exact=exact)


def test_histogram_tallies_on_bits(trainings):
    check_histogram(trainings, *noisy_or(60, 5, seed=3), 3, exact=True, reference_size=0)


@pytest.mark.parametrize("n_classes", [3, 6])
def test_histogram_tallies_on_a_mixed_table(trainings, n_classes):
    check_histogram(trainings, *mixed_table(200, n_classes), 2, exact=False)


@pytest.mark.parametrize("moves", [0, 1000, 5000])
def test_histogram_tallies_on_a_small_budget(trainings, monkeypatch, moves):
    monkeypatch.setattr(partial_histogram, "_KNAPSACK_MOVES", moves)
    check_histogram(trainings, *noisy_or(300, 5), 3, exact=False, reference_size=0)


def test_labellings_of_empty_cells_are_counted():
    X = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0]]).repeat([40, 10, 20, 30], axis=0)
    model = ProjectionHistogramISCA(reference_size=0, **EXACT).fit(X, X.any(axis=1))
    assert model.certificate_.itemize()[3].detail.endswith("of 256 candidates")
    assert model.certificate_.itemize()[3].nats >= np.log(2**4)


@pytest.mark.parametrize("criterion", ["error", "gini", "entropy"])
@pytest.mark.parametrize("work", [10**8, 50])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_losses_against_a_naive_sum(trainings, monkeypatch, criterion, work, is_sparse):
    monkeypatch.setattr(cells_module, "_WORK_AT_ONCE", work)
    rng, (X, y) = np.random.default_rng(0), mixed_table(300, 3)
    X = X.assign(noise=rng.random(300))
    if is_sparse:
        X = sparse.csr_array(rng.choice([np.nan, -2, -1, 1, 2, *[0] * 12], (300, 8)))
        X.data[::9] = 0  # a zero may be stored, too
    ProjectionHistogramISCA().fit(X, y)
    cells, weights = all_cells(trainings[0], list_questions(trainings[0].book)), [1, 0.3, 2]
    weights = np.array(weights)
    for bit in (0, 5, 9, 14, 20, 30):
        cells, expected = cells.ask(bit), []
        for other in range(len(cells.questions)):
            mass = cells.ask(other).totals * weights
            size = mass.sum(axis=1, keepdims=True)
            naive = {
                "error": size.sum() - mass.max(axis=1).sum(),
                "gini": 2 * (mass * (1 - mass / size)).sum(),
                "entropy": -xlogy(mass, mass / size).sum(),
            }
            expected.append(naive[criterion])
        assert cells.losses(weights, criterion) == pytest.approx(expected)
