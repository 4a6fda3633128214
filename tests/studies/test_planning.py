"""A plan comes true about as often as it says."""

import math

import numpy as np
import pytest
from scipy import stats

from sklearn_isca import GreedyTreeISCA, rows_needed
from sklearn_isca.bounds import upper_limit
from sklearn_isca.bounds._planning import counted_rows_needed, plain_tree_nats

PLAN = {"target": 0.05, "error": 0.02, "n_leaves": 8, "n_features": 20}


def chance_of_success(rows, target, error, nats):
    errors = np.arange(rows + 1)
    return stats.binom.pmf(errors, rows, error) @ (
        upper_limit(errors, rows, math.log(0.05) - nats) <= target
    )


def successes(n_rows, target, bound):
    """Of 30 fits, where the best tree has four leaves and errs on 3%."""
    bounds = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.random((n_rows, 6))
        y = (X[:, :3] > 0.25).all(axis=1) ^ (rng.random(n_rows) < 0.03)
        bounds.append(GreedyTreeISCA(bound=bound).fit(X, y).generalization_bound_)
    return (np.array(bounds) <= target).sum()


@pytest.mark.parametrize("power", [0.5, 0.9, 0.99])
@pytest.mark.parametrize(("target", "error", "nats"), [(0.05, 0.02, 30), (0.3, 0.2, 0)])
def test_the_rows_suffice_and_a_quarter_fewer_do_not(target, error, nats, power):
    rows = counted_rows_needed(target, error, nats, 0.05, power)
    assert chance_of_success(rows, target, error, nats) >= power
    assert chance_of_success(rows * 3 // 4, target, error, nats) < power


def test_without_errors_it_is_the_rule_of_three():
    assert counted_rows_needed(0.01, 0, 0, 0.05, 0.9) == math.ceil(math.log(0.05) / math.log(0.99))


def test_the_price_of_a_stump():
    assert plain_tree_nats(2, 100, 3) == pytest.approx(math.log(2**3 * 100 * 3**2))


@pytest.mark.parametrize("bound", ["auto", "full", "holdout"])
def test_real_fits_reach_the_target_and_a_fifth_of_the_rows_does_not(bound):
    n_rows = rows_needed(0.08, error=0.035, n_leaves=4, n_features=6, bound=bound)
    assert successes(n_rows, 0.08, bound) >= stats.binom.ppf(0.001, 30, 0.9)
    assert successes(n_rows // 5, 0.08, bound) < stats.binom.ppf(0.001, 30, 0.9)


@pytest.mark.parametrize(
    "harder",
    [
        {"target": 0.04},
        {"error": 0.03},
        {"n_leaves": 9},
        {"n_features": 200},
        {"n_classes": 3},
        {"delta": 0.001},
        {"power": 0.99},
    ],
)
def test_a_harder_task_needs_more_rows(harder):
    assert rows_needed(**PLAN | harder) > rows_needed(**PLAN)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"error": 0.05}, "lower than the target"),
        ({"error": 0.05 - 1e-9}, "more than"),
        ({"target": 5}, "'target' parameter"),
        ({"error": math.nan}, "'error' parameter"),
        ({"n_leaves": None}, "needs n_leaves and n_features"),
        ({"complexity": 9.0}, "not both"),
        ({"bound": "partial"}, "'bound' parameter"),
    ],
)
def test_bad_plans(change, cause):
    with pytest.raises(ValueError, match=cause):
        rows_needed(**PLAN | change)
