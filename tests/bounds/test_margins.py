"""The inequalities behind the paired margin, against the exact law of the two counts."""

import numpy as np
import pytest
from scipy import stats

from sklearn_isca.bounds._margins import gap_noise

LAWS = [
    (rows, p, q)
    for rows in (1, 7, 40, 300)
    for p, q in [(0.5, 0.5), (0.3, 0.02), (0.02, 0.3), (0.9, 0.1), (0.01, 0.01), (0.2, 0), (0, 0.1)]
]


def joint_law(rows, p, q):
    lost, gained = np.indices((rows + 1, rows + 1))
    second = stats.binom.pmf(gained, rows - lost, min(q / (1 - p), 1))
    return lost, gained, stats.binom.pmf(lost, rows, p) * second


def worst_overshoot(noise):
    """The largest ratio of a true chance to the promised one."""
    ratios = []
    for rows, p, q in LAWS:
        lost, gained, chance = joint_law(rows, p, q)
        surplus = np.sqrt(lost) - np.sqrt(gained) - np.sqrt(rows * p) + np.sqrt(rows * q)
        ratios += [chance[surplus > noise(n)].sum() * np.exp(n) for n in (0.5, 3, 10, 30, 100)]
    return max(ratios)


def test_gap_noise_bounds_the_exact_tail():
    assert worst_overshoot(gap_noise) <= 1


def test_a_normal_approximation_would_not():
    assert worst_overshoot(np.sqrt) > 1


@pytest.mark.parametrize(("rows", "p", "q"), LAWS)
def test_both_counts_stray_together_no_more_than_the_proof_says(rows, p, q):
    lost, gained, chance = joint_law(rows, p, q)
    up = np.maximum(np.sqrt(lost) - np.sqrt(rows * p), 0)
    down = np.maximum(np.sqrt(rows * q) - np.sqrt(gained), 0)
    for u, v in np.indices((7, 7)).reshape(2, -1).T / 2:
        assert chance[(up >= u) & (down >= v)].sum() <= np.exp(-2 * u**2 - v**2) * (1 + 1e-9)


@pytest.mark.parametrize(("rows", "p", "q"), [law for law in LAWS if law[1] > law[2]])
def test_a_worse_offspring_seldom_ties_or_wins(rows, p, q):
    lost, gained, chance = joint_law(rows, p, q)
    assert chance[lost <= gained].sum() <= np.exp(-rows * (p**0.5 - q**0.5) ** 2)


def test_gap_noise_rises_and_is_near_its_best_slope():
    nats, slope = np.geomspace(3, 1e4, 50), np.geomspace(0.1, 1e3, 5000)[:, None]
    factors = np.log((1 + slope * np.sqrt(np.pi / 2)) * (1 + slope * np.sqrt(np.pi)))
    best = (3 * slope / 8 + (nats + factors) / slope).min(axis=0)
    noise = np.array([gap_noise(value) for value in nats])
    assert (np.diff(noise) > 0).all()
    assert (best * (1 - 1e-6) <= noise).all()
    assert (noise <= best * 1.01).all()
