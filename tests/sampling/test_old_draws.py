"""The test of order by which the models of format 2 drew their rows."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import logsumexp

from sklearn_isca._fits.rows import LabelledRows
from sklearn_isca._sampling import old_draws
from sklearn_isca._sampling.old_draws import LabelOrder
from sklearn_isca._sampling.row_split import RowDraw

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(100) >= 70,
        np.arange(150) // 50,
        np.arange(3000) // 30 % 2,  # files that were sorted, and then joined
        RNG.random(3000) < np.linspace(0.2, 0.6, 3000),  # sorted by a column that predicts them
        np.arange(200) % 2,
    ],
)
def test_an_order_is_noticed_and_its_shuffle_is_not(labels):
    labels, n_classes = labels.astype(int), labels.max() + 1
    assert LabelOrder.of(labels, n_classes).is_informative()
    assert not LabelOrder.of(RNG.permutation(labels), n_classes).is_informative()


def test_each_alternative_is_at_most_a_distribution():
    """Markov's inequality needs no more."""
    orders = [LabelOrder.of(np.array(y), 3) for y in itertools.product(range(3), repeat=6)]
    assert logsumexp([old_draws._log_drift(o.counts) for o in orders]) == pytest.approx(0, abs=1e-9)
    runs = logsumexp([old_draws._log_runs(6, 3, order.n_changes) for order in orders])
    assert runs == pytest.approx(math.log(6 / 7))


def test_the_summaries_of_parts_add_up():
    labels = RNG.integers(3, size=1000)
    parts = [LabelOrder.of(labels[a:b], 3, a, 1000) for a, b in [(0, 1), (1, 640), (640, 1000)]]
    assert (parts[0] + parts[1] + parts[2]).digest == LabelOrder.of(labels, 3).digest


def test_only_an_informative_order_moves_the_reference_rows():
    def reference(labels):
        draw = RowDraw(seed=0, format_version=2, tested_order=True)
        return draw.split(
            LabelledRows.read(labels[:, None], labels), lambda n: 50
        ).reference.tolist()

    assert reference(RNG.random(200) < 0.3) == reference(RNG.random(200) < 0.6)
    assert reference(np.arange(200) > 120) == reference(np.arange(200) > 120)
    assert reference(np.arange(200) > 120) != reference(np.arange(200) > 121)
