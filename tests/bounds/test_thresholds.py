"""Thresholds on given scores: exactness, coverage, and what each rule refuses to claim."""

import math

import numpy as np
import pytest
from scipy import stats

from sklearn_isca.bounds import _thresholds
from sklearn_isca.bounds._thresholds import (
    limit_missed_share,
    limit_selected_error,
    limit_selected_share,
    select,
)
from tests.coverage import most_failures

LOG_DELTA = math.log(0.05)


@pytest.mark.parametrize("n_rows", [59, 92, 93, 500, 5000])
def test_the_order_statistic_is_the_highest_that_is_valid(n_rows):
    scores = np.random.default_rng(0).permutation(n_rows) + 1.0
    found = limit_missed_share(scores, scores > 0, 0.05, LOG_DELTA)
    misses = np.count_nonzero(~select(scores, found.value))
    assert stats.binom.cdf(misses, n_rows, 0.05) <= 0.05 < stats.binom.cdf(misses + 1, n_rows, 0.05)
    assert found.value == pytest.approx(scores[found.row], rel=1e-12)
    assert found.limit == pytest.approx(stats.beta.ppf(0.95, misses + 1, n_rows - misses))


def test_too_few_rows_select_everything_and_say_how_many_it_takes():
    found = limit_missed_share(np.arange(58.0), np.ones(58, bool), 0.05, LOG_DELTA)
    assert (found.value, found.is_met, found.shortfall * 58) == (
        -math.inf,
        False,
        pytest.approx(59),
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_and_their_rounding_errors_fall_on_the_safe_side(dtype):
    scores = np.repeat([0.1, 0.7], 500).astype(dtype)
    low, high = np.nextafter(scores, 0), np.nextafter(scores, 1)
    found = limit_missed_share(scores, scores > 0, 0.05, LOG_DELTA)
    assert select(low, found.value).all()
    assert found.limit > 0.045  # though no row is missed
    found = limit_selected_error(scores, scores < 0.5, 0.05, LOG_DELTA)
    assert select(high, found.value).tolist() == select(low, found.value).tolist()
    assert select(high, found.value).sum() == 500


def count_selections(runs):
    """No threshold has an error rate of 0.2, so each one that is certified is a failure."""
    rng = np.random.default_rng(0)
    samples = ((rng.random(600), rng.random(600) < 0.2001) for _ in range(runs))
    return sum(limit_selected_error(*sample, 0.2, LOG_DELTA).is_met for sample in samples)


def test_the_starts_share_delta(monkeypatch):
    assert 10 < count_selections(600) <= most_failures(600)
    p_values = _thresholds._p_values
    monkeypatch.setattr(_thresholds, "_p_values", lambda *given: p_values(*given) / 6)
    assert count_selections(600) > most_failures(600)


def walk(errors_at):
    """3,800 rows, in falling order of score. Give the p-value of the last test that passed."""
    scores, wrong = -np.arange(3800.0), np.zeros(3800, bool)
    wrong[errors_at] = True
    selected = select(scores, limit_selected_error(scores, wrong, 0.05, LOG_DELTA).value)
    selected[18::19] = False  # these placed the starts
    return stats.binom.cdf(wrong[selected].sum(), selected.sum(), 0.05)


def test_a_walk_keeps_the_shares_of_the_starts_that_it_passed():
    assert 0.04 < walk(np.s_[3000::3]) <= 0.05
    assert 0.05 * 2 / 6 < walk(np.r_[:20, 3000:3800:3]) <= 0.05 * 4 / 6  # the first starts fail


def test_a_walk_stops_at_its_first_failure():
    """A little further down the rate is fine again, but no start lies there."""
    scores, wrong = -np.arange(3800.0), np.zeros(3800, bool)
    wrong[2800:2940] = True
    assert stats.binom.cdf(140, 3800, 0.05) < 0.001
    assert 2900 < -limit_selected_error(scores, wrong, 0.05, LOG_DELTA).value < 2940


def test_the_forecast_of_rows_suffices():
    def certify(n_rows):
        wrong = np.arange(n_rows) % 33 == 0
        return limit_selected_error(np.zeros(n_rows), wrong, 0.05, LOG_DELTA)

    shortfall = certify(200).shortfall
    assert 1 < shortfall < 20
    assert certify(round(200 * shortfall)).is_met
    hopeless = limit_selected_error(np.zeros(200), np.arange(200) % 5 == 0, 0.05, LOG_DELTA)
    assert hopeless.shortfall == math.inf


def test_the_selected_share_pays_for_the_threshold():
    scores = np.arange(1000.0)
    limits = np.array([limit_selected_share(scores, t, LOG_DELTA) for t in scores[::-1]])
    counts = np.arange(1, 1001)
    gains = limits - stats.beta.ppf(0.05 / 1000, counts, 1001 - counts)
    assert gains.min() > -1e-9
    assert gains[500] > 0.02
    # Each count that keeps its binomial limit spends delta / n, and the margin spends the rest.
    spent = np.exp(-2000 * (0.5 - limits[499]) ** 2) + 0.05 / 1000 * (gains < 1e-9).sum()
    assert spent <= 0.05
    assert [limit_selected_share(scores, t, LOG_DELTA) for t in (-math.inf, math.inf)] == [1, 0]
