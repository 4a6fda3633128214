"""The statements about a tally, against their formulas and against exact failure rates."""

import itertools
from math import log

import numpy as np
import pytest
from scipy import stats

from sklearn_isca.bounds import upper_limit
from sklearn_isca.bounds._betting import STAKES, bet_on_rise, has_risen, mean_limits
from sklearn_isca.bounds._findings import state_metric
from sklearn_isca.bounds._means import Sample, Task
from sklearn_isca.bounds._metrics import METRICS
from sklearn_isca.bounds._tally import Tally

COSTS = np.array([[0, 1, 2], [5, 0, 1], [3, 3, 0.5]])
TASK = Task(3, positive=1, costs=COSTS)
OF_LABELS = [name for name, metric in METRICS.items() if metric.reads == "label"]


def limits(tally, name, log_level=-3.0, task=TASK, upper=None):
    upper = METRICS[name].side == "upper" if upper is None else upper
    return METRICS[name].limit(Sample(tally, 1, log_level, task), upper).limit


def sample(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    true = rng.integers(3, size=n_rows)
    return true, np.where(rng.random(n_rows) < 0.8, true, rng.integers(3, size=n_rows))


def one_mean_limit(losses, counts, log_level):
    return mean_limits(np.zeros(len(losses), int), np.array(losses), counts, 1, log_level)[0]


def test_a_mean_limit_is_where_the_wealth_reaches_the_level():
    losses, counts = np.array([0, 0.2, 1]), [400, 70, 9]
    limit = one_mean_limit(losses, counts, -5)
    factors = 1 - STAKES + STAKES * (1 - np.repeat(losses, counts)[:, None]) / (1 - limit)
    assert log(factors.prod(axis=0).mean()) == pytest.approx(5, abs=1e-4)
    assert one_mean_limit([], [], -5) == one_mean_limit([1.0], [50], -5) == 1
    assert 0.1 < one_mean_limit([0, 1.0], [9 * 10**10, 10**10], -3000) < 0.1001


@pytest.mark.parametrize("log_level", [log(0.3), -11])  # by layers, and by a bet
@pytest.mark.parametrize("chances", [(0.6, 0.3, 0.1), (0.97, 0.0, 0.03), (0.1, 0.4, 0.5)])
def test_the_exact_failure_rate_of_a_cost_limit_is_within_its_level(chances, log_level):
    """Every possible sample of 40 rows is a cell."""
    task = Task(2, costs=np.array([[0, 1], [5, 0.0]]))
    samples = np.array([(40 - a - b, a, b) for a in range(41) for b in range(41 - a)])
    no = np.zeros(samples.size, bool)
    true, predicted = np.tile([[0, 0, 1], [0, 1, 0]], len(samples))
    tally = Tally(np.arange(samples.size) // 3, true, predicted, no, no, samples.ravel())
    found = METRICS["cost"].limit(Sample(tally, len(samples), log_level, task), True).limit
    weights = stats.multinomial.pmf(samples, 40, chances)
    assert weights[found < np.dot(chances, [0, 1, 5])].sum() <= np.exp(log_level)
    assert weights @ found < 4.6


def test_one_size_of_cost_gets_the_binomial_limit():
    true, predicted = sample(500)
    task = TASK._replace(costs=7 * (1 - np.eye(3)))
    found = limits(Tally.from_rows(true, predicted), "cost", -50, task)
    assert found == pytest.approx(7 * upper_limit((true != predicted).sum(), 500, -50))


@pytest.mark.parametrize("log_level", [-3, -30])
@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("name", OF_LABELS)
def test_rows_in_doubt_cover_every_prediction_that_they_could_get(name, upper, log_level):
    true, predicted = sample(600)
    rows = [np.flatnonzero((true == label) & (predicted == label))[0] for label in range(3)]
    doubtful = np.isin(np.arange(600), rows)
    sign = 1 if upper else -1
    stated = sign * limits(
        Tally.from_rows(true, predicted, doubtful=doubtful), name, log_level, upper=upper
    )
    others = []
    for predicted[rows] in itertools.product(range(3), repeat=3):
        others.append(sign * limits(Tally.from_rows(true, predicted), name, log_level, upper=upper))
    assert stated == pytest.approx(max(others))


def test_all_rows_take_half_of_the_level_and_the_subgroups_with_rows_share_the_rest():
    true, predicted = sample(300)
    cells, wrong = np.arange(300) % 3, true != predicted
    tally = Tally.from_rows(true, predicted, cells=cells)
    found = state_metric(METRICS["error"], Sample(tally, 4, -3, TASK), 2).high
    by_cell = upper_limit(np.bincount(cells, wrong), 100, -3 - log(2 * 2 * 3))
    assert found == pytest.approx([upper_limit(wrong.sum(), 300, -3 - log(4)), *by_cell, 1])


def test_only_the_models_structure_makes_a_rate_certain():
    tally = Tally.from_rows(np.arange(300) % 3, np.ones(300, int))
    constant = TASK._replace(possible=np.array([1]))
    assert limits(tally, "recall", task=constant) == 1 > limits(tally, "recall")
    assert limits(tally, "specificity", task=constant) == 0
    assert limits(tally, "specificity", task=constant._replace(positive=0)) == 1
    assert limits(tally, "precision", task=constant) < 1 / 3
    assert limits(tally, "balanced_accuracy", task=constant) == pytest.approx(1 / 3)


@pytest.mark.parametrize(("sizes", "log_level"), [((300, 30), -3), ((60, 80, 100) * 7, -40)])
def test_balanced_accuracy_takes_the_better_method(sizes, log_level):
    true = np.repeat(np.arange(len(sizes)), sizes)
    tally = Tally.from_rows(true, np.where(np.arange(len(true)) % 10, true, -1))
    found = limits(tally, "balanced_accuracy", log_level, Task(len(sizes)))
    sizes = np.array(sizes)
    by_class = 1 - upper_limit(sizes // 10, sizes, log_level - log(len(sizes))).mean()
    assert found == pytest.approx(by_class) if len(sizes) == 2 else by_class + 0.2 < found < 0.9


def test_the_alarms_capital_is_a_fair_game_at_the_limit():
    """Over every path of six one-row batches, the mean wealth is the capital that was spent."""
    mean = np.zeros(len(STAKES))
    for path in itertools.product([0.0, 1.0], repeat=6):
        log_wealth = np.full(len(STAKES), -np.inf)
        for batch, loss in enumerate(path, 1):
            log_wealth = bet_on_rise(log_wealth, batch, np.array([loss]), np.array([1]), 0.3)
        mean += 0.3 ** sum(path) * 0.7 ** (6 - sum(path)) * np.exp(log_wealth)
    assert mean == pytest.approx(1 - 1 / np.log2(8))
    assert has_risen(np.log(mean), 6, 1.001)
    assert not has_risen(np.log(mean), 6, 0.999)
