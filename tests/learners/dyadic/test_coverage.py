"""Fair labels, on which every classifier errs half the time: true bounds, and planted faults."""

from dataclasses import replace

import numpy as np
import pytest

from sklearn_isca import DyadicDecisionTreeClassifier
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._estimators.base.split_table import SplitTable
from sklearn_isca._learners.dyadic import cube, polynomial_prior, polynomials
from sklearn_isca._learners.dyadic.prior import DyadicPrior

from ...coverage import most_failures

RUNS = 20


def no_price_for_columns(patch):
    patch.setattr(
        DyadicPrior, "column_nats", lambda prior, depth, *halved: np.zeros(len(halved[0]))
    )


def no_price_for_nodes(patch):
    patch.setattr(DyadicPrior, "shape_nats", lambda prior, cells: np.zeros((2, len(cells))))
    patch.setattr(
        DyadicPrior, "label_nats", lambda prior, cells, n_labels: np.zeros((len(cells), n_labels))
    )


def no_price_for_cells(patch):
    patch.setattr(DyadicPrior, "lone_leaf_nats", lambda prior, depth: np.zeros(len(depth)))


def no_price_for_polynomials(patch):
    for module in (polynomials, polynomial_prior):
        patch.setattr(module, "polynomial_nats", lambda *arguments: 0.0)


def categories_ordered_on_all_rows(patch):
    set_aside, order = SplitTable.training, cube.order_categories

    def leaky(*arguments):
        training = set_aside(*arguments)
        every_row = replace(training.book, table=training.table, labels=training.labels)
        patch.setattr(cube, "order_categories", lambda book, column: order(every_row, column))
        return training

    patch.setattr(SplitTable, "training", leaky)


def search_sees_the_held_out_rows(patch):
    alone = SplitTable.reference_alone

    def leaky(self, training):
        return alone(self, replace(training, book=build_code_book(training.table, training.labels)))

    patch.setattr(SplitTable, "reference_alone", leaky)


def uniform(n_rows, n_columns):
    return lambda rng: rng.random((n_rows, n_columns))


def categories(rng):
    return np.char.add("c", rng.integers(0, 100, (1000, 1)).astype(str))


STUMP = {"max_depth": 1, "max_cuts": 1, "feature_range": (0, 1), "objective": "linear"}
CASES = [
    (no_price_for_columns, uniform(100, 1000), 2, STUMP),
    (no_price_for_nodes, uniform(400, 1), 10, {"max_cuts": 6, "reference_size": 200}),
    (no_price_for_cells, uniform(200, 2000), 2, {**STUMP, "bound": "adaptive"}),
    (no_price_for_polynomials, uniform(80, 30), 2, {"leaf_degree": 1, "max_depth": 0}),
    (categories_ordered_on_all_rows, categories, 2, {**STUMP, "reference_size": 300}),
    (search_sees_the_held_out_rows, uniform(200, 1), 2, {"bound": "holdout"}),
]


def count_failures(draw, n_classes, settings):
    failures = 0
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        X = draw(rng)
        model = DyadicDecisionTreeClassifier(penalty=0, **settings)
        model.fit(X, rng.integers(0, n_classes, len(X)))
        failures += model.generalization_bound_ < 1 - 1 / n_classes
    return failures


@pytest.mark.parametrize("case", CASES, ids=[case[0].__name__ for case in CASES])
def test_the_bound_holds_until_a_fault_is_planted(case, monkeypatch):
    plant, *problem = case
    assert count_failures(*problem) <= most_failures(RUNS)
    plant(monkeypatch)
    assert count_failures(*problem) > most_failures(RUNS)


@pytest.mark.parametrize(
    ("bound", "most_slack"), [("full", 0.035), ("adaptive", 0.06), ("holdout", 0.035)]
)
def test_the_bound_holds_and_is_tight_where_there_is_something_to_learn(bound, most_slack):
    grid = (np.arange(4096)[:, None] + 0.5) / 4096  # exact, since no cut is finer
    slacks = []
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        X = rng.random((3000, 1))
        y = (X[:, 0] > 0.75) ^ (rng.random(3000) < 0.1)
        model = DyadicDecisionTreeClassifier(bound=bound, feature_range=(0, 1), max_cuts=4)
        risk = 0.1 + 0.8 * np.mean(model.fit(X, y).predict(grid) != (grid[:, 0] > 0.75))
        slacks.append(model.generalization_bound_ - risk)
    assert np.sum(np.array(slacks) < 0) <= most_failures(RUNS)
    assert np.mean(slacks) < most_slack
