"""Tables whose order follows their labels."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import logsumexp

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._sampling import old_draws
from sklearn_isca._sampling.old_draws import LabelOrder
from sklearn_isca._sampling.row_split import RowDraw
from tests.validity.sorted_tables import MODELS, WORST_SIZES, failure_rate, fixed_positions

RNG = np.random.default_rng(0)


def test_the_bound_holds_at_the_worst_size_of_fixed_positions():
    model, size = MODELS["hold-out"], WORST_SIZES["hold-out"]
    assert failure_rate(model, size) < 0.1
    with fixed_positions():
        assert failure_rate(model, size) > 0.9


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
        return RowDraw(seed=0).split(labels.astype(int), 2, lambda n: 50).reference.tolist()

    assert reference(RNG.random(200) < 0.3) == reference(RNG.random(200) < 0.6)
    assert reference(np.arange(200) > 120) == reference(np.arange(200) > 120)
    assert reference(np.arange(200) > 120) != reference(np.arange(200) > 121)


def test_the_certificate_states_the_assumption_on_order(data):
    def assumed(rows, **settings):
        model = GreedyTreeISCA(**settings).fit(data[0][rows], data[1][rows])
        return " ".join(model.certificate_.assumptions)

    by_label = np.argsort(data[1])
    assert "order of the rows says nothing" in assumed(slice(None))
    assert "order of the rows follows their labels" in assumed(by_label)
    assert "order of the rows" not in assumed(by_label, random_state=None)
    assert "Without an integer random_state" in assumed(by_label, random_state=None)
