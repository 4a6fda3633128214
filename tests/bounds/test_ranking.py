"""The limits on the AUC, against every possible sample and against their formulas."""

import itertools
from math import log

import numpy as np
import pytest
from scipy import stats

from sklearn_isca.bounds import lower_limit
from sklearn_isca.bounds._ranking import auc_of, count_by_score, least_auc, paired_leads


def all_samples(n_rows, chances):
    counts = [(a, b, n_rows - a - b) for a in range(n_rows + 1) for b in range(n_rows + 1 - a)]
    return np.array(counts, float), stats.multinomial.pmf(counts, n_rows, chances)


@pytest.mark.parametrize("sizes", [(3, 4), (5, 2)])  # by Bentkus's inequality, and by a bet
def test_the_exact_failure_rate_is_within_the_level(sizes):
    """Scores take three values, so that all samples can be listed."""
    samples = [all_samples(size, [1 / 3] * 3)[0] for size in sizes]
    limits = np.array([least_auc(a, b, log(0.3)) for a, b in itertools.product(*samples)])
    rates = []
    for chances in np.random.default_rng(0).dirichlet([0.3] * 3, (300, 2)):
        weights = np.outer(*(all_samples(*pair)[1] for pair in zip(sizes, chances, strict=True)))
        rates.append(weights.ravel() @ (limits > auc_of(*chances)))
    assert 0.15 < max(rates) <= 0.3


@pytest.mark.parametrize(("m", "log_level"), [(40, -3), (5000, -3), (5000, -800)])
def test_classes_of_one_size_get_bentkuss_limit(m, log_level):
    counts = m * np.array([0.2, 0.0, 0.8]), m * np.array([0.0, 1.0, 0.0])
    limit, k = least_auc(*counts, log_level), np.arange(m + 1)
    log_mass, starts = stats.binom.logpmf(k, m, 1 - limit), range(m // 5 + 1, m // 5 + 200)
    tails = [
        np.logaddexp.reduce(log_mass[:t] + np.log((t - k[:t]) / (t - m / 5)))
        for t in starts
        if t <= m
    ]
    assert min(tails) == pytest.approx(log_level, abs=1e-4)
    # Here the rows are binomial, so that nothing valid can be tighter than this.
    assert limit < lower_limit(0.8 * m, m, log_level)


@pytest.mark.parametrize(
    ("m", "n", "auc", "margin"),
    [
        (20, 200, 0.95, 0.149),
        (100, 900, 0.8, 0.07),
        (500, 500, 0.8, 0.04),
        (2000, 6000, 0.92, 0.012),
    ],
)
def test_the_margins_are_as_narrow_as_the_manual_says(m, n, auc, margin):
    shift, is_positive = 2**0.5 * stats.norm.ppf(auc), np.arange(m + n) < m
    score = stats.norm.ppf(np.concatenate([(np.arange(k) + 0.5) / k for k in (m, n)]))
    counts = count_by_score(score + shift * is_positive, is_positive, np.ones(m + n, int))
    mirrored = counts[1][::-1], counts[0][::-1]
    for own in counts, mirrored:
        assert 0.85 * margin < auc_of(*own) - least_auc(*own, log(0.05)) < margin


def test_the_ends_and_rounded_ties():
    ones, none = np.array([0.0, 50.0]), np.zeros(2)
    assert least_auc(ones, ones[::-1], -3) == pytest.approx(lower_limit(50, 50, -3))
    assert least_auc(ones[::-1], ones, -3) == least_auc(ones[::-1], 9 * ones, -3) == 0
    assert least_auc(none, ones, -3) == least_auc(ones, ones, -3, tie=0) == 0
    assert 0.3 < least_auc(ones, ones, -3) < 0.5


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_paired_terms_average_to_the_difference_whatever_the_order_of_the_rows(share):
    rng = np.random.default_rng(0)
    is_positive, count = rng.random(500) < share, rng.integers(1, 4, 500)
    score, rival = (rng.normal(size=(2, 500)) + np.outer([2, 1], is_positive)).round(1)
    estimate, leads, weights = found = paired_leads(score, rival, is_positive, count)
    aucs = [auc_of(*count_by_score(own, is_positive, count)) for own in (score, rival)]
    assert (
        estimate == aucs[0] - aucs[1] == pytest.approx(np.average(leads, weights=weights), abs=0.01)
    )
    assert weights.sum() == pytest.approx(min(count @ is_positive, count @ ~is_positive))
    rows = rng.permutation(np.arange(500).repeat(count))
    again = paired_leads(score[rows], rival[rows], is_positive[rows], np.ones(len(rows), int))
    np.testing.assert_equal(again, found)
